"""Wikimedia's dumps, checked against the checksums published beside them."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.sources import remote
from phrasemill.pipeline.sources.remote import Asking
from phrasemill.runtime import environment
from phrasemill.settings.corpus import WikipediaSettings
from phrasemill.storage.credentials import masked
from phrasemill.storage.downloads import ForbiddenError, RefusedError, UnreachableError, download
from phrasemill.storage.files import publishing

_SERVER = "https://dumps.wikimedia.org"
_DUMP = "pages-articles-multistream.xml.bz2"
_INDEX = "pages-articles-multistream-index.txt.bz2"
# Small wikis have had no multistream dump.
_SINGLE_STREAM_DUMP = "pages-articles.xml.bz2"


Checksums = dict[str, tuple[str, str]]
"""The date and SHA-1 of each kind of file."""


def fetch_dump(settings: WikipediaSettings, asking: Asking) -> Path:
    """The articles of a wiki, with their index beside them."""
    server = (os.environ.get("PHRASEMILL_WIKIMEDIA") or _SERVER).rstrip("/")
    offline = environment.offline() and server == _SERVER
    wiki = _Wiki(server, settings.wiki, Asking.NEVER if offline else asking, offline)
    try:
        listed = wiki.finished_dump(settings.date)
        kinds = [_INDEX, _DUMP] if _has_multistream(listed) else [_SINGLE_STREAM_DUMP]
        for kind in kinds:
            day, sha1 = listed[kind]
            path = (
                environment.cache_folder() / "wikimedia" / listed[kinds[-1]][1] / f"{wiki.name}-{day}-{kind}"
            )
            if not path.exists():
                _download_checked(f"{server}/{wiki.name}/{day}/{path.name}", path, sha1, offline)
    except ForbiddenError as error:
        cause = f"{error.cause}, which Wikimedia gives to a caller that it cannot identify"
        remedy = "set PHRASEMILL_CONTACT to your e-mail address, or name a mirror in PHRASEMILL_WIKIMEDIA"
        raise ForbiddenError(error.place, cause, remedy) from error
    except RefusedError as error:
        remedy = "check corpus.wikipedia.wiki and corpus.wikipedia.date (old dumps are removed)"
        raise RefusedError(error.place, error.cause, remedy) from error
    return path


def _has_multistream(listed: Checksums) -> bool:
    return _DUMP in listed and _INDEX in listed


@dataclass(frozen=True)
class _Wiki:
    server: str
    name: str
    asking: Asking
    offline: bool

    def finished_dump(self, date: str) -> Checksums:
        """While a dump is being made, its list and the one called `latest` name only the finished files."""
        listed = self._checksums(date)
        if _has_multistream(listed):
            return listed
        finished = next(filter(_has_multistream, self._dumps_newest_first()), None)
        if finished and date == "latest":
            return finished
        if finished or _SINGLE_STREAM_DUMP not in listed:
            remedy = "if the dump is still being made, set corpus.wikipedia.date to an earlier one"
            raise PhrasemillError(
                masked(self._list(date)), "this list names no finished dump of articles", remedy
            )
        return listed

    def _list(self, date: str) -> str:
        return f"{self.server}/{self.name}/{date}/{self.name}-{date}-sha1sums.txt"

    def _text(self, url: str, asking: Asking) -> str:
        if not remote.copy_path(url).exists():
            _require_network(url, self.offline)
        return remote.local_copy(url, asking).read_text(encoding="utf-8", errors="replace")

    def _checksums(self, date: str) -> Checksums:
        def read(asking: Asking) -> Checksums:
            text = self._text(self._list(date), asking)
            lines = re.findall(rf"^([0-9a-f]{{40}})\s+\*?{self.name}-(\d{{8}})-(\S+)", text, re.MULTILINE)
            return {kind: (day, sha1) for sha1, day, kind in lines}

        # A finished dump never changes, and its copy outlives it on the server.
        if date != "latest" and _has_multistream(listed := read(Asking.NEVER)):
            return listed
        return read(self.asking)

    def _dumps_newest_first(self) -> Iterator[Checksums]:
        """Those on the wiki's page of folders, which a mirror may lack, and those downloaded before."""
        kept = (environment.cache_folder() / "wikimedia").glob(f"*/{self.name}-*-{_DUMP}")
        dates = {path.name.split("-")[1] for path in kept}
        with suppress(UnreachableError if self.asking is Asking.NEVER else RefusedError):
            dates.update(
                re.findall(r'href="(\d{8})/', self._text(f"{self.server}/{self.name}/", self.asking))
            )
        for date in sorted(dates, reverse=True):
            with suppress(RefusedError):
                yield self._checksums(date)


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
            raise PhrasemillError(
                masked(url), cause, "the download was discarded, so run again to fetch it anew"
            )
