"""What each step adds to `domain`, on development data: `python -m perf.ablation WORKSPACE [COLLECTION]`.

The workspace has trained `domain`, and is left as it is. Without a collection, the scores are those of MEN
and the STS Benchmark.
"""

import shutil
import sys
from collections.abc import Iterator
from contextlib import chdir, redirect_stdout
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

import phrasemill
from perf import job_data
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset, read_table, write_table
from phrasemill.evaluation.jobs import credits
from phrasemill.evaluation.jobs.scoring import read_jobs
from phrasemill.model.model import Model
from phrasemill.runtime import environment
from phrasemill.settings import Settings
from phrasemill.settings.evaluation import JobSettings
from phrasemill.settings.file import load_settings
from phrasemill.workspace import layout
from phrasemill.workspace.running import run_stage

_NAME = "domain"
_STAGES = ("domain-inputs", "lessons", "teach", "train-domain")


def _trained(settings: Settings, first_stage: str, **changes: object) -> Model:
    changed = settings.model_copy(update={_NAME: settings.domain.model_copy(update=changes)})
    with redirect_stdout(sys.stderr):
        for stage in _STAGES[_STAGES.index(first_stage) :]:
            run_stage(changed, stage, _NAME)
    return phrasemill.load(layout.WEIGHTS / _NAME)


def _scatter_constituents() -> None:
    """Each moves to a random place in its sentence, and keeps its length."""
    rng = np.random.default_rng(0)
    for path in open_dataset(layout.PARSED, schemas.PARSED).paths:
        rows = read_table(path).to_pylist()
        for row in rows:
            for node in row["constituents"]:
                length = node["end"] - node["start"]
                start = int(rng.integers(len(row["tokens"]) - length + 1))
                node.update(start=start, end=start + length, head=start)
        write_table(path, pa.Table.from_pylist(rows, schemas.PARSED.schema), schemas.PARSED)


def _models(workspace: Path) -> Iterator[tuple[str, Model]]:
    settings = load_settings(workspace / layout.PARAMS)
    yield "every step", phrasemill.load(workspace / layout.WEIGHTS / _NAME)
    with TemporaryDirectory() as folder, chdir(folder):
        for part in (layout.PARSED, layout.VOCABULARY, layout.ROWS, layout.TAUGHT, layout.DOMAIN_SYNONYMS):
            shutil.copytree(workspace / part, part)
        shutil.copyfile(workspace / layout.TEACHER, layout.TEACHER)
        yield "the start alone", _trained(settings, "train-domain", fit_epochs=0, contrast_steps=0)
        yield "fitted to constituents", _trained(settings, "train-domain", contrast_steps=0)
        yield "passages, with no fit", _trained(settings, "train-domain", fit_epochs=0)
        _scatter_constituents()
        yield "fitted to random spans", _trained(settings, "lessons", contrast_steps=0)
        yield "no teacher", _trained(settings, "domain-inputs", teacher=None)


def main(workspace: Path, name: str | None = None) -> None:
    jobs = []
    if name:
        if not (data := environment.data_mirror()):
            sys.exit("error: PHRASEMILL_DATA is not set; docs/performance.md says what it must hold")
        found = job_data.convert(
            name, data, environment.cache_folder() / "perf/jobs/data", job_data.DEVELOPMENT
        )
        jobs = [*read_jobs(JobSettings.model_validate({found.kind: found.tasks}).jobs).values()]
    for title, model in _models(workspace):
        if jobs:
            cosine = 100 * fmean(credits.cosine_credits(job, model.encode)[:, 0].mean() for job in jobs)
            scores = f"cosine {cosine:.1f}"
        else:
            found_scores = phrasemill.evaluate(model, ["men-dev", "stsb-dev"])
            scores = ", ".join(f"{task} {score:.1f}" for task, score in found_scores.items())
        print(f"{title}: {scores}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), *sys.argv[2:])
