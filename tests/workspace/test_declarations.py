import inspect
from pathlib import Path
from pkgutil import resolve_name

import pytest

from phrasemill.runtime.code import code_files
from phrasemill.settings import Settings
from phrasemill.settings.keys import every_setting, overlaps
from phrasemill.settings.profiles import profile_settings
from phrasemill.workspace.changes import RETRAIN_SECTIONS
from phrasemill.workspace.dvc_file import new_dvc_file
from phrasemill.workspace.running import run_stage
from phrasemill.workspace.stages import STAGES, feeds, planned_jobs, with_their_inputs

EVERYTHING = ["supervised.pairs={mine: a.csv}", "extra_seeds=[2]", "domain_models=[domain]"]
JOBS = planned_jobs(profile_settings("reference", [], EVERYTHING))


def code_of(*stages):
    return {"/".join(path.parts[-2:]) for name in stages for path in code_files(STAGES[name].module)}


def test_the_checkouts_file_is_the_generated_one():
    assert (Path(__file__).parents[2] / "dvc.yaml").read_text() == new_dvc_file()


def test_a_job_comes_after_all_that_feed_it():
    assert [(a.name, b.name) for n, b in enumerate(JOBS) for a in JOBS[n + 1 :] if feeds(a, b)] == []


def test_every_setting_reaches_a_stage_or_retrain():
    keys = [*RETRAIN_SECTIONS, *(key for job in JOBS for key in job.keys)]
    assert [key for key, *_ in every_setting(Settings()) if not overlaps(key, keys)] == []


@pytest.mark.parametrize("job", {job.stage.name: job for job in JOBS}.values(), ids=lambda job: job.name)
def test_a_stage_takes_what_it_declares_and_cannot_reach_other_settings(job, monkeypatch):
    function = f"phrasemill.{job.stage.function}"
    monkeypatch.setattr(function.replace(":", "."), inspect.signature(resolve_name(function)).bind)
    run_stage(job.settings, job.stage.name, *job.items)
    assert "settings/__init__.py" not in code_of(job.stage.name)


def test_a_stage_depends_on_its_own_code_and_data_files():
    assert {"text/tokenizer.py", "spans/network.py"} <= code_of("parse")
    assert "kernels/simd.py" in code_of("train") - code_of("parse")
    assert "catalogue/benchmarks.toml" in code_of("benchmarks")
    assert "report/page.html" in code_of("report")


def test_editing_the_evaluations_settings_retrains_nothing():
    training = with_their_inputs(JOBS, lambda job: job.stage.cost.engine == "trainer")
    assert {"ingest", "train-tree@tree-fct"} <= {job.name for job in training}
    assert "settings/evaluation.py" in code_of("evaluate") - code_of(*(job.stage.name for job in training))
