import json
from dataclasses import replace

import numpy as np
import pytest

import phrasemill
from phrasemill import Phrase
from phrasemill.model.kinds import chunked_fct
from phrasemill.text.brackets import read_trees
from tests.model.toy import save_toy

CHUNKS = [
    ["the cost", "of the red car"],
    [],
    ["war"],
    ["women", "can fuel", "the zzqx truck", "of a king ."],
    ["the well - known doctors and teachers"],
    ["zzqx", "of oil"],
    ["the red car", "is"],
    ["the war - of - prices"],
    ["oil is"],
    ["the women 's rights"],
]
TEXTS = [" ".join(chunks) for chunks in CHUNKS]


@pytest.fixture(scope="module")
def chunked(tmp_path_factory):
    return phrasemill.load(save_toy(tmp_path_factory.mktemp("chunked"), "chunked-fct"))


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(("batch_size", "at_once"), [(100, 100), (100, 2), (1, 1)])
def test_a_text_is_the_sum_of_its_chunks_each_as_long_as_its_plain_sum(
    chunked, fct, additive, monkeypatch, batch_size, at_once
):
    monkeypatch.setattr(chunked_fct, "_CHUNKS_AT_ONCE", at_once)
    expected = [
        np.linalg.norm(additive.encode(chunks), axis=1) @ fct.encode(chunks, normalize=True)
        if len(chunks) > 1
        else fct.encode(text)
        for chunks, text in zip(CHUNKS, TEXTS, strict=True)
    ]
    assert_close(chunked.encode(TEXTS, batch_size=batch_size), expected)


def test_a_phrase_with_a_head_stays_whole_and_a_parsed_sentence_does_not(chunked, fct):
    phrase = Phrase(["the", "cost", "of", "fuel"], ["DT", "NN", "IN", "NN"], 1)
    [parsed] = read_trees(["(NP (NP (DT the) (NN cost)) (PP (IN of) (NP (NN fuel))))"])
    whole, *split = chunked.encode([phrase, "the cost of fuel", replace(phrase, head=None), parsed])
    assert_close(whole, fct.encode(phrase))
    assert_close(split[1:], [split[0]] * 2)
    assert not np.allclose(whole, split[0], atol=0.01)


def test_an_explanation_adds_up_to_the_vector_and_names_each_chunks_head(chunked):
    for text in TEXTS:
        assert_close(chunked._composer.parts(text)[1].vectors.sum(axis=0), chunked.encode(text))
    words = chunked.explain("the cost of the red car")
    assert [word.token for word in words if word.is_head] == ["cost", "car"]
    assert_close([sum(word.features.values()) for word in words], [word.weight for word in words])


def test_it_is_never_taken_for_a_model_that_composes_texts_whole(chunked, fct, tmp_path):
    assert chunked.space != fct.space
    assert json.loads((save_toy(tmp_path, "chunked-fct") / "model.json").read_bytes())["version"] == 2
