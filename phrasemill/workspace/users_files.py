"""DVC deletes a stage's output folders before it runs the stage. Nothing of the user's may be in them."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.settings.yaml_text import read_yaml
from phrasemill.storage.files import write_json
from phrasemill.workspace import layout
from phrasemill.workspace.declaration import Job

_LITTER = (".DS_Store", "Thumbs.db", ".*.partial")
_NAMED_AT_MOST = 5


def _ledger(job: Job) -> Path:
    """Lists the files that the job is known to have written, or is null if the job never got to say."""
    return layout.STATE / "written" / f"{job.name}.json"


def _files_in(*outputs: Path) -> set[str]:
    paths = (path for output in outputs for path in output.rglob("*") if path.is_file())
    return {path.as_posix() for path in paths if not any(map(path.match, _LITTER))}


@contextmanager
def noting_outputs(job: Job) -> Iterator[None]:
    write_json(_ledger(job), None)
    try:
        yield
    finally:
        write_json(_ledger(job), sorted(_files_in(*job.writes)))


def _as_locked() -> set[tuple[str, int, int]]:
    """Each output folder with its number of files and its size, as `dvc.lock` has them."""
    path = layout.DVC_FILE.with_suffix(".lock")
    stages = ((path.exists() and read_yaml(path)) or {}).get("stages", {})
    outputs = (output for stage in stages.values() for output in stage.get("outs", []))
    return {(output["path"], output.get("nfiles"), output.get("size")) for output in outputs}


def _recorded_by_dvc(outputs: Sequence[Path]) -> set[str]:
    """These may have come by `dvc pull` or from DVC's run cache, with no stage running."""
    recorded, locked = set[str](), _as_locked()
    for output in outputs:
        files = _files_in(output)
        if not files or (output.as_posix(), len(files), sum(map(os.path.getsize, files))) in locked:
            recorded |= files
            continue
        from dvc.api import DVCFileSystem
        from dvc.exceptions import DvcException

        with suppress(DvcException, OSError):
            recorded.update(name.lstrip("/") for name in DVCFileSystem(".").find(str(output), dvc_only=True))
    return recorded


def _places(foreign: set[str], ours: set[str], outputs: Sequence[Path]) -> str:
    """A folder stands for its files, if none of them is ours."""
    shared = {folder for path in [*map(Path, ours), *outputs] for folder in path.parents}.union(outputs)
    outermost = (
        next(p for p in [*reversed(path.parents), path] if p not in shared) for path in map(Path, foreign)
    )
    places = sorted(set(map(str, outermost)))
    more = len(places) - _NAMED_AT_MOST
    return ", ".join(places[:_NAMED_AT_MOST]) + (f" and {more:,} more" if more > 0 else "")


def check_outputs_hold_only_ours(jobs: Sequence[Job]) -> None:
    present, unknown, doubtful = set[str](), set[str](), []
    for job in jobs:
        written = json.loads(_ledger(job).read_bytes()) if _ledger(job).exists() else []
        present |= (files := _files_in(*job.writes))
        if written is not None and files.difference(written):
            unknown |= files.difference(written)
            doubtful.append(job)
    outputs = [output for job in doubtful for output in job.writes]
    if doubtful and (foreign := unknown - _recorded_by_dvc(outputs)):
        cause = "no stage is known to have written this, and DVC would delete it with the stage's output"
        remedy = f"move it out of {', '.join(f'{owned}/' for owned in layout.OWNED)}, or delete it"
        raise PhrasemillError(_places(foreign, present - foreign, outputs), cause, remedy)
    for job in doubtful:
        write_json(_ledger(job), sorted(_files_in(*job.writes)))
