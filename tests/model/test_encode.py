from unittest.mock import patch

import numpy as np
import pyarrow
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

import phrasemill
from phrasemill import Phrase
from phrasemill.model import chunks
from phrasemill.model.folder import read_model, save_model
from phrasemill.model.queries import Coder, encode_words
from phrasemill.text import features, tokenizer
from phrasemill.text.brackets import read_trees
from phrasemill.text.normalization import normalize
from phrasemill.text.vocabulary import Vocabulary
from tests.model.toy import DIMENSION, save_words, words_and_vectors

VOCABULARY, VECTORS = words_and_vectors()


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


def vectors_of(*words):
    return VECTORS[[VOCABULARY.index[word] for word in words]]


def fct_by_the_equation(tensors, phrase):
    words = np.array([VOCABULARY.index.get(token, -1) for token in phrase.tokens])
    one = features.Phrases(words, features.tag_codes(phrase.tags), np.array([0, len(words)]), [phrase.head])
    alphas = dict(zip(tensors["feature_keys"].tolist(), tensors["feature_weights"], strict=True))
    total = np.zeros(DIMENSION)
    for word, keys in zip(words, features.feature_keys(one, tensors["clusters"]).tolist(), strict=True):
        if word >= 0:
            total += (tensors["bias"] + sum(alphas[key] for key in keys if key in alphas)) * VECTORS[word]
    return total


def test_an_additive_model_sums_its_words(additive):
    found = additive.encode(["Red car", "the women's war", "car"])
    expected = [vectors_of("red", "car"), vectors_of("the", "women", "'s", "war"), vectors_of("car")]
    assert found.dtype == np.float32
    assert_close(found, [parts.sum(axis=0) for parts in expected])


@pytest.mark.parametrize("batch_size", [1, 7, 1000])
def test_fct_follows_its_equation_in_batches_of_any_size(fct, fct_folder, batch_size):
    random = np.random.default_rng(1)
    phrases = [
        Phrase(
            random.choice([*VOCABULARY.words, "zzqx"], length).tolist(),
            random.choice(VOCABULARY.tags, length).tolist(),
            random.integers(length),
        )
        for length in [*random.integers(2, 6, 150), 450]
    ]
    expected = [fct_by_the_equation(read_model(fct_folder).tensors, phrase) for phrase in phrases]
    assert_close(fct.encode(phrases, batch_size=batch_size), expected)


def test_one_word_has_its_own_vector(model):
    np.testing.assert_equal(model.encode(["war", "red car"])[0], vectors_of("war")[0])


def test_fct_without_features_scales_the_sum(tmp_path):
    tensors = {
        "input": VECTORS,
        "bias": np.full(DIMENSION, 0.5, np.float32),
        "feature_keys": np.zeros(0, np.int64),
        "feature_weights": np.zeros((0, DIMENSION), np.float32),
        "clusters": np.zeros(len(VECTORS), np.int32),
    }
    save_model(tmp_path, name="sum-lm", kind="fct", vocabulary=VOCABULARY, tensors=tensors, info={})
    model = phrasemill.load(tmp_path)
    assert_close(model.encode("red car"), vectors_of("red", "car").sum(axis=0) / 2)
    assert [part.features for part in model.explain("red car")] == [{"bias": pytest.approx(0.5)}] * 2


def test_the_light_tagger_gives_way_to_the_callers_tags_and_head(fct):
    tokens, tags = ["the", "cost", "of", "fuel"], ["DT", "NN", "IN", "NN"]
    same = [Phrase(tokens), Phrase(tokens, tags), Phrase(tokens, tags, 1)]
    other = [Phrase(tokens, head=3), Phrase(tokens, ["DT", "JJ", "IN", "NN"], 1)]
    vectors = fct.encode(["The cost of fuel", *same, *other])
    assert [np.allclose(vector, vectors[0]) for vector in vectors[1:]] == [True] * 3 + [False] * 2


def test_a_parsed_sentence_brings_its_tags_and_head(fct):
    [parsed] = read_trees(["(VP (VB Fuel) (NP (DT the) (NN car)))"])
    assert_close(fct.encode(parsed), fct.encode(Phrase(["fuel", "the", "car"], ["VB", "DT", "NN"], 0)))
    assert not np.allclose(fct.encode(parsed), fct.encode("fuel the car"))


