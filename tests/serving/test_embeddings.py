"""With OpenAI's own client."""

import numpy as np
import openai
import pytest

import phrasemill
from phrasemill.serving import shapes
from phrasemill.serving.guard import Access
from tests.serving.harness import TOKEN, serving

TEXTS = ["civil war", "The cost of fuel.", "café\n🙂 oil"]


def connect(client, key="unused"):
    return openai.OpenAI(base_url=f"{client.address}/v1", api_key=key, max_retries=0)


@pytest.fixture(scope="module")
def official(client):
    with connect(client) as official:
        yield official


@pytest.mark.parametrize("name", ["tree-fct", "skipgram"])
@pytest.mark.parametrize("options", [{}, {"encoding_format": "float"}, {"dimensions": 24, "user": "ann"}])
def test_vectors_are_the_librarys_at_length_one(official, site, name, options):
    model = phrasemill.load(site / "releases/v2/models" / name)
    answer = official.embeddings.create(model=name, input=TEXTS, **options)
    assert [item.index for item in answer.data] == [0, 1, 2]
    np.testing.assert_array_equal(
        [item.embedding for item in answer.data], model.encode(TEXTS, normalize=True)
    )
    assert (answer.object, answer.model, answer.release, answer.space) == ("list", name, "v2", model.space)
    assert answer.usage.total_tokens == 9


def test_one_string_is_one_text(official):
    [alone] = official.embeddings.create(model="tree-fct", input=TEXTS[0]).data
    assert alone == official.embeddings.create(model="tree-fct", input=TEXTS).data[0]


def test_a_text_without_a_vector_gets_zeros_and_is_named(official):
    answer = official.embeddings.create(model="skipgram", input=["war", "zzqx", " "])
    assert [any(item.embedding) for item in answer.data] == [True, False, False]
    assert answer.without_vector == [1, 2]


@pytest.mark.parametrize(
    ("options", "status", "param", "said"),
    [
        ({"input": [1, 2]}, 400, "input", "send text"),
        ({"input": [[1, 2], [3]]}, 400, "input", "send text"),
        ({"input": []}, 400, "input", "at least 1 item"),
        ({"input": ""}, 400, "input", "at least 1 character"),
        ({"input": ["war", ""]}, 400, "input", r"input\[1\]"),
        ({"input": ["war", None]}, 400, "input", "valid string"),
        ({"input": ["war"] * (shapes.MOST_INPUTS + 1)}, 413, "input", "at most 2048"),
        ({"input": "a" * (shapes.LONGEST_INPUT + 1)}, 413, "input", "at most 50000"),
        ({"dimensions": 8}, 400, "dimensions", "has 24 dimensions"),
        ({"encoding_format": "int8"}, 400, "encoding_format", "base64"),
        ({"model": "tree-fcx"}, 404, "model", "one of tree-fct, skipgram"),
    ],
)
def test_errors_have_openais_shape(official, options, status, param, said):
    with pytest.raises(openai.APIStatusError, match=said) as raised:
        official.embeddings.create(**{"model": "tree-fct", "input": "war"} | options)
    error = raised.value
    assert (error.status_code, error.param, error.type) == (status, param, "invalid_request_error")


def test_models_are_listed_with_the_default_first(official, client):
    assert [model.id for model in official.models.list()] == ["tree-fct", "skipgram"]
    assert official.models.retrieve("skipgram").created == 1767323045
    assert client.ask("embeddings", input="war")["model"] == "tree-fct"


def test_any_name_gets_the_only_model(bare):
    with connect(bare) as official:
        answer = official.embeddings.create(model="text-embedding-3-small", input="war")
    assert (answer.model, answer.release) == ("skipgram", None)


def test_the_token_is_the_clients_key(site):
    with serving(site / "releases/current", access=Access(token=TOKEN)) as client:
        with connect(client, TOKEN) as official:
            assert official.embeddings.create(model="tree-fct", input="war").release == "v2"
        with connect(client, "wrong") as official, pytest.raises(openai.AuthenticationError):
            official.models.list()
