"""Copies of the user's URLs, kept in the cache folder."""

import sys
from pathlib import Path

from phrasemill.runtime import environment
from phrasemill.storage.downloads import UnreachableError, download, file_name, remote_version
from phrasemill.storage.files import value_digest, write_text


def copy_path(url: str) -> Path:
    return environment.cache_folder() / "urls" / value_digest(url) / file_name(url)


def local_copy(url: str, refresh: bool) -> Path:
    """With `refresh`, a copy is replaced if the server's file has changed, and kept if no server answers."""
    copy = copy_path(url)
    if copy.exists() and not refresh:
        return copy
    note = copy.parent.with_suffix(".version")
    try:
        version = remote_version(url)
    except UnreachableError as error:
        if not copy.exists():
            raise
        print(f"warning: {error.place}: {error.cause}; using the copy downloaded earlier", file=sys.stderr)
        return copy
    if not (version and copy.exists() and note.exists() and note.read_text(encoding="utf-8") == version):
        download(url, copy)
        write_text(note, version)
    return copy
