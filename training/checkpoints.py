"""Checkpoints of a training in progress. They lie in the cache, because DVC deletes a stage's outputs."""

import hashlib
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from phrasemill.errors import PhrasemillError
from phrasemill.runtime import environment
from phrasemill.storage.files import file_digest, publishing, value_digest

_VERSION = 1
_DEFAULT_SECONDS = 300.0
_ROWS_AT_ONCE = 1 << 12


def checkpoint_seconds() -> float:
    chosen = os.environ.get("PHRASEMILL_CHECKPOINT_SECONDS")
    if chosen and not chosen.isdecimal():
        cause = f"{chosen!r} is not a whole number of seconds"
        raise PhrasemillError("PHRASEMILL_CHECKPOINT_SECONDS", cause, "use 0 or more, or unset it")
    return float(chosen) if chosen else _DEFAULT_SECONDS


def _path(title: str) -> Path:
    """One file for each model of each workspace, so that an abandoned one is soon replaced."""
    workspace = value_digest(str(Path.cwd()))[:16]
    return environment.cache_folder() / "checkpoints" / f"{title}-{workspace}.safetensors"


def discard_checkpoint(title: str) -> None:
    path = _path(title)
    # A process that was killed as it saved leaves a partial file.
    for file in (path, *path.parent.glob(f".{path.name}.*")):
        file.unlink(missing_ok=True)


def _leaves(value: object, name: str, seen: set[int]) -> Iterator[tuple[str, object]]:
    """Every tensor, array and plain value that can be reached from `value`."""
    if isinstance(value, torch.Tensor):
        if value.numel() and value.data_ptr() not in seen:
            seen.add(value.data_ptr())
            yield name, value.detach()
    elif isinstance(value, np.ndarray | str | bytes | int | float | None):
        yield name, value
    elif isinstance(value, BaseModel):
        yield name, value.model_dump_json()
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from _leaves(item, f"{name}/{key}", seen)
    elif isinstance(value, list | tuple):
        yield from _leaves(dict(enumerate(value)), name, seen)
    else:
        yield name, type(value).__qualname__
        yield from _leaves(getattr(value, "__dict__", {}), name, seen)


def _digest(leaves: Iterable[tuple[str, object]]) -> str:
    digest = hashlib.sha256()
    for name, leaf in leaves:
        if isinstance(leaf, torch.Tensor | np.ndarray):
            digest.update(repr((name, tuple(leaf.shape))).encode())
            for start in range(0, len(leaf), _ROWS_AT_ONCE):
                part = leaf[start : start + _ROWS_AT_ONCE]
                digest.update(np.asarray(part.cpu() if isinstance(part, torch.Tensor) else part).tobytes())
        else:
            digest.update(repr((name, leaf)).encode())
    return digest.hexdigest()


class Checkpoint:
    """Make it before the first step. It serves only a training with the same start, inputs and code."""

    def __init__(self, title: str, model: object, shards: Iterable[Path], settings: object) -> None:
        self._title, self._path = title, _path(title)
        leaves = list(_leaves(model, "model", set()))
        # Weights and AdaGrad's sums: all that a step changes.
        self._tensors = {name: leaf for name, leaf in leaves if isinstance(leaf, torch.Tensor)}
        files = [*shards, *sorted(Path(__file__).parent.rglob("*.py"))]
        others = [_VERSION, settings, [*map(file_digest, files)]]
        self._key = _digest([*leaves, *_leaves(others, "run", set())])

    def save(self, position: Mapping[str, Any]) -> None:
        tensors = {name: tensor.cpu().contiguous() for name, tensor in self._tensors.items()}
        stored = json.dumps(position)
        checksum = _digest([*tensors.items(), ("position", stored)])
        try:
            with publishing(self._path) as partial:
                save_file(tensors, partial, {"key": self._key, "position": stored, "checksum": checksum})
        except (OSError, SafetensorError) as error:
            self._say(f"no checkpoint could be written to {self._path.parent} ({error}); training goes on")

    def restore(self) -> dict[str, Any] | None:
        """Put the saved values into the model and give the position, if there is a sound checkpoint."""
        if not self._path.exists():
            return None
        try:
            with safe_open(self._path, "pt") as file:
                stored = file.metadata() or {}
                if stored["key"] != self._key:
                    self._say("the checkpoint is of other data, settings or code; starting afresh")
                    return None
                tensors = {name: file.get_tensor(name) for name in self._tensors}
            if stored["checksum"] != _digest([*tensors.items(), ("position", stored["position"])]):
                raise ValueError("its checksum is wrong")
        except (OSError, SafetensorError, KeyError, ValueError) as error:
            self._say(f"{self._path} is damaged ({error}); starting afresh")
            return None
        for name, tensor in tensors.items():
            self._tensors[name].copy_(tensor)
        return dict(json.loads(stored["position"]))

    def _say(self, message: str) -> None:
        print(f"{self._title}: {message}", file=sys.stderr, flush=True)
