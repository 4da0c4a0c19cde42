from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import phrasemill
from phrasemill.serving import shapes
from phrasemill.serving.maps import plane_positions
from tests.serving.harness import MARKUP, Client, make_release, serving


@pytest.fixture(scope="module")
def model(site):
    return phrasemill.load(site / "releases/v2/models/tree-fct")


@pytest.mark.parametrize(
    "options", [{}, {"count": 3, "among": "words"}, {"threshold": 0.8}, {"variants": True}, {"overlap": 0}]
)
def test_neighbours_are_the_librarys(client, model, options):
    found = client.ask("similar", text="civil war", **options)["neighbours"]
    wanted = model.most_similar("civil war", **options)
    assert [(one["text"], one["similarity"]) for one in found] == [(a, round(b, 6)) for a, b in wanted]
    assert found


@pytest.mark.parametrize("text", ["", " ", "zzqx", "\0"])
def test_a_text_with_no_known_word_has_no_neighbours(client, text):
    answer = client.ask("similar", text=text, positions=True)
    assert (answer["neighbours"], answer["unknown_words"]) == ([], ["zzqx"] * (text == "zzqx"))
    assert len(client.ask("explain", text=text)["words"]) == (text == "zzqx")


@pytest.mark.parametrize("count", [1, 2, 12])
def test_the_map_puts_the_nearest_neighbour_near(client, count):
    found = client.ask("similar", text="oil", count=count, positions=True)["neighbours"]
    distances = np.linalg.norm([one["position"] for one in found], axis=1)
    assert len(found) == count
    assert distances == pytest.approx([1 - one["similarity"] for one in found], abs=0.35)


def test_distances_that_fit_a_plane_are_kept():
    wanted = np.array([[0, 0], [0.3, 0], [0, 0.4], [0.3, 0.4]])
    cosines = 1 - np.linalg.norm(wanted[:, None] - wanted, axis=2)
    positions = plane_positions(np.linalg.cholesky(cosines).astype(np.float32))
    assert pdist(positions) == pytest.approx(pdist(wanted), abs=1e-3)
    assert not plane_positions(np.ones((3, 1), np.float32)).round(6).any()


def test_weights_are_the_librarys(client, model):
    words = client.ask("explain", text="the civil war")["words"]
    for found, wanted in zip(words, map(asdict, model.explain("the civil war")), strict=True):
        assert found.pop("features") == pytest.approx(wanted.pop("features"), abs=1e-6)
        assert found == pytest.approx(wanted, abs=1e-6)


def test_terms_match_the_dictionary_with_its_ids_and_columns(client, model, dictionary):
    petroleum, hospital = client.ask("match", terms=["petroleum", "hospital"], count=2)["results"]
    best, [wanted, _] = petroleum["matches"][0], model.matcher(dictionary).match(["petroleum"], 2)[0]
    assert (best["id"], best["name"], best["columns"]) == ("E1", "Energy", {"group": MARKUP})
    assert (best["score"], best["margin"]) == pytest.approx((wanted.score, wanted.margin), abs=1e-5)
    assert hospital["matches"][0]["id"] == "H1"
    assert client.ask("match", terms=["truck"], threshold=0.9)["results"] == [
        {"term": "truck", "matches": []}
    ]
    assert client.ask("match", terms=[])["results"] == []


def test_candidates_take_the_dictionarys_place(client):
    answer = client.ask("match", terms=["truck", ""], candidates=["school", "red car", ""], model="skipgram")
    assert [[match["name"] for match in row["matches"]] for row in answer["results"]] == [["red car"], []]


def test_hits_are_the_librarys_and_long_texts_are_cut(client, site):
    hits = client.ask("search", query="medical treatment", characters=40)["hits"]
    wanted = phrasemill.open_index(site / "index").search("medical treatment")
    assert [(hit["id"], hit["score"]) for hit in hits] == [(hit.id, round(hit.score, 6)) for hit in wanted]
    assert (hits[0]["id"], hits[0]["text"], hits[0]["is_cut"]) == (MARKUP, wanted[0].text[:40], True)
    assert not next(hit["is_cut"] for hit in hits if hit["id"] == "wars")


