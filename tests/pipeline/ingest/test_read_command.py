import json

import pytest
from typer.testing import CliRunner

from phrasemill.cli.read import app
from phrasemill.errors import PhrasemillError
from tests.pipeline.readers.samples import SAMPLES, jsonl


def read(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr


def test_prints_what_the_stage_stores(ingest, tmp_path):
    (tmp_path / "a").write_text(jsonl(*({"id": 1, "text": text} for text in ("One.", "Two.", "One.", ""))))
    printed, summary = read("a")
    assert [tuple(row.values()) for row in printed] == [
        tuple(row.values()) for row in ingest("a").read().to_pylist()
    ]
    assert summary.splitlines() == [
        "4 records read from 'text'",
        "2 documents, 2 words; dropped 1 duplicate, 1 empty document",
    ]
    assert read("a", "--dropped")[0][0] == {"reason": "duplicate", "place": "a:1", "text": "One."}


def test_trees_are_printed_beside_their_words(tmp_path):
    (tmp_path / "a").write_text(SAMPLES["penn"][0], encoding="utf-8")
    ((document,), _) = read(tmp_path / "a")
    assert document["text"] == "Otters swim .\ncafé ( 1/2 )"
    assert len(document["trees"]) == 2


@pytest.mark.parametrize("source", ["**/*.md", "work/**/*.md", "work", "."])
def test_workspaces_outputs_are_no_part_of_its_corpus(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notes = "work/notes" if source.startswith("work") else "notes"
    for name in ("work/dvc.yaml", "work/params.yaml", "work/results/tables.md", f"{notes}/a.md"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"Text of {name}")
    printed, summary = read(source)
    assert [row["id"] for row in printed] == ["notes/a.md"]
    assert "stray file" in summary


def test_settings_apply_and_are_checked(tmp_path):
    (tmp_path / "a").write_text("One.\nTwo.\n")
    assert [row["id"] for row in read(tmp_path / "a", "--set", "corpus.plain_document=line")[0]] == [
        "a:1",
        "a:2",
    ]
    with pytest.raises(PhrasemillError, match=r"corpus\.fromat is not a setting"):
        read(tmp_path / "a", "--set", "fromat=plain")
