from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.errors import PhrasemillError
from phrasemill.model.folder import save_model
from phrasemill.pipeline import counting, dual_contexts
from phrasemill.pipeline.binarize import binarize
from phrasemill.pipeline.jobs import Job
from phrasemill.pipeline.stages.clusters import build_clusters
from phrasemill.pipeline.stages.phrases import build_phrases
from phrasemill.pipeline.stages.shards import build_shards
from phrasemill.pipeline.stages.vocabulary import build_vocabulary
from phrasemill.pipeline.transfers import share_files, share_folder
from phrasemill.settings import Settings
from phrasemill.settings.parsing import ClusterSettings, VocabularySettings
from phrasemill.text.vocabulary import Vocabulary
from tests.samples import sentences, topic_documents, tree, write_parsed

DOG = tree("(S (NP (DT The) (JJ sad) (NN dog)) (VP (VBZ is) (VP (VBG howling))) (. .))")
PARK = tree("(NP (NP (DT the) (NN dog)) (PP (IN of) (NP (PRP$ our) (NN park))) (NP (PRP it)))")


def nodes_of(sentence, keep_unary=False, columns=(0, 1, 2)):
    rows = np.array([(c.start, c.end, c.head) for c in sentence.constituents], np.int16).reshape(-1, 3)
    nodes, _ = binarize(np.array([len(sentence.tokens)]), rows, np.array([0, len(rows)]), keep_unary)
    return sorted(map(tuple, nodes[:, columns].tolist()))


def test_phrases_grow_from_their_heads():
    assert nodes_of(DOG) == [(0, 3, 2), (0, 6, 3), (1, 3, 1), (3, 5, 1), (3, 6, 2)]
    assert nodes_of(DOG, columns=(0, 1, 3)) == [(0, 3, 2), (0, 6, 3), (1, 3, 2), (3, 5, 3), (3, 6, 3)]


def test_kept_unary_links_add_height():
    assert nodes_of(DOG, keep_unary=True) == [
        (0, 3, 2),
        (0, 6, 4),
        (1, 3, 1),
        (3, 5, 2),
        (3, 6, 3),
        (4, 5, 1),
    ]


@given(sentences())
def test_a_binarised_tree_is_binary_and_keeps_every_phrase(sentence):
    size = len(sentence.tokens)
    heights = {(start, end): height for start, end, height in nodes_of(sentence)}
    assert len(heights) == size - 1
    heights |= {(word, word + 1): 0 for word in range(size)}
    assert {c[:2] for c in sentence.constituents} | {(0, size)} <= set(heights)
    for (start, end), height in heights.items():
        splits = [at for at in range(start + 1, end) if (start, at) in heights and (at, end) in heights]
        assert [1 + max(heights[start, at], heights[at, end]) for at in splits] == [height] * (height > 0)


def extract(folder, documents, shards=1, **overrides):
    settings = Settings.model_validate({"vocabulary": {"min_count": 1, "held_out": 0}} | overrides)
    parsed = write_parsed(folder / "parsed", documents, shards)
    build_vocabulary(parsed, settings.vocabulary, folder / "vocabulary")
    coded = build_shards(
        parsed, folder / "vocabulary", settings.vocabulary.held_out, settings.trees, folder / "shards"
    )
    phrases = build_phrases(
        parsed, folder / "vocabulary", settings.vocabulary.held_out, settings.phrases, folder / "phrases"
    )
    return read_vocabulary(folder / "vocabulary"), coded, phrases


def test_words_are_ordered_by_count_then_spelling_and_rare_ones_counted(tmp_path):
    parsed = write_parsed(tmp_path / "parsed", [[DOG], [PARK], [DOG]], shards=2)
    written = build_vocabulary(
        parsed, VocabularySettings(min_count=2, max_words=5, held_out=0), tmp_path / "out"
    )
    assert [tuple(row.values()) for row in written.read().to_pylist()] == [
        ("dog", 3, "NN"),
        ("the", 3, "DT"),
        (".", 2, "."),
        ("howling", 2, "VBG"),
        ("is", 2, "VBZ"),
    ]
    assert written.manifest.dropped == {"tokens beyond max_words": 2, "tokens of rare words": 4}
    with pytest.raises(PhrasemillError, match=r"vocabulary\.min_count"):
        build_vocabulary(parsed, VocabularySettings(min_count=9), tmp_path / "none")


