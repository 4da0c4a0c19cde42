import gc
import shutil
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import phrasemill
from phrasemill import PhrasemillError
from phrasemill.search.indexing import update_index
from phrasemill.search.store import INDEX_FILE
from phrasemill.serving import following
from phrasemill.serving.following import Follower
from tests.model.toy import save_toy
from tests.serving.harness import DOCUMENTS, Client, make_release, serving, switch

MODEL = "models/tree-fct"


@pytest.fixture
def releases(tmp_path, monkeypatch):
    """v1 is current, and v2 is in its space. A test calls `look` itself."""
    monkeypatch.setattr(following, "LOOK_SECONDS", 3600)
    folder = tmp_path / "releases"
    for name in ("v1", "v2"):
        make_release(folder, name, models=["skipgram", "tree-fct"])
    switch(folder, "v1")
    return folder


@pytest.fixture
def index(releases):
    update_index(releases.parent / "index", releases / "current" / MODEL, DOCUMENTS)
    return releases.parent / "index"


def seen(follower):
    follower.look()
    return follower.state.edition.default.release, " ".join(follower.state.problems)


def spoil(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def test_requests_cross_promotions_and_rollbacks_without_a_failure_or_a_mix(releases, index, monkeypatch):
    monkeypatch.setattr(following, "LOOK_SECONDS", 0.01)
    models = {name: phrasemill.load(releases / name / MODEL) for name in ("v1", "v2")}
    vectors = {name: model.encode("civil war", normalize=True).tolist() for name, model in models.items()}
    cosines = {
        name: round(phrasemill.open_index(index, model=releases / name / MODEL).search("war")[0].cosine, 6)
        for name in models
    }
    assert vectors["v1"] != vectors["v2"]
    assert cosines["v1"] != cosines["v2"]

    def ask_until(client, release):
        deadline = time.monotonic() + 60
        with Client(client.address, None) as own:
            while time.monotonic() < deadline:
                embedded, searched = own.ask("embeddings", input="civil war"), own.ask("search", query="war")
                assert embedded["data"][0]["embedding"] == vectors[embedded["release"]]
                assert searched["hits"][0]["cosine"] == cosines[searched["release"]]
                if embedded["release"] == release:
                    return searched["release"]
        return None

    with serving(releases / "current", index) as client, ThreadPoolExecutor(4) as pool:
        for release in ("v2", "v1", "v2", "v1"):
            asking = [pool.submit(ask_until, client, release) for _ in range(4)]
            switch(releases, release)
            assert [future.result() for future in asking] == [release] * 4


@pytest.mark.parametrize(("path", "count"), [("current", 2), ("current/models", 2), (f"current/{MODEL}", 1)])
def test_each_way_to_name_the_current_release_is_followed(releases, monkeypatch, path, count):
    monkeypatch.chdir(releases)
    follower = Follower(releases.relative_to(releases) / path)
    switch(releases, "v2")
    assert seen(follower) == ("v2", "")
    assert len(follower.state.edition.models) == count


def test_a_release_given_by_name_stays(releases):
    follower = Follower(releases / "v1")
    switch(releases, "v2")
    assert seen(follower) == ("v1", "")


def test_each_release_builds_the_dictionary_once_and_the_old_one_is_freed(
    releases, index, dictionary, monkeypatch
):
    built, build = [], phrasemill.Model.matcher
    monkeypatch.setattr(phrasemill.Model, "matcher", lambda *given: built.append(1) or build(*given))
    with serving(releases / "current", index, dictionary) as client:
        old = weakref.ref(client.follower.state.edition.default.model)
        for number, release in enumerate(("v1", "v2"), start=1):
            switch(releases, release)
            client.follower.look()
            assert len(built) == number
            assert {client.ask("match", terms=["oil"])["release"] for _ in range(2)} == {release}
            assert len(built) == number
        gc.collect()
        assert old() is None


@pytest.mark.parametrize("path", ["current", f"current/{MODEL}"])
@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda release: spoil(release / MODEL / "weights.safetensors"), "checksum"),
        (lambda release: (release / MODEL / "vocabulary.json").unlink(), "missing"),
        (lambda release: (release / "release.json").write_text("[1"), "damaged"),
        (lambda release: (release / "drift.json").write_text('{"version": 2}'), "upgrade"),
        (lambda release: (release / "release.json").unlink(), "v2"),
        (lambda release: shutil.rmtree(release / MODEL), "tree-fct"),
        (shutil.rmtree, "no such model"),
    ],
)
def test_a_damaged_release_leaves_the_old_one_serving_until_it_is_mended(releases, path, damage, said):
    follower = Follower(releases / path)
    damage(releases / "v2")
    switch(releases, "v2")
    release, problem = seen(follower)
    assert release == "v1"
    assert said in problem
    make_release(releases, "v2", models=["skipgram", "tree-fct"])
    assert seen(follower) == ("v2", "")


