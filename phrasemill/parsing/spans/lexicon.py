"""What the network sees of a word: its form, affixes and shape, and its row of pretrained vectors."""

import re
from array import array
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

ABSENT = 0
BOUNDARY = "<s>"
_DIGIT = re.compile(r"\d")
_LONG_RUN = re.compile(r"(.)\1{2,}")


def word_form(token: str) -> str:
    return token.lower() if token.isalpha() else _DIGIT.sub("0", token.lower())


class _Classes(dict[int, str]):
    """A table for `str.translate` that fills as it is used."""

    def __missing__(self, code: int) -> str:
        c = chr(code)
        self[code] = "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c
        return self[code]


_CLASSES = _Classes()


@lru_cache(maxsize=1 << 12)
def _shape(classes: str) -> str:
    return _LONG_RUN.sub(r"\1\1", classes)[:8]


def word_features(token: str) -> list[str]:
    form, shape = word_form(token), _shape(token.translate(_CLASSES))
    suffixes = "s1:" + form[-1:], "s2:" + form[-2:], "s3:" + form[-3:], "s4:" + form[-4:]
    return ["w:" + form, *suffixes, "p:" + form[:3], "c:" + shape]


class Lexicon:
    """Numbers features and pretrained words from 1."""

    def __init__(self, features: Sequence[str], pretrained: Sequence[str]) -> None:
        self.features, self.pretrained = features, pretrained
        self._feature_ids = {feature: number for number, feature in enumerate(features, start=1)}
        self._pretrained_ids = {form: number for number, form in enumerate(pretrained, start=1)}
        self._codes = lru_cache(maxsize=1 << 17)(self._look_up)

    def _look_up(self, token: str) -> bytes:
        ids = [self._feature_ids.get(feature, ABSENT) for feature in word_features(token)]
        return array("i", [*ids, self._pretrained_ids.get(word_form(token), ABSENT)]).tobytes()

    def encode(self, sentences: Sequence[Sequence[str]]) -> NDArray[np.int64]:
        """[sentences, length + 2, codes] for sentences of one length. The last code is the pretrained row."""
        tokens = chain.from_iterable((BOUNDARY, *own, BOUNDARY) for own in sentences)
        packed = b"".join(map(self._codes, tokens))
        return (
            np.frombuffer(packed, np.int32)
            .astype(np.int64)
            .reshape(len(sentences), len(sentences[0]) + 2, -1)
        )
