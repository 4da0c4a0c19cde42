"""An index over `releases/current`, as releases come and go."""

import json
import shutil
from pathlib import Path

import pytest
from scipy.stats import ortho_group

from phrasemill import PhrasemillError, open_index
from phrasemill.search.indexing import update_index
from tests.retraining.workspace import TOPICS, change, week

pytestmark = pytest.mark.usefixtures("with_a_release")

INDEX, CURRENT = Path("index"), Path("releases/current/models/skipgram")
NOUNS = [topic[0].split() for topic in TOPICS]
DOCUMENTS = [(str(row), " ".join(nouns[1:])) for row, nouns in enumerate(NOUNS)]


def turned(vectors):
    return vectors @ ortho_group.rvs(vectors.shape[1], random_state=0)


def finds_each_topic(**options):
    opened = open_index(INDEX, **options)
    return [opened.search(nouns[0])[0].id for nouns in NOUNS] == [doc_id for doc_id, _ in DOCUMENTS]


def test_an_index_follows_the_current_release_until_a_space_begins():
    update_index(INDEX, CURRENT, DOCUMENTS)
    first = open_index(INDEX).model.fingerprint
    assert week(turned).outcome == "promoted"
    assert open_index(INDEX).model.fingerprint != first
    assert finds_each_topic()
    assert finds_each_topic(model=shutil.copytree(CURRENT, "deployed"))
    assert update_index(INDEX, CURRENT, DOCUMENTS).encoded == len(DOCUMENTS)
    for other in ("models/skipgram", "releases/current/models/fct-lm"):
        with pytest.raises(PhrasemillError, match="another space"):
            open_index(INDEX, model=other)

    change("releases.base", "new")
    assert week(turned).outcome == "promoted"
    with pytest.raises(PhrasemillError, match="another space"):
        open_index(INDEX)
    assert finds_each_topic(model="releases/v1/models/skipgram")


def test_a_release_that_only_names_its_base_is_in_the_bases_space():
    update_index(INDEX, CURRENT, DOCUMENTS)
    week(turned)
    settings = json.loads((CURRENT / "model.json").read_bytes())
    del settings["info"]["space"]
    (CURRENT / "model.json").write_text(json.dumps(settings))
    assert finds_each_topic()
