"""Bytes to text, as a stream. Unless the user names the encoding, `ftfy.guess_bytes` does, line by line."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import IO, Any, cast

from phrasemill.errors import PhrasemillError

MAX_LINE_CHARACTERS = 10_000_000

_SAVE_AGAIN = "save it as UTF-8 text"
_UNDECODED = re.compile("[\udc80-\udcff]")
_BINARY = re.compile("\0.?\0")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")
# What Windows-1252 makes of other encodings: unassigned bytes, `Ïðèâåò`, `donÕt`.
_GARBLED = re.compile(r"[\x81\x8d\x8f\x90\x9d]|([¡-ÿ])(?!\1)[¡-ÿ]{3}|[a-z][À-ÖØ-ÞŠŒŽŸ]")

# A codec fails a block ahead of the line being read, so it leaves a mark by which the line is found.
codecs.register_error("mark", lambda error: ("\udc80", error.end))


class LongLine(str):
    """The start of a line of more than MAX_LINE_CHARACTERS."""


class _BorrowedStream(io.TextIOWrapper):
    def __del__(self) -> None:
        """The stream is its owner's to close."""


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

    def _refusal(self, line: int) -> PhrasemillError:
        cause = f"this is binary data, or text that is not {self._encoding or 'UTF-8 or Windows-1252'}"
        return PhrasemillError(f"{self._place}:{line}", cause, self._remedy)

    def _decoded(self, line: str, number: int) -> str:
        if not (_UNDECODED.search(line) or _BINARY.search(line)):
            return line
        if self._encoding or "\0" in line:
            if self.is_strict:
                raise self._refusal(number)
            return line.encode(errors="replace").decode()
        import ftfy  # Too slow an import for every command to pay.

        # ftfy knows MacRoman by a bare CR. One line may hold both UTF-8 and Windows-1252.
        data = line.encode("utf-8", "surrogateescape") + (b"\r" if self._text.newlines == "\r" else b"\n")
        line = ftfy.fix_encoding(ftfy.guess_bytes(data)[0], restore_byte_a0=False)[:-1]
        self.lines_not_utf8 += 1
        if self.is_strict and _GARBLED.search(line):
            raise self._refusal(number)
        return line

    def blocks(self, size: int = 1 << 16, more: int = MAX_LINE_CHARACTERS) -> Iterator[str]:
        """`size` characters at a time, and up to `more` to end the line. A size of 0 gives single lines."""
        try:
            while text := self._text.read(size) + self._text.readline(more):
                if "\0" in text or (not text.isascii() and _UNDECODED.search(text)):
                    text = "\n".join(map(self._decoded, text.split("\n"), count(self._line)))
                self._line += text.count("\n")
                # Joined files have a byte order mark in the middle, too.
                if text := text.replace("\ufeff", ""):
                    yield text
        except UnicodeError as error:  # as from utf-16, for a file without a mark
            raise self._refusal(self._line) from error

    def lines(self) -> Iterator[str]:
        """Lines without their ends. Of one past the limit, only the start comes, as a LongLine."""
        for block in self.blocks():
            *lines, last = block.removesuffix("\n").split("\n")
            yield from lines
            is_long = len(last) >= MAX_LINE_CHARACTERS
            yield LongLine(last[:200]) if is_long else last
            while is_long and block[-1] != "\n":
                block = next(self.blocks(0, 1 << 20), "\n")


def decode(data: bytes, place: object) -> str:
    """All of `data`, with LF line ends."""
    return "".join(TextReader(io.BytesIO(data), place).blocks())


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a text file, without their ends."""
    with path.open("rb") as stream:
        yield from whole_lines(stream, path)


def whole_lines(stream: IO[bytes], place: object) -> Iterator[str]:
    """Each line comes as soon as it has arrived, so `stream` may be a pipe."""
    for number, line in enumerate(TextReader(stream, place).blocks(0, MAX_LINE_CHARACTERS + 1), 1):
        if len(line := line.removesuffix("\n")) > MAX_LINE_CHARACTERS:
            cause = f"the line has more than {MAX_LINE_CHARACTERS:,} characters"
            raise PhrasemillError(f"{place}:{number}", cause, "check that this is the right file")
        yield _COLOUR_CODE.sub("", line)
