"""The path of Stanza's published models, against tiny ones of Stanza's own classes on a loopback server."""

import json
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from stanza import Document
from stanza.resources.common import DEFAULT_RESOURCES_VERSION

from perf.stanza_models import write_random_models
from phrasemill.errors import PhrasemillError
from phrasemill.parsing.install import install_parser, models_fingerprint, parser_digest
from phrasemill.parsing.parser import load_parser
from phrasemill.settings.parsing import ParserSettings
from tests.pipeline.operations.helpers import contents
from tests.samples import topic_documents, tree


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stanza")
    write_random_models(folder, topic_documents(1)[0], tiny=True)
    return folder


@pytest.fixture
def served(models, tmp_path, monkeypatch):
    root = shutil.copytree(models, tmp_path / "served")
    (root / "resources.json").rename(root / f"resources_{DEFAULT_RESOURCES_VERSION}.json")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("STANZA_RESOURCES_URL", address)
        monkeypatch.setenv("STANZA_MODEL_URL", address + "/{lang}/{filename}")
        yield root
        server.shutdown()


def parser_stage(workspace):
    # Stanza reads its addresses as it is imported, so this takes a new process.
    workspace.mkdir(exist_ok=True)
    (workspace / "params.yaml").write_text("parser: {models: stanza}")
    command = [Path(sys.executable).with_name("phrasemill"), "stage", "parser"]
    return subprocess.run(command, cwd=workspace, capture_output=True, text=True, check=False)


def test_a_failed_download_is_an_error_and_a_retry_parses(served, tmp_path):
    workspace, model = tmp_path / "workspace", served / "en/pos/combined_charlm.pt"
    hidden = model.rename(tmp_path / "hidden")
    failed = parser_stage(workspace)
    assert failed.returncode == 1
    assert "parser.models: Stanza's published models could not be downloaded" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert not (workspace / "data/parser/parser.json").exists()

    hidden.rename(model)
    assert parser_stage(workspace).returncode == 0
    shutil.rmtree(served)
    parser = load_parser(workspace / "data/parser", ParserSettings(models="stanza"))
    assert not any(hasattr(processor, "_variant") for processor in parser.pipeline.processors.values())

    parsed = parser.parse_documents(["The red car (mine) stopped. It rained.", "", "Yes"], ["raw"] * 3)
    assert [[" ".join(s.tokens) for s in document] for document in parsed.documents] == [
        ["The red car ( mine ) stopped .", "It rained ."],
        [],
        ["Yes"],
    ]
    (own,) = parser.pipeline("It rained.").sentences
    assert parser.parse_tokens([["It", "rained", "."]]) == [tree(str(own.constituency))]


def test_each_choice_of_models_has_its_own_digest(models, tmp_path):
    for name, choice in {
        "bundled": "bundled",
        "fast": "fast",
        "own": str(models),
        "again": str(models),
    }.items():
        install_parser(choice, tmp_path / name)
    digests = [parser_digest(tmp_path / name) for name in ("bundled", "fast", "own", "again")]
    assert len(set(digests)) == 3
    assert digests[2] == digests[3]


def test_multiword_tokens_are_expanded_as_with_the_published_models(models, tmp_path, monkeypatch):
    install_parser(str(models), tmp_path)
    parser = load_parser(tmp_path, ParserSettings(models=str(models)))
    tokenizer = parser.pipeline.processors["tokenize"]

    def marking_cannot(documents):
        """The published tokenizer leaves such a word whole, and marks it."""
        words = [{"id": (1,), "text": "We"}, {"id": (2,), "text": "cannot", "misc": "MWT=Yes"}]
        return [Document([words], text="We cannot") for _ in documents]

    monkeypatch.setattr(tokenizer, "bulk_process", marking_cannot)
    ((sentence,),) = parser.parse_documents(["We cannot"], ["raw"]).documents
    assert list(sentence.tokens) == ["We", "can", "not"]


def test_only_the_english_models_in_use_enter_the_digest(models, tmp_path):
    def installed(name):
        install_parser(str(folder), tmp_path / name)
        return contents(tmp_path / name), models_fingerprint(str(folder))

    folder = shutil.copytree(models, tmp_path / "own")
    before, resources = installed("before"), json.loads((folder / "resources.json").read_text())
    resources["fr"] = {"tokenize": {"gsd": {"md5": "0"}}}
    resources["en"]["packages"]["default"]["ner"] = ["ontonotes"]
    resources["en"]["pos"]["ewt"] = {"md5": "0"}
    (folder / "resources.json").write_text(json.dumps(resources))
    (folder / "en/pos/ewt.pt").write_text("Another tagger.")
    assert installed("others") == before

    (folder / "en/forward_charlm/1billion.pt").write_text("Other weights.")
    assert installed("needed")[1] != before[1]
    resources["en"]["packages"]["default"]["pos"] = "ewt"
    (folder / "resources.json").write_text(json.dumps(resources))
    installed("chosen")
    assert len({parser_digest(tmp_path / name) for name in ("before", "needed", "chosen")}) == 3


def test_a_folder_without_a_parser_is_an_error(models, tmp_path):
    with pytest.raises(PhrasemillError, match=r"parser\.models.*not a folder with resources\.json"):
        install_parser(str(tmp_path), tmp_path / "installed")
    folder = shutil.copytree(models, tmp_path / "partial")
    resources = json.loads((folder / "resources.json").read_text())
    del resources["en"]["packages"]["default"]["constituency"]
    (folder / "resources.json").write_text(json.dumps(resources))
    with pytest.raises(PhrasemillError, match="no default model for constituency"):
        load_parser(folder, ParserSettings(models=str(folder)))
