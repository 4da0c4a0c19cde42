"""The reference run's tuning: the same trials for each trainer, judged on the development tasks.

    python -m perf.tuning WORKSPACE [TRAINER]...

The workspace must have run as far as `clusters` and `benchmarks`. Scores go to its `trials/`, and a trial
that has one is not run again.
"""

import contextlib
import json
import sys
from functools import reduce
from operator import getitem
from pathlib import Path
from statistics import fmean

from phrasemill.evaluation.benchmark_store import read_benchmarks
from phrasemill.evaluation.scoring import score_model
from phrasemill.model.folder import read_model
from phrasemill.model.model import Model
from phrasemill.records.models import FINISHED, MODELS
from phrasemill.records.tasks import TASKS
from phrasemill.settings import Settings
from phrasemill.settings.file import load_settings
from phrasemill.storage.files import write_json
from phrasemill.training.variants import finished
from phrasemill.workspace import layout
from phrasemill.workspace.running import run_stage

TRIALS = Path("trials")
SCORE = "score.json"
# Each one's job, the section of its settings, and the highest rate that is tried.
TRAINERS = {
    "skipgram": ("train@skipgram", "skipgram", 0.05),
    "cbow": ("train@cbow", "cbow", 0.1),
    "cphrase": ("train@cphrase", "cphrase", 0.025),
    "tree-fct": ("train-tree@tree-fct", "tree_fct", 0.025),
    "gensim-skipgram": ("train-peer@skipgram", "gensim.skipgram", 0.05),
    "gensim-cbow": ("train-peer@cbow", "gensim.cbow", 0.1),
    "gensim-fasttext": ("train-peer@fasttext", "gensim.fasttext", 0.05),
}
# The window, the subsampling, and the share of that rate.
GRID = {"default": (5, 1e-4, 1.0), "wide": (10, 1e-5, 1.0), "slow": (5, 1e-4, 0.5)}


def trial_settings(settings: Settings, name: str, trial: str) -> Settings:
    (_, section, rate), (window, subsample, share) = TRAINERS[name], GRID[trial]
    values = settings.model_dump()
    own = reduce(getitem, section.split("."), values)
    own.update(window=window, subsample=subsample, learning_rate=share * rate)
    return Settings.model_validate(values)


def development_scores(name: str, settings: Settings) -> dict[str, float]:
    """Of the finished vectors, since those are what the headline compares."""
    saved, benchmarks = read_model(layout.WEIGHTS / name), read_benchmarks(layout.BENCHMARKS)
    model = Model(finished(saved, settings.finishing) if MODELS[name].finishing == FINISHED else saved)
    tasks = {name: task for name, task in TASKS.items() if task.split == "dev"}
    scores = {name: score_model(model, task, benchmarks) for name, task in tasks.items()}
    return {name: score for name, score in scores.items() if score is not None}


def tune(workspace: Path, names: list[str]) -> None:
    settings = load_settings(workspace / layout.PARAMS)
    for name in names:
        for trial in GRID:
            folder = workspace / TRIALS / name / trial
            if not (folder / SCORE).exists():
                (folder / "data").mkdir(parents=True, exist_ok=True)
                for shared in (layout.VOCABULARY, layout.SHARDS, layout.CLUSTERS, layout.BENCHMARKS):
                    (folder / shared).unlink(missing_ok=True)
                    (folder / shared).symlink_to(workspace / shared)
                with contextlib.chdir(folder):
                    run_stage(trial_settings(settings, name, trial), *TRAINERS[name][0].split("@"))
                    write_json(Path(SCORE), development_scores(name, settings))
            scores = json.loads((folder / SCORE).read_bytes())
            print(f"{name}, {trial}: development mean {fmean(scores.values()):.1f}", flush=True)


if __name__ == "__main__":
    tune(Path(sys.argv[1]).absolute(), sys.argv[2:] or [*TRAINERS])
