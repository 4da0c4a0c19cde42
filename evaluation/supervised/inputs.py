"""The `supervised-inputs` stage, which always runs.

It tries again the files that could not be reached. It also takes digests of the few models that the
experiments start from, so that training another model reruns none of them.
"""

import sys

from phrasemill.evaluation.benchmarks import fetch_files
from phrasemill.evaluation.supervised.tasks import PAIR_TASKS
from phrasemill.settings.models import ModelLists
from phrasemill.settings.supervised import SupervisedSettings
from phrasemill.storage.downloads import UnreachableError
from phrasemill.storage.files import file_digest, write_json
from phrasemill.workspace import layout

NOT_REACHED = layout.SUPERVISED_INPUTS / "files.json"
MODELS = layout.SUPERVISED_INPUTS / "models.json"


def run(chosen: SupervisedSettings, lists: ModelLists, word_model: str) -> None:
    fetched = [name for name in chosen.tasks if not (name == "ppdb-ngram" and chosen.ppdb_pack)]
    outcomes = fetch_files({entry for name in fetched for entry in PAIR_TASKS[name].entries})
    reasons: dict[str, str] = {}
    for name in fetched:
        for outcome in map(outcomes.get, PAIR_TASKS[name].entries):
            if isinstance(outcome, UnreachableError) and name not in reasons:
                print(f"{name} is not run: {outcome}", file=sys.stderr)
                reasons[name] = f"{outcome.place} could not be reached"
    write_json(NOT_REACHED, reasons)

    resized = [layout.resized_name(word_model, dimension) for dimension in lists.extra_dimensions]
    models = [word_model, *resized, *lists.count_models, *{"fct-lm"}.intersection(lists.phrase_models)]
    models += lists.tree_models if "tree-fct-tuned" in chosen.rows else []
    digests = {
        name: [file_digest(path) for path in sorted((layout.WEIGHTS / name).rglob("*.*"))]
        for name in models
        if chosen.all_tasks
    }
    write_json(MODELS, digests)
