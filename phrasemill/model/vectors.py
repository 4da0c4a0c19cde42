"""Other tools' word vectors: word2vec (text and binary), GloVe and fastText's `.vec`, compressed or not."""

import bz2
import gzip
import logging
import lzma
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BufferedIOBase, BufferedReader
from itertools import chain
from pathlib import Path

import numpy as np

from phrasemill.errors import PhrasemillError
from phrasemill.model.file_keys import FileKeys
from phrasemill.model.folder import SavedModel
from phrasemill.model.tensors import Floats
from phrasemill.text.normalization import normalize

_REMEDY = "give a whole word2vec (text or binary), GloVe or fastText .vec file"
_OTHER_FORMATS = {
    b"\xba\x16\x4f\x2f": "this is a fastText .bin model, not its .vec file",
    b"PK\x03\x04": "this is a zip archive, which must be unpacked first",
    b"\x80": "this is a pickle, which is never loaded (gensim converts it with `save_word2vec_format`)",
    b"\xff\xfe": "this file is UTF-16, not UTF-8",
    b"\xfe\xff": "this file is UTF-16, not UTF-8",
}
_HEADER = re.compile(rb"\s*(\d{1,12})\s+(\d{1,6})\s*")
_DECIMALS = re.compile(rb"[-+.,\deE \t\r]{3,}(?:\n|$)")
_NOT_TEXT = re.compile(rb"[^\t\r\n\x20-\x7e]")
_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class WordVectors:
    """A file's entries, in its order and its spelling."""

    words: list[str]
    vectors: Floats

    def lower_cased(self) -> "WordVectors":
        """Keys spelt as a vocabulary's. Where several become one, the first, usually the commonest, stays."""
        return self._first_of_each(
            [(word if word.isalnum() and word.isascii() else normalize(word)).lower() for word in self.words]
        )

    def _first_of_each(self, keys: list[str]) -> "WordVectors":
        rows: dict[str, int] = {}
        for row, key in enumerate(keys):
            rows.setdefault(key, row)
        vectors = self.vectors if len(rows) == len(keys) else self.vectors[list(rows.values())]
        return WordVectors(list(rows), vectors)

    def as_model(self, name: str) -> SavedModel:
        """An additive model, for `phrasemill.Model`. Counts are 0 and tags empty: the files hold neither."""
        own = self._first_of_each(self.words)
        _report_skipped(name, len(self.words) - len(own.words), "repeats an earlier one")
        vocabulary = FileKeys(own.words, np.zeros(len(own.words), np.int64), [""] * len(own.words))
        return SavedModel(name, "additive", vocabulary, {"input": own.vectors}, {})


def _report_skipped(place: object, count: int, reason: str) -> None:
    if count:
        logging.getLogger(__name__).warning(f"{place}: vectors skipped because their key {reason}: {count:,}")


def vector_width(path: Path) -> int:
    return int(read_vectors(path, most=1).vectors.shape[1])


