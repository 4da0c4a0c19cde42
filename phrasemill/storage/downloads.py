"""Files from HTTP addresses. An interrupted download goes on from where it stopped."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import BinaryIO
from urllib.parse import unquote, unquote_to_bytes

import requests
import urllib3
from filelock import FileLock
from requests.adapters import HTTPAdapter

from phrasemill.errors import PhrasemillError
from phrasemill.runtime import environment
from phrasemill.runtime.progress import progress_bar
from phrasemill.storage.credentials import masked, revealed
from phrasemill.storage.files import publishing, value_digest, write_text

_TIMEOUT_SECONDS = 20
_ATTEMPTS = 5
_BLOCK_BYTES = 1 << 20
_PASSING = (408, 429, 500, 502, 503, 504)
_RETRY = urllib3.Retry(
    connect=0,
    read=1,
    status=3,
    status_forcelist=_PASSING,
    backoff_factor=0.5,
    retry_after_max=60,
    raise_on_status=False,
)


class UnreachableError(PhrasemillError):
    """A location did not give the file. Unlike a wrong checksum, this may pass."""


class RefusedError(UnreachableError):
    """The server answered that there is no such file."""


class ForbiddenError(RefusedError):
    """The server answered that it will not give the file to this caller."""


class _InterruptedError(UnreachableError):
    """The answer began, and stopped early."""


def file_name(url: str) -> str:
    path = masked(url).partition("#")[0].partition("?")[0].split("/", 3)[3:]
    name = PurePosixPath(unquote("".join(path))).name
    return name if name.strip(".") and name.isprintable() else "download"


def user_agent() -> str:
    """Wikimedia asks for a version and a way to reach whoever downloads."""
    contact = f" ({environment.contact()})" if environment.contact() else ""
    return f"phrasemill/{version('phrasemill')}{contact} {requests.utils.default_user_agent()}"


def _reason(error: BaseException) -> str:
    """The innermost cause, since those around it quote the address with its credentials."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return str(error) if isinstance(error, OSError) and "/" not in str(error) else type(error).__name__


@contextmanager
def _get(url: str, headers: dict[str, str]) -> Iterator[requests.Response]:
    """requests reads `.netrc`, and keeps a password from any other host that it is sent on to."""
    address = revealed(url)
    headers = {"User-Agent": user_agent(), "Accept-Encoding": "identity", **headers}
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
        try:
            if user := urllib3.util.parse_url(address).auth:
                session.auth = tuple(unquote_to_bytes(part) for part in user.partition(":")[::2])  # type: ignore[assignment]
            response = session.get(address, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS)
        except (OSError, ValueError) as error:
            raise UnreachableError(masked(url), _reason(error), "check the address and the network") from None
        with response:
            if not response.ok and not ("Range" in headers and response.status_code == 416):
                raise _refusal(url, response)
            yield response


def _refusal(url: str, response: requests.Response) -> UnreachableError:
    cause = f"HTTP Error {response.status_code}: {response.reason}"
    if response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return ForbiddenError(masked(url), cause, "check its credentials, in the address or in ~/.netrc")
    if response.status_code in _PASSING or response.status_code >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return UnreachableError(masked(url), cause, "run again when the server is well")
    return RefusedError(masked(url), cause, "check the address")


def _version(response: requests.Response) -> str:
    """What `If-Range` can compare: a strong tag or a date. Empty if the server gives neither."""
    tag = response.headers.get("ETag", "")
    return tag if tag and not tag.startswith("W/") else response.headers.get("Last-Modified", "")


def remote_version(url: str) -> str:
    """A value that changes when the file does. Empty if the server does not tell."""
    with _get(url, {}) as response:
        return (found := _version(response)) and f"{found} {response.headers.get('Content-Length', '')}"


def _receive(url: str, sink: BinaryIO, version_file: Path) -> None:
    """Complete `sink`, which holds the start of the version named in `version_file`."""
    held = sink.seek(0, 2)
    if held_version := version_file.read_text(encoding="utf-8") if held and version_file.exists() else "":
        with _get(url, {"Range": f"bytes={held}-", "If-Range": held_version}) as response:
            span, _, total = response.headers.get("Content-Range", "").partition("/")
            if span.startswith(f"bytes {held}-") and _version(response) == held_version:
                return _append(url, response, sink, total)
    with _get(url, {}) as response:
        sink.seek(sink.truncate(0))
        write_text(version_file, _version(response))
        return _append(url, response, sink, response.headers.get("Content-Length", ""))


def _append(url: str, response: requests.Response, sink: BinaryIO, total: str) -> None:
    left = int(total) - sink.tell() if total.isdecimal() else None
    with progress_bar(file_name(url), left, "bytes") as bar:
        try:
            # As it was sent: offsets count these bytes, and the readers unpack what is compressed.
            while block := response.raw.read1(_BLOCK_BYTES, decode_content=False):
                bar.update(sink.write(block))
            is_whole = left is None or sink.tell() >= int(total)
        except urllib3.exceptions.HTTPError:
            is_whole = False
    if not is_whole:
        cause = f"the download stopped after {sink.tell():,} bytes"
        raise _InterruptedError(masked(url), cause, "run again to go on with it")


def download(url: str, target: Path) -> None:
    """Write `target` whole or not at all. What has arrived so far waits in the cache folder."""
    partial = environment.cache_folder() / "partial" / value_digest(revealed(url))
    version_file = partial.with_suffix(".version")
    # Two workspaces that share a cache must not write one partial file.
    with FileLock(partial.with_suffix(".lock")):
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
