"""One task's rows in turn. Only their outcomes are kept, so one model is in memory at a time."""

import sys
from pathlib import Path

from phrasemill.datasets.manifests import Dataset
from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.statistics import Floats
from phrasemill.evaluation.tuned.measures import development_score, fitted_threshold, outcomes
from phrasemill.evaluation.tuned.results import Fitted, TaskResults
from phrasemill.evaluation.tuned.scoring import judge
from phrasemill.model.folder import SavedModel, save_model
from phrasemill.records.tasks import TUNED_TASKS
from phrasemill.settings.supervised import MAIN_CANDIDATES, tuned_name
from phrasemill.training.batches.phrases import training_phrase_count
from phrasemill.training.supervised.coding import CodedTask
from phrasemill.training.supervised.experiment import Experiment
from phrasemill.training.supervised.pairs import read_pairs, training_data
from phrasemill.training.supervised.setup import Setup
from phrasemill.training.supervised.tuning import NotRunError, Tuned


def _save(folder: Path, name: str, row: str, tuned: Tuned, start: SavedModel, task: CodedTask) -> None:
    assert tuned.model
    tuning = {"row": row, "task": task.kind, **tuned.chosen}
    if task.kind == "binary":
        tuning["threshold"] = fitted_threshold(tuned.scorer, task, task.parts["train"])
    info = {**start.info, "tuning": tuning}
    tensors = tuned.model.tensors()
    save_model(
        folder,
        name=tuned_name(name),
        kind=tuned.model.kind,
        vocabulary=start.vocabulary,
        tensors=tensors,
        info=info,
    )


def run_rows(heading: TaskResults, stored: Dataset, setup: Setup, model_folder: Path) -> TaskResults:
    """For a user's pairs, the FCT row that does best on the development split is saved in `model_folder`."""
    name, pairs, groups = heading.name, read_pairs(stored), setup.plan(heading.name)
    experiment = Experiment(pairs, training_data(stored), setup, development_score)
    is_own = name not in TUNED_TASKS
    extra_sizes = setup.chosen.candidates if pairs.kind in ("words", "phrases") else []
    sizes = sorted({MAIN_CANDIDATES, *extra_sizes})

    found: dict[str, dict[str, Floats]] = {}
    fitted, skipped, saved_row, best = {}, {}, None, -1e9
    for row_name, row in {key: row for group in groups.values() for key, row in group.items()}.items():
        try:
            tuned = experiment.run(row)
        except NotRunError as reason:
            skipped[row_name] = str(reason)
            print(f"{name}: {row_name} is not run: {reason}", file=sys.stderr)
            continue
        task = tuned.task or experiment.task
        found[row_name] = outcomes(tuned.scorer, task, task.parts["test"], task.parts["train"], sizes)
        fitted[row_name] = Fitted(
            model=row.model,
            objective=row.objective,
            tunes_words=row.tunes_words,
            dimension=(row.dimension or setup.dimension) if tuned.has_dimension else None,
            chosen=tuned.chosen,
            development=tuned.development,
            examples_per_ms=tuned.examples_per_ms if row_name in groups.get("speed", ()) else None,
            corpus_phrases=tuned.corpus_phrases,
        )
        if tuned.chosen:
            choice = ", ".join(f"{key} {value:g}" for key, value in tuned.chosen.items())
            print(f"{name}: {row_name} takes {choice}", file=sys.stderr, flush=True)
        development = -1e8 if tuned.development is None else tuned.development
        if is_own and row.can_be_saved and development > best:
            saved_row, best = row_name, development
            _save(model_folder, name, row_name, tuned, experiment.start_of(row), task)
        del tuned
    if is_own and not saved_row:
        reason_given = next(why for row, why in skipped.items() if groups["main"][row].can_be_saved)
        remedy = "give more pairs, or a corpus that has their words"
        raise PhrasemillError(f"supervised.pairs.{name}", f"no model was made: {reason_given}", remedy)

    return TaskResults(
        name=name,
        title=heading.title,
        kind=pairs.kind,
        counts={split: len(pairs.splits[split]) for split in experiment.task.parts},
        dropped=dict(pairs.dropped),
        notes=pairs.notes,
        candidates=len(experiment.task.candidates),
        corpus_phrases=training_phrase_count(experiment.corpus),
        sizes=sizes,
        groups={group: list(rows) for group, rows in groups.items()},
        rows=fitted,
        skipped=skipped,
        measured=list(judge(experiment.task, "test", pairs.splits["test"], found)),
        saved_row=saved_row,
    )
