import subprocess

import numpy as np
import pytest

from phrasemill.parsing.spans.model import SpanModel
from phrasemill.storage.downloads import UnreachableError
from phrasemill.training.parser_recipe.network import train_network
from phrasemill.training.parser_recipe.scoring import score_segmentation, score_trees
from phrasemill.training.parser_recipe.settings import NetworkSettings, VectorSettings
from phrasemill.training.parser_recipe.sources import Repository, repository_files
from phrasemill.training.parser_recipe.treebanks import harmonize
from phrasemill.training.parser_recipe.vectors import train_vectors
from tests.samples import as_text, topic_documents, tree


def test_scores_of_a_worked_example():
    gold = tree("(S (NP (DT a) (NN dog)) (VP (VBD ate) (NP (NN fish))) (. .))")
    found = tree("(S (NP (DT a)) (NN dog) (PP (VBD ate) (NP (VB fish)) (. .)))")
    # Without the full stop, the PP has the VP's span: 3 of 4 brackets match, and 2 with their labels.
    assert score_trees([gold], [found]) == {
        "tags": 80,
        "unlabelled_f1": 75,
        "labelled_f1": 50,
        "base_np_f1": 50,
        "multiword_f1": 0,
    }


def test_segmentation_scores_of_a_worked_example():
    gold, found = [["Dr.", "Lee", "."], ["Go"]], [["Dr", "."], ["Lee", "."], ["Go"]]
    assert score_segmentation([gold], [found]) == {"token_f1": 66.67, "sentence_f1": 40}


def test_labels_outside_the_penn_set_are_spliced_out():
    assert harmonize(tree("(HEADING (NP (REF (NP (NN a))) (NN b)))")) == tree("(NP (NP (NN a)) (NN b))")


def test_a_small_network_learns_a_small_grammar_and_survives_saving(tmp_path):
    documents = topic_documents(60)
    vectors = VectorSettings(corpus="", words=30, dimension=8, window=1, epochs=1)
    sizes = {"embedding": 16, "hidden": 16, "layers": 2, "span": 16, "batch_tokens": 100, "seed": 1}
    rates = {"dropout": 0.1, "feature_dropout": 0.1, "learning_rate": 0.02}
    settings = NetworkSettings(
        passes={"masc": 3}, teacher=None, use_vectors=True, bfloat16=False, **sizes, **rates
    )
    words, table = train_vectors(map(as_text, documents), vectors)
    model = train_network({"masc": [s for document in documents for s in document]}, words, table, settings)
    model.save(tmp_path / "model")
    loaded, (unseen,) = SpanModel.load(tmp_path / "model"), topic_documents(1, seed=1)
    assert loaded.parse([sentence.tokens for sentence in unseen]) == unseen
    assert np.allclose(loaded.network.pretrained[1:], table, atol=0.02)


def test_a_repository_is_read_at_its_pinned_commit(tmp_path):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test"]
        return subprocess.check_output(["git", "-C", tmp_path, *identity, *arguments], text=True).strip()

    git("init")
    for text in ("pinned", "later"):
        (tmp_path / "a.mrg").write_text(text)
        git("add", ".")
        git("commit", "-m", text)
    assert repository_files(Repository(str(tmp_path), git("rev-parse", "HEAD~"), ("*.mrg",))) == {
        "a.mrg": "pinned"
    }
    with pytest.raises(UnreachableError):
        repository_files(Repository(str(tmp_path / "none"), "0" * 40, ()))
