"""What the records promise: they are the one place that knows a model by its name."""

import ast
from pathlib import Path

import pytest

from phrasemill.model.kinds import KINDS
from phrasemill.records import code_of
from phrasemill.records.models import MODELS
from phrasemill.records.rows import MAIN_ROWS
from phrasemill.records.tasks import TASKS, TUNED_TASKS
from phrasemill.runtime.code import code_files
from phrasemill.settings import Settings
from phrasemill.settings.keys import value_at
from phrasemill.workspace.stages import planned_jobs

ROOT = Path(__file__).parents[2]
NAMES = {*MODELS, *KINDS, *MAIN_ROWS} - {"sum", "own"}  # these two are also plain words
MAY_NAME_MODELS = {
    "phrasemill/records/": "the records",
    "phrasemill/model/kinds/": "each kind's own file",
    "phrasemill/settings/": "the defaults, and the sections that bear a model's name",
    "phrasemill/workspace/stages/": "each stage's sections and inputs",
    "evaluation/report/fct_published.py": "the paper's figures, by row",
    "training/models/": "each model's own file",
    "training/supervised/models/": "each supervised model's own file",
    "training/own/": "the two objectives, which bear the names of their sections",
    "training/domain/stage.py": "the domain model's stage",
    "phrasemill/cli/estimating/forecast.py": "the section whose limits a trial lowers",
    "training/peers.py": "gensim's models",
    "training/phrase_stage.py": "FCT's stage",
    "evaluation/baselines/dual_space.py": "Dual Space's stage",
    "pipeline/dual_contexts.py": "Dual Space's counts",
    "pipeline/stages/clusters.py": "the input that its stage declares",
}


def named_models(path):
    """Strings that are a model's name, or that of a variant, unless they only label what is saved."""
    tree = ast.parse(path.read_bytes())
    labels = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("save_trained", "SavedModel"):
            labels.update(node.args)
    strings = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in labels)
    return {node.value for node in strings if str(node.value).partition("+")[0] in NAMES}


def test_no_other_code_names_a_model_or_a_kind():
    paths = (
        path
        for top in ("phrasemill", "pipeline", "training", "evaluation")
        for path in (ROOT / top).rglob("*.py")
    )
    found = {
        name: named
        for path in paths
        if not (name := path.resolve().relative_to(ROOT.resolve()).as_posix()).startswith(
            tuple(MAY_NAME_MODELS)
        )
        and (named := named_models(path))
    }
    assert found == {}


def test_a_name_in_a_comparison_or_a_table_would_be_found(tmp_path):
    (tmp_path / "a.py").write_text('if saved.kind == "tree-fct": rows = {"cbow+sif": 1}')
    assert named_models(tmp_path / "a.py") == {"tree-fct", "cbow+sif"}


def test_all_the_code_that_records_name_is_there():
    tasks = [*TASKS.values(), *TUNED_TASKS.values()]
    names = {name for record in MODELS.values() for name in (record.module, record.encoder)}
    names |= {name for task in tasks for name in (task.method, task.source.reader)}
    names |= {row.fit for row in MAIN_ROWS.values()}
    assert all(map(code_of, names - {""}))


def test_every_rival_is_a_row():
    rows = {*MODELS, *(row for record in MODELS.values() for row in record.variants(["sif", "finished"]))}
    assert {rival for record in MODELS.values() for own in record.rivals.values() for rival in own} <= rows


@pytest.mark.parametrize(
    "record", [one for one in MODELS.values() if "." not in one.listed_in], ids=lambda one: one.name
)
def test_listing_a_model_plans_a_job_that_trains_it(record):
    listed = {*value_at(Settings(), record.listed_in), record.listed_as or record.name}
    settings = Settings(**{record.listed_in: list(listed)})
    assert record in settings.records
    assert any(path.name == record.name for job in planned_jobs(settings) for path in job.writes)


def test_a_models_code_trains_that_model_again_and_no_other():
    files = {job.name: {path.name for path in code_files(*job.modules)} for job in planned_jobs(Settings())}
    assert "cbow.py" in files["train@cbow"] - files["train@skipgram"]
    assert "words.py" in files["benchmarks"]
    assert not [name for name in files if name.startswith(("train", "parse")) and "rows.py" in files[name]]
