import bz2
import gzip
import lzma
import pickle
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import phrasemill
from phrasemill import PhrasemillError
from phrasemill.model.export import list_entries, write_word2vec
from phrasemill.model.vectors import read_vectors

TEXT = "2 3\nCafé 1 2 3\ntea -0.5 0 1e-2\n"


def read(tmp_path, data):
    (tmp_path / "vectors").write_bytes(data)
    return read_vectors(tmp_path / "vectors")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("euclidean_vectors.bin", {"binary": True}),
        ("lee_fasttext.vec", {}),
        ("test_glove.txt", {"no_header": True}),
    ],
)
def test_real_files_read_as_gensim_reads_them(name, options):
    expected = KeyedVectors.load_word2vec_format(datapath(name), **options)
    found = read_vectors(Path(datapath(name)))
    assert found.words == expected.index_to_key
    np.testing.assert_equal(found.vectors, expected.vectors)


@given(
    st.lists(st.text("aé5_.\u00a0", min_size=1).filter(str.strip), min_size=3, max_size=3, unique=True),
    arrays(np.float32, st.tuples(st.just(3), st.integers(2, 5)), elements=st.floats(-9, 9, width=32)),
    st.booleans(),
)
def test_what_gensim_writes_is_read_back(tmp_path_factory, words, vectors, binary):
    peer, path = KeyedVectors(vectors.shape[1]), tmp_path_factory.mktemp("vectors") / "file"
    peer.add_vectors(words, vectors)
    peer.save_word2vec_format(path, binary=binary)
    found = read_vectors(path)
    assert found.words == words
    np.testing.assert_equal(found.vectors, vectors)


@pytest.mark.parametrize(
    "data",
    [
        TEXT.replace("\n", " \r\n\r\n").encode("utf-8-sig"),
        TEXT.replace(" ", "\t").strip().encode("cp1252"),
        TEXT[4:].encode(),
        gzip.compress(TEXT.encode(), mtime=0),
        bz2.compress(TEXT.encode()),
        lzma.compress(TEXT.encode()),
    ],
    ids=["windows", "tabs and cp1252", "no header", "gz", "bz2", "xz"],
)
def test_other_ways_of_saving_give_the_same(tmp_path, data):
    found = read(tmp_path, data)
    assert found.words == ["Café", "tea"]
    np.testing.assert_allclose(found.vectors, [[1, 2, 3], [-0.5, 0, 0.01]])


@pytest.mark.parametrize("binary", [False, True])
def test_files_larger_than_a_block(tmp_path, binary):
    peer = KeyedVectors(100)
    peer.add_vectors([f"w{row}" for row in range(3000)], np.random.default_rng(0).random((3000, 100), "f4"))
    peer.save_word2vec_format(tmp_path / "large", binary=binary)
    np.testing.assert_equal(read_vectors(tmp_path / "large").vectors, peer.vectors)


def test_a_glove_key_may_hold_spaces(tmp_path):
    assert read(tmp_path, b"a 1 2\n. . . 3 4\n").words == ["a", ". . ."]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no vectors"),
        (b"3 3" + TEXT[3:].encode(), "promises 3 vectors, but the file holds 2"),
        (TEXT[:-6].encode(), "line 3 is not a word and 3 numbers"),
        (TEXT.encode() + b"x 1 2 3 4\n", "line 4"),
        (b"1 3\nx 1,5 2,5 3,5\n", "line 2"),
        (b"x 1 nan\n", "'x' is not finite"),
        (b"2 2\nx " + bytes(8) + b"y " + bytes(5), "middle of a vector"),
        (gzip.compress(TEXT.encode(), mtime=0)[:-9], "ended before"),
        (pickle.dumps({"a": 1}), "pickle"),
        (b"\xba\x16\x4f\x2f\x0c\x00", "fastText .bin"),
        (b"<html>Not found</html>", "line 1"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, data, cause):
    with pytest.raises(PhrasemillError, match=cause):
        read(tmp_path, data)


def load_keys(tmp_path, keys):
    rows = (f"{key} {' '.join(map(str, row))}\n" for key, row in zip(keys, np.eye(len(keys)), strict=True))
    (tmp_path / "v.txt").write_text("".join(rows), encoding="utf-8")
    return phrasemill.load(tmp_path / "v.txt")


KEYS = [
    "hot",
    "dog",
    "hot_dog",
    "Hong_Kong",
    "x-ray",
    "don't",
    "us",
    "US",
    "Paris",
    "paris",
    "the",
    "wall",
    "The_Wall",
    ".",
    "wall.",
    "St._Louis",
    "'s",
]


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        *((key, key) for key in KEYS),
        *((key.replace("_", " "), key) for key in KEYS if "_" in key),
        ("hong kong", "Hong_Kong"),
        ("X-Ray", "x-ray"),
        ("don’t", "don't"),
        ("PARIS", "Paris"),
        ("dog hot", "dog hot"),
        ("The Hot Dog's x-ray.", "the hot_dog 's x-ray ."),
        ("us  hong\u00a0kong US", "us Hong_Kong US"),
        ("don't St. Louis", "don't St._Louis"),
        ("hot the wall.", "hot the wall ."),
    ],
)
def test_a_file_keeps_its_phrase_hyphenated_and_cased_keys(tmp_path, text, keys):
    model = load_keys(tmp_path, KEYS)
    assert model.encode(text).tolist() == [keys.split().count(key) for key in KEYS]
    assert model.unknown_words(text) == []
    assert len(model.explain(text)) == len(keys.split())


def test_a_files_neighbours_are_spelt_as_its_keys_and_leave_out_variants(tmp_path):
    (tmp_path / "v.txt").write_text("hot_dog 1 0\nHot_Dogs 1 .1\ndog 1 .2\nBig_Mac 1 .3\nus 0 1\nUS 1 -1\n")
    model = phrasemill.load(tmp_path / "v.txt")
    assert [text for text, _ in model.most_similar("hot dog", 2)] == ["Big_Mac", "US"]
    assert model.most_similar("US", 1) == [("hot_dog", pytest.approx(0.5**0.5))]


@pytest.mark.parametrize("blank", ["\u00a0", "\u200b", "\u3000\u2028", ""])
@pytest.mark.parametrize("place", [0, 1])
def test_a_blank_key_is_skipped_and_counted(tmp_path, caplog, blank, place):
    keys = ["tea", "5\u00a0kg"]
    keys.insert(place, blank)
    model = load_keys(tmp_path, keys)
    assert "key is blank or invisible: 1" in caplog.text
    assert model.encode("5 kg").tolist() == [0, 0, 1]
    for binary in (False, True):
        write_word2vec(tmp_path / "export", list_entries(model), binary=binary)
        np.testing.assert_equal(phrasemill.load(tmp_path / "export").word_vectors, model.word_vectors)


@pytest.mark.parametrize("text", [TEXT, TEXT.partition("\n")[2]])
def test_old_mac_line_ends_are_named(tmp_path, text):
    with pytest.raises(PhrasemillError, match="CR alone"):
        read(tmp_path, text.replace("\n", "\r").encode())
