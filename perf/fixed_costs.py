"""A `dvc repro` with nothing to do, and stages with next to nothing, against release 0.1.0 in the same run.

The release trains the workspace's models, in about three minutes.
They stay in the scratch folder for later runs.
"""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from perf.harness import Bench, Figure
from perf.release import COMMAND, TODAY, released_code, variables_for
from perf.workspaces import corpus_files, measured
from phrasemill.settings.file import load_settings
from phrasemill.storage.files import write_text
from phrasemill.workspace import layout
from phrasemill.workspace.stages import planned_jobs

_DVC = [sys.executable, "-P", "-m", "dvc"]
_SETTINGS = (
    "corpus.max_words=20000",
    "corpus.shard_words=2000",
    "parser.models=fast",
    "training.dimension=8",
    "clusters.count=4",
    "supervised.rows=[sum]",
    "supervised.candidates=[1000]",
)
_SMALL_STAGES = {
    "parser": layout.PARSER,
    "ingest": layout.DOCUMENTS,
    "parse": layout.PARSED,  # from the cache
    "vocabulary": layout.VOCABULARY,
    "shards": layout.SHARDS,
    "phrases": layout.PHRASES,
    "inventory": layout.INVENTORY,
    "clusters": layout.CLUSTERS,
}


@dataclass(frozen=True)
class _Installation:
    code: Path
    folder: Path

    @property
    def workspace(self) -> Path:
        return self.folder / "workspace"

    def cost(
        self, command: list[str], folder: Path | None = None, first_on_path: Path | None = None
    ) -> float:
        variables = variables_for(self.code, self.folder / "cache", None)
        if first_on_path:
            variables["PATH"] = f"{first_on_path}:{variables['PATH']}"
        return measured(command, folder or self.workspace, variables).cpu_seconds

    def stage_costs(self) -> dict[str, float]:
        shutil.rmtree(copy := self.folder / "copy", ignore_errors=True)
        shutil.copytree(self.workspace, copy)
        costs = {}
        for stage, output in _SMALL_STAGES.items():
            shutil.rmtree(copy / output)
            costs[stage] = self.cost([*COMMAND, "stage", stage], copy)
        return costs


def _build(release: _Installation, corpus: Path) -> None:
    if not release.workspace.exists():
        release.folder.mkdir(parents=True, exist_ok=True)
        options = [f"--corpus={corpus}", *(f"--set={setting}" for setting in _SETTINGS)]
        release.cost([*COMMAND, "init", release.workspace.name, *options], release.folder)
    release.cost([*COMMAND, "run", "."])


def _adopt(today: _Installation, workspace: Path) -> None:
    """Upgrade a copy, and have DVC take the release's outputs for today's."""
    shutil.rmtree(today.workspace, ignore_errors=True)
    shutil.copytree(workspace, today.workspace)
    today.cost([*COMMAND, "upgrade", "."])
    today.cost([*COMMAND, "stage", "fingerprint"])
    for job in planned_jobs(load_settings(today.workspace / layout.PARAMS)):
        if not all((today.workspace / path).exists() for path in job.writes):
            today.cost([*COMMAND, "stage", job.stage.name, *job.items])
    today.cost([*_DVC, "commit", "--force", "--quiet"])
    today.stage_costs()  # This fills the parse cache, and lets Python and Numba compile.


def measure(bench: Bench) -> list[Figure]:
    release = _Installation(released_code(bench), bench.scratch / "fixed-costs/0.1.0")
    today = _Installation(TODAY, bench.scratch / "fixed-costs/today")
    _build(release, corpus_files(bench, 1)[0])
    _adopt(today, release.workspace)

    repro = [*_DVC, "repro", "--quiet"]
    turns = [(release.cost(repro), today.cost(repro)) for _ in range(2)]
    before, now = map(min, zip(*turns, strict=True))
    write_text(idle := today.folder / "idle/phrasemill", "#!/bin/sh\n")
    idle.chmod(0o755)
    costs = {"dvc repro with nothing to do": (before, now)}
    floor = Figure("DVC's own share of today's", today.cost(repro, first_on_path=idle.parent) / now)
    theirs, ours = release.stage_costs(), today.stage_costs()
    costs |= {f"stage {stage}": (theirs[stage], ours[stage]) for stage in _SMALL_STAGES}
    first, *stages = (
        Figure(f"{name}, CPU time over 0.1.0's", new / old, None, 0.5, {"ours": new, "0.1.0": old})
        for name, (old, new) in costs.items()
    )
    return [first, floor, *stages]
