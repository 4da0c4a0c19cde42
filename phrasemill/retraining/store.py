"""The `releases` folder of the current workspace. Each change is one rename, so a kill does no harm."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.retraining.record import Release, read_release
from phrasemill.settings import Settings
from phrasemill.settings.pinning import pin
from phrasemill.settings.warm_start import RELEASE_NAME
from phrasemill.storage.files import write_json, write_text
from phrasemill.workspace import layout, lock
from phrasemill.workspace.lineage import RECORD

CURRENT = layout.RELEASES / "current"
# A link to a release that has passed. It becomes `current`, and until then tells a kill from a rollback.
_PROMISED = layout.RELEASES / ".promised"
_SCRATCH = layout.RELEASES / ".scratch"
_GIT_IGNORE = "/v*/\n/.*\n!/.gitignore\n"


@contextmanager
def locked() -> Iterator[int]:
    """Hold the workspace's lock, and yield its descriptor, with an empty folder for drafts."""
    with lock.locked() as descriptor:
        layout.RELEASES.mkdir(exist_ok=True)
        if not (layout.RELEASES / ".gitignore").exists():
            write_text(layout.RELEASES / ".gitignore", _GIT_IGNORE)
        shutil.rmtree(_SCRATCH, ignore_errors=True)
        _SCRATCH.mkdir()
        try:
            yield descriptor
        finally:
            shutil.rmtree(_SCRATCH, ignore_errors=True)


def all_releases() -> list[Release]:
    """Oldest first, rejected ones included."""
    folders = (path for path in layout.RELEASES.glob("v*") if re.fullmatch(RELEASE_NAME, path.name))
    return sorted(map(read_release, folders), key=lambda release: release.number)


def current_release() -> Release | None:
    if CURRENT.is_symlink() and CURRENT.exists():
        return read_release(layout.RELEASES / CURRENT.readlink().name)
    if CURRENT.is_symlink() or CURRENT.exists():
        remedy = "restore it, or delete it and choose a release with `phrasemill rollback DIR RELEASE`"
        raise PhrasemillError(CURRENT, "this is not a link to a release that exists", remedy)
    return None


def next_name() -> str:
    return f"v{max((release.number for release in all_releases()), default=0) + 1}"


def draft_folder(name: str) -> Path:
    """Where a release is put together, out of sight."""
    (_SCRATCH / name).mkdir()
    return _SCRATCH / name


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def publish(draft: Path, release: Release) -> None:
    """Freeze a draft under its name. If it passed, `complete_promotion` makes it current."""
    write_json(draft / RECORD, release.model_dump(mode="json"))
    for path in [*draft.rglob("*"), draft]:
        if path.is_file():
            path.chmod(path.stat().st_mode & ~0o222)
        _flush(path)
    if release.passed:
        _PROMISED.symlink_to(release.name)
    draft.rename(release.folder)
    _flush(layout.RELEASES)


def complete_promotion() -> Release | None:
    """Make current the release that has passed, if there is one."""
    if not _PROMISED.exists():
        _PROMISED.unlink(missing_ok=True)
        return None
    release = read_release(layout.RELEASES / _PROMISED.readlink().name)
    pin(layout.PARAMS, "releases.base", release.base)
    _switch()
    return release


def _switch() -> None:
    _PROMISED.replace(CURRENT)
    _flush(layout.RELEASES)


def roll_back(name: str | None) -> Release:
    """Without a name, to the release that the current one replaced."""
    kept = {release.name: release for release in all_releases()}
    choices = ", ".join(release.name for release in kept.values() if release.passed)
    remedy = f"name one of {choices}" if choices else "make one with `phrasemill retrain`"
    if name is None:
        current = current_release()
        if not (current and (name := current.previous)):
            raise PhrasemillError(layout.RELEASES, "there is no earlier release to go back to", remedy)
    if name not in kept:
        raise PhrasemillError(name, "no release of this name is kept", remedy)
    if not kept[name].passed:
        raise PhrasemillError(name, "it was rejected", f"{remedy}, or loosen the gate and retrain")
    _PROMISED.unlink(missing_ok=True)
    _PROMISED.symlink_to(name)
    try:
        complete_promotion()
    except (PhrasemillError, OSError) as error:
        # Going back is urgent, and the edit that broke params.yaml may be the very reason for it.
        _switch()
        print(f"warning: {error}. Then set releases.base to {kept[name].base}.", file=sys.stderr)
    return kept[name]


def prune(settings: Settings) -> list[str]:
    """Remove the releases that are neither recent nor needed, and give their names."""
    releases, keep = all_releases(), settings.releases.keep
    promoted = [release for release in releases if release.passed]
    rejected = [release for release in releases if not release.passed]
    needed: set[str | None] = {release.name for release in promoted[-keep:] + rejected[-keep:]}
    needed |= {settings.warm_start.release, settings.releases.base}
    if current := current_release():
        needed |= {current.name, current.previous, current.start}
    needed |= {model.best for release in promoted[-1:] for model in release.models.values()}
    for release in reversed(promoted):
        if release.name in needed:
            needed |= {model.alignment.base for model in release.models.values() if model.alignment}
    removed = [release for release in releases if release.name not in needed]
    for release in removed:
        shutil.rmtree(release.folder.rename(_SCRATCH / release.name))
    return [release.name for release in removed]
