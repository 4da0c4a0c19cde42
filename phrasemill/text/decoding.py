"""Bytes to text, as a stream. Unless the user names the encoding, `ftfy.guess_bytes` does, line by line."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from itertools import starmap
from pathlib import Path
from typing import IO, Any, cast

from phrasemill.errors import PhrasemillError

MAX_LINE_CHARACTERS = 10_000_000

_SAVE_AGAIN = "save it as UTF-8 text"
_UNDECODED = re.compile("[\udc80-\udcff]|\0.?\0")
# What Windows-1252 makes of other encodings: unassigned bytes, `Ïðèâåò`, `donÕt`.
_GARBLED = re.compile(r"[\x81\x8d\x8f\x90\x9d]|([¡-ÿ])(?!\1)[¡-ÿ]{3}|[a-z][À-ÖØ-ÞŠŒŽŸ]")

# A codec fails a block ahead of the line being read, so it leaves a mark by which the line is found.
codecs.register_error("mark", lambda error: ("\udc80", error.end))


class LongLine(str):
    """The start of a line of more than MAX_LINE_CHARACTERS."""


class _BorrowedStream(io.TextIOWrapper):
    def __del__(self) -> None:
        """The stream is its owner's to close."""


def _is_whole(text: str) -> bool:
    """Whether it holds no undecoded byte. Far faster than a search."""
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


def _guess(line: bytes) -> str:
    import ftfy  # Too slow an import for every command to pay.

    # One line may hold both UTF-8 and Windows-1252.
    return ftfy.fix_encoding(ftfy.guess_bytes(line)[0], restore_byte_a0=False)


class TextReader:
    """Decodes a stream in bounded memory. CRLF and CR end lines as LF does."""

    def __init__(
        self, stream: IO[bytes], place: object, encoding: str | None = None, remedy: str = _SAVE_AGAIN
    ) -> None:
        buffered: Any = stream if hasattr(stream, "peek") else io.BufferedReader(cast(Any, stream))
        # Lines of UTF-16 and UTF-32 cannot be found before they are decoded.
        if not encoding and not (wide := json.detect_encoding(buffered.peek(4)[:4])).startswith("utf-8"):
            encoding = wide
        self._text = _BorrowedStream(buffered, encoding or "utf-8", "mark" if encoding else "surrogateescape")
        self._encoding, self._place, self._remedy, self._line = encoding, place, remedy, 1
        self.is_strict = True
        self.lines_not_utf8 = 0

    def _refusal(self, lines_ahead: int) -> PhrasemillError:
        cause = f"this is binary data, or text that is not {self._encoding or 'UTF-8 or Windows-1252'}"
        return PhrasemillError(f"{self._place}:{self._line + lines_ahead}", cause, self._remedy)

    def _decoded(self, lines_ahead: int, line: str) -> str:
        if not _UNDECODED.search(line):
            return line
        if self._encoding or "\0" in line:
            if self.is_strict:
                raise self._refusal(lines_ahead)
            return line.encode(errors="replace").decode()
        # A bare CR at the end is what ftfy knows MacRoman by.
        ending = b"\r" if self._text.newlines == "\r" else b"\n"
        line = _guess(line.encode("utf-8", "surrogateescape") + ending)[:-1]
        self.lines_not_utf8 += 1
        if self.is_strict and _GARBLED.search(line):
            raise self._refusal(lines_ahead)
        return line

    def _take(self, text: str) -> str:
        # Joined files have a byte order mark in the middle, too.
        text = text.replace("\ufeff", "")
        if "\0" in text or not _is_whole(text):
            text = "\n".join(starmap(self._decoded, enumerate(text.split("\n"))))
        self._line += text.count("\n")
        return text

    def _read(self, size: int, by_line: bool) -> str:
        try:
            return self._text.readline(size) if by_line else self._text.read(size)
        except UnicodeError as error:  # as from utf-16, for a file without a mark
            raise self._refusal(0) from error

    def blocks(self, size: int) -> Iterator[str]:
        """Whole lines, about `size` characters at a time. A line longer than that may be cut."""
        while block := self._read(size, False):
            yield self._take(block + self._read(size, True))

    def pieces(self, size: int) -> Iterator[str]:
        """Lines with their line ends. A line of more than `size` characters comes in several pieces."""
        while line := self._read(size, True):
            if line := self._take(line):
                yield line

    def line_blocks(self) -> Iterator[str]:
        """As `blocks`, but only a line past the limit is cut."""
        while block := self._read(1 << 16, False):
            yield self._take(block + self._read(MAX_LINE_CHARACTERS, True))

    def lines(self) -> Iterator[str]:
        """Lines without their ends. Of one past the limit, only the start comes, as a LongLine."""
        for block in self.line_blocks():
            *lines, last = block.removesuffix("\n").split("\n")
            yield from lines
            if len(last) < MAX_LINE_CHARACTERS:
                yield last
                continue
            yield LongLine(last[:200])
            while block and block[-1] != "\n":
                block = self._take(self._read(1 << 20, True))


def decode(data: bytes, place: object) -> str:
    """All of `data`, with LF line ends."""
    return "".join(TextReader(io.BytesIO(data), place).blocks(1 << 20))


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a text file, without their ends."""
    with path.open("rb") as stream:
        yield from whole_lines(stream, path)


def whole_lines(stream: IO[bytes], place: object) -> Iterator[str]:
    """Each line comes as soon as it has arrived, so `stream` may be a pipe."""
    for number, line in enumerate(TextReader(stream, place).pieces(MAX_LINE_CHARACTERS + 1), start=1):
        if len(line := line.removesuffix("\n")) > MAX_LINE_CHARACTERS:
            cause = f"the line has more than {MAX_LINE_CHARACTERS:,} characters"
            raise PhrasemillError(f"{place}:{number}", cause, "check that this is the right file")
        yield line