@pytest.mark.parametrize("normalize", [False, True])
def test_empty_and_unknown_texts_are_finite_and_reported(model, normalize):
    vectors, unknown = model.encode(["", "zzqx", "red Zzqx"], normalize=normalize, return_unknown=True)
    assert np.isfinite(vectors).all()
    assert vectors.any(axis=1).tolist() == [False, False, True]
    assert unknown == [[], ["zzqx"], ["Zzqx"]]
    assert model.encode("red zzqx", return_unknown=True)[1] == model.unknown_words("red zzqx") == ["zzqx"]
    assert model.encode([], normalize=normalize).shape == (0, DIMENSION)
    assert model.most_similar("zzqx") == model.most_similar("") == []
    assert model.similarity("zzqx", "red") == 0


def test_unknown_words_keep_their_rows_across_batches(additive):
    _, unknown = additive.encode(["x", "", "red", "red y z", "", "w"], batch_size=4, return_unknown=True)
    assert unknown == [["x"], [], [], ["y", "z"], [], ["w"]]


def test_any_iterable_will_do_and_vectors_can_have_unit_length(model):
    texts = ["red car", "war"]
    plain = model.encode(texts)
    assert_close(model.encode(iter(texts), normalize=True), plain / np.linalg.norm(plain, axis=1)[:, None])
    assert_close(model.encode(np.array(texts)), plain)


def test_queries_are_normalised_as_the_corpus_was(model):
    plain, *typed = model.encode(["women 's rights", "WOMEN’S\u00a0rights\n", "wo\u200bmen's  ri\xadghts"])
    assert_close(typed, [plain, plain])
    assert_close(model.encode(Phrase(["Women", "’s", "rights"])), plain)


PIECES = ["No.", "no", "5", "can", "not", "Cannot", "war", "'s", "’", ".", "-", "`", "é", "e\u0301", "ﬁ", "²"]
SPACES = [" ", " ", "\n", "\u00a0", "\u200b", "\0", "\x1c"]


@given(st.lists(st.lists(st.sampled_from(PIECES + SPACES) | st.text(max_size=2)).map("".join), max_size=5))
@example(["No. 5", "war", "No.", "5 cannot", "No.\u200b 5", "`\0` \0", "007"])
def test_a_batch_is_coded_as_the_tokenizer_splits_each_text(texts):
    tokens = [[token.lower() for token in tokenizer.tokenize(text)] for text in texts]
    words = sorted({token for text in tokens for token in text})
    assume(
        not any(
            normalize(text).lower() in words and len(own) > 1 for text, own in zip(texts, tokens, strict=True)
        )
    )
    codes, offsets = encode_words(texts, Vocabulary(words, np.ones(len(words), np.int64), []))
    assert [[words[code] for code in part] for part in np.split(codes, offsets[1:])[:-1]] == tokens


