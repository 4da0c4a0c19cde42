"""The one interface to every kind of model."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args, overload

import numpy as np
from numpy.typing import NDArray

from phrasemill.errors import PhrasemillError
from phrasemill.model.explanation import WordWeight, explain
from phrasemill.model.folder import (
    ROTATION,
    SETTINGS_FILE,
    VOCABULARY_FILE,
    WEIGHTS_FILE,
    SavedModel,
    encoding_digest,
)
from phrasemill.model.inventory import Inventory
from phrasemill.model.kinds import KINDS
from phrasemill.model.kinds.additive import Composition
from phrasemill.model.matching.dictionary import Dictionary
from phrasemill.model.matching.dictionary_files import read_dictionary
from phrasemill.model.matching.matcher import Matcher
from phrasemill.model.package import read_package
from phrasemill.model.queries import UNKNOWN, Phrase, Text, as_list
from phrasemill.model.search import Among, Index, Neighbour, scale_to_unit, stack_for_search
from phrasemill.model.tensors import Floats
from phrasemill.model.variants import OVERLAP, lacks_all_content, repeats

BATCH_SIZE = 16_384


def load(path: str | os.PathLike[str], *, mmap: bool = False, composition: Composition = None) -> "Model":
    """Open a model's folder, or a word2vec, GloVe or fastText vector file as an additive model.

    A folder is read into memory and checked against its checksums. `mmap` maps the weights instead, so that
    processes share them; they are then not checked, and must not be overwritten in place.
    A folder never runs code, so a model of `own_models` needs its class as `composition`.
    Raises PhrasemillError if it is missing, damaged or from a newer phrasemill.
    """
    path = Path(path).expanduser()
    if path.is_dir() or not path.exists():
        # A link such as releases/current may be switched at any moment, so it is followed only once.
        folder = path.resolve() if any(part.is_symlink() for part in (path, *path.parents)) else path
        return Model(*read_package(folder, mapped=mmap), composition)
    if path.name in (SETTINGS_FILE, VOCABULARY_FILE, WEIGHTS_FILE):
        raise PhrasemillError(path, "this is only one file of a model", "give the folder that holds it")
    from phrasemill.model.vectors import read_vectors

    return Model(read_vectors(path).as_model(path.name))


class Model:
    """Composes a vector for any text. Get one from `phrasemill.load`.

    A text is a string, a `Phrase` or a sentence from the parser. Words outside the vocabulary add nothing,
    except in Tree-FCT and `domain`, which give them vectors from their spelling.
    """

    def __init__(
        self, saved: SavedModel, inventory: Inventory | None = None, composition: Composition = None
    ) -> None:
        self.name = saved.name
        self.kind = saved.kind
        self.inventory = Inventory() if inventory is None else inventory
        self.abbreviations = self.inventory.abbreviations
        self.dimension: int = saved.tensors["input"].shape[1]
        self.saved = saved
        self._composer = KINDS[saved.kind](saved.tensors, saved.vocabulary, saved.info, composition)
        self.vocabulary, self._coder = self._composer.vocabulary, self._composer.coder

    @cached_property
    def word_vectors(self) -> Floats:
        """Each word's vector, as `encode` gives it."""
        return self._rotated(self.saved.tensors["input"])

    @cached_property
    def listed_rows(self) -> NDArray[np.intp]:
        """Of the words that may be neighbours: all but `domain`'s pieces, and words that its corpus lacks."""
        return self._composer.listed_rows()

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the words and the weights."""
        return encoding_digest(self.saved)

    @property
    def space(self) -> str:
        """Equal for models whose vectors can be compared: an aligned release has its base's."""
        return str(self.saved.info.get("space") or self.fingerprint)

    def _rotated(self, vectors: Floats) -> Floats:
        """Into the space that releases share. It follows composition, whose weights act on each dimension."""
        rotation = self.saved.tensors.get(ROTATION)
        return vectors if rotation is None else vectors @ rotation

    def __repr__(self) -> str:
        sizes = f"{len(self.vocabulary):,} words, {len(self.inventory):,} phrases"
        return f"<Model {self.name}: {self.kind}, {sizes}, {self.dimension} dimensions>"

    @overload
    def encode(
        self,
        texts: Text | Iterable[Text],
        *,
        normalize: bool = ...,
        batch_size: int = ...,
        return_unknown: Literal[False] = ...,
    ) -> Floats: ...
    @overload
    def encode(
        self,
        texts: Text | Iterable[Text],
        *,
        normalize: bool = ...,
        batch_size: int = ...,
        return_unknown: Literal[True],
    ) -> tuple[Floats, list[Any]]: ...
    def encode(
        self,
        texts: Text | Iterable[Text],
        *,
        normalize: bool = False,
        batch_size: int = BATCH_SIZE,
        return_unknown: bool = False,
    ) -> Floats | tuple[Floats, list[Any]]:
        """One text's vector, [dimension], or a row for each of many. Zeros if no word has a vector.

        `normalize` scales vectors to length 1. `batch_size` texts are composed at a time.
        `return_unknown` adds a second result: the text's unknown tokens, or a list of them for each text.
        """
        _check_at_least(1, batch_size=batch_size)
        listed = as_list(texts)
        vectors = self._composer.encode(listed, batch_size, normalize)
        unknown: list[list[str]] = []
        for start in range(0, len(listed), batch_size):
            batch = slice(start, start + batch_size)
            if ROTATION in self.saved.tensors:
                vectors[batch] = self._rotated(vectors[batch])
            if return_unknown:
                unknown += self._coder.unknown(listed[batch])
        if isinstance(texts, Text):
            return (vectors[0], unknown[0]) if return_unknown else vectors[0]
        return (vectors, unknown) if return_unknown else vectors

    def unknown_words(self, text: Text) -> list[str]:
        """The tokens of `text` that are not in the vocabulary, in order."""
        return [token for token in self._coder.tokens(text) if self._coder.code(token) == UNKNOWN]

    @overload
    def similarity(self, first: Text, second: Text) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def similarity(self, first: Text | Iterable[Text], second: Text | Iterable[Text]) -> Floats: ...
    def similarity(self, first: Text | Iterable[Text], second: Text | Iterable[Text]) -> float | Floats:
        """The cosine of two texts, or for lists, of each first with each second. 0 without a vector."""
        products = self.encode(first, normalize=True) @ self.encode(second, normalize=True).T
        cosines: Floats = np.clip(products, -1, 1)
        return cosines if cosines.ndim else float(cosines)

    def most_similar(
        self,
        text: Text,
        count: int = 10,
        *,
        among: Among = "all",
        threshold: float | None = None,
        overlap: int = OVERLAP,
        variants: bool = False,
    ) -> list[Neighbour]:
        """The nearest words and listed phrases by cosine, best first. Empty if no content word is known.

        Variants of the text are left out: its plural, its parts, and phrases that hold all its words. At most
        `overlap` neighbours share a content word with it. With `variants`, only the text itself is left out.
        """
        _check_at_least(0, overlap=overlap)
        tokens = self._coder.tokens(text)
        keys = self._coder.words(Phrase(tokens))
        codes = [*map(self._coder.code, tokens)]
        if codes and UNKNOWN not in codes and (len(codes) == 1 or self._composer.is_plain_sum):
            # A plain sum. For a small vocabulary, a batch of one would be a good part of the search's time.
            total = sum(map(self.word_vectors.__getitem__, codes[1:]), self.word_vectors[codes[0]])
            query = total / (math.sqrt(total @ total) or 1)
        else:
            [query] = self._queries([text])
        return self._search(query, count, among, threshold, repeats(keys, overlap, variants))

    def analogy(
        self, a: Text, b: Text, c: Text, count: int = 10, *, among: Among = "words"
    ) -> list[Neighbour]:
        """`a` is to `b` as `c` is to what? The nearest to b - a + c; none if one is wholly unknown."""
        vectors = self._queries([a, b, c])
        target = scale_to_unit(vectors[1] - vectors[0] + vectors[2]) * vectors.any(axis=1).all()
        given = [set(self._coder.words(text)) for text in (a, b, c)]

        def is_given(words: Sequence[str]) -> bool:
            return any(own.issubset(words) or own.issuperset(words) for own in given)

        return self._search(target, count, among, None, is_given)

    def match(
        self,
        terms: Iterable[str],
        candidates: Iterable[str],
        count: int = 1,
        *,
        threshold: float | None = None,
    ) -> list[list[Neighbour]]:
        """For each term, its best candidates, with their scores from 0 to 1. `matcher` gives more."""
        if isinstance(terms, str) or isinstance(candidates, str):
            raise TypeError("terms and candidates are lists of strings")
        found = self.matcher(candidates).match(terms, count, threshold=threshold)
        return [[Neighbour(match.name, match.score) for match in matches] for matches in found]

    def matcher(self, dictionary: Dictionary | str | os.PathLike[str] | Iterable[str]) -> Matcher:
        """Prepares a dictionary for matching: its file, a list of names, or a `Dictionary`."""
        if isinstance(dictionary, str | os.PathLike):
            dictionary = read_dictionary(Path(dictionary).expanduser())
        elif not isinstance(dictionary, Dictionary):
            dictionary = Dictionary.of_names(as_list(dictionary))
        return Matcher(dictionary, self._queries, self.abbreviations)

    def explain(self, text: Text) -> list[WordWeight]:
        """Each token's weight in the text's vector and, for FCT and Tree-FCT, the features behind it."""
        return explain(self._composer, text)

    def _queries(self, texts: Sequence[Text]) -> Floats:
        """Unit vectors to search with, and zeros for a text whose content words are all unknown."""
        if not self._composer.needs_known_words:
            return self.encode(texts, normalize=True)
        vectors, unknown = self.encode(texts, normalize=True, return_unknown=True)
        for row, text in enumerate(texts):
            if unknown[row] and lacks_all_content(self._coder.words(text), unknown[row]):
                vectors[row] = 0
        return vectors

    def _search(
        self,
        query: Floats,
        count: int,
        among: Among,
        threshold: float | None,
        skip: Callable[[Sequence[str]], bool],
    ) -> list[Neighbour]:
        _check_at_least(1, count=count)
        if among not in get_args(Among):
            raise ValueError(f"among must be one of {', '.join(get_args(Among))}, not {among!r}")
        if not query.any():
            return []
        first = len(self.listed_rows) if among == "phrases" else 0
        last = len(self.listed_rows) if among == "words" else None
        return self._index.best(self._index.vectors[first:last] @ query, count, threshold, skip, first)

    @cached_property
    def _index(self) -> Index:
        rows, phrases = self.listed_rows.tolist(), self.inventory.phrases
        words, keys, vectors = self.vocabulary.words, self.vocabulary.keys, self.word_vectors
        if len(rows) < len(words):
            words, keys, vectors = [words[row] for row in rows], [keys[row] for row in rows], vectors[rows]
        stacked = stack_for_search([vectors, encode_listed(self, phrases)])
        return Index([*words, *self.inventory.texts], [*keys, *self._coder.keys(phrases)], stacked)


def encode_listed(model: Model, phrases: Iterable[str]) -> Floats:
    """The vectors of an inventory's phrases, whose tokens are the corpus's and must not be split again."""
    return model.encode(Phrase(phrase.split(" ")) for phrase in phrases)


def _check_at_least(least: int, **arguments: int) -> None:
    for name, value in arguments.items():
        if value < least:
            raise ValueError(f"{name} must be at least {least}, not {value}")
