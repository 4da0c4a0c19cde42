"""Copies of the user's URLs, kept in the cache folder."""

import sys
from enum import Enum, auto
from pathlib import Path

from phrasemill.runtime import environment
from phrasemill.storage.credentials import revealed
from phrasemill.storage.downloads import RefusedError, UnreachableError, download, file_name, remote_version
from phrasemill.storage.files import value_digest, write_text


class Asking(Enum):
    """When a server is asked whether its file has changed."""

    NEVER = auto()
    IF_IT_ANSWERS = auto()
    ALWAYS = auto()  # for `retrain`, where an old copy would pass for a week with no new text


def copy_path(url: str) -> Path:
    # By the whole address, because two credentials may open two different files.
    return environment.cache_folder() / "urls" / value_digest(revealed(url)) / file_name(url)


def local_copy(url: str, asking: Asking) -> Path:
    """A server's word that the file is gone or forbidden is an error, even if there is a copy."""
    copy = copy_path(url)
    if copy.exists() and asking is Asking.NEVER:
        return copy
    note = copy.parent.with_suffix(".version")
    try:
        version = remote_version(url)
    except UnreachableError as error:
        if isinstance(error, RefusedError) or asking is Asking.ALWAYS or not copy.exists():
            raise
        print(f"warning: {error.place}: {error.cause}; using the copy downloaded earlier", file=sys.stderr)
        return copy
    if not (version and copy.exists() and note.exists() and note.read_text(encoding="utf-8") == version):
        download(url, copy)
        write_text(note, version)
    return copy
