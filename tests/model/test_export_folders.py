import errno
import json
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from model2vec import StaticModel
from safetensors.numpy import load_file
from sentence_transformers import SentenceTransformer
from typer.testing import CliRunner

import phrasemill
from phrasemill import PhrasemillError
from phrasemill.cli import query
from phrasemill.model import serving_copy
from phrasemill.model.folder import read_model, save_model
from phrasemill.model.package import read_checksums
from phrasemill.model.pieces import PieceTokenizer
from phrasemill.model.precision import narrowed, widened
from phrasemill.model.spelling import spelling_keys
from phrasemill.search.indexing import update_index
from tests.model.toy import DIMENSION, save_toy, save_words

ROTATION = np.linalg.qr(np.random.default_rng(1).normal(size=(DIMENSION, DIMENSION)))[0].astype("f4")
TEXTS = [
    "The cost of fuel",
    "RT @ann_b: OMG!!! can’t wait 😂😂🔥 #CivilWar https://t.co/x1?y=2 👨‍👩‍👧 🇯🇵 ❤️",
    "Café naïve İstanbul Straße ŁÓDŹ “women’s” cafe\u0301…",
    "a≤b, 5 °C ± 2, €20 × ½ ™ C++ ##ing [UNK] [spare1]",
    *("東京の戦争", "𠮷", "war𓃠", "Война и мир", "مرحبا", "안녕하세요", "𝓌𝒶𝓇", "\ufffd", "tea\u200bpot\x00"),
    "warship" * 80,
    "war " * 600 + "car " * 6000,
]


