"""Files in a folder, in S3 or in Google Cloud Storage. A local one is a `Path`, and any other a `UPath`."""

import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import IO, Any, NamedTuple

from upath import UPath

from phrasemill.errors import PhrasemillError
from phrasemill.runtime import environment
from phrasemill.storage.buckets import StorageError as StorageError
from phrasemill.storage.buckets import bucket_path, changed_while_read, is_bucket_address
from phrasemill.storage.buckets import storage_errors as storage_errors
from phrasemill.storage.credentials import masked
from phrasemill.storage.files import publishing

Location = Path | UPath

_READ_AHEAD_BYTES = 4 << 20
_DELETING_THREADS = 16


class FileInfo(NamedTuple):
    path: Location
    size: int
    modified: float
    tag: str = ""  # a bucket's own digest of the content


def locate(address: str, fail_fast: bool = False) -> Location:
    """With `fail_fast`, a request to a server that does not answer fails within seconds."""
    if is_bucket_address(address):
        return bucket_path(address, fail_fast)
    return Path(address).expanduser().absolute()


def shared_storage(fail_fast: bool = False) -> Location:
    """What the driver and its workers share: `PHRASEMILL_STORAGE`, or else the cache folder."""
    address = environment.storage()
    if re.match(r"\w{2,}:/", address) and not is_bucket_address(address):
        remedy = "use s3://BUCKET/FOLDER, gs://BUCKET/FOLDER, or a folder that every worker mounts"
        raise PhrasemillError(
            "PHRASEMILL_STORAGE", f"{masked(address)} is no storage that can be used", remedy
        )
    return locate(address, fail_fast) if address else environment.cache_folder()


def open_stream(path: Location) -> IO[bytes]:
    """A failing server raises `StorageError`, which no decompressor takes for a damaged file."""
    return io.BufferedReader(_Object(path), 1 << 16) if isinstance(path, UPath) else path.open("rb")


def read_bytes(path: Location, start: int = 0, stop: int | None = None) -> bytes:
    if isinstance(path, Path):
        with path.open("rb") as stream:
            stream.seek(start)
            return stream.read(-1 if stop is None else stop - start)
    with storage_errors(path):
        return b"" if start == stop else bytes(path.fs.cat_file(path.path, start=start or None, end=stop))


@contextmanager
def writing(path: Location) -> Iterator[Path]:
    """A local path, whose file appears at `path` only if the block succeeds."""
    if isinstance(path, Path):
        with publishing(path) as partial:
            yield partial
    else:
        with tempfile.TemporaryDirectory(prefix="phrasemill-") as folder:
            yield (partial := Path(folder, "object"))
            upload(partial, path)


def write_bytes(path: Location, data: bytes) -> None:
    with writing(path) as partial:
        partial.write_bytes(data)


def upload(source: Path, target: Location) -> None:
    if isinstance(target, Path):
        download(source, target)
    else:
        source.stat()  # A missing source is no fault of the storage.
        with storage_errors(target, needs_object=False):
            target.fs.put_file(str(source), target.path)


def download(source: Location, target: Path) -> None:
    with open_stream(source) as stream, publishing(target) as partial, partial.open("wb") as sink:
        shutil.copyfileobj(stream, sink)


def file_info(path: Location) -> FileInfo | None:
    """None unless there is a file."""
    with suppress(FileNotFoundError, NotADirectoryError), storage_errors(path):
        if isinstance(path, UPath):
            details = path.fs.info(path.path)
            return _object_info(path, details) if details["type"] == "file" else None
        status = path.stat()
        return FileInfo(path, status.st_size, status.st_mtime) if path.is_file() else None
    return None


def files_under(folder: Location) -> Iterator[FileInfo]:
    """At any depth and in no order. A bucket is asked once for every thousand."""
    if isinstance(folder, Path):
        paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
        yield from filter(None, map(file_info, paths))
        return
    with storage_errors(folder, needs_object=False):
        listing = folder.fs.find(folder.path, detail=True)
    start = f"{folder.path.rstrip('/')}/"
    for name, details in listing.items():
        # Consoles make an empty object to stand for a folder.
        if name.startswith(start) and not name.endswith("/") and details["type"] == "file":
            yield _object_info(folder.with_segments(f"{folder.protocol}://{name}"), details)


def _object_info(path: UPath, details: dict[str, Any]) -> FileInfo:
    modified = details.get("LastModified") or details["mtime"]
    return FileInfo(path, details["size"], modified.timestamp(), _tag(details))


def _tag(details: dict[str, Any]) -> str:
    return str(details.get("ETag") or details.get("md5Hash") or details["crc32c"])


def name_below(folder: Location, path: Location) -> str:
    return str(path).removeprefix(str(folder)).lstrip("/")


def remove(paths: Iterable[Location]) -> None:
    """One request each: servers disagree on the checksum of a bulk delete, whose failures s3fs hides."""
    objects = []
    for path in paths:
        if isinstance(path, Path):
            path.unlink(missing_ok=True)
        else:
            objects.append(path)
    if objects:
        with ThreadPool(min(len(objects), _DELETING_THREADS)) as pool:
            list(pool.imap_unordered(_remove_object, objects))


def _remove_object(path: UPath) -> None:
    with suppress(FileNotFoundError), storage_errors(path):
        path.fs.rm_file(path.path)


def remove_tree(folder: Location) -> None:
    if isinstance(folder, Path):
        shutil.rmtree(folder, ignore_errors=True)
    else:
        remove(file.path for file in files_under(folder))


def touch(path: Location) -> None:
    """Record that a file is still in use. A bucket cannot, and another user's file can still be read."""
    if isinstance(path, Path):
        with suppress(OSError):
            os.utime(path)


class _Object(io.RawIOBase):
    def __init__(self, path: UPath) -> None:
        self._path, self.name = path, str(path)
        with storage_errors(path):
            self._file = path.fs.open(path.path, block_size=_READ_AHEAD_BYTES, cache_type="readahead")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return int(self._file.seek(offset, whence))

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        with storage_errors(self._path):
            return int(self._file.readinto(buffer))

    def close(self) -> None:
        """s3fs holds each request to the version that was opened, and gcsfs does not."""
        must_check = not self.closed and self._path.protocol == "gs" and hasattr(self, "_file")
        super().close()
        if must_check and getattr(file_info(self._path), "tag", "") != _tag(self._file.details):
            raise changed_while_read(self._path)
