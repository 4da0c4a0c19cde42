"""Whole-or-nothing writes and content digests."""

import hashlib
import json
import os
import shutil
import stat
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from phrasemill.errors import PhrasemillError


def os_fault(error: OSError) -> PhrasemillError:
    place, cause = error.filename or Path.cwd(), str(error.strerror or error)
    return PhrasemillError(place, cause, "check the path, its permissions and free space")


@contextmanager
def publishing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` only if the block succeeds.

    As when a file is opened for writing, a link's target is written, and the mode and the owner stay.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.stat() if path.exists() else None
    target = Path(os.path.realpath(path))
    if old and not old.st_mode & stat.S_IWUSR:
        # DVC's outputs are read-only links into its cache, which must stay as it is.
        old, target = None, path
    partial = target.with_name(f".{target.name[:50]}.{uuid.uuid4().hex}.partial")
    try:
        if old:
            partial.touch(stat.S_IMODE(old.st_mode))  # never more widely readable, even while it is written
        yield partial
        if old:
            _take_over(old, partial)
        partial.replace(target)
    except OSError as error:
        # A failed write, as on a full disk, names no file, and a failed copy names its source first.
        if error.errno and (
            error.filename is None or str(partial) in map(str, (error.filename, error.filename2))
        ):
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def _take_over(old: os.stat_result, path: Path) -> None:
    """As far as the user and the file system may: only root can give a file away."""
    with suppress(OSError):
        path.chmod(stat.S_IMODE(old.st_mode))
        if sys.platform != "win32":
            os.chown(path, -1, old.st_gid)
            os.chown(path, old.st_uid, -1)


def remove_partial_files(folder: Path) -> None:
    """A killed process leaves the file that it was publishing."""
    for partial in folder.rglob(".*.partial"):
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with publishing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def copy_file(source: Path, path: Path) -> None:
    with publishing(path) as partial:
        shutil.copyfile(source, partial)


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def value_digest(value: object) -> str:
    """SHA-256 of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