def export(*arguments):
    result = CliRunner().invoke(query.app, ["export", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def save_release(folder, kind):
    """With a rotation, training state and, for Tree-FCT, spelling."""
    saved = read_model(save_toy(folder, kind))
    tensors = {**saved.tensors, "rotation": ROTATION, "trained_input": saved.tensors["input"]}
    if kind == "tree-fct":
        keys = np.array(sorted(spelling_keys("warship") | spelling_keys("cafe")))
        vectors = np.random.default_rng(2).standard_normal((len(keys), DIMENSION), np.float32)
        tensors |= {"spelling_keys": keys, "spelling_vectors": vectors, "spelling_length": np.float32([1])}
    save_model(folder, name=saved.name, kind=kind, vocabulary=saved.vocabulary, tensors=tensors, info={})
    return folder


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return save_release(tmp_path_factory.mktemp("release"), "pieces")


@pytest.fixture(scope="module")
def exported(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported") / "new/model2vec"
    export(release, folder, "--format", "model2vec")
    return folder


@pytest.fixture(scope="module")
def static(exported):
    return StaticModel.from_pretrained(exported)


def test_both_libraries_give_a_releases_own_vectors(release, exported, static):
    texts = [*TEXTS, ""]
    ours = phrasemill.load(release).encode(texts, normalize=True)
    assert ours[:-1].any(axis=1).all()
    np.testing.assert_allclose(static.encode(texts), ours, atol=1e-4)
    np.testing.assert_allclose(
        SentenceTransformer(str(exported), device="cpu").encode(texts), ours, atol=1e-4
    )
    assert static.rust_tokenizer.backend == "wordpiece"


def test_every_character_takes_the_same_rows_in_model2vec(release, static):
    characters = (
        c for c in map(chr, range(sys.maxunicode)) if unicodedata.category(c) not in ("Cn", "Co", "Cs")
    )
    # Of the ideographs beyond the first plane, which are all alike, every ninth will do.
    characters = (c for c in characters if c < "\U00020000" or not ord(c) % 9)
    texts = [f"{character}.a{character}" for character in characters]
    rows, offsets = PieceTokenizer(read_model(release).vocabulary.words).rows(texts)
    ids, edges = static.rust_tokenizer.tokenize(texts)
    np.testing.assert_equal((rows, offsets), (static.token_mapping[ids], edges))


@given(
    st.lists(
        st.text(st.characters(exclude_categories=["Cn", "Cs"]), max_size=4) | st.sampled_from(TEXTS[:-1])
    )
)
def test_any_text_takes_the_rows_that_hugging_faces_tokenizer_gives(release, static, parts):
    text = "".join(["a", *parts])
    rows, _ = PieceTokenizer(static.tokens[: len(static.embedding)]).rows([text])
    assert sorted(rows) == sorted(static.token_mapping[static.tokenizer.encode(text).ids])


@pytest.mark.parametrize("precision", ["float16", "int8"])
def test_both_libraries_read_a_narrow_table(release, tmp_path, precision):
    export(release, tmp_path, "--format", "model2vec", "--precision", precision)
    assert load_file(tmp_path / "model.safetensors")["embeddings"].dtype == precision
    ours = phrasemill.load(release).encode(TEXTS, normalize=True)
    for theirs in (StaticModel.from_pretrained(tmp_path), SentenceTransformer(str(tmp_path), device="cpu")):
        assert (theirs.encode(TEXTS) * ours).sum(axis=1) == pytest.approx(1, abs=2e-3)


@pytest.mark.parametrize(
    ("kind", "reason"),
    [("additive", "token rules"), ("fct", "the words around it"), ("tree-fct", "around it")],
)
def test_a_model_that_model2vec_cannot_reproduce_is_refused_with_the_reason(tmp_path, kind, reason):
    with pytest.raises(PhrasemillError, match=f"model2vec would give other vectors, because .*{reason}"):
        export(save_toy(tmp_path / "toy", kind), tmp_path / "out", "--format", "model2vec")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("kind", ["additive", "fct", "tree-fct", "pieces"])
@pytest.mark.parametrize(("precision", "error"), [("float32", 1e-5), ("float16", 1e-3), ("int8", 2e-2)])
def test_a_serving_copy_gives_the_same_answers(tmp_path, kind, precision, error):
    original, copy = save_release(tmp_path / "original", kind), tmp_path / "copy"
    export(original, copy, "--format", "serving", "--precision", precision)
    stored = load_file(copy / "weights.safetensors")
    assert stored.keys().isdisjoint(["output", "trained_input"])
    assert stored["input"].dtype == precision
    assert {"weights.safetensors", "vocabulary.json", "phrases.json"} <= read_checksums(copy).keys()
    is_new = kind == "pieces" or precision != "float32"
    assert json.loads((copy / "model.json").read_bytes())["version"] == 1 + is_new
    old, texts = phrasemill.load(original), ["the cost of fuel", "red warships", "cafe"]
    for new in (phrasemill.load(copy), phrasemill.load(copy, mmap=True)):
        np.testing.assert_allclose(new.encode(texts), old.encode(texts), atol=error)
        assert (new.space, new.inventory, new.abbreviations) == (old.space, old.inventory, old.abbreviations)


def test_a_serving_copy_opens_the_originals_index(release, tmp_path):
    update_index(tmp_path / "index", release, [("a", "civil war"), ("b", "fuel prices"), ("c", "ice cream")])
    export(release, tmp_path / "copy", "--format", "serving", "--precision", "int8")
    [hit] = phrasemill.open_index(tmp_path / "index", model=tmp_path / "copy").search("oil cost", 1)
    assert (hit.id, hit.cosine > 0.9) == ("b", True)


def test_int8_keeps_short_rows_as_well_as_long_ones():
    table = np.float32([[100, -30], [0.001, 0.0007], [0, 0]])
    np.testing.assert_allclose(widened(narrowed({"input": table}, "int8"))["input"], table, rtol=0.01)


def test_values_beyond_float16_are_refused(tmp_path):
    save_words(tmp_path / "large", ["a"], [[1e6, 1]])
    with pytest.raises(PhrasemillError, match="too large for float16"):
        export(tmp_path / "large", tmp_path / "out", "--format", "serving", "--precision", "float16")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("output", ["toy", "other", "notes", "notes/README.md"])
@pytest.mark.parametrize("name", ["serving", "model2vec"])
def test_nothing_but_an_earlier_export_is_replaced(tmp_path, name, output):
    save_toy(tmp_path / "toy", "pieces"), save_toy(tmp_path / "other")
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/README.md").write_text("Mine")
    before = contents(tmp_path)
    with pytest.raises(PhrasemillError, match=r"also the input|not an earlier export"):
        export(tmp_path / "toy", tmp_path / output, "--format", name)
    assert contents(tmp_path) == before


def test_an_earlier_export_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch):
    first, second, out = save_toy(tmp_path / "first"), save_toy(tmp_path / "second", "fct"), tmp_path / "out"
    export(first, out, "--format", "serving")
    (out / "notes.txt").write_text("Mine")
    before = contents(out)

    def full_disk(folder):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):  # noqa: PT012
        patch.setattr(serving_copy, "add_checksums", full_disk)
        export(second, out, "--format", "serving")
    assert contents(out) == before
    export(second, out, "--format", "serving")
    assert (phrasemill.load(out).name, (out / "notes.txt").read_text()) == ("second", "Mine")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["toy", "a.bin", "--precision=int8"], "only to model2vec and serving"),
        (["toy", "out", "--format=serving", "--min-count=5"], "holds the whole model"),
        (["toy", "out", "--format=model2vec", "--among=words"], "holds the whole model"),
        (["words.txt", "out", "--format=serving"], "needs a trained model"),
        (["absent", "out", "--format=serving"], "no such model"),
    ],
)
def test_what_does_not_apply_is_refused(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    save_toy(Path("toy"))
    Path("words.txt").write_text("a 1 2\n")
    with pytest.raises(PhrasemillError, match=message):
        export(*arguments)
