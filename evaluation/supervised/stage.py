"""The `supervised` and `tune` stages: every listed row, trained and scored on one task."""

import json
from typing import Any

from phrasemill.evaluation.supervised.inputs import MODELS
from phrasemill.evaluation.supervised.records import open_pairs
from phrasemill.evaluation.supervised.results import MODEL_FOLDER, TaskResults, write_results
from phrasemill.evaluation.supervised.setup import Setup
from phrasemill.evaluation.supervised.tasks import PAIR_TASKS
from phrasemill.workspace import layout


def run(name: str, **settings: Any) -> None:
    stored, folder = open_pairs(layout.PAIRS / name), layout.SUPERVISED / name
    title = PAIR_TASKS[name].title if name in PAIR_TASKS else f"Your pairs: {name}"
    results = TaskResults(name=name, title=title, not_run=stored.manifest.details.get("not_run"))
    if not results.not_run:
        # PyTorch takes seconds to load, which a task that was not reached need not wait for.
        from phrasemill.evaluation.supervised.running import run_rows

        setup = Setup(models=json.loads(MODELS.read_bytes()), **settings)
        results = run_rows(results, stored, setup, folder / MODEL_FOLDER)
    write_results(folder, results)
