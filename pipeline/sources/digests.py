"""Digests of corpus files, remembered so that a big unchanged file is read only once."""

import re
import time
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.runtime import environment
from phrasemill.storage.files import file_digest, value_digest, write_text
from phrasemill.storage.locations import FileInfo, Location, file_info

_DIGEST = re.compile("[0-9a-f]{64}")
_SMALL_BYTES = 1 << 18
# File times are coarse, so a file written just now could change again without showing it.
_SETTLING_SECONDS = 2


def _state(path: Path) -> str:
    """Unlike the time of the content, the time of the last status change cannot be set back."""
    status = path.stat()
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_ino}"


def object_digest(file: FileInfo) -> str:
    """The server's own tag of the content comes with the listing, so nothing is downloaded."""
    return value_digest([file.tag, file.size])


def content_digest(path: Location) -> str:
    if not isinstance(path, Path):
        if file := file_info(path):
            return object_digest(file)
        raise PhrasemillError(path, "it was removed while in use", "run again")
    status = path.stat()
    if status.st_size < _SMALL_BYTES:
        return file_digest(path)
    state, settled = _state(path), time.time() - status.st_ctime > _SETTLING_SECONDS
    note = environment.cache_folder() / "digests" / value_digest(str(path.resolve()))
    noted = note.read_text(encoding="utf-8", errors="replace") if note.exists() else ""
    noted_state, _, digest = noted.partition(" ")
    if noted_state != state or not _DIGEST.fullmatch(digest):
        digest = file_digest(path)
        if settled and _state(path) == state:
            write_text(note, f"{state} {digest}")
    return digest
