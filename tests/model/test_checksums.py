import hashlib
import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

import phrasemill
from phrasemill import PhrasemillError
from phrasemill.cli.main import app
from phrasemill.model.inventory import Inventory
from phrasemill.model.package import package_model
from tests.model.toy import save_toy, save_words

CHECKED = ["vocabulary.json", "phrases.json", "abbreviations.json", "weights.safetensors"]


def packaged(weights, folder):
    package_model(weights, folder, Inventory(["civil war"], [9], [1.0]), "# A card\n")
    return folder


@pytest.fixture
def folder(tmp_path):
    return packaged(save_toy(tmp_path / "weights", "fct", phrases=[]), tmp_path / "model")


def verify(folder):
    return CliRunner().invoke(app, ["verify", str(folder)], catch_exceptions=False).output


def test_the_checksums_are_those_of_sha256sum(folder):
    expected = {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in CHECKED}
    assert json.loads((folder / "model.json").read_bytes())["sha256"] == expected
    (folder / "README.md").write_text("Our own notes")
    assert "weights.safetensors match their checksums" in verify(folder)


@pytest.mark.parametrize("check", [phrasemill.load, verify])
def test_one_flipped_bit_among_the_weights_is_found(folder, check):
    data = bytearray((folder / "weights.safetensors").read_bytes())
    data[len(data) // 2] ^= 1
    (folder / "weights.safetensors").write_bytes(data)
    with pytest.raises(PhrasemillError, match=r"weights\.safetensors: the model is damaged .*checksum"):
        check(folder)


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize("name", CHECKED)
def test_a_missing_file_is_named(folder, name, mapped):
    (folder / "README.md").unlink()
    (folder / name).unlink()
    with pytest.raises(PhrasemillError, match=f"{name}: this file of the model is missing"):
        phrasemill.load(folder, mmap=mapped)


@pytest.mark.parametrize("name", ["vocabulary.json", "weights.safetensors"])
def test_a_half_done_copy_of_a_model_of_the_same_size_is_refused(tmp_path, name):
    old = packaged(save_words(tmp_path / "a", ["hot", "cold"], [[1], [2]]), tmp_path / "old")
    new = packaged(save_words(tmp_path / "b", ["cold", "hot"], [[3], [4]]), tmp_path / "new")
    shutil.copy(new / name, old)
    with pytest.raises(PhrasemillError, match=f"{name}: .*checksum"):
        phrasemill.load(old)


def test_a_model_from_before_checksums_loads_but_needs_its_phrases(folder):
    expected = phrasemill.load(folder).encode("the cost of fuel")
    settings = json.loads((folder / "model.json").read_bytes())
    del settings["sha256"]
    (folder / "model.json").write_text(json.dumps(settings))
    (folder / "abbreviations.json").unlink()
    assert phrasemill.load(folder).abbreviations == []
    np.testing.assert_equal(phrasemill.load(folder).encode("the cost of fuel"), expected)
    with pytest.raises(PhrasemillError, match="has no checksums"):
        verify(folder)
    (folder / "phrases.json").unlink()
    with pytest.raises(PhrasemillError, match=r"phrases\.json: this file of the model is missing"):
        phrasemill.load(folder)


def test_abbreviations_from_a_newer_release_are_refused(folder):
    (folder / "abbreviations.json").write_text('{"version": 2}')
    with pytest.raises(PhrasemillError, match=r"abbreviations\.json: it has format 2.*upgrade"):
        phrasemill.load(folder)
