"""What DVC has recorded of the outputs, which may have come by `dvc pull` or from its run cache."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from phrasemill.settings.yaml_text import read_yaml

DVC_LOCK = Path("dvc.lock")
_md5 = partial(hashlib.md5, usedforsecurity=False)


def locked_outputs() -> dict[Path, dict[str, Any]]:
    """A folder's entry has its `md5` and `nfiles`."""
    stages = ((DVC_LOCK.exists() and read_yaml(DVC_LOCK)) or {}).get("stages", {})
    return {Path(output["path"]): output for stage in stages.values() for output in stage.get("outs", [])}


def _entry(path: Path, folder: Path) -> dict[str, str]:
    """As in DVC's listing of a folder."""
    with path.open("rb") as stream:
        return {
            "md5": hashlib.file_digest(stream, _md5).hexdigest(),
            "relpath": str(path.relative_to(folder)),
        }


def _cached_entries() -> Iterator[dict[str, str]]:
    from dvc.repo import Repo

    with Repo(uninitialized=True) as repo:
        for listing in Path(repo.cache.local.path).glob("*/*.dir"):
            yield from json.loads(listing.read_bytes())


def recorded_files(folder: Path, files: Collection[Path], locked: Mapping[str, Any]) -> set[Path]:
    """Those that DVC knows by name and content. After `git checkout`, only its cache may know them."""
    entries = [_entry(path, folder) for path in sorted(files, key=str) if path.is_file()]
    if _md5(json.dumps(entries).encode()).hexdigest() + ".dir" != locked.get("md5"):
        digests = {entry["relpath"]: entry["md5"] for entry in entries}
        entries = [
            entry for entry in _cached_entries() if digests.get(entry["relpath"], "") == entry.get("md5")
        ]
    return {folder / entry["relpath"] for entry in entries}
