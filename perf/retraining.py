"""A week's retraining, with 10% new text on 20M words, against a fresh run on all of it."""

import json
import os
import shutil
from pathlib import Path
from statistics import fmean

from perf.harness import Bench, Figure
from perf.workspaces import Usage, make_workspace, manifest_counts, run_command, run_stage
from phrasemill.records.tasks import TASKS
from phrasemill.retraining.record import read_release
from phrasemill.settings.file import load_settings
from phrasemill.settings.pinning import pin
from phrasemill.settings.profiles import PROFILES
from phrasemill.workspace import layout
from phrasemill.workspace.dvc_file import new_dvc_file

WORDS, GROWTH = 20_000_000, 0.1
# The gate lets everything through, so that a miss shows as a figure.
SETTINGS = (
    "word_models=[skipgram,cphrase]",
    "phrase_models=[fct-lm]",
    "tree_models=[]",
    "domain_models=[]",
    "skipgram.epochs=2",
    "cphrase.epochs=2",
    "supervised.tasks=[]",
    "evaluation.extra_rows=[]",
    "gate={max_mean_loss: 100, max_task_loss: 100, min_overlap: 0}",
)


def _retrain(bench: Bench, workspace: Path) -> Usage:
    return run_command(bench, workspace, ["retrain", "."], 1)


def _parse(bench: Bench, workspace: Path) -> float:
    return {name: run_stage(bench, workspace, name, 1) for name in ("parser", "ingest", "parse")}[
        "parse"
    ].cpu_seconds


def _workspace(bench: Bench, name: str, words: float) -> Path:
    folder = make_workspace(bench, bench.scratch / f"retraining-{name}", round(words), SETTINGS)
    (folder / ".dvc").mkdir()
    (folder / "dvc.yaml").write_text(new_dvc_file())
    shutil.copyfile(PROFILES / "dvc-config", folder / ".dvc/config")
    (folder / ".dvc/config.local").write_text("[core]\n    no_scm = true\n")
    return folder


def _mean_scores(release: Path) -> dict[str, float]:
    """Over the test tasks, on none of which a setting was chosen."""
    metrics = json.loads((release / layout.RESULTS / "metrics.json").read_bytes())
    tests = [name for name, task in TASKS.items() if task.split == "test"]
    return {
        model: fmean(metrics[model][task] for task in tests if metrics[model].get(task) is not None)
        for model in read_release(release).models
    }


def measure(bench: Bench) -> list[Figure]:
    """Every retraining finds its parse in the cache. Parsing is timed apart, on the new text."""
    warm, fresh = _workspace(bench, "warm", WORDS), _workspace(bench, "fresh", WORDS * (1 + GROWTH))
    _retrain(bench, warm)
    parses = bench.scratch / "cache/parsed"
    cached = set(parses.rglob("*.parquet"))
    new_parse = _parse(bench, fresh) - _parse(bench, fresh)
    old_words, words = (manifest_counts(folder / layout.DOCUMENTS)["words"] for folder in (warm, fresh))
    whole_parse = new_parse * words / (words - old_words)

    # The fresh run has the same release to align to and be judged against, and none of DVC's state.
    shutil.rmtree(fresh / "data")
    shutil.copytree(warm / layout.RELEASES, fresh / layout.RELEASES, symlinks=True, copy_function=os.link)
    pin(fresh / layout.PARAMS, "warm_start.enabled", False)
    pin(warm / layout.PARAMS, "corpus.sources", load_settings(fresh / layout.PARAMS).corpus.sources)
    slow, quick = _retrain(bench, fresh).cpu_seconds, _retrain(bench, warm).cpu_seconds
    for path in set(parses.rglob("*.parquet")) - cached:
        path.unlink()

    seconds: dict[str, float | str] = {"warm CPU-seconds": quick, "fresh CPU-seconds": slow}
    parsing: dict[str, float | str] = {"new text's CPU-seconds": new_parse, "all, scaled": whole_parse}
    ratio = (quick + new_parse) / (slow + whole_parse)
    figures = [
        Figure("retraining's time over a fresh run's", ratio, at_most=0.3, details=parsing),
        Figure("the same, with parsing left out of both", quick / slow, details=seconds),
    ]
    releases = {"warm": warm / layout.RELEASES / "v2", "fresh": fresh / layout.RELEASES / "v2"}
    means = {kind: _mean_scores(folder) for kind, folder in releases.items()}
    for model, base in _mean_scores(warm / layout.RELEASES / "v1").items():
        scores: dict[str, float | str] = {"base": base, **{kind: own[model] for kind, own in means.items()}}
        gap = means["warm"][model] - means["fresh"][model]
        figures.append(Figure(f"{model}, mean score, warm less fresh", gap, at_least=-1, details=scores))
        for kind, folder in releases.items():
            fit = read_release(folder).models[model].alignment
            assert fit
            parts: dict[str, float | str] = {"words": fit.word_overlap, "phrases": fit.phrase_overlap or 0}
            name = f"{model}, {kind}, neighbours found in the base's index"
            figures.append(Figure(name, fit.overlap, at_least=0.8, details=parts))
    return figures
