"""DVC deletes a stage's output folders before it runs the stage. Nothing of the user's may be in them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from phrasemill.errors import PhrasemillError
from phrasemill.storage.files import write_json
from phrasemill.workspace import layout
from phrasemill.workspace.declaration import Job
from phrasemill.workspace.dvc_records import locked_outputs, recorded_files

_LITTER = (".DS_Store", "Thumbs.db", ".nfs*", ".*.partial")
_NAMED_AT_MOST = 5


def _ledger(job: Job) -> Path:
    """Lists the files that the job is known to have written, or is null if the job never got to say."""
    return layout.STATE / "written" / f"{job.name}.json"


def _files_in(*outputs: Path) -> set[Path]:
    paths = (path for output in outputs for path in output.rglob("*") if path.is_symlink() or path.is_file())
    return {path for path in paths if not any(map(path.match, _LITTER))}


def _note_files(job: Job) -> None:
    write_json(_ledger(job), sorted(map(str, _files_in(*job.writes))))


def note_start(job: Job) -> None:
    """From now on, the job may have left its outputs half written."""
    write_json(_ledger(job), None)


@contextmanager
def noting_outputs(job: Job) -> Iterator[None]:
    note_start(job)
    try:
        yield
    finally:
        # On a full disk, the error must still name the stage's own file.
        with suppress(OSError):
            _note_files(job)


def _foreign_files(job: Job, output: Path, written: list[str] | None, locked: Mapping[str, Any]) -> set[Path]:
    files = _files_in(output)
    if not (unknown := files.difference(map(Path, written or []))):
        return set()
    unknown -= (recorded := recorded_files(output, files, locked))
    is_half_written = written is None and (not locked or len(recorded) < locked.get("nfiles", 0))
    if not is_half_written:
        return unknown
    # Users keep copies of models beside them.
    ours = [output / name for name in job.settings.packaged_models] if output == layout.MODELS else [output]
    return {path for path in unknown if not any(map(path.is_relative_to, ours))}


def _places(foreign: set[Path], outputs: Sequence[Path]) -> str:
    """A folder stands for its files, if none of them is ours."""
    ours = _files_in(*outputs) - foreign
    shared = {folder for path in [*ours, *outputs] for folder in path.parents}.union(outputs)
    outermost = (next(p for p in [*reversed(path.parents), path] if p not in shared) for path in foreign)
    places = sorted(set(map(str, outermost)))
    more = len(places) - _NAMED_AT_MOST
    return ", ".join(places[:_NAMED_AT_MOST]) + (f" and {more:,} more" if more > 0 else "")


def check_outputs_hold_only_ours(jobs: Sequence[Job]) -> None:
    doubtful = []
    for job in jobs:
        written = json.loads(_ledger(job).read_bytes()) if _ledger(job).exists() else []
        if written is None or _files_in(*job.writes).difference(map(Path, written)):
            doubtful.append((job, written))
    locked, foreign = locked_outputs() if doubtful else {}, set[Path]()
    for job, written in doubtful:
        for output in job.writes:
            foreign |= _foreign_files(job, output, written, locked.get(output, {}))
    if foreign:
        cause = "no stage is known to have written this, and DVC would delete it with the stage's output"
        remedy = f"move it out of {', '.join(f'{owned}/' for owned in layout.OWNED)}, or delete it"
        raise PhrasemillError(_places(foreign, [path for job in jobs for path in job.writes]), cause, remedy)
    for job, _ in doubtful:
        _note_files(job)