def read_vectors(path: Path, most: int | None = None) -> WordVectors:
    """Read a vector file, or its first `most` entries, telling its format from its content."""
    words: list[str] = []
    numbers, blank = bytearray(), 0
    try:
        with path.open("rb") as file, _unpacked(file) as stream, np.errstate(over="ignore"):
            for key, vector in _entries(stream):
                word = _decode(key)
                if not (word.isalnum() or normalize(word)):
                    blank += 1
                    continue
                words.append(word)
                numbers += vector
                if len(words) == most:
                    break
    except (ValueError, EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        raise PhrasemillError(path, getattr(error, "strerror", None) or str(error), _REMEDY) from None
    if not numbers:
        raise PhrasemillError(path, "the file holds no vectors", _REMEDY)
    vectors = np.frombuffer(numbers, "<f4").reshape(len(words), -1)
    finite = np.isfinite(vectors.min(axis=1)) & np.isfinite(vectors.max(axis=1))
    if not finite.all():
        raise PhrasemillError(path, f"the vector of {words[finite.argmin()]!r} is not finite", _REMEDY)
    _report_skipped(path, blank if most is None else 0, "is blank or invisible")
    return WordVectors(words, vectors)


def _unpacked(file: BufferedReader) -> BufferedIOBase:
    start = file.peek(10)[:10]
    if start.startswith(b"\x1f\x8b"):
        return gzip.open(file)
    if start.startswith(b"BZh") and start.endswith(b"1AY&SY"):
        return bz2.open(file)
    return lzma.open(file) if start.startswith(b"\xfd7zXZ") else file


def _decode(word: bytes) -> str:
    try:
        return word.decode()
    except UnicodeDecodeError:
        # word2vec copies its corpus's bytes, and cuts long words in the middle of a character.
        return word.decode("cp1252", "replace")


def _entries(stream: BufferedIOBase) -> Iterator[tuple[bytes, bytes]]:
    first = stream.readline(_BLOCK_BYTES).removeprefix(b"\xef\xbb\xbf")
    for signature, cause in _OTHER_FORMATS.items():
        if first.startswith(signature):
            raise ValueError(cause)
    if b"\r" in first.strip():
        raise ValueError("its lines end in CR alone, and must be saved with LF or CRLF")
    if not (header := _HEADER.fullmatch(first)):
        yield from _text_entries(enumerate(chain([first], stream), 1), None)
        return
    count, dimension = int(header[1]), int(header[2])
    start = stream.read(_BLOCK_BYTES)
    if _is_text(start, dimension):
        lines = (start + stream.readline()).split(b"\n")
        lines = lines if lines[-1] else lines[:-1]
        entries = _text_entries(enumerate(chain(lines, stream), 2), dimension)
    else:
        entries = _binary_entries(start, stream, dimension)
    found = 0
    for entry in entries:
        found += 1
        yield entry
    if found != count:
        raise ValueError(f"the first line promises {count} vectors, but the file holds {found}")


def _is_text(start: bytes, dimension: int) -> bool:
    fields = start.lstrip().partition(b"\n")[0].split()
    if len(fields) >= dimension > 0 and all(map(_is_number, fields[-dimension:])):
        return True
    # A faulty text file is still text, and is reported as such.
    values = start.partition(b" ")[2]
    return bool(_DECIMALS.match(values)) and not _NOT_TEXT.search(values[: 4 * dimension])


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _text_entries(lines: Iterable[tuple[int, bytes]], dimension: int | None) -> Iterator[tuple[bytes, bytes]]:
    for number, line in lines:
        if not (fields := line.split()):
            continue
        # The key may be blank, in which case the line opens with the space that follows it.
        is_keyless = line[:1].isspace() and _is_number(fields[0])
        dimension = dimension or max(len(fields) - (not is_keyless), 1)
        # Some GloVe keys hold spaces, so the numbers are counted from the right.
        key, values = fields[:-dimension], fields[-dimension:]
        try:
            if len(values) < dimension or not (key or is_keyless) or (len(key) > 1 and _is_number(key[-1])):
                raise ValueError
            vector = np.array(values, "<f4")
        except ValueError:
            raise ValueError(f"line {number} is not a word and {dimension} numbers") from None
        yield b" ".join(key), vector.tobytes()


def _binary_entries(block: bytes, stream: BufferedIOBase, dimension: int) -> Iterator[tuple[bytes, bytes]]:
    size, position = 4 * dimension, 0
    while True:
        space = block.find(b" ", position)
        if 0 <= space < len(block) - size:
            yield block[position:space].lstrip(b"\n"), block[space + 1 : space + 1 + size]
            position = space + 1 + size
        elif more := stream.read(_BLOCK_BYTES):
            block, position = block[position:] + more, 0
        elif block[position:].strip():
            raise ValueError("the file ends in the middle of a vector")
        else:
            return
