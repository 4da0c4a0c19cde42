"""Stores: whole objects under keys, in a folder or an S3 bucket. The cache and workers' exchanges use one."""

import io
import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from phrasemill.storage.files import publishing
from phrasemill.storage.locations import StorageError as StorageError

_FIRST_BLOCK_BYTES = 1 << 16
_LARGEST_BLOCK_BYTES = 8 << 20


class Item(NamedTuple):
    key: str
    size: int
    modified: float
    tag: str = ""  # changes with the content, where the store keeps one


class Store(ABC):
    """An object appears whole or not at all, and reading a missing one raises `FileNotFoundError`."""

    @abstractmethod
    def address(self, key: str = "") -> str: ...

    @abstractmethod
    def under(self, folder: str) -> "Store": ...

    @abstractmethod
    def find(self, key: str) -> Item | None: ...

    @abstractmethod
    def items(self) -> Iterator[Item]:
        """At any depth, in no order."""

    @abstractmethod
    def read(self, key: str, start: int = 0, stop: int | None = None, tag: str = "") -> bytes:
        """With `tag`, an object that has since changed is an error."""

    @abstractmethod
    def download(self, key: str, target: Path) -> None: ...

    @abstractmethod
    def writing(self, key: str) -> AbstractContextManager[Path]:
        """A path whose file becomes the object if the block succeeds."""

    @abstractmethod
    def delete(self, keys: Iterable[str]) -> None: ...

    def write(self, key: str, data: bytes) -> None:
        with self.writing(key) as path:
            path.write_bytes(data)

    def upload(self, source: Path, key: str) -> None:
        with self.writing(key) as path:
            shutil.copyfile(source, path)

    def clear(self) -> None:
        self.delete(item.key for item in self.items())

    def touch(self, key: str) -> None:  # noqa: B027 (S3 cannot)
        """Record that the object is still in use."""

    def impatient(self) -> "Store":
        """The same store, giving up within seconds if it does not answer."""
        return self


@dataclass(frozen=True)
class FolderStore(Store):
    root: str  # not a Path, which a job would take for an input to send along

    def path(self, key: str = "") -> Path:
        return Path(self.root, key)

    def address(self, key: str = "") -> str:
        return str(self.path(key))

    def under(self, folder: str) -> "FolderStore":
        return FolderStore(self.address(folder))

    def find(self, key: str) -> Item | None:
        try:
            status = self.path(key).stat()
        except FileNotFoundError:
            return None
        return Item(key, status.st_size, status.st_mtime)

    def items(self) -> Iterator[Item]:
        for folder, _, names in os.walk(self.root):
            start = f"{os.path.relpath(folder, self.root)}/".removeprefix("./")
            yield from filter(None, (self.find(start + name) for name in names))

    def read(self, key: str, start: int = 0, stop: int | None = None, tag: str = "") -> bytes:
        with self.path(key).open("rb") as stream:
            stream.seek(start)
            return stream.read(-1 if stop is None else stop - start)

    def download(self, key: str, target: Path) -> None:
        shutil.copyfile(self.path(key), target)

    def writing(self, key: str) -> AbstractContextManager[Path]:
        return publishing(self.path(key))

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.path(key).unlink(missing_ok=True)

    def clear(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)

    def touch(self, key: str) -> None:
        with suppress(OSError):  # Another user's entry can still be read.
            os.utime(self.path(key))


class _Status(NamedTuple):
    st_size: int


@dataclass(frozen=True)
class StoredFile:
    """An object, with as much of `Path` as the readers use. Only the ranges that are read are fetched."""

    store: Store
    item: Item
    place: str  # where the user knows it to be

    def __str__(self) -> str:
        return self.place

    @property
    def name(self) -> str:
        return self.place.rpartition("/")[2]

    def stat(self) -> _Status:
        return _Status(self.item.size)

    def open(self, _mode: str = "rb") -> IO[bytes]:
        return io.BufferedReader(_Ranges(self))


AnyFile = Path | StoredFile


class _Ranges(io.RawIOBase):
    """Requests grow while reading goes straight on, and are small again after a jump."""

    def __init__(self, file: StoredFile) -> None:
        self._file, self.name = file, file.place
        self._block, self._start, self._position = b"", 0, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._file.item.size)[whence]
        return self._position

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        item, offset = self._file.item, self._position - self._start
        if self._position >= item.size:
            return 0
        if not 0 <= offset < len(self._block):
            size = min(2 * len(self._block), _LARGEST_BLOCK_BYTES) if offset == len(self._block) else 0
            stop = min(self._position + max(size, _FIRST_BLOCK_BYTES), item.size)
            self._block = self._file.store.read(item.key, self._position, stop, item.tag)
            self._start, offset = self._position, 0
        piece = self._block[offset : offset + len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)
