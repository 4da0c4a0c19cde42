"""One task's rows in turn. Only their outcomes are kept, so one model is in memory at a time."""

import sys
from pathlib import Path

from phrasemill.datasets.manifests import Dataset
from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.statistics import Floats
from phrasemill.evaluation.supervised.coding import CodedTask
from phrasemill.evaluation.supervised.experiment import Experiment
from phrasemill.evaluation.supervised.judging import judge
from phrasemill.evaluation.supervised.measures import fitted_threshold, outcomes
from phrasemill.evaluation.supervised.records import read_pairs, training_data
from phrasemill.evaluation.supervised.results import Fitted, TaskResults
from phrasemill.evaluation.supervised.rows import plan
from phrasemill.evaluation.supervised.setup import Setup
from phrasemill.evaluation.supervised.tasks import PAIR_TASKS
from phrasemill.evaluation.supervised.tuning import NotRunError, Tuned
from phrasemill.model.folder import SavedModel, read_model, save_model
from phrasemill.settings.supervised import MAIN_CANDIDATES, SAVED_ROWS, tuned_name
from phrasemill.training.pairs.composers import FctComposer
from phrasemill.training.pairs.tree_composer import TreeComposer
from phrasemill.workspace import layout


def _save(folder: Path, name: str, row: str, tuned: Tuned, start: SavedModel, task: CodedTask) -> None:
    assert isinstance(tuned.model, FctComposer | TreeComposer)
    is_tree = isinstance(tuned.model, TreeComposer)
    start = read_model(layout.WEIGHTS / "tree-fct") if is_tree else start
    tuning = {"row": row, "task": task.kind, **tuned.chosen}
    if task.kind == "binary":
        tuning["threshold"] = fitted_threshold(tuned.scorer, task, task.parts["train"])
    info = {**start.info, "tuning": tuning}
    tensors = tuned.model.tensors()
    save_model(
        folder,
        name=tuned_name(name),
        kind="tree-fct" if is_tree else "fct",
        vocabulary=start.vocabulary,
        tensors=tensors,
        info=info,
    )


def run_rows(heading: TaskResults, stored: Dataset, setup: Setup, model_folder: Path) -> TaskResults:
    """For a user's pairs, the FCT row that does best on the development split is saved in `model_folder`."""
    name, pairs, groups = heading.name, read_pairs(stored), plan(heading.name, setup)
    experiment, is_own = Experiment(pairs, training_data(stored), setup), name not in PAIR_TASKS
    extra_sizes = setup.chosen.candidates if pairs.kind in ("words", "phrases") else []
    sizes = {"test": sorted({MAIN_CANDIDATES, *extra_sizes})}
    if "dev" in pairs.splits:
        sizes["dev"] = [size for size in sizes["test"] if size <= MAIN_CANDIDATES]

    found: dict[str, dict[str, dict[str, Floats]]] = {split: {} for split in sizes}
    fitted, skipped, saved_row, best = {}, {}, None, -1e9
    for row_name, row in {key: row for group in groups.values() for key, row in group.items()}.items():
        try:
            tuned, task = experiment.run(row)
        except NotRunError as reason:
            skipped[row_name] = str(reason)
            print(f"{name}: {row_name} is not run: {reason}", file=sys.stderr)
            continue
        for split, own_sizes in sizes.items():
            found[split][row_name] = outcomes(
                tuned.scorer, task, task.parts[split], task.parts["train"], own_sizes
            )
        fitted[row_name] = Fitted(
            model=row.model,
            objective=row.objective,
            tunes_words=row.tunes_words,
            dimension=None if row.model == "dual-space" else row.dimension or setup.dimension,
            chosen=tuned.chosen,
            development=tuned.development,
            examples_per_ms=tuned.examples_per_ms if row_name in groups.get("speed", ()) else None,
        )
        if tuned.chosen:
            choice = ", ".join(f"{key} {value:g}" for key, value in tuned.chosen.items())
            print(f"{name}: {row_name} takes {choice}", file=sys.stderr, flush=True)
        development = -1e8 if tuned.development is None else tuned.development
        if is_own and row_name in SAVED_ROWS and development > best:
            saved_row, best = row_name, development
            _save(model_folder, name, row_name, tuned, experiment.start, task)
        del tuned
    if is_own and not saved_row:
        reason_given = next(skipped[row] for row in SAVED_ROWS if row in skipped)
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
        sizes=sizes["test"],
        groups={group: list(rows) for group, rows in groups.items()},
        rows=fitted,
        skipped=skipped,
        measured=[
            m for split in sizes for m in judge(experiment.task, split, pairs.splits[split], found[split])
        ],
        saved_row=saved_row,
    )
