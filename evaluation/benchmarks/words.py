"""Readers of the word benchmarks. The catalogue has checked each file's bytes, so they trust its shape."""

import base64
import gzip
import re
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from phrasemill.evaluation.items import Item

# One bit for each row of MEN's full file, set if the row is in the official test split. The split was
# published for the lemma forms only, whose full file has the same order as that of the natural forms.
_MEN_TEST_ROWS = (
    "AFOQksp0rwgcACgwINVBNLIQAoVOCAjojBECIhKokJHQVVAJSIyRTsAiFoVsMW0AAzQBxABPX5gEEGAmITpgAQAQCFBPijIBDWYH"
    "1JAqhWIEOSlTLADQYR1QME0YsA2FQAb4AAFMygmIAlIAIQKoKgkCHUMYCKhBPaAAKIS/C1NMIEABw2zDXJBELFUSAoBJjL8wQtlw"
    "UCCwGQjuQRlQUQJhDAeAhAwmSGhgi9ZD2Nx71T4Y6DC4IqBDg4MKRmikHslAGIAmmElEAVJm5FJYzUCMj+dxAUMElQyWUjAIGALA"
    "xAQYkSogKqkWTIdGIukpXgcCcRghAlAgmlAAoSEAJEE4AHaFvBAhCVAQGwAaJEkBJESQD0cBYg3YIKrRhFwAQo+GiWiBjCqIEZEZ"
    "gEYGEgwgkFiIgcBFZTASAZLwImyScQEZRRRAH5zlSFUA8ItAA8MlW8AgUANMD9ixUwAovEMKFdSB3kgKEqLvAJqaMtApRBB4JplY"
)


def _rows(path: Path, separator: str | None = None) -> list[list[str]]:
    return [
        line.split(separator) for line in path.read_text("utf-8").splitlines() if not line.startswith("#")
    ]


def read_word_pairs(path: Path) -> Iterator[Item]:
    for first, second, rating in _rows(path):
        yield Item((first, second), float(rating))


def read_men(path: Path) -> Iterator[Item]:
    in_test = np.unpackbits(np.frombuffer(base64.b64decode(_MEN_TEST_ROWS), np.uint8))
    for item, test in zip(read_word_pairs(path), in_test, strict=True):
        yield item._replace(split="test" if test else "dev")


def read_simlex(path: Path) -> Iterator[Item]:
    """The authors' file has a header and ten columns; gensim's copy has the three that matter."""
    rows = _rows(path)
    if "SimLex999" in rows[0]:
        rows = [[*row[:2], row[rows[0].index("SimLex999")]] for row in rows[1:]]
    for first, second, rating in rows:
        yield Item((first, second), float(rating))


def read_almuhareb_poesio(path: Path) -> Iterator[Item]:
    for _, category, word in _rows(path, ",")[1:]:
        if word:  # an empty row closes each category
            yield Item((word,), label=category)


def read_esslli(path: Path) -> Iterator[Item]:
    """The first two columns of a saved R data frame: the nouns, and their classes as a factor."""
    frame = gzip.decompress(path.read_bytes())
    nouns = re.findall(rb"([a-z]+)_N\x00", frame)
    integer_vector = struct.pack(">ii", 0x30D, len(nouns))
    classes = struct.unpack_from(f">{len(nouns)}i", frame, frame.index(integer_vector) + len(integer_vector))
    for noun, number in zip(nouns, classes, strict=True):
        yield Item((noun.decode(),), label=f"class {number}")


def read_analogies(path: Path) -> Iterator[Item]:
    """The semantic ones."""
    section = ""
    for row in _rows(path):
        if row[0] == ":":
            section = row[1]
        elif not section.startswith("gram"):
            yield Item(tuple(row), label=section)
