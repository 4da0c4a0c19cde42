import numpy as np
import pytest
import torch

from phrasemill.domain_inputs import read_synonyms
from phrasemill.errors import PhrasemillError
from phrasemill.model.search import unit_rows
from phrasemill.training.domain.contrast import (
    Groups,
    RowAdagrad,
    contrast,
    novelty,
    one_and_another,
    one_and_the_rest,
    prose_shares,
    sharing_a_text,
    thinned,
)
from phrasemill.training.domain.fit import fit_to_teacher
from phrasemill.training.domain.reading import passages
from phrasemill.training.domain.start import start_rows
from phrasemill.training.domain.table import Bags, Table
from tests.samples import topic_documents, tree, write_parsed

RNG = np.random.default_rng


def bags(*texts):
    return Bags(np.concatenate(texts), np.cumsum([0, *map(len, texts)]))


def test_a_row_starts_at_its_sif_weight():
    rows = start_rows(np.array([[3, 4], [0, 2], [1, 0]], np.float32), np.array([999, 1, 0]))
    np.testing.assert_allclose(rows, [[0.0006, 0.0008], [0, 0.5], [1, 0]], rtol=1e-5)


def test_fitting_to_pairs_of_words_predicts_pairs_that_it_never_saw():
    hidden, centre = RNG(0).normal(size=(30, 8)), np.full(8, 5, np.float32)
    pairs = RNG(1).permutation([(a, b) for a in range(30) for b in range(a)])
    seen, unseen = pairs[:400], pairs[400:]
    vectors = (hidden[seen].sum(axis=1) + centre).astype(np.float16)
    start = RNG(2).normal(size=(30, 8)).astype(np.float32) / 10
    rows, _ = fit_to_teacher(start, bags(*seen), vectors, centre, epochs=60, rate=0.1, rng=RNG(3))
    assert (unit_rows(rows[unseen].sum(axis=1)) * unit_rows(hidden[unseen].sum(axis=1))).sum(
        axis=1
    ).min() > 0.95


def test_with_one_dimension_row_adagrad_is_pytorchs_adagrad():
    ours, theirs = (Table(np.array([[1], [2], [3]], np.float32), "cpu") for _ in "12")
    optimizers = RowAdagrad(ours.rows, 0.1), torch.optim.Adagrad(theirs.parameters(), 0.1)
    for table, optimizer in zip((ours, theirs), optimizers, strict=True):
        for texts in (bags([0, 0, 1]), bags([0], [0, 1])):
            optimizer.zero_grad()
            table(texts).square().sum().backward()
            optimizer.step()
    np.testing.assert_allclose(ours.array(), theirs.array(), rtol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_a_query_is_never_part_of_its_answer(seed):
    groups, batch = Groups(bags(*([n] for n in range(5))), np.array([0, 3, 5])), np.array([1, 0])
    table = Table(np.eye(5, dtype=np.float32), "cpu")
    queries, answers = table(one_and_the_rest(groups, batch, RNG(seed))).chunk(2)
    assert (queries + answers).tolist() == [[0, 0, 0, 1, 1], [1, 1, 1, 0, 0]]
    queries, answers = table(one_and_another(groups, batch, RNG(seed))).chunk(2)
    assert (queries + answers)[0].tolist() == [0, 0, 0, 1, 1]
    assert sorted((queries + answers)[1, :3].tolist()) == [0, 1, 1]


def test_pairs_that_share_a_name_are_not_each_others_wrong_answers():
    pairs = [["heart attack", "MI"], ["mi", "cardiac infarction"], ["flu", "influenza"]]
    groups = Groups(bags([0], [1], [1], [2], [3], [4]), np.array([0, 2, 4, 6]))
    # Each meaning has one direction. With the right answer at cosine 1, a wrong one at 0 costs log(1 + 1/e).
    rows = np.array([[1, 0], [1, 0], [1, 0], [0, 1], [0, 1]], np.float32)
    settings = {"epochs": 1, "rate": 0.1, "temperature": 1, "rng": RNG(0)}
    _, [loss] = contrast("", rows, groups, one_and_another, related=sharing_a_text(pairs), **settings)
    assert loss == pytest.approx(np.log(1 + np.array([1, 1, 2]) / np.e).mean())


def test_passages_stay_in_a_document_and_a_list_of_names_has_none(tmp_path):
    names = [tree(f"(NP (NN part) (CD {number}))") for number in range(20)]
    parsed = write_parsed(tmp_path, [*topic_documents(2, 11), names, *topic_documents(1, 1)])
    assert list(map(len, passages(parsed, 0, 10**6))) == [8, 3, 8, 3]


def test_a_word_is_novel_as_far_as_the_corpus_overuses_it():
    # By Zipf's law, general English gives rank 80 one word in a thousand.
    uses, ranks = np.array([1, 10, 1, 0, 988]), np.array([80, 80, 0, 0, 1])
    assert novelty(uses, ranks)[:4] == pytest.approx([1 / 11, 1 / 2, 125 / 126, 0])


def test_thinning_keeps_the_root_of_a_count_and_never_empties_a_text():
    bags = Bags(np.array([3] * 10_000 + [4]), np.array([0, 10_000, 10_001]))
    drawn = [thinned(lambda *_: bags)(None, None, RNG(seed)) for seed in range(30)]
    assert np.mean([own.offsets[1] for own in drawn]) == pytest.approx(80, abs=5)
    assert all(own.ids[own.offsets[1] :].tolist() == [4] for own in drawn)


def test_known_matches_by_id_are_no_pairs_to_tune_on(tmp_path):
    (path := tmp_path / "known.csv").write_text("term,id\nsugar disease,D003920\nbad cold,MESH:D001\n")
    with pytest.raises(PhrasemillError, match="holds ids"):
        read_synonyms([str(path)], [])


def test_passages_move_a_row_less_the_more_it_is_used_in_lists_of_names():
    uses = np.array([10.0, 40, 50])
    assert prose_shares(np.array([10, 40, 50]), uses) == pytest.approx([1, 1, 1])
    assert prose_shares(np.array([10, 15, 0]), uses) == pytest.approx([0.5, 0.1875, 0])
