"""Files from HTTP addresses. An interrupted download goes on from where it stopped."""

import fcntl
import http.client
import shutil
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import BinaryIO
from urllib.parse import quote, unquote, urlsplit, urlunsplit

from phrasemill.errors import PhrasemillError
from phrasemill.runtime import environment
from phrasemill.runtime.progress import progress_bar
from phrasemill.storage.files import publishing, value_digest, write_text

_TIMEOUT_SECONDS = 20
_ATTEMPTS = 5
_BLOCK_BYTES = 1 << 20
_NETWORK_ERRORS = (OSError, ValueError, http.client.HTTPException)
_RANGE_NOT_SATISFIABLE = 416


class UnreachableError(PhrasemillError):
    """A location did not answer. Unlike a wrong checksum, this may pass."""


class _InterruptedError(UnreachableError):
    """The answer began, and stopped early."""


def file_name(url: str) -> str:
    name = PurePosixPath(unquote(urlsplit(url).path)).name
    return name if name.strip(".") and name.isprintable() else "download"


def _public(url: str) -> str:
    """Without the parts that may hold a password or a signature."""
    return url.partition("?")[0].replace(urlsplit(url).netloc.rpartition("@")[0] + "@", "")


def _open(url: str, headers: dict[str, str]) -> http.client.HTTPResponse:
    try:
        parts = urlsplit(url)
        safe = "%/:=&?~+!$,;'@()*[]"
        address = urlunsplit(parts._replace(path=quote(parts.path, safe), query=quote(parts.query, safe)))
        # Wikimedia refuses Python's own user agent.
        request = urllib.request.Request(address, headers={"User-Agent": "phrasemill", **headers})
        response: http.client.HTTPResponse = urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS)
    except _NETWORK_ERRORS as error:
        if isinstance(error, urllib.error.HTTPError):
            error.close()
            if error.code == _RANGE_NOT_SATISFIABLE and headers:
                return _open(url, {})
        raise UnreachableError(_public(url), str(error), "check the address and the network") from error
    return response


def _version(response: http.client.HTTPResponse) -> str:
    """What `If-Range` can compare: a strong tag or a date. Empty if the server gives neither."""
    tag = response.headers.get("ETag", "")
    return tag if tag and not tag.startswith("W/") else response.headers.get("Last-Modified", "")


def remote_version(url: str) -> str:
    """A value that changes when the file does. Empty if the server does not tell."""
    with _open(url, {}) as response:
        version = _version(response)
        return version and f"{version} {response.headers.get('Content-Length', '')}"


@contextmanager
def _alone(path: Path) -> Iterator[None]:
    """Two workspaces that share a cache must not write one partial file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _receive(url: str, sink: BinaryIO, version_file: Path) -> None:
    """Complete `sink`, which holds the start of the version named in `version_file`."""
    held = sink.seek(0, 2)
    version = version_file.read_text(encoding="utf-8") if held and version_file.exists() else ""
    response = _open(url, {"Range": f"bytes={held}-", "If-Range": version} if version else {})
    resumed = response.headers.get("Content-Range", "").startswith(f"bytes {held}-")
    if response.status == http.client.PARTIAL_CONTENT and not (resumed and _version(response) == version):
        response.close()
        response = _open(url, {})
    with response:
        if response.status != http.client.PARTIAL_CONTENT:
            held = sink.truncate(0)
            write_text(version_file, _version(response))
        length = response.headers.get("Content-Length", "")
        total = held + int(length) if length.isdecimal() else None
        whole = response.headers.get("Content-Range", "").rpartition("/")[2]
        total = int(whole) if whole.isdecimal() else total
        with progress_bar(file_name(url), total and total - held, "bytes") as bar:
            while True:
                try:
                    block = response.read1(_BLOCK_BYTES)
                except _NETWORK_ERRORS as error:
                    raise _interrupted(url, held, str(error)) from error
                if not block:
                    break
                held += sink.write(block)
                bar.update(len(block))
    if total is not None and held < total:
        raise _interrupted(url, held, f"of {total:,}")


def _interrupted(url: str, held: int, detail: str) -> _InterruptedError:
    cause = f"the download stopped after {held:,} bytes ({detail})"
    return _InterruptedError(_public(url), cause, "run again to go on with it")


def download(url: str, target: Path) -> None:
    """Write `target` whole or not at all. What has arrived so far waits in the cache folder."""
    partial = environment.cache_folder() / "partial" / value_digest(url)
    version_file = partial.with_suffix(".version")
    with _alone(partial.with_suffix(".lock")):
        with partial.open("ab") as sink:
            for attempt in range(1, _ATTEMPTS + 1):
                try:
                    _receive(url, sink, version_file)
                    break
                except _InterruptedError:
                    if attempt == _ATTEMPTS:
                        raise
        with publishing(target) as arriving:
            shutil.move(partial, arriving)
        version_file.unlink(missing_ok=True)