@pytest.mark.parametrize("texts", [None, b"red", ["red", float("nan")], [["red", "car"]]])
def test_what_is_not_text_is_refused(additive, texts):
    with pytest.raises(TypeError, match="expected a string or a Phrase"):
        additive.encode(texts)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["red car"], "are lists"),
        ([["red", "car"], ["JJ"]], "as many tags"),
        ([["red", "car"], ["ADJ", "NOUN"]], "not Penn Treebank tags"),
        ([["red", "car"], None, 2], "head must be from 0 to 1"),
    ],
)
def test_an_impossible_phrase_is_refused(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Phrase(*arguments)


def test_a_sum_is_explained_by_equal_weights(additive):
    red, unknown, car = additive.explain("Red zzqx car")
    assert (red.token, red.weight, red.tag, red.features) == ("Red", 1, None, {})
    assert (unknown.known, unknown.weight, unknown.share) == (False, 0, 0)
    assert red.share + car.share == pytest.approx(1)
    assert additive.explain("") == []


def test_fct_is_explained_by_the_weights_that_encode_uses(fct):
    # With one known word, the phrase's vector is that word's part.
    unknown, car = fct.explain("zzqx car")
    [own] = vectors_of("car")
    assert car.weight == pytest.approx(fct.encode("zzqx car") @ own / (own @ own), rel=1e-5)
    assert (car.tag, car.is_head, unknown.is_head, unknown.features) == ("NN", True, False, {})
    assert {"bias", "tag=NN & is_head=yes", "tag[+1]=<end>"} <= set(car.features)
    assert sum(car.features.values()) == pytest.approx(car.weight, rel=1e-5)
    assert list(car.features.values()) == sorted(car.features.values(), key=abs, reverse=True)
    assert fct.explain("car")[0].weight == 1


def test_words_usually_written_with_capitals_can_be_typed_without(tmp_path):
    model = phrasemill.load(
        save_words(tmp_path, ["at&t", "gen.", "st.", "louis", "no.", "no", ".", "'s", "at"])
    )
    np.testing.assert_equal(*model.encode(["at&t's st. louis", "AT&T's St. Louis"]))
    assert model.unknown_words("louis gen.") == []
    assert model.unknown_words("at&t r&d") == ["r&d"]
    assert [part.token for part in model.explain("at no.")] == ["at", "no", "."]


ODD_WORDS = ["c++", "c#", ".net", "so-called", "°c", "no.", "j.", "don't", "cannot", "1)", "war.", "οδος"]


def test_every_word_typed_alone_finds_its_own_row(tmp_path):
    words = [*ODD_WORDS, "c", "so", "-", "called", "no", ".", "war", "do", "n't", "+"]
    model = phrasemill.load(save_words(tmp_path, words))
    np.testing.assert_equal(model.encode(words), model.word_vectors)
    np.testing.assert_equal(model.encode([f" {word.upper()}\n" for word in words]), model.word_vectors)
    for word in words:
        assert [part.token for part in model.explain(word)] == [word]
        assert word not in [text for text, _ in model.most_similar(word, 30, variants=True)]


def test_a_slip_of_the_first_releases_tokenizer_does_not_change_a_phrase(tmp_path):
    model = phrasemill.load(save_words(tmp_path, ["war.", "so-called", "so", "-", "called", "war", "."]))
    assert_close(model.encode("so-called war."), model.word_vectors[2:].sum(axis=0))


@pytest.mark.parametrize(
    ("text", "as_first_released"),
    [
        ("CD4+ cells", "CD4 + cells"),
        ("a C++ and .NET job", "a C + + and . NET job"),
        ("gen. lee at r&d", "gen . lee at r & d"),
        ("pre- and post-war I/O", "pre - and post-war I / O"),
        ("(a) #topic in v1.2", "( a ) # topic in v1 . 2"),
        ("Dr. Lee didn't see the U.S. women's well-known team.", None),
    ],
)
def test_a_model_without_a_name_reads_its_parts(tmp_path, text, as_first_released):
    ordinary = "Dr. Lee did n't see the U.S. women 's well - known team ."
    tokens = (as_first_released or ordinary).split()
    model = phrasemill.load(save_words(tmp_path, sorted({token.lower() for token in tokens})))
    assert_close(model.encode(text), model.encode(Phrase(tokens)))
    assert [part.token for part in model.explain(text)] == tokens


def test_a_table_is_never_read_as_its_headings(additive):
    class DataFrame:
        """What matters of pandas' class."""

        columns = ("war",)

        def __iter__(self):
            return iter(self.columns)

    table = {"war": ["red", "car", "ice"]}
    for texts in (DataFrame(), table, pyarrow.table(table)):
        with pytest.raises(TypeError, match="pass one column"):
            additive.encode(texts)
        with pytest.raises(TypeError, match="pass one column"):
            additive.match(["red"], texts)
    assert_close(additive.encode(table["war"]), vectors_of("red", "car", "ice"))


CHUNKS = [*PIECES, *SPACES, *'(")",;:  ', "Mr", "fig", "etc", "12", "gonna", "Zq", "x" * 7, "a-b-c", "\ud800"]


@pytest.mark.parametrize("bits", [2, 18])
@given(texts=st.lists(st.lists(st.sampled_from(CHUNKS)).map("".join), max_size=4))
@example(texts=["x" * 15, "x" * 16, "x" * 17, "x" * 14 + "é", "war, war. (war) (cannot), Mr. no. 12.", "\0"])
def test_a_long_batch_is_coded_as_each_text_is_alone(bits, texts):
    expected = [Coder(VOCABULARY).tokens(text) for text in texts] * 2
    tokens, coder = [token for own in expected for token in own], Coder(VOCABULARY)
    with patch.multiple(chunks._ArrayTable, SHORTEST_TEXT=0, WORTH_FILLING=0, _BITS=bits):
        for _ in ("met", "remembered"):
            batch = coder.batch(texts * 2)
            assert batch.words.tolist() == [*map(coder.code, tokens)]
            assert np.diff(batch.offsets).tolist() == [*map(len, expected)]
            assert batch.unknown == [token for token in tokens if coder.code(token) < 0]
