"""Jobs in a workspace's report and cards."""

import csv
import json
import shutil
from pathlib import Path

import pyarrow as pa
import pytest

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import publish_dataset, write_shard
from phrasemill.datasets.not_run import note_not_run
from phrasemill.evaluation.jobs import stage, teacher_choice
from phrasemill.evaluation.report.job_tables import NO_JOBS
from phrasemill.teacher import HubUnreachableError
from phrasemill.workspace import layout
from phrasemill.workspace.running import run_stage
from tests.evaluation.jobs.samples import JOBS, model
from tests.teacher import write_teacher

pytestmark = pytest.mark.usefixtures("job_files")
ALONE = {"word_models": [], "phrase_models": []}
NO_BENCHMARKS = {"tasks": [], "analyses": [], "extra_rows": []}


@pytest.fixture
def run(make_workspace, monkeypatch, capsys):
    """Gives the page and what the report printed."""
    monkeypatch.setattr(stage, "read_abbreviations", lambda _: [])
    write_teacher(Path("tiny"))

    def run(evaluation, not_run=None, **changes):
        domain = {"domain_models": ["domain"], "domain": {"teacher": str(Path("tiny").absolute())}}
        settings = make_workspace(evaluation=evaluation, **domain | changes)
        shutil.rmtree(layout.WEIGHTS / "domain")
        if not_run:
            note_not_run("domain", not_run)
        else:
            model(layout.WEIGHTS / "domain", 0, teacher={"name": "tiny", "identity": "0" * 64})
        if not settings.has_skipgram:
            layout.PERPLEXITY.unlink()
        shutil.move(layout.BENCHMARKS, "kept")
        run_stage(settings, "benchmarks")
        if settings.evaluation.tasks:
            shutil.copytree("kept", layout.BENCHMARKS, dirs_exist_ok=True)
        for name in ("jobs", "variants", "evaluate", "report"):
            capsys.readouterr()
            run_stage(settings, name)
        printed = capsys.readouterr().out
        assert max(map(len, printed.splitlines())) <= 100
        return settings, Path("results/report.html").read_text(), " ".join(printed.split())

    return run


def groups(name):
    rows = csv.DictReader(Path(f"results/tables/{name}.csv").read_text().splitlines())
    return {row["model"]: row["group"] for row in rows}


def test_jobs_open_every_form_of_the_report_and_domain_stands_apart(run):
    _, page, printed = run(JOBS, word_models=["skipgram"], phrase_models=[])
    sentence = (
        "On terms, domain (accuracy@1 100.0) beats trigram TF-IDF (1.7), the teacher alone (",
        "On faq, domain (nDCG@10 ",
    )
    assert "Set aside: matches that are not in the dictionary (1)." in page
    for text in (page, printed):
        assert text.index(sentence[0]) < text.index(sentence[1]) < text.index("Mean scores")
        assert "domain was taught by tiny" in text
        assert str(Path.cwd()) not in text
    assert sentence[0] in Path("results/tables/job-terms.md").read_text()
    for table in ("job-terms", "words"):
        assert groups(table)["domain"] != groups(table)["skipgram"] == "This run: 208 tokens"
    metrics = json.loads(Path("results/metrics.json").read_text())
    assert [*metrics["domain"].items()][:2] == [("terms", 100), ("terms-mrr", 100)]
    assert [*metrics["teacher fused"]] == ["terms", "terms-mrr", "faq"]
    assert (metrics["BM25"], [*metrics["trigram TF-IDF"]]) == ({"faq": 0}, ["terms", "terms-mrr"])


def test_domain_alone_gets_a_short_report_that_says_how_to_add_a_job(run):
    _, page, printed = run(NO_BENCHMARKS, **ALONE)
    assert NO_JOBS in page
    assert "docs/jobs.md" in printed
    assert "<h1>domain on 208 tokens</h1>" in page
    assert not any(text in page for text in ("C-PHRASE", "test task", "perplexity", "Words, phrases"))


def test_without_the_hub_domain_and_its_teacher_show_as_not_run(run, monkeypatch):
    def unreachable(_):
        raise HubUnreachableError("domain.teacher", "the hub is down", "try again")

    monkeypatch.setattr(teacher_choice, "find_teacher", unreachable)
    _, page, printed = run(JOBS, "its teacher could not be fetched", phrase_models=[])
    for text in (page, printed):
        assert "domain was not run: its teacher could not be fetched." in text
        assert "The teacher was not run: the hub is down." in text
        assert "On terms, cphrase (" in text
    assert "| domain | not run | not run |" in Path("results/tables/words.md").read_text()
    assert "models/domain" not in printed
    assert "teacher alone" not in json.loads(Path("results/metrics.json").read_text())


def test_a_card_has_its_own_verdict_and_a_large_job_spares_the_teacher(run, monkeypatch):
    settings, _, _ = run(JOBS | {"teacher_words": 200}, word_models=["skipgram"], phrase_models=[])
    monkeypatch.setattr("phrasemill.package_stage.read_abbreviations", lambda _: [])
    for folder, kind in ((layout.INVENTORY, schemas.INVENTORY), (layout.RELATIONS, schemas.RELATIONS)):
        shard = write_shard(folder / "0.parquet", pa.Table.from_pylist([], kind.schema), kind)
        publish_dataset(folder, kind, [shard], details={"settings": {}})
    run_stage(settings, "package")
    card = Path("models/skipgram/README.md").read_text()
    assert card.index("On terms, skipgram (") < card.index("### Corpus")
    assert "| domain |" not in card
    assert card.count("| teacher alone | not run |") == 1
    assert "the job has 300 words" in card
