"""The lines that end a run."""

import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from phrasemill.evaluation.findings import Findings
from phrasemill.evaluation.jobs.scores import BASELINES, JobScores
from phrasemill.evaluation.report.closing import closing_lines
from phrasemill.evaluation.report.run import Run
from phrasemill.evaluation.scores import Difference, Mean, Policy, Score, TaskScores
from phrasemill.evaluation.tuned.results import TaskResults
from phrasemill.records.models import MODELS, SIF
from phrasemill.records.steps import FINISHED_ROWS
from phrasemill.records.tasks import TASKS
from phrasemill.settings.profiles import profile_names, profile_settings

UNREACHED = "benchmarks/a/b.txt could not be reached"


def run_of(profile, *assignments, reached=TASKS, jobs=0):
    """What a run of the profile would find, with 50 for a model and 60 once it is finished and has SIF."""
    settings = profile_settings(profile, [], assignments)
    records = [record for record in (*settings.records, *settings.evaluation.records) if record.encoder]
    rows = {record.name: Score(1, 50, is_yardstick=not record.family.is_ranked) for record in records}
    rows |= {row + SIF: Score(1, 60) for model, row in FINISHED_ROWS.items() if model in rows}
    tasks = [
        TaskScores(name, "", TASKS[name].level, TASKS[name].split, "", Policy("", ""))
        for name in settings.evaluation.tasks
    ]
    means = [Mean(mean, [], rows) for mean in dict.fromkeys(t.mean for t in tasks if t.name in reached)]
    findings = Findings(
        tasks=[task if task.name in reached else replace(task, not_run=UNREACHED) for task in tasks],
        means=means,
        teachers=dict.fromkeys(settings.domain_models, settings.domain.teacher),
    )
    ours = Score(1, 70, (60, 80), dict.fromkeys(BASELINES, Difference(30, 20, 40, 0.001)))
    scores = dict.fromkeys(settings.models, ours) | dict.fromkeys(BASELINES, Score(1, 40, is_yardstick=True))
    return Run(
        findings,
        [JobScores(f"job{n}", "matching", 50, 90, {}, {"accuracy@1": scores}) for n in range(jobs)],
        None,
        {model: [] for model in settings.models},
        [SimpleNamespace(counts={"rows": count}) for count in (1, 2_500_000, 144_086)],
        65_700_000,
        [TaskResults(name=name, title="", not_run=UNREACHED) for name in settings.supervised.tasks[1:]],
        MODELS | {record.name: record for record in settings.records},
    )


def printed(run):
    lines = "\n".join(closing_lines(run, Path("results/report.html"))).split("\n")
    assert len(lines) < 30
    assert max(map(len, lines)) <= 100
    assert lines[-1].endswith(" results/report.html")
    return "\n".join(lines)


@pytest.mark.parametrize("profile", profile_names())
@pytest.mark.parametrize("reached", [TASKS, ["men"], []])
def test_every_profile_lists_each_model_once_within_a_screen(profile, reached):
    run = run_of(profile, reached=reached)
    text = printed(run)
    assert "Read 1 document: 65.7M tokens in 2,500,000 sentences, with a vocabulary of 144,086." in text
    models = [row for mean in run.findings.means[:1] for row in mean.rows if "+" not in row]
    assert re.findall(r"^(\S+?)\*? +50\.0", text, re.M) == models


def test_the_table_sets_each_model_beside_its_finished_self_and_tells_what_is_missing():
    text = printed(run_of("quick-start", reached=["men", "stsb"]))
    assert re.search(r"^ +words +sentences +\| +words +sentences$", text, re.M)
    assert re.search(r"^cbow +50.0 +50.0 +\| +60.0 +60.0$", text, re.M)
    assert re.search(r"^domain\* +50.0 +50.0 +\|$", text, re.M)
    unreached = f"{len(TASKS) - 2} of {len(TASKS)} benchmarks and 3 of 3 supervised tasks"
    assert f"could not be reached: {unreached}." in " ".join(text.split())
    assert "phrasemill similar models/domain" in text


def test_with_no_benchmark_there_is_no_table():
    text = printed(run_of("quick-start", reached=[]))
    assert "No benchmark has enough scores" in text
    assert "Mean scores" not in text
    assert "benchmark" not in printed(run_of("domain"))


@pytest.mark.parametrize("profile", ["domain", "reference"])
def test_what_does_not_fit_is_counted(profile):
    own = ", ".join(f"mine{n}: mine.Pool" for n in range(20) if profile == "reference")
    run = run_of(profile, f"own_models={{{own}}}", reached=["men"], jobs=12)
    text = printed(run)
    shown = re.findall(r"^On job\d+, \S+ \(accuracy@1 70.0\) beats", text, re.M)
    assert shown
    assert f"The report has {12 - len(shown)} more jobs." in text
    if own:
        models = sum("+" not in row for row in run.findings.means[0].rows)
        assert f"The report has {models - text.count(' 50.0')} more models." in text
