"""References to the driver's files. A cluster's workers get checked copies through the shared storage."""

import shutil
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from multiprocessing.pool import ThreadPool
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Generic, NamedTuple, TypeVar

import pyarrow as pa

from phrasemill.datasets.manifests import read_table
from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.sources.digests import content_digest
from phrasemill.runtime import environment
from phrasemill.storage import locations
from phrasemill.storage.files import file_digest, publishing
from phrasemill.storage.locations import Location

Item = TypeVar("Item")
Value = TypeVar("Value")

_TRANSFER_THREADS = 8
_FETCHING_FOLDER = threading.Lock()


@dataclass(frozen=True)
class SharedFile:
    path: Path  # on the driver
    copy: Location | None = None  # named by its SHA-256; None where workers see the driver's disk

    @contextmanager
    def local_path(self) -> Iterator[Path]:
        if not self.copy:
            yield self.path
            return
        with TemporaryDirectory(prefix="phrasemill-") as folder:
            self.fetch(path := Path(folder, self.path.name))
            with self.named_in_errors(path):
                yield path

    def read_table(self, columns: Sequence[str] | None = None) -> pa.Table:
        with self.local_path() as path:
            return read_table(path, columns)

    def fetch(self, target: Path) -> None:
        assert self.copy
        with publishing(target) as arriving:
            try:
                locations.download(self.copy, arriving)
            except FileNotFoundError as error:
                cause = f"this copy of {self.path.name} was removed while in use"
                raise PhrasemillError(self.copy, cause, "run again") from error
            if file_digest(arriving) != self.copy.name:
                locations.remove([self.copy])
                cause = f"this copy of {self.path.name} was damaged, and has been removed"
                raise PhrasemillError(self.copy, cause, "run again")

    @contextmanager
    def named_in_errors(self, copy: Location) -> Iterator[None]:
        """The user knows the file by the driver's path."""
        try:
            yield
        except locations.StorageError:
            raise
        except PhrasemillError as error:
            place = error.place.replace(str(copy), str(self.path))
            raise PhrasemillError(place, error.cause, error.remedy) from error


@dataclass(frozen=True)
class SharedFolder:
    path: Path  # on the driver
    copies: tuple[SharedFile, ...]
    version: str  # so that what a process has loaded from the folder is not used for its next content

    def local_path(self) -> Path:
        """A process fetches the folder once."""
        with _FETCHING_FOLDER:
            return Path(_fetched(self).name) if self.copies else self.path


@lru_cache(maxsize=4)
def _fetched(folder: SharedFolder) -> TemporaryDirectory[str]:
    own = TemporaryDirectory(prefix="phrasemill-")
    for file in folder.copies:
        file.fetch(Path(own.name, file.path.relative_to(folder.path)))
    return own


def copies_folder() -> Location | None:
    """None where workers see the driver's disk."""
    return locations.shared_storage() / "objects" if environment.beam_runner() else None


def _send(copies: Location, source: Path, digest: str) -> Location:
    copy = copies / digest[:2] / digest
    if locations.file_info(copy):
        locations.touch(copy)
        return copy
    with locations.writing(copy) as leaving:
        shutil.copyfile(source, leaving)
        if file_digest(leaving) != digest:
            raise PhrasemillError(source, "it changed while it was being copied", "run again")
    return copy


def in_threads(function: Callable[[Item], Value], items: Sequence[Item]) -> list[Value]:
    # Unlike an executor's, these threads do not make Ctrl-C wait for a long transfer.
    with ThreadPool(_TRANSFER_THREADS) as pool:
        return pool.map(function, items, chunksize=1)


def share_file(path: Path, digest: str | None = None) -> SharedFile:
    copies, path = copies_folder(), path.absolute()
    return SharedFile(path, copies and _send(copies, path, digest or content_digest(path)))


def share_files(paths: Sequence[Path]) -> list[SharedFile]:
    return in_threads(share_file, paths) if environment.beam_runner() else list(map(share_file, paths))


def _files_in(path: Path) -> list[Path]:
    return sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]


def share_folder(folder: Path) -> SharedFolder:
    copies = share_files(_files_in(folder)) if environment.beam_runner() else []
    return SharedFolder(folder.absolute(), tuple(copies), uuid.uuid4().hex)


class Written(NamedTuple, Generic[Value]):
    """What a worker says of its output, and the files that the driver has yet to fetch."""

    value: Value
    copies: list[SharedFile]


def write_output(target: Path, copies: Location | None, write: Callable[[Path], Value]) -> Written[Value]:
    """On a worker. `write` makes the file or folder for the driver's `target` at the path it is given."""
    if not copies:
        return Written(write(target), [])
    with TemporaryDirectory(prefix="phrasemill-") as folder:
        value = write(own := Path(folder, target.name))
        sent = [
            SharedFile(target / path.relative_to(own), _send(copies, path, file_digest(path)))
            for path in _files_in(own)
        ]
    return Written(value, sent)


def receive(outputs: Sequence[Written[Value]]) -> list[Value]:
    """On the driver: put the workers' files in place."""
    if copies := [copy for output in outputs for copy in output.copies]:
        in_threads(lambda copy: copy.fetch(copy.path), copies)
    return [output.value for output in outputs]
