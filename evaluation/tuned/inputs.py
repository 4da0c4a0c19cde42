"""The `supervised-inputs` stage.

It notes the files that could not be reached. It also takes digests of the few models that the
experiments start from, so that training another model reruns none of them.
"""

from phrasemill.evaluation.benchmarks import fetch_sources
from phrasemill.records.rows import main_rows
from phrasemill.records.tasks import TUNED_TASKS
from phrasemill.settings.models import ModelLists
from phrasemill.settings.supervised import SupervisedSettings
from phrasemill.storage.files import file_digest, write_json
from phrasemill.workspace import layout

NOT_REACHED = layout.SUPERVISED_INPUTS / "files.json"
MODELS = layout.SUPERVISED_INPUTS / "models.json"


def run(chosen: SupervisedSettings, lists: ModelLists, word_model: str) -> None:
    fetched = [name for name in chosen.tasks if not (name == "ppdb-ngram" and chosen.ppdb_pack)]
    write_json(NOT_REACHED, fetch_sources([TUNED_TASKS[name].source for name in fetched])[1])

    resized = [layout.resized_name(word_model, dimension) for dimension in lists.extra_dimensions]
    trained = [record.name for record in lists.records]
    starts = {row.start for row in main_rows(chosen.rows, trained).values()}
    models = [word_model, *resized, *(name for name in trained if name in starts), *lists.own_models]
    digests = {
        name: [file_digest(path) for path in sorted((layout.WEIGHTS / name).rglob("*.*"))]
        for name in models
        if chosen.all_tasks
    }
    write_json(MODELS, digests)
