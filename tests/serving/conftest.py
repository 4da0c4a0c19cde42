import shutil

import pytest

from phrasemill.model.matching.dictionary import Dictionary, Entry
from phrasemill.search.indexing import update_index
from tests.serving.harness import DOCUMENTS, MARKUP, make_release, serving, switch

DICTIONARY = Dictionary(
    [
        Entry("E1", "Energy", synonyms=("fuel", "oil"), columns={"group": MARKUP}),
        Entry("H1", "Health care", columns={"group": "services"}),
        Entry("S1", "Education", columns={"group": "services"}),
    ]
)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Its `releases/current` is v2, with two models, and its `index` is of that release's Tree-FCT."""
    folder = tmp_path_factory.mktemp("site")
    make_release(folder / "releases", "v2", models=["skipgram", "tree-fct"])
    switch(folder / "releases", "v2")
    update_index(folder / "index", folder / "releases/current/models/tree-fct", DOCUMENTS)
    return folder


@pytest.fixture(scope="module")
def dictionary():
    return DICTIONARY


@pytest.fixture(scope="module")
def client(site, dictionary):
    with serving(site / "releases/current", site / "index", dictionary) as client:
        yield client


@pytest.fixture(scope="module")
def bare(site):
    """A server of one model outside any release, with no index and no dictionary."""
    with serving(shutil.copytree(site / "releases/v2/models/skipgram", site / "plain")) as client:
        yield client
