import json
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import model2vec_rs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import phrasemill
from phrasemill import Model, Phrase, PhrasemillError
from phrasemill.cli import query
from phrasemill.model.export import list_entries
from phrasemill.model.folder import read_model, save_model
from phrasemill.model.pieces import PieceTokenizer, definition, split_words
from phrasemill.text.brackets import read_trees
from phrasemill.text.normalization import normalize
from phrasemill.text.vocabulary import Vocabulary
from tests.model.toy import DIMENSION, pieces_and_vectors, save_toy

VOCABULARY, VECTORS = pieces_and_vectors()
TOKENIZER = PieceTokenizer(VOCABULARY.words)
ODD_TEXTS = [
    "😀",
    "😢",
    "🇯🇵",
    "東京",
    "𠮷",
    "𓃠",
    "привет",
    "مرحبا",
    "안녕",
    "ไทย",
    "≤",
    "€",
    "\ufffd",
    "q" * 500,
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_toy(tmp_path_factory.mktemp("pieces"), "pieces")


@pytest.fixture(scope="module")
def model(folder):
    return phrasemill.load(folder)


def mean(*pieces):
    return VECTORS[[VOCABULARY.index[piece] for piece in pieces]].mean(axis=0)


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


def test_a_text_is_the_mean_of_its_words_or_their_longest_pieces(model):
    found = model.encode(["Red WARSHIPS.", "cár", "women’s", "", " \n\u200b"])
    assert_close(
        found[:3],
        [mean("red", "wars", "##h", "##i", "##p", "##s", "."), mean("car"), mean("women", "'", "s")],
    )
    assert not found[3:].any()
    assert model.encode([]).shape == (0, DIMENSION)


def test_rows_are_those_that_encode_averages(model):
    texts = ["the costing of 😀 fuel", "war \u0301", "war", "\u0301", *ODD_TEXTS]
    rows, offsets = TOKENIZER.rows(texts)
    assert_close(model.encode(texts), [VECTORS[own].mean(axis=0) for own in np.split(rows, offsets[1:-1])])


def test_any_string_has_a_vector_of_its_own(model):
    texts = [*ODD_TEXTS, "\uf8ff", "\u0301", "\U000e0080"]
    vectors = model.encode(texts, normalize=True)
    assert_close(np.linalg.norm(vectors, axis=1), 1)
    assert np.triu(vectors @ vectors.T, 1).max() < 0.9
    assert_close(model.encode(["\ud800", "car\udfff"]), model.encode(["\ufffd", "car\ufffd"]))


@given(st.text(st.characters(), max_size=4))
def test_only_a_blank_text_has_no_vector(model, text):
    assert model.encode(text).any() or not normalize(text)


def test_a_long_document_is_read_to_its_end(model):
    vector = model.encode("war " * 50_000 + "car " * 50_000)
    np.testing.assert_allclose(vector, mean("war", "car"), atol=1e-3)


@given(
    st.lists(st.sampled_from(["War", "s", "ship", "É", "ing", " ", "’", "##", "[UNK]", "x" * 99])).map(
        "".join
    )
)
def test_an_unusual_character_changes_no_other_piece(text):
    rows, offsets = TOKENIZER.rows([text, f"{text}😀", f"😀 {text}", text])
    plain, after, before, again = (sorted(own) for own in np.split(rows, offsets[1:-1]))
    assert after == before == sorted([*plain, *TOKENIZER.rows(["😀"])[0]])
    assert again == plain


def test_the_definition_is_one_that_the_engine_runs_fast():
    assert model2vec_rs.Tokenizer.from_str(definition(VOCABULARY.words)).backend == "wordpiece"


def test_words_are_split_as_they_are_looked_up():
    texts = ["Don’t e-mail the CAFÉ!", "", "東京 tea\u200bpot 🔥🔥", "x" * 150]
    words = [["don", "'", "t", "e", "-", "mail", "the", "cafe", "!"], [], ["東", "京", "teapot", "🔥🔥"]]
    assert split_words(texts) == [*words, ["x" * 100, "x" * 50]]


def test_tokens_and_parsed_sentences_read_as_their_text(model):
    [parsed] = read_trees(["(S (NP (NNS Women) (POS 's)) (VP (MD ca) (RB n't)))"])
    vectors = model.encode([parsed, Phrase(parsed.tokens), np.str_("Women's can't")])
    assert_close(vectors, [model.encode("Women's can't")] * 3)
    with pytest.raises(TypeError, match="expected a string or a Phrase"):
        model.encode(["car", None])


def test_a_word_that_is_spelt_is_reported_and_explained_whole(model):
    assert model.encode(["Red costing warfare", "car"], return_unknown=True)[1] == [["costing"], []]
    assert model.unknown_words("Red costing 😀") == ["costing", "😀"]
    red, costing = model.explain("Red costing")
    assert [(part.token, part.known, part.weight) for part in (red, costing)] == [
        ("red", True, pytest.approx(1 / 3)),
        ("costing", False, pytest.approx(2 / 3)),
    ]
    whole = mean("red", "cost", "##ing")
    assert costing.share == pytest.approx(2 / 3 * mean("cost", "##ing") @ whole / (whole @ whole), rel=1e-4)
    assert model.explain("") == []


def test_only_the_corpus_own_words_and_phrases_are_listed(model):
    own = [word for word, count in zip(VOCABULARY.words, VOCABULARY.counts, strict=True) if count]
    everything = {text for text, _ in model.most_similar("zzqx", 5000, variants=True)}
    assert everything == {*own, *model.inventory.texts} == {*list_entries(model).texts}
    assert {text for text, _ in model.most_similar("zzqx", 5000, among="words", variants=True)} == {*own}
    assert "women's rights" not in dict(model.most_similar("women's rights", variants=True))
    assert model.most_similar("trucking", 1, among="words")[0].text == "truck"
    assert model.analogy("man", "king", "woman", 1)[0].text == "queen"


def test_a_releases_rotation_turns_every_vector(folder, model):
    rotation = np.linalg.qr(np.random.default_rng(1).normal(size=(DIMENSION, DIMENSION)))[0].astype("f4")
    saved = read_model(folder)
    turned = Model(replace(saved, tensors={**saved.tensors, "rotation": rotation}))
    assert_close(turned.encode(["red costing", "😀"]), model.encode(["red costing", "😀"]) @ rotation)
    assert_close(turned.word_vectors, VECTORS @ rotation)


def _encodes_as(model, texts, expected):
    assert_close(model.encode(texts), expected)


def test_a_model_can_be_mapped_pickled_forked_and_shared_by_threads(folder, model):
    texts = ["red costing 😀", "war"] * 3000
    expected = model.encode(texts)
    mapped = phrasemill.load(folder, mmap=True)
    with ThreadPoolExecutor(4) as threads:
        assert_close([*threads.map(mapped.encode, [texts] * 4)], [expected] * 4)
    assert_close(pickle.loads(pickle.dumps(mapped)).encode(texts), expected)
    child = multiprocessing.get_context("fork").Process(target=_encodes_as, args=(model, texts, expected))
    child.start()
    child.join(20)
    child.kill()
    assert child.exitcode == 0


def test_older_releases_are_told_by_the_version_that_they_cannot_read_it(folder, tmp_path):
    versions = [
        json.loads((own / "model.json").read_bytes())["version"] for own in (folder, save_toy(tmp_path))
    ]
    assert versions == [2, 1]


def test_a_table_that_cannot_spell_everything_is_refused(tmp_path):
    fewer = Vocabulary(VOCABULARY.words[:-1], VOCABULARY.counts[:-1], VOCABULARY.tags[:-1])
    with pytest.raises(ValueError, match="1 of the base pieces have no row"):
        save_model(
            tmp_path, name="", kind="pieces", vocabulary=fewer, tensors={"input": VECTORS[:-1]}, info={}
        )
    path = save_toy(tmp_path, "pieces") / "vocabulary.json"
    path.write_text(path.read_text().replace('"cars"', '"car"'))
    with pytest.raises(PhrasemillError, match="a piece has two rows"):
        phrasemill.load(tmp_path)


def test_the_commands_answer_for_a_word_that_is_spelt(folder, tmp_path):
    def run(*arguments, **options):
        return CliRunner().invoke(query.app, [*map(str, arguments)], catch_exceptions=False, **options)

    assert run("similar", folder, "trucking", "-n1", "--among=words").stdout.endswith("\ttruck\n")
    assert run("explain", folder, "Trucking").stdout.endswith(
        "trucking    1.00   100%  not in the vocabulary\n"
    )
    summary = json.loads(run("encode", folder, "-o", tmp_path / "a.npy", "--json", input="😀 car\n\n").stdout)
    assert (summary["zero_rows"], summary["commonest_unknown_words"]) == (1, ["😀"])
