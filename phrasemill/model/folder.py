"""A model's folder: settings and vocabulary as JSON, weights as safetensors."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from phrasemill.errors import PhrasemillError
from phrasemill.model.kinds import KINDS
from phrasemill.model.kinds.additive import Shapes
from phrasemill.model.precision import NARROW_VERSION, Precision, narrowed, widened
from phrasemill.model.tensors import Tensors, map_tensors, read_tensors, write_tensors
from phrasemill.storage.files import write_json, write_text
from phrasemill.text.vocabulary import Vocabulary

FORMAT = "phrasemill-model"
VERSION = 2
"""The newest that is read. A model is saved under the oldest that can hold it."""
ROTATION = "rotation"  # a tensor that only releases have
AS_TRAINED = "trained_"  # before the name of a tensor that a finished model keeps as training left it
SETTINGS_FILE = "model.json"
VOCABULARY_FILE = "vocabulary.json"
WEIGHTS_FILE = "weights.safetensors"


@dataclass(frozen=True)
class SavedModel:
    name: str
    kind: str
    vocabulary: Vocabulary
    tensors: Tensors
    info: Mapping[str, Any]


def save_model(
    folder: Path,
    *,
    name: str,
    kind: str,
    vocabulary: Vocabulary,
    tensors: Tensors,
    info: Mapping[str, object],
    precision: Precision = "float32",
) -> None:
    """Write a folder that `phrasemill.load` opens. `info` is anything that JSON can hold."""
    _check_tensors(kind, vocabulary, tensors)
    for tensor_name, tensor in tensors.items():
        if tensor.size and not np.isfinite([tensor.min(), tensor.max()]).all():
            raise ValueError(f"{tensor_name} holds values that are not finite")
    stored = narrowed(tensors, precision)
    # The settings go first and come back last, so that an interrupted write is never taken for a model.
    (folder / SETTINGS_FILE).unlink(missing_ok=True)
    write_tensors(folder / WEIGHTS_FILE, stored)
    columns = {
        "words": list(vocabulary.words),
        "counts": vocabulary.counts.tolist(),
        "tags": list(vocabulary.tags),
    }
    write_columns(folder / VOCABULARY_FILE, columns)
    version = max(KINDS[kind].version, 1 if precision == "float32" else NARROW_VERSION)
    settings = {"format": FORMAT, "version": version, "name": name, "kind": kind, "info": dict(info)}
    write_json(folder / SETTINGS_FILE, settings)


def read_model(folder: Path, *, mapped: bool = True) -> SavedModel:
    """Open a folder that `save_model` wrote. Its tensors are read-only.

    They are all mapped, or else those that encoding needs are read into memory.
    """
    settings = read_settings(folder)
    with reporting_damage(folder / VOCABULARY_FILE) as path:
        columns = read_columns(path, words=str, counts=int, tags=str)
        vocabulary = Vocabulary(columns["words"], np.array(columns["counts"], np.int64), columns["tags"])
    with reporting_damage(folder / WEIGHTS_FILE) as path:
        tensors = widened(map_tensors(path) if mapped else read_tensors(path, _is_for_encoding))
        _check_tensors(settings["kind"], vocabulary, tensors)
    return SavedModel(settings["name"], settings["kind"], vocabulary, tensors, settings["info"])


def encoding_digest(saved: SavedModel) -> str:
    """SHA-256 of what shapes the model's vectors."""
    digest = hashlib.sha256(
        json.dumps([saved.kind, [*saved.vocabulary.words], [*saved.vocabulary.tags]]).encode()
    )
    for name in sorted(filter(_is_for_encoding, saved.tensors)):
        digest.update(name.encode())
        digest.update(np.ascontiguousarray(saved.tensors[name]).data)
    return digest.hexdigest()


def _is_for_encoding(tensor_name: str) -> bool:
    return tensor_name != "output" and not tensor_name.startswith(AS_TRAINED)


def write_columns(path: Path, columns: Mapping[str, object]) -> None:
    write_text(path, json.dumps(columns, ensure_ascii=False, allow_nan=False, separators=(",", ":")) + "\n")


def read_columns(path: Path, **types: type) -> dict[str, list[Any]]:
    """The named lists of a JSON object, which must be of one length and of the given types."""
    stored = json.loads(path.read_bytes())
    columns = {name: stored[name] for name in types}
    for name, column in columns.items():
        if not isinstance(column, list) or not set(map(type, column)) <= {types[name]}:
            raise ValueError(f"{name} is not a list of {types[name].__name__}")
    if len(set(map(len, columns.values()))) > 1:
        raise ValueError("its lists differ in length")
    return columns


@contextmanager
def reporting_damage(path: Path) -> Iterator[Path]:
    """Turn a failure to make sense of one of a model's files into an error for the user."""
    remedy = "copy the model's folder again, or rebuild it with `phrasemill run`"
    try:
        yield path
    except FileNotFoundError:
        raise PhrasemillError(path, "this file of the model is missing", remedy) from None
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        detail = f"it has no {error}" if isinstance(error, KeyError) else error
        raise PhrasemillError(path, f"the model is damaged ({detail})", remedy) from None


def read_settings(folder: Path) -> dict[str, Any]:
    if not (folder / SETTINGS_FILE).is_file():
        cause = f"this is not a model: it has no {SETTINGS_FILE}" if folder.exists() else "no such model"
        inside = sorted(folder.glob(f"*/{SETTINGS_FILE}")) or sorted(folder.glob(f"models/*/{SETTINGS_FILE}"))
        example = inside[0].parent if inside else "models/cphrase in a workspace that has run"
        raise PhrasemillError(folder, cause, f"give a model's folder, such as {example}")
    with reporting_damage(folder / SETTINGS_FILE) as path:
        settings = json.loads(path.read_bytes())
        if settings["format"] != FORMAT:
            raise ValueError(f"its format is not {FORMAT}")
        if settings["version"] > VERSION:
            cause = f"the model has format {settings['version']}, and this phrasemill reads up to {VERSION}"
            raise PhrasemillError(path, cause, "upgrade phrasemill")
        if settings["kind"] not in KINDS:
            cause = f"this phrasemill does not know models of kind {settings['kind']!r}"
            raise PhrasemillError(path, cause, "upgrade phrasemill")
        return {**settings, "name": str(settings["name"]), "info": dict(settings["info"])}


def _check_tensors(kind: str, vocabulary: Vocabulary, tensors: Tensors) -> None:
    words = len(vocabulary)
    if not words or tensors["input"].ndim != 2:
        raise ValueError("input must be a matrix with a row for each of one or more words")
    dimension = tensors["input"].shape[1]
    expected: Shapes = {"input": ("float32", (words, dimension))}
    if "output" in tensors:
        expected["output"] = expected["input"]
    if ROTATION in tensors:
        expected[ROTATION] = ("float32", (dimension, dimension))
    expected |= KINDS[kind].shapes(tensors, words, dimension)
    if "spelling_keys" in tensors:
        ngrams = max(tensors["spelling_keys"].size, 1)
        expected |= {
            "spelling_keys": ("int64", (ngrams,)),
            "spelling_vectors": ("float32", (ngrams, dimension)),
            "spelling_length": ("float32", (1,)),
        }
    for name, (dtype, shape) in expected.items():
        if (str(tensors[name].dtype), tensors[name].shape) != (dtype, shape):
            found = f"{tensors[name].dtype} {tensors[name].shape}"
            raise ValueError(f"{name} is {found}, where a model of {words} words needs {dtype} {shape}")
    KINDS[kind].check(tensors, vocabulary)
