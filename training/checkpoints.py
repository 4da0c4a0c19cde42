"""Checkpoints of a training in progress. They lie in the cache, because DVC deletes a stage's outputs."""

import hashlib
import os
import pickle
import sys
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import Tensor

from phrasemill.errors import PhrasemillError
from phrasemill.runtime import environment
from phrasemill.storage.files import file_digest, publishing, value_digest

_VERSION = 2
_DEFAULT_SECONDS = 300.0


def checkpoint_seconds() -> float:
    chosen = os.environ.get("PHRASEMILL_CHECKPOINT_SECONDS")
    if chosen and not chosen.isdecimal():
        cause = f"{chosen!r} is not a whole number of seconds"
        raise PhrasemillError("PHRASEMILL_CHECKPOINT_SECONDS", cause, "use 0 or more, or unset it")
    return float(chosen) if chosen else _DEFAULT_SECONDS


def _path(title: str) -> Path:
    """One file for each model of each workspace, so that an abandoned one is soon replaced."""
    workspace = value_digest(str(Path.cwd()))[:16]
    return environment.cache_folder() / "checkpoints" / f"{title}-{workspace}.pt"


def discard_checkpoint(title: str) -> None:
    path = _path(title)
    # A process that was killed as it saved leaves a partial file.
    for file in [*path.parent.glob(f"{path.stem}.*"), *path.parent.glob(f".{path.stem}.*")]:
        file.unlink(missing_ok=True)


def _tensor_digest(tensor: Tensor) -> str:
    return hashlib.sha256(tensor.cpu().contiguous().flatten().view(torch.uint8).numpy().data).hexdigest()


class Stateful(Protocol):
    def state_dict(self) -> dict[str, Any]: ...

    def load_state_dict(self, state: Mapping[str, Any]) -> None: ...


class Checkpoint:
    """Make it before the first step. It serves only a training with the same start, shards and `settings`."""

    def __init__(
        self, title: str, trainer: Stateful, start: Iterable[Tensor], shards: Iterable[Path], settings: object
    ) -> None:
        self._title, self._path, self._trainer = title, _path(title), trainer
        digests = [*map(_tensor_digest, start), *map(file_digest, shards)]
        self._key = value_digest([_VERSION, settings, digests])

    def save(self, position: Mapping[str, Any]) -> None:
        try:
            with publishing(self._path) as partial:
                torch.save(
                    {"key": self._key, "position": position, "state": self._trainer.state_dict()}, partial
                )
        except (OSError, RuntimeError) as error:
            self._say(f"no checkpoint could be written to {self._path.parent} ({error}); training goes on")

    def restore(self) -> dict[str, Any] | None:
        """Put the saved state into the trainer and give the position, if there is a sound checkpoint."""
        if not self._path.exists():
            return None
        try:
            # PyTorch writes a checksum for each tensor, but does not read them.
            with zipfile.ZipFile(self._path) as archive:
                if archive.testzip():
                    raise ValueError("a checksum is wrong")
            saved = torch.load(self._path, map_location="cpu", weights_only=True)
        except (OSError, RuntimeError, ValueError, zipfile.BadZipFile, pickle.UnpicklingError) as error:
            self._say(f"{self._path} is damaged ({error}); starting afresh")
            return None
        if saved["key"] != self._key:
            self._say("the checkpoint is of other data, settings or code; starting afresh")
            return None
        self._trainer.load_state_dict(saved["state"])
        return dict(saved["position"])

    def _say(self, message: str) -> None:
        print(f"{self._title}: {message}", file=sys.stderr, flush=True)