def test_phrases_have_their_place_head_and_context_within_the_document(tmp_path):
    vocabulary, _, phrases = extract(tmp_path, [[DOG, PARK], [DOG]], phrases={"window": 2})

    def spell(codes):
        return " ".join(vocabulary.words[code] for code in codes)

    rows = phrases.read().to_pylist()
    assert [(r["doc_id"], r["sentence"], r["start"], r["end"], r["head"]) for r in rows] == [
        ("0", 0, 0, 3, 2),
        ("0", 1, 0, 2, 1),
        ("0", 1, 3, 5, 1),
        ("1", 0, 0, 3, 2),
    ]
    assert [(spell(r["words"]), " ".join(r["tags"]), spell(r["context"])) for r in rows] == [
        ("the sad dog", "DT JJ NN", "is howling"),
        ("the dog", "DT NN", "howling . of our"),
        ("our park", "PRP$ NN", "dog of it"),
        ("the sad dog", "DT JJ NN", "is howling"),
    ]
    assert phrases.manifest.dropped == {"one-word phrases": 1}


def test_held_out_documents_reach_no_count_and_no_training_shard(tmp_path):
    documents = topic_documents(40)
    vocabulary, coded, phrases = extract(
        tmp_path, documents, 40, vocabulary={"min_count": 1, "held_out": 0.3}
    )
    held_out = {int(row["doc_id"]) for row in phrases.read().to_pylist() if row["held_out"]}
    assert 4 < len(held_out) < 20
    training = [
        s.tokens for number, document in enumerate(documents) if number not in held_out for s in document
    ]
    assert [
        [vocabulary.words[code] for code in codes] for codes in coded.read()["words"].to_pylist()
    ] == training
    counts = Counter(token for tokens in training for token in tokens)
    assert dict(zip(vocabulary.words, vocabulary.counts, strict=True)) == counts


@given(st.integers(0, 3))
def test_clusters_find_directions_whatever_the_lengths(tmp_path_factory, seed):
    folder, rng = tmp_path_factory.mktemp("clusters"), np.random.default_rng(seed)
    truth = np.arange(30) % 3
    vectors = (np.eye(3)[truth] + rng.normal(0, 0.05, (30, 3))) * rng.uniform(0.1, 10, (30, 1))
    vocabulary = Vocabulary([f"w{n}" for n in range(30)], np.ones(30, np.int64), ["NN"] * 30)
    save_model(
        folder,
        name="m",
        kind="additive",
        vocabulary=vocabulary,
        tensors={"input": np.float32(vectors)},
        info={},
    )
    found = build_clusters(folder, ClusterSettings(count=3), folder / "out").read()["cluster"].to_pylist()
    assert len(set(zip(truth, found, strict=True))) == len(set(found)) == 3
    with pytest.raises(PhrasemillError, match=r"clusters\.count"):
        build_clusters(folder, ClusterSettings(count=31), folder / "out")


def test_dual_space_keeps_each_spaces_commonest_contexts_across_partitions(tmp_path, monkeypatch):
    monkeypatch.setattr(counting, "_SHARDS_PER_BATCH", 1)
    monkeypatch.setattr(counting, "_SHARDS_PER_PARTITION", 1)
    monkeypatch.setattr(dual_contexts, "_MOST_CONTEXTS", 5)
    parsed = write_parsed(tmp_path / "parsed", documents := topic_documents(12), shards=4)
    folder = build_vocabulary(parsed, VocabularySettings(min_count=1, held_out=0), tmp_path / "words").folder
    pairs, totals = Counter(), Counter()
    for tokens, tags, _ in (sentence for document in documents for sentence in document):
        codes = read_vocabulary(folder).codes(tokens)
        words, contexts = dual_contexts.word_contexts(codes, pa.array(tags), np.zeros(len(codes), int))
        pairs.update(zip(contexts.tolist(), words.tolist(), strict=True))
    pairs = {pair: count for pair, count in pairs.items() if count >= 2}
    for (context, _), count in pairs.items():
        totals[context] += count

    job = Job("test", __name__)
    transform = dual_contexts.CountContexts(job, 4, share_folder(folder), 0, 2)
    for is_domain, table in zip(
        (True, False), job.combine(transform, share_files(parsed.paths)), strict=True
    ):
        own = [context for context in totals if (context >> 56 == dual_contexts.NOUN) == is_domain]
        kept = sorted(own, key=lambda context: (-totals[context], context))[:5]
        found = {(row["context"], row["word"]): row["count"] for row in table.to_pylist()}
        assert len(own) > 5
        assert found == {pair: count for pair, count in pairs.items() if pair[0] in kept}
