from types import SimpleNamespace

import pytest

from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.pipeline.stages.phrases import build_phrases
from phrasemill.pipeline.stages.shards import build_shards
from phrasemill.pipeline.stages.vocabulary import build_vocabulary
from phrasemill.settings import Settings
from tests.samples import topic_documents, tree, write_parsed


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A workspace's training data. Its first document has unknown words, and sentences of many lengths."""
    folder = tmp_path_factory.mktemp("training")
    odd = [
        tree("(S (NP (DT the) (JJ zzq) (NN car)) (VP (VBD passed) (NP (JJ qqa) (NN qqb))))"),
        tree("(NN gem)"),
        tree(f"(NP {'(NP (DT the) (NN hill)) (IN by) ' * 10})"),
    ]
    settings = Settings.model_validate({"vocabulary": {"min_count": 2, "held_out": 0}})
    parsed = write_parsed(folder / "parsed", [odd, *topic_documents(240)], shards=4)
    vocabulary = folder / "data/vocabulary"
    build_vocabulary(parsed, settings.vocabulary, vocabulary)
    return SimpleNamespace(
        folder=folder,
        vocabulary=read_vocabulary(vocabulary),
        shards=build_shards(
            parsed, vocabulary, settings.vocabulary.held_out, settings.trees, folder / "data/shards"
        ),
        phrases=build_phrases(
            parsed, vocabulary, settings.vocabulary.held_out, settings.phrases, folder / "data/phrases"
        ),
    )
