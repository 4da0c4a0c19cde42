"""Jobs on the command line, in the settings and at the gate."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import pytrec_eval
from typer.testing import CliRunner

import phrasemill
from perf import job_data
from phrasemill.cli.evaluate import app
from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.jobs.checks import check_files
from phrasemill.evaluation.jobs.credits import lexical_credits
from phrasemill.evaluation.jobs.scoring import read_jobs
from phrasemill.retraining.gate import Gate
from phrasemill.retraining.record import ModelRecord, Release
from phrasemill.search.indexing import update_index
from phrasemill.settings import Settings
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.settings.evaluation import JobSettings
from phrasemill.settings.file import load_settings, validate
from phrasemill.settings.retraining import GateSettings
from phrasemill.teacher import Teacher
from phrasemill.workspace.changes import outside_digests
from phrasemill.workspace.creating import create_workspace
from phrasemill.workspace.declaration import Job
from phrasemill.workspace.fingerprints import differences, fingerprint_of
from phrasemill.workspace.stages import STAGES
from tests.evaluation.jobs.samples import JOBS, NAMES, TERMS, model
from tests.teacher import write_teacher

MATCHING = "--matches known.csv --dictionary names.csv"


pytestmark = pytest.mark.usefixtures("job_files")


def evaluate(arguments):
    return " ".join(CliRunner().invoke(app, arguments.split(), catch_exceptions=False).stdout.split())


def test_the_scores_are_those_of_what_match_and_search_return():
    loaded = model("fair", 0.8)
    matching, search = json.loads(evaluate(f"fair {MATCHING} --beir faq --json"))["jobs"]
    best = [own[0].id if own else None for own in loaded.matcher(Path("names.csv")).match(TERMS)]
    accuracy = 100 * np.mean([key == f"N{n}" for n, key in enumerate(best)])
    assert 10 < matching["measures"]["accuracy@1"]["fair"]["value"] == pytest.approx(accuracy)
    assert matching["set_aside"] == {"matches that are not in the dictionary": 1}
    chance = matching["measures"]["accuracy@1"]["trigram TF-IDF"]["value"]
    assert chance == pytest.approx(100 / len(NAMES))

    records = map(json.loads, Path("faq/corpus.jsonl").read_text().splitlines())
    update_index(Path("index"), Path("fair"), [(record["_id"], record["text"]) for record in records])
    index, judged = phrasemill.open_index("index"), {}
    for query, document, grade in [
        *csv.reader(Path("faq/qrels/test.tsv").read_text().splitlines(), delimiter="\t")
    ][1:]:
        judged.setdefault(query, {})[document] = int(grade)
    run = {str(n): {hit.id: hit.score for hit in index.search(term)} for n, term in enumerate(TERMS)}
    found = pytrec_eval.RelevanceEvaluator(judged, {"ndcg_cut.10"}).evaluate(run)
    expected = 100 * np.mean([own["ndcg_cut_10"] for own in found.values()])
    assert 10 < search["measures"]["nDCG@10"]["fair"]["value"] == pytest.approx(expected)
    assert search["measures"]["nDCG@10"]["BM25"]["value"] == 0


def test_a_sentence_says_whether_the_model_wins_loses_or_cannot_be_told_apart():
    model("good", 0)
    assert "good (accuracy@1 100.0) beats trigram TF-IDF (1.7)." in evaluate(f"good {MATCHING}")
    Path("known.csv").write_text("".join(f"{name},N{n}\n" for n, name in enumerate(NAMES)))
    assert "100.0) cannot be told apart from trigram TF-IDF (100.0)." in evaluate(f"good {MATCHING}")
    Path("known.csv").write_text("".join(f"{term},N{n}\n" for n, term in enumerate(TERMS[:5])))
    assert "from the baselines: that takes 20 terms." in evaluate(f"good {MATCHING}")
    # The name that means the same as the first word is not the one that is spelt like the second.
    rows = (f"{TERMS[n - 1]} {name[:3]}xx,N{n}\n" for n, name in enumerate(NAMES))
    Path("known.csv").write_text("".join(rows))
    assert "loses to trigram TF-IDF" in evaluate(f"good {MATCHING}")


def test_the_teacher_encodes_each_text_once_and_is_not_run_if_it_cannot_be_had(monkeypatch):
    model("good", 0), write_teacher(Path("tiny"))
    encoded, encode = [], Teacher.encode
    monkeypatch.setattr(
        Teacher, "encode", lambda self, texts, **k: encoded.extend(texts) or encode(self, texts, **k)
    )
    command = f"good {MATCHING} --beir faq --teacher tiny"
    printed = evaluate(command)
    assert printed.count("the teacher alone (") == printed.count("the teacher fused (") == 2
    assert {*TERMS, *NAMES} < {*encoded}
    assert len(encoded) == len({*encoded})
    encoded.clear()
    assert (evaluate(command), encoded) == (printed, [])

    Path("tiny/model.safetensors").write_text("cut short")
    printed = evaluate(command)
    assert "teacher alone not run" in printed
    assert "The teacher was not run: it cannot be loaded" in printed
    model("taught", 0, teacher={"name": "tiny", "identity": "0" * 64})
    assert "it was a folder, so give its path with --teacher" in evaluate(f"taught {MATCHING}")
    assert "teacher" not in evaluate(f"taught {MATCHING} --teacher none")


def release(name, noise, seed=0):
    model(f"releases/{name}/models/m", noise, seed)
    fields = {"created": "", "corpus": {}, "outside": {}, "previous": None, "start": None}
    return Release(name=name, base="v1", models={"m": ModelRecord(scores={})}, **fields)


@pytest.mark.parametrize("job", ["terms", "faq"])
def test_the_gate_stops_a_real_loss_on_a_job_and_lets_noise_pass(job):
    gate, current = Gate.of(GateSettings(tasks=[], jobs=job), JobSettings(**JOBS)), release("v1", 0.5)
    equal, worse = (
        gate.score("m", candidate.folder, current, [current])
        for candidate in (release("v2", 0.5, 1), release("v3", 3, 2))
    )
    assert [*equal.scores] == [*equal.losses["v1"]] == [job]
    assert [*gate.objections("m", equal)] == []
    assert f" on {job}, " in [*gate.objections("m", worse)][-1]


def test_the_gate_stops_a_loss_on_a_job_that_spelling_alone_does_as_well():
    # A good model is misled by the first word, and random vectors are not.
    rows = (f"{TERMS[n - 1]} {name[:7]}xx,N{n}\n" for n, name in enumerate(NAMES))
    Path("known.csv").write_text("".join(rows))
    gate, current = Gate.of(GateSettings(tasks=[], jobs="terms"), JobSettings(**JOBS)), release("v1", 9)
    record = gate.score("m", release("v2", 0).folder, current, [current])
    assert " on terms, " in [*gate.objections("m", record)][-1]


def test_ids_that_a_spreadsheet_has_read_as_numbers_are_still_found():
    Path("names.csv").write_text("id,name\n007,tea\n08,coffee\n8,milk\n120,water\n")
    Path("known.csv").write_text("term,id\nchai,7\nlatte,8\naqua,120.0\n")
    job = read_jobs({"terms": JobSettings(**JOBS).matching["terms"]})["terms"]
    assert job.right == [{"007"}, {"8"}, {"120"}]


def test_a_workspace_finds_a_jobs_files_and_sees_each_of_them_change(monkeypatch):
    create_workspace(Path("space").absolute(), Settings(evaluation=JOBS))
    root = Path.cwd()
    monkeypatch.chdir("space")
    settings = load_settings(Path("params.yaml"))
    assert f"search: {{faq: {{beir: {root}/faq}}}}" in Path("params.yaml").read_text()
    for name in ("known.csv", "names.csv", "faq/corpus.jsonl", "faq/queries.jsonl", "faq/qrels/test.tsv"):
        before, outside = fingerprint_of(Job(STAGES["jobs"], settings), None), outside_digests(settings)
        (root / name).write_text((root / name).read_text() + "\n")
        assert differences(before, fingerprint_of(Job(STAGES["jobs"], settings), None))
        assert outside != outside_digests(settings), "so that a rejected release is judged again"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"evaluation": {"matching": {"a": {"matches": "x", "dictionery": "y"}}}}, "did you mean dictionary"),
        ({"evaluation": {"search": {"a": {"documents": "x"}}}}, "or else documents, queries and qrels"),
        ({"evaluation": {"search": {"a": {"beir": "x", "corpus": {"format": "pdf"}}}}}, "corpus.format"),
        ({"evaluation": {"search": {"men": "x"}}}, "kept for a built-in task"),
        ({"evaluation": {"search": {"a": "x"}, "pairs": {"a": "y"}}}, "the name a"),
        (
            {"evaluation": {"search": {"a": {"beir": "x", "documents": "http://127.0.0.1/a?token=SECRET"}}}},
            r"^(?!.*SECRET).*token=\*\*\* holds a password",
        ),
        ({"evaluation": JOBS, "domain": {"pairs": "./known.csv"}}, "tuned and scored on known.csv"),
        ({"gate": {"jobs": "a"}}, "gate.jobs lists a"),
    ],
)
def test_faulty_settings_are_explained(values, message):
    with pytest.raises(PhrasemillError, match=message):
        validate(values, "params.yaml")


@pytest.mark.parametrize(("source", "scored"), [("faq", "queries.jsonl"), ("faq/../*.csv", "known.csv")])
def test_the_corpus_may_not_hold_the_files_that_are_scored_on(source, scored):
    with pytest.raises(PhrasemillError, match=f"{scored}: the models are scored on this file"):
        check_files(JobSettings(**JOBS), CorpusSettings(sources=[source]))
    check_files(JobSettings(**JOBS), CorpusSettings(sources=[source], exclude=[scored]))


@pytest.mark.parametrize(("name", "items", "score"), [("ncbi", 1072, 44.9), ("cranfield", 113, 38.8)])
def test_the_lexical_baselines_reach_their_known_scores(real_data, name, items, score):
    collection = job_data.convert(name, real_data, Path(), job_data.DEVELOPMENT)
    credits = lexical_credits(read_jobs(JobSettings(**{collection.kind: collection.tasks}).jobs)[name])
    assert (len(credits), 100 * credits[:, 0].mean()) == (items, pytest.approx(score, abs=0.5))
