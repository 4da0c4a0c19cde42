"""The `supervised` and `tune` stages: every listed row, trained and scored on one task."""

from phrasemill.evaluation.supervised.records import open_pairs
from phrasemill.evaluation.supervised.results import MODEL_FOLDER, TaskResults, write_results
from phrasemill.evaluation.supervised.tasks import PAIR_TASKS
from phrasemill.settings import Settings
from phrasemill.workspace import layout


def run(settings: Settings, name: str) -> None:
    stored, folder = open_pairs(layout.PAIRS / name), layout.SUPERVISED / name
    title = PAIR_TASKS[name].title if name in PAIR_TASKS else f"Your pairs: {name}"
    results = TaskResults(name=name, title=title, not_run=stored.manifest.details.get("not_run"))
    if not results.not_run:
        # PyTorch takes seconds to load, which a task that was not reached need not wait for.
        from phrasemill.evaluation.supervised.running import run_rows

        results = run_rows(results, stored, settings, folder / MODEL_FOLDER)
    write_results(folder, results)