def test_health_and_changes_describe_the_release(client):
    assert client.health() == {
        "status": "ok",
        "release": "v2",
        "model": "tree-fct",
        "space": "v1 tree-fct",
        "models": ["tree-fct", "skipgram"],
        "index": {"model": "tree-fct", "release": "v2", "documents": 3},
        "dictionary": 3,
        "problems": [],
    }
    changes = client.get("/v1/release").json()["changes"]
    assert changes["terms"]["vanished words"] == {"count": 1, "commonest": {}}
    assert (changes["previous"], changes["scores"]["skipgram"]) == (
        "v1",
        {"pairs": {"before": 50, "after": 52.5}},
    )


def test_domain_answers_threads_at_once_and_spells_unknown_words(tmp_path):
    def ask(text):
        with Client(client.address, None) as own:
            return own.ask("embeddings", input=[text] * 50)["data"][-1]["embedding"]

    path, texts = (
        make_release(tmp_path, "v1", models=["domain"]) / "models/domain",
        ["civil war", "zzqx 🙂"] * 8,
    )
    with serving(path) as client, ThreadPoolExecutor(4) as pool:
        assert [*pool.map(ask, texts)] == phrasemill.load(path).encode(texts, normalize=True).tolist()
        answer = client.ask("similar", text="zzqx war", positions=True)
        assert (answer["unknown_words"], len(answer["neighbours"])) == (["zzqx"], 10)
        assert [word["known"] for word in client.ask("explain", text="zzqx war")["words"]] == [False, True]


def test_a_server_says_what_it_was_not_given(bare):
    assert bare.get("/v1/release").json() == {"release": None, "changes": None}
    assert "--index" in bare.post("/v1/search", json={"query": "war"}).json()["error"]["message"]
    assert "--dictionary" in bare.post("/v1/match", json={"terms": ["war"]}).json()["error"]["message"]


@pytest.mark.parametrize(
    ("route", "body", "status", "said"),
    [
        ("similar", '{"text": "war"', 400, "not JSON"),
        ("similar", "", 400, "the body"),
        ("similar", "[]", 400, "the body"),
        ("similar", "[" * 100_000, 400, "body"),
        ("similar", b'{"text": "caf\xe9"}', 400, "body"),
        ("similar", '{"text": "\\ud800"}', 400, "text"),
        ("similar", '{"text": "war", "cuont": 3}', 400, "cuont"),
        ("similar", '{"text": "war", "threshold": NaN}', 400, "threshold"),
        ("similar", '{"text": "war", "count": 0}', 400, "count"),
        ("similar", '{"text": "war", "count": 101}', 400, "count"),
        ("explain", '{"text": "%s"}' % ("a " * shapes.LONGEST_PHRASE), 413, "text"),
        ("search", '{"query": "%s"}' % ("a " * shapes.LONGEST_QUERY), 413, "query"),
        ("match", '{"terms": [%s""]}' % ('"",' * shapes.MOST_TERMS), 413, "terms"),
        (
            "match",
            '{"terms": [], "candidates": [%s""]}' % ('"",' * shapes.MOST_CANDIDATES),
            413,
            "candidates",
        ),
        ("nothing", "{}", 404, "/docs"),
        ("models", "{}", 405, "POST /v1/models"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_told_what_is_wrong(client, route, body, status, said):
    response = client.post(f"/v1/{route}", data=body, headers={"Content-Type": "application/json"})
    assert response.status_code == status
    assert said in response.json()["error"]["message"]


def test_a_failure_of_ours_gives_nothing_away(client, monkeypatch):
    monkeypatch.setattr(phrasemill.Model, "explain", lambda *_: {}["private"])
    response = client.post("/v1/explain", json={"text": "war"}, headers={"Connection": "close"})
    assert (response.status_code, response.json()["error"]["type"]) == (500, "server_error")
    assert "private" not in response.text


def test_each_example_of_the_api_works_and_names_its_release(client):
    described = client.get("/openapi.json").json()
    for path, methods in described["paths"].items():
        if "post" in methods:
            name = methods["post"]["requestBody"]["content"]["application/json"]["schema"]["$ref"]
            [example] = described["components"]["schemas"][name.rpartition("/")[2]]["examples"]
            response = client.post(path, json=example)
        else:
            response = client.get(path.format(name="skipgram"))
        assert response.json()["release"] == "v2", path
    assert len(described["paths"]) == 9