def test_a_damaged_release_is_read_once_and_a_rollback_clears_the_fault(releases, monkeypatch):
    follower = Follower(releases / "current")
    shutil.rmtree(releases / "v2/models/skipgram")
    switch(releases, "v2")
    _, problem = seen(follower)
    assert "no model skipgram" in problem
    monkeypatch.delattr(following, "load_edition")
    assert seen(follower) == ("v1", problem)
    switch(releases, "v1")
    assert seen(follower) == ("v1", "")


def test_a_server_whose_files_are_all_gone_answers_and_is_degraded(releases, index, dictionary):
    with serving(releases / "current", index, dictionary) as client:
        shutil.rmtree(releases.parent)
        client.follower.look()
        assert client.ask("match", terms=["oil"], model="skipgram")["release"] == "v1"
        assert client.ask("search", query="war")["hits"]
        assert client.get("/v1/release").json()["changes"]["release"] == "v1"
        health = client.health()
        assert (health["status"], health["release"], len(health["problems"])) == ("degraded", "v1", 2)


def test_the_default_model_stays_when_a_release_gains_or_drops_others(releases):
    follower = Follower(releases / "current")
    make_release(releases, "v3", models=["domain", "tree-fct"])
    switch(releases, "v3")
    assert seen(follower) == ("v3", "")
    assert [*follower.state.edition.models] == ["tree-fct", "domain"]
    assert [*Follower(releases / "current").state.edition.models] == ["domain", "tree-fct"]


@pytest.mark.parametrize("models", [["cbow", "cphrase"], ["cphrase", "tree-fct"]])
def test_the_default_model_is_the_headline(releases, models):
    assert Follower(make_release(releases, "v3", models=models)).state.edition.default.model.name == models[1]


@pytest.mark.parametrize(
    ("before", "after", "answer"),
    [(["domain"], ["cbow", "domain"], "domain"), (["cphrase", "domain"], ["domain"], None)],
)
def test_a_promotion_neither_refuses_a_clients_name_nor_gives_it_another_model(
    releases, before, after, answer
):
    make_release(releases, "v3", models=before)
    make_release(releases, "v4", models=after)
    switch(releases, "v3")
    with serving(releases / "current") as client:
        assert client.ask("embeddings", input="war", model="cphrase")["model"] == before[0]
        switch(releases, "v4")
        assert seen(client.follower) == ("v4", "")
        assert (
            client.post("/v1/embeddings", json={"input": "war", "model": "cphrase"}).json().get("model")
            == answer
        )


def test_a_model_that_is_overwritten_in_place_is_not_followed(tmp_path):
    follower = Follower(save_toy(tmp_path / "model"))
    save_toy(tmp_path / "model", "fct")
    assert seen(follower) == (None, "")
    assert follower.state.edition.default.model.kind == "additive"


def test_search_stays_in_the_indexs_space_until_the_index_is_rebuilt(releases, index):
    def answering():
        client.follower.look()
        answers = client.ask("embeddings", input="war"), client.ask("search", query="war")
        return *(answer["release"] for answer in answers), client.health()["status"]

    make_release(releases, "v3", base="v3")
    with serving(releases / "current", index) as client:
        switch(releases, "v3")
        assert answering() == ("v3", "v1", "degraded")
        assert "--rebuild" in client.health()["problems"][0]
        with pytest.raises(PhrasemillError, match="another space"):
            Follower(releases / "current", index)
        update_index(index, releases / "current" / MODEL, DOCUMENTS, rebuild=True)
        assert answering() == ("v3", "v3", "ok")
        switch(releases, "v2")
        assert answering() == ("v2", "v3", "degraded")


def test_an_index_that_comes_before_its_release_waits_for_it(releases, index):
    follower = Follower(releases / "current", index)
    update_index(index, make_release(releases, "v3", base="v3") / MODEL, DOCUMENTS[:1], rebuild=True)
    assert "keeps the earlier index" in seen(follower)[1]
    assert len(follower.state.searcher.index) == 3
    switch(releases, "v3")
    assert seen(follower) == ("v3", "")
    assert len(follower.state.searcher.index) == 1


def test_an_updated_index_is_picked_up_and_a_damaged_one_is_not(releases, index):
    follower = Follower(releases / "current", index)
    update_index(index, releases / "current" / MODEL, [*DOCUMENTS, ("new", "Teachers of a school.")])
    assert seen(follower) == ("v1", "")
    spoil(index / INDEX_FILE)
    assert "damaged" in seen(follower)[1]
    assert follower.state.searcher.index.search("education")[0].id == "new"
