"""Wikimedia's dumps, checked against the checksums published beside them."""

import hashlib
import os
import re
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.sources import remote
from phrasemill.runtime import environment
from phrasemill.settings.corpus import WikipediaSettings
from phrasemill.storage.downloads import UnreachableError, download
from phrasemill.storage.files import publishing

_SERVER = "https://dumps.wikimedia.org"
_DUMP = "pages-articles-multistream.xml.bz2"
_INDEX = "pages-articles-multistream-index.txt.bz2"
# Small wikis have had no multistream dump.
_SINGLE_STREAM_DUMP = "pages-articles.xml.bz2"


def fetch_dump(settings: WikipediaSettings, refresh: bool) -> Path:
    """The articles of a wiki, with their index beside them."""
    server = (os.environ.get("PHRASEMILL_WIKIMEDIA") or _SERVER).rstrip("/")
    offline = environment.offline() and server == _SERVER
    wiki, date = settings.wiki, settings.date
    url = f"{server}/{wiki}/{date}/{wiki}-{date}-sha1sums.txt"
    listed = _checksums(url, wiki, refresh and date == "latest" and not offline, offline)
    kinds = [_INDEX, _DUMP] if _DUMP in listed else [_SINGLE_STREAM_DUMP]
    if kinds[-1] not in listed:
        # The list grows while a dump is made, so it must be fetched again.
        remote.copy_path(url).unlink()
        remedy = "if the dump is still being made, set corpus.wikipedia.date to an earlier one"
        raise PhrasemillError(url, "this list of checksums names no dump of articles", remedy)
    for kind in filter(listed.__contains__, kinds):
        day, sha1 = listed[kind]
        path = environment.cache_folder() / "wikimedia" / listed[kinds[-1]][1] / f"{wiki}-{day}-{kind}"
        if not path.exists():
            _download_checked(f"{server}/{wiki}/{day}/{path.name}", path, sha1, offline)
    return path


def _checksums(url: str, wiki: str, refresh: bool, offline: bool) -> dict[str, tuple[str, str]]:
    """The date and SHA-1 of each kind of file. The list called `latest` names dated files too."""
    if not remote.copy_path(url).exists():
        _require_network(url, offline)
    try:
        text = remote.local_copy(url, refresh).read_text(encoding="utf-8", errors="replace")
    except UnreachableError as error:
        remedy = "check the network, corpus.wikipedia.wiki and corpus.wikipedia.date (old dumps are removed)"
        raise UnreachableError(error.place, error.cause, remedy) from error
    lines = re.findall(rf"^([0-9a-f]{{40}})\s+\*?{wiki}-(\d{{8}})-(\S+)", text, re.MULTILINE)
    return {kind: (day, sha1) for sha1, day, kind in lines}


def _require_network(url: str, offline: bool) -> None:
    if offline:
        remedy = "unset it, or name a mirror in PHRASEMILL_WIKIMEDIA"
        raise UnreachableError(url, "PHRASEMILL_OFFLINE rules out this public address", remedy)


def _download_checked(url: str, path: Path, sha1: str, offline: bool) -> None:
    _require_network(url, offline)
    with publishing(path) as partial:
        download(url, partial)
        with partial.open("rb") as stream:
            found = hashlib.file_digest(stream, "sha1").hexdigest()
        if found != sha1:
            cause = f"wrong checksum: SHA-1 is {found}, not the published {sha1}"
            raise PhrasemillError(url, cause, "the download was discarded, so run again to fetch it anew")
