import json
import mmap
import pickle
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

import phrasemill
from phrasemill import PhrasemillError
from phrasemill.model.folder import read_model, save_model
from tests.model.toy import save_toy, save_words, tensors_of, words_and_vectors

FILES = ["model.json", "vocabulary.json", "weights.safetensors", "phrases.json"]


@pytest.fixture
def folder(tmp_path):
    return save_toy(tmp_path / "toy", "fct", info={"settings": {"epochs": 2}})


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def test_everything_saved_comes_back(folder):
    vocabulary, vectors = words_and_vectors()
    saved = read_model(folder)
    assert (saved.name, saved.kind, saved.info) == ("toy", "fct", {"settings": {"epochs": 2}})
    assert (saved.vocabulary.words, saved.vocabulary.tags) == (vocabulary.words, vocabulary.tags)
    np.testing.assert_equal(saved.vocabulary.counts, vocabulary.counts)
    np.testing.assert_equal(saved.tensors, tensors_of("fct", vocabulary, vectors))
    np.testing.assert_equal(saved.tensors, load_file(folder / "weights.safetensors"))


@given(st.lists(st.text(min_size=1), min_size=1, max_size=5, unique=True))
def test_any_words_survive(tmp_path_factory, words):
    assert read_model(save_words(tmp_path_factory.mktemp("words"), words)).vocabulary.words == words


@pytest.mark.parametrize("mapped", [False, True])
def test_weights_are_read_only_and_mapped_on_request(folder, mapped):
    vectors = phrasemill.load(folder, mmap=mapped).word_vectors
    np.testing.assert_equal(vectors, words_and_vectors()[1])
    assert isinstance(vectors.base, mmap.mmap) == mapped
    assert not vectors.flags.writeable


def test_saving_twice_gives_the_same_readable_files(tmp_path):
    first, second = (save_toy(tmp_path / place / "toy", "fct") for place in "ab")
    assert sorted(path.name for path in first.iterdir()) == sorted([*FILES, "abbreviations.json"])
    assert all((first / name).read_bytes() == (second / name).read_bytes() for name in FILES)
    assert len({(first / name).stat().st_mode for name in FILES}) == 1


def test_a_mapped_model_outlives_a_new_save_of_its_folder(tmp_path):
    old = phrasemill.load(save_words(tmp_path, ["a"], [[1, 2]]), mmap=True)
    save_words(tmp_path, ["a"], [[3, 4]])
    assert old.encode("a").tolist() == [1, 2]


@pytest.mark.parametrize("kind", ["additive", "fct", "tree-fct"])
def test_a_loaded_model_outlives_a_copy_over_its_files(tmp_path, kind):
    texts = ["the cost of fuel", "queen"]
    served, twin = (phrasemill.load(save_toy(tmp_path / name, kind)) for name in ("served", "twin"))
    other = save_words(tmp_path / "other", ["a"], np.ones((1, 9000)))
    shutil.copytree(other, tmp_path / "served", dirs_exist_ok=True)
    np.testing.assert_equal(served.encode(texts), twin.encode(texts))
    assert served.most_similar("civil war") == twin.most_similar("civil war")


def test_a_model_can_be_sent_to_another_process(model):
    model.encode("red car")
    np.testing.assert_equal(pickle.loads(pickle.dumps(model)).encode("a car"), model.encode("a car"))


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda _: b"", lambda _: b"[1]", lambda _: pickle.dumps(print)],
    ids=["cut", "empty", "other JSON", "pickle"],
)
def test_a_damaged_file_is_named(folder, name, damage):
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(PhrasemillError, match=f"{name}: the model is damaged"):
        phrasemill.load(folder)


@pytest.mark.parametrize("name", FILES[:3])
def test_a_missing_file_is_named(folder, name):
    (folder / name).unlink()
    with pytest.raises(PhrasemillError, match=name):
        phrasemill.load(folder)


@pytest.mark.parametrize("change", [{"version": 3}, {"kind": "transformer"}])
def test_a_newer_model_asks_for_an_upgrade(folder, change):
    edit_json(folder / "model.json", **change)
    with pytest.raises(PhrasemillError, match="upgrade phrasemill"):
        phrasemill.load(folder)


def test_files_of_different_models_are_refused(folder):
    edit_json(folder / "vocabulary.json", words=["a"], counts=[1], tags=["DT"])
    with pytest.raises(PhrasemillError, match="a model of 1 words needs"):
        phrasemill.load(folder)


def test_a_missing_tensor_is_named(folder):
    tensors = load_file(folder / "weights.safetensors")
    del tensors["bias"]
    save_file(tensors, folder / "weights.safetensors")
    with pytest.raises(PhrasemillError, match="it has no 'bias'"):
        phrasemill.load(folder)


def test_a_workspace_given_for_a_model_points_to_one(tmp_path):
    save_toy(tmp_path / "models/cbow")
    with pytest.raises(PhrasemillError, match=r"such as .*models/cbow"):
        phrasemill.load(tmp_path)
    with pytest.raises(PhrasemillError, match="no such model"):
        phrasemill.load(tmp_path / "absent")
    with pytest.raises(PhrasemillError, match="give the folder"):
        phrasemill.load(tmp_path / "models/cbow/weights.safetensors")


def test_weights_that_are_not_finite_are_never_saved(tmp_path):
    vocabulary, vectors = words_and_vectors()
    vectors[3, 3] = np.nan
    with pytest.raises(ValueError, match="not finite"):
        save_model(
            tmp_path, name="x", kind="additive", vocabulary=vocabulary, tensors={"input": vectors}, info={}
        )
    assert not list(tmp_path.iterdir())
