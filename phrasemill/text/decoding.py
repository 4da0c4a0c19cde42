"""Text as people save it: the byte order mark or XML declaration decides, then UTF-8, then cp1252."""

import codecs
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from phrasemill.errors import PhrasemillError

MAX_LINE_CHARACTERS = 10_000_000

_HEAD_BYTES = 8192
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# Files that declare UTF-8, Latin-1 or cp1252 are often a mix of them, which the default handles.
_DECLARATION = re.compile(
    rb"""<\?xml[^>]*encoding=["'](iso-8859-(?:[2-9]|1[013-6])|windows-125[013-8]|macintosh|koi8-r)["']""",
    re.I,
)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_CP1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)}
_OUTSIDE_CP1252 = re.compile(f"[^\x00-\x7f\udc80-\udcff{''.join(_CP1252.values())}]")


class LongLine(str):
    """The start of a line of more than MAX_LINE_CHARACTERS."""


def _encoding(head: bytes) -> str | None:
    """None for binary data."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > 0.3 * len(head) and min(even, odd) <= 0.02 * len(head):
        return "utf-16-be" if even > odd else "utf-16-le"
    if head.startswith(b"%PDF-") or len(_CONTROL.findall(head)) > 1 + len(head) / 50:
        return None
    declared = _DECLARATION.match(head)
    return declared[1].decode() if declared else "utf-8"


def is_binary(head: bytes) -> bool:
    return _encoding(head[:_HEAD_BYTES]) is None


def _mend(line: str) -> str:
    """Read as cp1252 the bytes that were not UTF-8, and those that look like UTF-8 by accident (`É”`)."""
    if len(_OUTSIDE_CP1252.findall(line)) <= len(_STRAY_BYTE.findall(line)):
        line = _OUTSIDE_CP1252.sub(lambda match: match[0].encode().decode("ascii", "surrogateescape"), line)
    return line.translate(_CP1252)


class _Rejoined(io.RawIOBase):
    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = head, rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if self._head:
            data, self._head = self._head[: len(buffer)], self._head[len(buffer) :]
        else:
            data = self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def peek(stream: IO[bytes], size: int) -> tuple[bytes, IO[bytes]]:
    """The first `size` bytes, and a stream that still starts with them."""
    head = b""
    while len(head) < size and (more := stream.read(size - len(head))):
        head += more
    return head, io.BufferedReader(_Rejoined(head, stream), 1 << 16)


class TextReader:
    """Decodes a stream in bounded memory. CRLF and CR end lines as LF does."""

    def __init__(self, stream: IO[bytes], place: object) -> None:
        head, stream = peek(stream, _HEAD_BYTES)
        encoding = _encoding(head)
        if encoding is None:
            raise PhrasemillError(place, "this is a binary file, not text", "export it as UTF-8 text")
        errors = "surrogateescape" if encoding == "utf-8" else "replace"
        self._text = io.TextIOWrapper(stream, encoding, errors, newline=None)
        self.fallback_lines = 0

    def _clean(self, line: str) -> str:
        if _STRAY_BYTE.search(line):
            self.fallback_lines += 1
            line = _mend(line)
        # Joined files have a mark in the middle, too.
        return line.lstrip("\ufeff")

    def read(self, size: int) -> str:
        """At most `size` characters, or all if it is negative. Empty at the end."""
        text = self._text.read(size)
        if text.isascii():
            return text
        if _STRAY_BYTE.search(text):
            return "\n".join(map(self._clean, text.split("\n")))
        return text.lstrip("\ufeff").replace("\n\ufeff", "\n") or self._text.read(size)

    def blocks(self, size: int) -> Iterator[str]:
        """Whole lines, about `size` characters at a time. Only a line past the limit is cut."""
        while block := self.read(size):
            yield block + self._clean(self._text.readline(MAX_LINE_CHARACTERS))

    def pieces(self, size: int) -> Iterator[str]:
        """Lines with their line ends. A line of more than `size` characters comes in several pieces."""
        readline = self._text.readline
        while line := readline(size):
            if line.isascii() or (line := self._clean(line)):
                yield line

    def lines(self) -> Iterator[str]:
        """Lines without their ends. Of one past the limit, only the start comes, as a LongLine."""
        readline = self._text.readline
        while line := readline(MAX_LINE_CHARACTERS + 1):
            if len(line) > MAX_LINE_CHARACTERS and line[-1] != "\n":
                yield LongLine(self._clean(line[:200]))
                while line and line[-1] != "\n":
                    line = readline(1 << 20)
            else:
                yield (line if line.isascii() else self._clean(line)).removesuffix("\n")


def decode(data: bytes, place: object) -> str:
    """All of `data`, with LF line ends."""
    return TextReader(io.BytesIO(data), place).read(-1)


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a text file, without their ends."""
    with path.open("rb") as stream:
        yield from whole_lines(stream, path)


def whole_lines(stream: IO[bytes], place: object) -> Iterator[str]:
    for number, line in enumerate(TextReader(stream, place).lines(), start=1):
        if isinstance(line, LongLine):
            cause = f"the line has more than {MAX_LINE_CHARACTERS:,} characters"
            raise PhrasemillError(f"{place}:{number}", cause, "check that this is the right file")
        yield line
