from phrasemill.datasets.holdout import document_hash, usable_share
from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.pipeline.stages.shards import build_shards
from phrasemill.pipeline.stages.vocabulary import build_vocabulary
from phrasemill.settings import Settings
from tests.samples import as_text, topic_documents, write_parsed


def test_lone_document_is_trained_on_whatever_its_hash(tmp_path):
    settings = Settings(vocabulary={"min_count": 1})
    share = settings.vocabulary.held_out
    unlucky = next(text for text in topic_documents(500) if document_hash(as_text(text)) < share * 2**64)
    parsed = write_parsed(tmp_path / "parsed", [unlucky])
    build_vocabulary(parsed, settings.vocabulary, tmp_path / "vocabulary")
    shards = build_shards(parsed, tmp_path / "vocabulary", share, settings.trees, tmp_path / "shards")
    assert unlucky[0].tokens[1].lower() in read_vocabulary(tmp_path / "vocabulary").index
    assert shards.manifest.counts["rows"] == len(unlucky)


def test_ordinary_corpus_keeps_its_share(tmp_path):
    parsed = write_parsed(tmp_path, topic_documents(200), shards=2)
    assert [usable_share(parsed, share) for share in (0, 0.02, 0.8)] == [0, 0.02, 0.8]
