"""A server over the releases that `retrain` really makes."""

from pathlib import Path

import pytest

from phrasemill.retraining.store import roll_back
from phrasemill.serving.following import Follower
from tests.retraining.workspace import drift_of, week


@pytest.mark.usefixtures("with_a_release")
def test_a_server_follows_retrain_and_rollback_and_reads_their_records():
    follower = Follower(Path("releases/current"))
    first = follower.state.edition.default
    assert week().outcome == "promoted"
    follower.look()
    second, changes = follower.state.edition.default, follower.state.edition.changes.model_dump()
    assert (second.release, second.space) == ("v2", first.space)
    for part in ("previous", "terms", "moved", "scores"):
        assert changes[part] == drift_of("v2")[part]
    roll_back(None)
    follower.look()
    assert (follower.state.edition.default.release, follower.state.problems) == ("v1", [])
