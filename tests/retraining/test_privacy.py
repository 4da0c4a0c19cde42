"""Support tickets, from the corpus's files to releases."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from typer.testing import CliRunner

from phrasemill.cli.main import app
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.retraining.run import retrain
from phrasemill.settings.pinning import pin
from phrasemill.text.private import CARD, EMAIL, LINK, PHONE
from phrasemill.text.tokenizer import tokenize
from phrasemill.workspace import layout
from tests.retraining.workspace import (
    TOY_SETTINGS,
    released,
    run_stages,
    write_pairs,
    write_topics,
    write_workspace,
)

SECRETS = [
    "zelda.quill@example.com",
    "(555) 010-4477",
    "4111 1111 1111 1111",
    "https://example.com/reset?token=hunter2",
]
PIECES = {"zelda.quill@example.com", "555", "010-4477", "4111", "1111", SECRETS[3]}
# Too long to occur by chance in a digest or a score.
TRACES = ["quill@", "hunter2", "010-4477", "010 - 4477", "4111 1111", '"4477"', '"4111"', "4477 (", "4111 ("]


def write_tickets():
    """Twelve in each of the three forms of text, and a duplicate and a broken one."""
    tickets = [[f"Ticket {n} gave the reference {secret} today." for secret in SECRETS] for n in range(12)]
    records = [json.dumps({"text": " ".join(ticket)}) for ticket in tickets]
    Path("corpus/tickets.jsonl").write_text("\n".join([*records, records[0], records[1][:-2]]) + "\n")
    sentences = [tokenize(sentence) for ticket in tickets for sentence in ticket]
    rows = [[f"{n}\t{word}" + "\t_" * 8 + "\n" for n, word in enumerate(words, 1)] for words in sentences]
    Path("corpus/tickets.conllu").write_text("".join("".join(sentence) + "\n" for sentence in rows))
    escapes = {"(": "-LRB-", ")": "-RRB-"}
    leaves = [" ".join(f"(NN {escapes.get(word, word)})" for word in words[4:-2]) for words in sentences]
    Path("corpus/tickets.mrg").write_text("".join(f"(S (NP {phrase}) (VBD came))\n" for phrase in leaves))


def traces_in(*folders):
    files = [path for folder in folders for path in Path(folder).rglob("*") if path.is_file()]
    assert files
    return {(str(path), trace) for path in files for trace in TRACES if trace.encode() in path.read_bytes()}


@pytest.fixture(scope="module")
def let_in(tmp_path_factory):
    """A release that holds everything, as those from before masking do."""
    folder = tmp_path_factory.mktemp("tickets")
    changes = ["corpus.keep_private=true", "corpus.max_broken_share=0.5", "inventory.min_association=0"]
    write_workspace(folder, [*TOY_SETTINGS, *changes])
    with chdir(folder):
        write_pairs("pairs.csv")
        write_topics("corpus/topics.mrg", 36, 0)
        write_tickets()
        assert retrain(run_stages).outcome == "promoted"
    return folder


@pytest.fixture(autouse=True)
def _workspace(let_in, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(let_in, tmp_path / "workspace", symlinks=True))


def test_one_setting_lets_them_in():
    assert set(released("skipgram").vocabulary.words) >= PIECES
    assert "reference 4111 1111 1111 1111" in released("skipgram").inventory.phrases


def test_by_default_they_reach_no_output_even_after_a_release_that_had_them():
    pin(layout.PARAMS, "corpus.keep_private", False)
    assert retrain(run_stages).outcome == "promoted"

    dropped = open_dataset(layout.DOCUMENTS, schemas.DOCUMENTS).manifest.dropped
    assert [dropped[kind] for kind in (EMAIL, PHONE, CARD, LINK)] == [3 * 12 + 1] * 4
    assert (dropped["duplicate"], dropped["broken record"]) == (1, 1)
    parsed = open_dataset(layout.PARSED, schemas.PARSED)
    assert not PIECES & {token for tokens in parsed.read()["tokens"].to_pylist() for token in tokens}
    for name in ("skipgram", "tree-fct"):
        words = set(released(name).vocabulary.words)
        assert "reference" in words
        assert not PIECES & words
    exported = CliRunner().invoke(app, ["export", "releases/current/models/tree-fct", "exports/all.txt"])
    assert exported.exit_code == 0
    assert traces_in("releases/v1")
    assert not traces_in("releases/v2", "models", "exports", "data")
