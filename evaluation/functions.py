"""`phrasemill.evaluate`: the benchmarks, for any function from texts to vectors."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from phrasemill.errors import PhrasemillError
from phrasemill.model.model import Model
from phrasemill.model.tensors import Floats
from phrasemill.text.vocabulary import Vocabulary

Encode = Callable[[list[str]], Any]


def evaluate(
    encode: Encode | Model,
    tasks: Iterable[str | os.PathLike[str]] | None = None,
    *,
    words: Iterable[str] | None = None,
) -> dict[str, float | None]:
    """Each task's score × 100, or None if its data is out of reach or the vectors give no score.

    `encode` takes a list of texts and gives an array with a row for each. A task is a benchmark's name or
    the path of a file of rated pairs; the default is every test benchmark. `an` and `ppdb` search a
    vocabulary, so a plain function needs `words` for them, commonest first.
    """
    from phrasemill.evaluation.loading import check_reached, load_tasks
    from phrasemill.evaluation.scoring import score_model
    from phrasemill.evaluation.tasks import method_of
    from phrasemill.records.tasks import TASKS

    encoder = _encoder(encode, words)
    has_words = hasattr(encoder, "vocabulary")
    possible = [name for name, task in TASKS.items() if has_words or not method_of(task).searches_words]
    if tasks is None:
        tasks = [name for name in possible if TASKS[name].split == "test"]
    listed = [os.fspath(task) for task in ([tasks] if isinstance(tasks, str | os.PathLike) else tasks)]
    if not listed:
        return {}
    if lacking := [name for name in listed if name in TASKS and name not in possible]:
        remedy = "pass words=[...], commonest first"
        raise PhrasemillError(lacking[0], "this task searches a vocabulary", remedy)
    files = {
        name: name for name in listed if name not in TASKS and (Path(name).suffix or Path(name).exists())
    }
    found, benchmarks = load_tasks([name for name in listed if name not in files], files)
    check_reached(benchmarks)
    return {name: score_model(encoder, found[name], benchmarks) for name in listed}


def _encoder(encode: Encode | Model, words: Iterable[str] | None) -> "Model | _Function":
    if isinstance(words, str):
        raise TypeError(f"words must be a list of words, not the one string {words!r:.60}")
    owner = getattr(encode, "__self__", encode)
    if isinstance(owner, Model) and encode in (owner, owner.encode):
        if words is None:
            return owner
        encode = owner.encode
    if not callable(encode):
        raise TypeError(f"encode must be a function from a list of texts to an array, not {encode!r:.60}")
    return _Function(encode) if words is None else _FunctionWithWords(encode, words)


def _detached(given: Any) -> Any:
    """NumPy refuses a tensor that has a gradient, lies on a GPU or holds bfloat16."""
    if isinstance(given, list | tuple) and given and hasattr(given[0], "detach"):
        return list(map(_detached, given))
    return given.detach().cpu().float().numpy() if hasattr(given, "detach") else given


class _Function:
    def __init__(self, encode: Encode) -> None:
        self._encode = encode

    def encode(self, texts: Sequence[str]) -> Floats:
        given = self._encode(list(texts))
        remedy = "return a dense array of finite numbers with a row for each text, and zeros for no vector"
        try:
            vectors = np.asarray(_detached(given), np.float32)
        except (TypeError, ValueError, RuntimeError) as error:
            cause = f"its {type(given).__name__} is not an array of numbers ({error})"
            raise PhrasemillError("encode", cause, remedy) from error
        if vectors.ndim != 2 or len(vectors) != len(texts):
            raise PhrasemillError(
                "encode", f"it gave the shape {vectors.shape} for {len(texts)} texts", remedy
            )
        if not (is_finite := np.isfinite(vectors).all(axis=1)).all():
            raise PhrasemillError(
                "encode", f"the vector of {texts[int(is_finite.argmin())]!r} is not finite", remedy
            )
        return vectors

    def unknown_words(self, text: str) -> Sequence[str]:
        return []


class _FunctionWithWords(_Function):
    def __init__(self, encode: Encode, words: Iterable[str]) -> None:
        super().__init__(encode)
        listed = list(dict.fromkeys(word.lower() for word in words))
        self.vocabulary = Vocabulary(listed, np.zeros(len(listed), np.int64), [])

    @cached_property
    def word_vectors(self) -> Floats:
        return self.encode(self.vocabulary.words)
