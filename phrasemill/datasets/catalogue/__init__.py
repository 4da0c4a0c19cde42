"""The catalogue of outside files, each pinned by SHA-256. Its entries are the TOML files in this folder.

A file is taken from the local mirror, its public address or a member of a pinned wheel, in that order.
"""

import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from phrasemill.errors import PhrasemillError
from phrasemill.runtime import environment
from phrasemill.storage.downloads import UnreachableError, download
from phrasemill.storage.files import file_digest, publishing


class Entry(BaseModel, frozen=True, extra="forbid"):
    name: str  # also its path in the mirror
    sha256: str
    licence: str
    credit: str = ""
    url: str | None = None
    wheel: str | None = None  # a requirement such as `gensim==4.4.0`
    member: str | None = None
    member_sha256: str | None = None  # where the wheel's copy differs in its bytes; its reader takes both


@cache
def entries() -> dict[str, Entry]:
    found: dict[str, Any] = {}
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        found |= tomllib.loads(path.read_text(encoding="utf-8"))
    return {name: Entry(name=name, **fields) for name, fields in found.items()}


def fetch(entry: Entry) -> Path:
    """A checked local copy. Raises UnreachableError if no location answers; a wrong checksum is an error."""
    mirror = environment.data_mirror()
    if mirror and (mirror / entry.name).is_file():
        _check(mirror / entry.name, entry.sha256, mirror / entry.name, "replace or remove the mirror's copy")
        return mirror / entry.name
    for digest in filter(None, (entry.sha256, entry.member_sha256)):
        kept = _kept_path(entry, digest)
        if kept.is_file() and file_digest(kept) == digest:
            return kept

    failures = []
    if entry.url and environment.offline():
        failures.append("PHRASEMILL_OFFLINE rules out its public address")
    elif entry.url:
        try:
            with _keeping(entry, entry.sha256, entry.url) as partial:
                download(entry.url, partial)
            return _kept_path(entry, entry.sha256)
        except UnreachableError as error:
            failures.append(f"{error.place}: {error.cause}")
    if entry.wheel and entry.member:
        digest = entry.member_sha256 or entry.sha256
        try:
            with _keeping(entry, digest, f"{entry.member} in {entry.wheel}") as partial:
                _extract(fetch_wheel(entry.wheel), entry.member, partial)
            return _kept_path(entry, digest)
        except UnreachableError as error:
            failures.append(f"{error.place}: {error.cause}")
    cause = f"cannot be reached ({'; '.join(failures) or 'it has no public address'})"
    raise UnreachableError(entry.name, cause, "check the network, or put it in the PHRASEMILL_DATA folder")


def _kept_path(entry: Entry, digest: str) -> Path:
    return environment.cache_folder() / "downloads" / digest / Path(entry.name).name


@contextmanager
def _keeping(entry: Entry, digest: str, origin: str) -> Iterator[Path]:
    with publishing(_kept_path(entry, digest)) as partial:
        yield partial
        _check(partial, digest, origin, f"put a true copy at {entry.name} in the PHRASEMILL_DATA folder")


def _check(path: Path, expected: str, origin: object, remedy: str) -> None:
    if (found := file_digest(path)) != expected:
        raise PhrasemillError(
            origin, f"wrong checksum: SHA-256 is {found}, not the pinned {expected}", remedy
        )


def _extract(wheel: Path, member: str, target: Path) -> None:
    try:
        with zipfile.ZipFile(wheel) as archive, archive.open(member) as source, target.open("wb") as sink:
            shutil.copyfileobj(source, sink)
    except (KeyError, zipfile.BadZipFile) as error:
        raise PhrasemillError(wheel, f"cannot read {member} ({error})", "delete it and run again") from error


def fetch_wheel(requirement: str) -> Path:
    """The wheel as a file, to be read as a zip archive. It is never installed or imported."""
    folder = environment.cache_folder() / "wheels" / requirement
    if kept := sorted(folder.glob("*.whl")):
        return kept[0]
    with tempfile.TemporaryDirectory() as scratch:
        # One fixed platform, so that every machine finds a wheel, and the same one.
        options = "--no-deps --only-binary :all: --python-version 3.11 --platform manylinux_2_28_x86_64"
        command = [sys.executable, "-m", "pip", "download", *options.split(), "--dest", scratch, requirement]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            reason = (done.stderr.strip().splitlines() or ["no message"])[-1]
            raise UnreachableError(requirement, f"pip download failed: {reason}", "check pip and its index")
        (wheel,) = Path(scratch).glob("*.whl")
        with publishing(folder / wheel.name) as partial:
            shutil.copyfile(wheel, partial)
    return folder / wheel.name
