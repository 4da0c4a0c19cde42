"""Verdicts on scores, with made-up models whose quality is known."""

from pathlib import Path

import numpy as np
import pytest

from phrasemill.model.folder import save_model
from phrasemill.retraining.gate import Gate, unjudged
from phrasemill.retraining.record import ModelRecord, Release
from phrasemill.settings.evaluation import JobSettings
from phrasemill.settings.retraining import GateSettings
from phrasemill.text.vocabulary import Vocabulary

WORDS = [f"w{number}" for number in range(400)]
TRUTH = np.random.default_rng(1).standard_normal((len(WORDS), 8))
TASK = "pairs:pairs.csv"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def noisy(size, seed):
    return TRUTH + size * np.random.default_rng(seed).standard_normal(TRUTH.shape)


def write_pairs(count, shared_words=False):
    """Rated by the true cosine; or texts that are the more alike, the more words they share."""
    rng, lines = np.random.default_rng(2), []
    units = TRUTH / np.linalg.norm(TRUTH, axis=1, keepdims=True)
    for _ in range(count):
        a, b, *others = rng.choice(len(WORDS), 12, replace=False)
        if shared_words:
            shared = rng.integers(5)
            first, second = (" ".join(WORDS[n] for n in others[at : at + 5]) for at in (0, 5 - shared))
            lines.append(f"{first},{second},{shared}\n")
        else:
            lines.append(f"{WORDS[a]},{WORDS[b]},{units[a] @ units[b]:.4f}\n")
    Path("pairs.csv").write_text("".join(lines))


def release(name, vectors, base="v1"):
    vocabulary = Vocabulary(WORDS, np.full(len(WORDS), 50), ["NN"] * len(WORDS))
    tensors = {"input": vectors.astype(np.float32)}
    folder = Path("releases", name, "models/m")
    save_model(folder, name="m", kind="additive", vocabulary=vocabulary, tensors=tensors, info={})
    fields = {"created": "", "corpus": {}, "outside": {}, "previous": None, "start": None}
    return Release(name=name, base=base, models={"m": ModelRecord(scores={})}, **fields)


def judged(candidate, *kept, **limits):
    gate = Gate.of(GateSettings(**{"tasks": [], "pairs": ["pairs.csv"], **limits}), JobSettings())
    record = gate.score("m", release("v9", candidate).folder, kept[-1], kept)
    return record, list(gate.objections("m", record))


def loss(record):
    return record.rivals["v1"][TASK] - record.scores[TASK]


def test_models_of_equal_quality_pass_however_their_scores_fall():
    write_pairs(60)
    current = release("v1", noisy(0.5, 14))
    verdicts = [judged(noisy(0.5, seed), current) for seed in range(20, 30)]
    assert sum(loss(record) > 3 for record, _ in verdicts) >= 3
    assert [reasons for _, reasons in verdicts] == [[]] * 10


def test_a_real_loss_is_stopped_until_each_setting_that_is_named_allows_it():
    write_pairs(500)
    current, worse = release("v1", noisy(0.3, 3)), noisy(0.6, 4)
    record, reasons = judged(worse, current)
    assert [reason.rpartition(" ")[2] for reason in reasons] == [
        "(gate.max_mean_loss)",
        "(gate.max_task_loss)",
    ]
    least = float(reasons[1].split("of which ")[1].split()[0])
    assert 3 < least < loss(record)
    assert judged(worse, current, max_mean_loss=least)[1] == reasons[1:]
    assert judged(worse, current, max_mean_loss=least, max_task_loss=least)[1] == []


def test_a_task_on_which_the_release_is_no_better_than_random_vectors_stops_nothing():
    write_pairs(500, shared_words=True)
    current = release("v1", TRUTH)
    record, reasons = judged(TRUTH * [9, 1, 1, 1, 1, 1, 1, 1], current)
    assert (loss(record) > 10, record.chance[TASK] > record.rivals["v1"][TASK] > 40, reasons) == (
        True,
        True,
        [],
    )
    (note,) = unjudged("m", record, current)
    assert note.startswith(f"m was not judged on {TASK}")


def test_a_handful_of_pairs_stops_nothing_and_says_so():
    write_pairs(8)
    record, reasons = judged(noisy(9, 3), current := release("v1", TRUTH))
    assert reasons == []
    assert "under 20 items" in next(unjudged("m", record, current))


def test_a_lost_score_names_the_list_of_tasks_since_no_limit_would_lift_it():
    write_pairs(100)
    lines = Path("pairs.csv").read_text().splitlines(keepends=True)
    Path("other.csv").write_text("w398,w399,1\nw397,w399,2\nw397,w398,3\n")
    Path("pairs.csv").write_text("".join(line for line in lines if "w39" not in line))
    collapsed = np.concatenate([np.ones_like(TRUTH[:390]), TRUTH[390:]])
    limits = {"max_mean_loss": 200, "max_task_loss": 200, "pairs": ["pairs.csv", "other.csv"]}
    _, reasons = judged(collapsed, release("v1", TRUTH), **limits)
    assert reasons == [f"m: it has no score on {TASK}, and v1 100.0 (gate.pairs)"]


def test_the_best_release_of_an_earlier_space_sets_no_bar():
    write_pairs(500)
    best, vectors = release("v1", TRUTH), noisy(0.6, 4)
    assert judged(vectors, best, release("v2", vectors))[1]
    assert judged(vectors, best, release("v3", vectors, base="v3"))[1] == []
