"""`phrasemill synonyms` on a small model whose close pairs are known."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from phrasemill import PhrasemillError
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import publish_dataset, write_shard
from phrasemill.model.folder import save_model
from phrasemill.model.inventory import Inventory
from phrasemill.model.package import package_model
from phrasemill.model.relations import Relations
from phrasemill.text.abbreviations import Abbreviation
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.workspace import layout
from tests.cli.test_outputs import room_for
from tests.synonyms.commands import read_rows, read_rules, rows_of, run

# The words between two bars lie close together.
WORDS = """tumor tumors tumour | kidney renal | failure | male female | increased decreased |
    aspirin ibuprofen | hong kong | drug medication | hives | urticaria | copd | lung | disease |
    all/DT | leukemia | france/NNP germany/NNP | type | 1/CD 2/CD |
    apple | bicycle | cloud | desk | engine | forest"""
PHRASES = ["kidney failure", "renal failure", "lung disease", "type 1", "type 2"]
ABBREVIATIONS = [
    Abbreviation("COPD", "chronic obstructive pulmonary disease", 6),
    Abbreviation("ALL", "acute lymphoblastic leukemia", 4),
]
RELATIONS = Relations(
    ["aspirin", "hong", "hives"],
    ["ibuprofen", "kong", "urticaria"],
    ["coordinated", "adjacent", "alias"],
    [3, 9, 2],
)
MODEL = Path("workspace/models/toy")


def package(folder, words=WORDS):
    groups = [[(*item.split("/"), "NN")[:2] for item in group.split()] for group in words.split("|")]
    centres = np.eye(64)[[number for number, group in enumerate(groups) for _ in group]]
    vectors = centres + 0.05 + np.random.default_rng(1).normal(0, 0.02, centres.shape)
    spelt, tags = zip(*(item for group in groups for item in group), strict=True)
    vocabulary = Vocabulary(spelt, np.arange(len(spelt), 0, -1) + 10, tags)
    tensors = {"input": vectors.astype(np.float32)}
    save_model(Path("weights"), name="toy", kind="additive", vocabulary=vocabulary, tensors=tensors, info={})
    inventory = Inventory(PHRASES, [9, 8, 7, 6, 5], [0.5] * 5, ABBREVIATIONS)
    package_model(Path("weights"), folder, inventory, "# A card\n", RELATIONS)


def parse(*sentences):
    table = pa.Table.from_pylist([{"tokens": text.split()} for text in sentences], schemas.PARSED.schema)
    shard = write_shard("workspace" / layout.PARSED / "0.parquet", table, schemas.PARSED)
    publish_dataset("workspace" / layout.PARSED, schemas.PARSED, [shard])


@pytest.fixture(autouse=True)
def _workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    package(MODEL)


def pairs(rows):
    return {(row["term"], row["candidate"]): row["kind"] for row in rows}


def test_each_kind_is_proposed_and_each_reason_to_leave_out_is_counted():
    result = run("synonyms", MODEL)
    rows = rows_of(result.stdout)
    assert pairs(rows) == {
        ("tumor", "tumour"): "spelling",
        ("COPD", "chronic obstructive pulmonary disease"): "abbreviation",
        ("hives", "urticaria"): "paraphrase",
        ("kidney", "renal"): "paraphrase",
        ("kidney failure", "renal failure"): "paraphrase",
        ("drug", "medication"): "paraphrase",
    }
    assert [row["score"] for row in rows] == sorted((row["score"] for row in rows), reverse=True)
    assert [(row["term_count"], row["candidate_count"]) for row in rows if "failure" in row["term"]] == [
        ("9", "8")
    ]
    for reason in (
        "opposites: 2",
        "siblings: 1",
        "halves of one name: 1",
        "different names: 1",
        "common words: 1",
    ):
        assert reason in result.stderr


def test_the_users_terms_are_found_in_their_own_spelling_listed_or_not():
    terms = "Tumour\nChronic obstructive pulmonary disease\nleukaemia\nmale\nzzqx medication\n?!\n"
    assert pairs(rows_of(run("synonyms", MODEL, "-", stdin=terms).stdout)) == {
        ("Tumour", "tumor"): "spelling",
        ("leukaemia", "leukemia"): "spelling",
        ("Chronic obstructive pulmonary disease", "COPD"): "abbreviation",
    }


def decide(decisions):
    text = Path("review.csv").read_text(encoding="utf-8-sig")
    for pair, decision in decisions.items():
        text = text.replace(f"\n{pair},,", f"\n{pair},{decision},")
    Path("review.csv").write_text(text, encoding="utf-8")


def test_decisions_survive_retraining_and_only_accepted_rows_become_rules():
    run("synonyms", MODEL, "--review", "review.csv")
    decide({"drug,medication": "accept", "kidney,renal": "reject"})
    package(
        MODEL, WORDS.replace("drug medication", "physician doctor").replace("kidney renal", "renal kidney")
    )
    run("synonyms", MODEL, "--review", "review.csv", "--rules", "rules.txt")
    found = {row["term"]: (row["decision"], row["status"]) for row in read_rows("review.csv")}
    assert (len(found), found["physician"]) == (7, ("", "new"))
    assert found["drug"] == ("accept", "no longer proposed")
    assert found["kidney"] == ("reject", "still proposed")
    assert read_rules("rules.txt") == ["drug => drug, medication", "medication => medication, drug"]


def test_a_mistyped_review_does_not_empty_the_rules():
    for _ in range(2):
        run("synonyms", MODEL, "--review", "review.csv", "--rules", "rules.txt")
    Path("rules.txt").write_text("flu => flu, influenza\n")
    with pytest.raises(PhrasemillError, match="would be emptied"):
        run("synonyms", MODEL, "--review", "reviw.csv", "--rules", "rules.txt")
    assert read_rules("rules.txt") == ["flu => flu, influenza"]


def test_terms_without_a_candidate_are_counted():
    said = run("synonyms", MODEL, "-", stdin="Tumor\ntumour\nbicycle\nzzqx\n").stderr
    assert "2 of the terms have no candidate, such as 'bicycle', 'zzqx'" in said


def test_a_failed_write_keeps_the_review():
    Path("review.csv").write_text(before := "term,candidate,decision\ntea,chai,accept\n")
    with room_for(100), pytest.raises(OSError, match=r"review\.csv"):
        run("synonyms", MODEL, "--review", "review.csv")
    assert Path("review.csv").read_text() == before


def examples(*options):
    run("synonyms", *options, "--review", "review.csv")
    rows = read_rows("review.csv")
    return {
        row[side]: text for row in rows for side in ("term", "candidate") if (text := row[f"{side}_example"])
    }


def test_examples_come_masked_from_todays_corpus_and_never_from_the_model():
    kept = "Mail ann@example.com if the drug ( a pill ) is n't working ."
    parse("Kidney", "failure", "Hives .", "Zorblat had long - lasting Hives on both of his arms .", kept)
    expected = {"kidney": "Kidney", "drug": "Mail *** if the drug (a pill) isn't working."}
    assert examples(MODEL) == expected | {"hives": "Zorblat had long-lasting Hives on both of his arms."}
    parse("Kidney", kept)
    assert examples(MODEL) == expected
    shutil.copytree(MODEL, "copy")
    assert examples("copy") == expected
    assert examples(MODEL, "--no-examples") == examples("copy") == {}
    assert examples("copy", "--workspace", "workspace") == expected


def test_it_runs_without_the_training_stack():
    parse("A drug")
    blocked = "dict.fromkeys(['pyarrow', 'torch', 'apache_beam', 'scipy', 'yaml'])"
    code = f"import sys; sys.modules.update({blocked}); from phrasemill.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "synonyms", MODEL], capture_output=True, text=True, check=True
    )
    assert len(rows_of(done.stdout)) == 6
    assert "example sentences need" in done.stderr


def test_the_export_has_the_same_filter_and_says_when_the_evidence_is_missing():
    def terms(model):
        result = run("export", model, "rules.txt", "--format=synonyms", "--threshold=0.9")
        return {rule.partition(" ")[0] for rule in read_rules("rules.txt")}, "relations.json" in result.stderr

    synonyms = {"tumor", "tumour", "kidney", "renal", "drug", "medication"}
    assert terms(MODEL) == (synonyms, False)
    run("export", MODEL, "vectors.txt", "--among=words")
    assert terms("weights") == (synonyms | {"aspirin", "ibuprofen", "hong", "kong"}, True)
    assert terms("vectors.txt") == (terms("weights")[0] | {"france", "germany"}, True)


def test_evidence_that_is_damaged_or_newer_is_refused():
    newer = json.dumps(json.loads((MODEL / "relations.json").read_bytes()) | {"version": 2})
    for folder, cause in ((MODEL, "checksum"), (Path("weights"), "upgrade phrasemill")):
        (folder / "relations.json").write_text(newer)
        with pytest.raises(PhrasemillError, match=cause):
            run("synonyms", folder)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "nothing to do"),
        (f"{MODEL} --rules rules.txt", "name it with --review"),
        ("--review missing.csv --rules rules.txt", "no such file"),
        (f"{MODEL} --review new.csv --rules new.csv", "also the review"),
        (f"{MODEL} --review terms.csv", "no column 'candidate'"),
        (f"{MODEL} terms.csv --review terms.csv", "also an input"),
        (f"{MODEL} --review {MODEL}/relations.json", "also an input"),
        (f"{MODEL} --review review.xlsx", "save it as CSV"),
        (f"{MODEL} --workspace weights", "has no data/parsed"),
    ],
)
def test_doubtful_requests_are_refused_and_change_nothing(arguments, cause):
    Path("terms.csv").write_text("term\ntumor\n")
    with pytest.raises(PhrasemillError, match=cause):
        run("synonyms", *arguments.split())
    assert Path("terms.csv").read_text() == "term\ntumor\n"
