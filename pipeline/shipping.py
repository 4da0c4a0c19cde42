"""Lets stages use plain paths on workers that share no disk with the driver.

Each `Path` in a task stands for an input, a file or a folder. The driver uploads its files under their
digests, and the worker lays them out below a folder of its own, where the task's paths then point. What a
task writes to the job's output folder goes back the same way. Each side checks what it receives.
"""

import io
import os
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.sources.digests import content_digest
from phrasemill.storage.files import file_digest, publishing
from phrasemill.storage.stores import Store, StoredFile

Files = dict[str, str]
"""The digest of each file, by its path."""


class Parcel(NamedTuple):
    pickled: bytes
    files: Files


def _name(path: Path) -> str:
    return os.path.normpath(path.absolute())


def below(root: Path, name: str) -> Path:
    """Where a path of the driver's lies on a worker."""
    return root / name.lstrip("/")


class _Pickler(pickle.Pickler):
    def __init__(self, sink: io.BytesIO) -> None:
        super().__init__(sink)
        self.paths: set[Path] = set()

    def persistent_id(self, value: object) -> str | None:
        if not isinstance(value, Path):
            return None
        self.paths.add(value)
        return _name(value)


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickled: bytes, root: Path) -> None:
        super().__init__(io.BytesIO(pickled))
        self._root = root

    def persistent_load(self, name: str) -> Path:
        return below(self._root, name)


def _files_in(path: Path) -> Iterator[Path]:
    return filter(Path.is_file, path.rglob("*") if path.is_dir() else [path])


def _key(digest: str) -> str:
    return f"{digest[:2]}/{digest}"


@dataclass(frozen=True)
class Shipper:
    objects: Store
    output: str | None  # the job's output folder on the driver

    @classmethod
    def over(cls, store: Store, output: Path | None = None) -> "Shipper":
        return cls(store.under("objects"), _name(output) if output else None)

    def pack(self, value: object) -> Parcel:
        pickler = _Pickler(sink := io.BytesIO())
        pickler.dump(value)
        inputs = (file for path in pickler.paths if _name(path) != self.output for file in _files_in(path))
        return Parcel(sink.getvalue(), {_name(file): self._send(file) for file in inputs})

    def share(self, path: Path) -> StoredFile:
        """For a large file of which each task reads a small part."""
        key = _key(self._send(path))
        if not (item := self.objects.find(key)):
            raise PhrasemillError(self.objects.address(key), "it vanished after its upload", "run again")
        return StoredFile(self.objects, item, str(path))

    def _send(self, path: Path) -> str:
        digest = content_digest(path)
        if self.objects.find(_key(digest)):
            self.objects.touch(_key(digest))
        else:
            self.objects.upload(path, _key(digest))
        return digest

    def unpack(self, parcel: Parcel, root: Path) -> Any:
        for name, digest in parcel.files.items():
            self._fetch(digest, below(root, name))
        return _Unpickler(parcel.pickled, root).load()

    def send_outputs(self, root: Path) -> Files:
        """Move what a task wrote from the worker to the store."""
        files: Files = {}
        if self.output:
            folder = below(root, self.output)
            for path in list(_files_in(folder)):
                files[path.relative_to(folder).as_posix()] = digest = file_digest(path)
                self.objects.upload(path, _key(digest))
                path.unlink()
        return files

    def fetch_outputs(self, files: Files) -> None:
        for name, digest in files.items():
            self._fetch(digest, Path(str(self.output), name))

    def _fetch(self, digest: str, target: Path) -> None:
        key = _key(digest)
        with publishing(target) as partial:
            try:
                self.objects.download(key, partial)
            except FileNotFoundError as error:
                cause = f"this copy of {target.name} was removed while in use"
                raise PhrasemillError(self.objects.address(key), cause, "run again") from error
            if file_digest(partial) != digest:
                self.objects.delete([key])
                cause = f"this copy of {target.name} was damaged, and has been removed"
                raise PhrasemillError(self.objects.address(key), cause, "run again")
