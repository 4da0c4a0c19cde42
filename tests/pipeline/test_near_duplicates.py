import random

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from phrasemill.datasets.holdout import document_hash, is_held_out
from phrasemill.pipeline.near_duplicates import find_near_duplicates
from phrasemill.pipeline.stages.phrases import build_phrases
from phrasemill.pipeline.stages.vocabulary import build_vocabulary
from phrasemill.pipeline.transfers import share_files
from phrasemill.settings.parsing import PhraseSettings, VocabularySettings
from phrasemill.text.trees import with_heads
from tests import samples

SHARE = 0.5


def words(count, seed):
    return [f"w{number}" for number in random.Random(seed).choices(range(50), k=count)]


def document(tokens, held_out, sentence_words=10):
    """Marks are added at its end until its hash puts it on the wanted side."""
    parts = [tokens[start : start + sentence_words] for start in range(0, len(tokens), sentence_words)]
    for marks in range(1, 100):
        sentences = [
            with_heads([*part, "."], ["NN"] * len(part) + ["."], [(0, 2, "NP")])
            for part in [*parts, ["!" * marks]]
        ]
        if is_held_out(np.uint64(hash_of(sentences)), SHARE) == held_out:
            return sentences
    raise AssertionError


def hash_of(sentences):
    return document_hash(samples.as_text(sentences))


def found_among(folder, training, held_out, shards):
    held = {name: document(tokens, True, 7) for name, tokens in held_out.items()}
    parsed = samples.write_parsed(folder, [*(document(t, False) for t in training), *held.values()], shards)
    hashes = find_near_duplicates(share_files(parsed.paths), SHARE).tolist()
    names = {hash_of(sentences): name for name, sentences in held.items()}
    return {names[found] for found in hashes}


@pytest.mark.parametrize("shards", [1, 20])
def test_reprints_and_excerpts_are_found_and_documents_that_share_boilerplate_are_not(tmp_path, shards):
    story, other, footer, title = words(600, 1), words(200, 2), words(40, 3), words(4, 4)
    held_out = {
        "edited": ["new" if place % 25 == 0 else word for place, word in enumerate(story)],
        "shouted": [token for word in story for token in (word.upper(), ",")],
        "excerpt": story[300:340],
        "patchwork": story[:100] + other[:100] + words(100, 5),
        "title": title,
        "footer only": words(150, 6) + footer,
        "quoting": words(100, 7) + story[:60] + words(100, 8),
        "shuffled": random.Random(0).sample(story, len(story)),
        "another title": [*title[:3], "new"],
        "twin": words(100, 9),
        "twin, also held out": [*words(100, 9), "new"],
        "no words": ["?"],
    }
    found = found_among(tmp_path, [story + footer, other + footer, title], held_out, shards)
    assert found == {"edited", "shouted", "excerpt", "patchwork", "title"}


# Each example runs two Beam jobs, so it has many documents, and a failure is not shrunk.
@settings(max_examples=3, phases=[Phase.generate])
@given(st.lists(st.tuples(st.integers(16, 80), st.integers(0, 80)), min_size=30, max_size=30))
def test_one_changed_word_hides_no_reprint(tmp_path_factory, edits):
    originals, held_out = [], {}
    for number, (length, where) in enumerate(edits):
        originals.append(words(length, number))
        held_out[number] = ["new" if at == where % length else word for at, word in enumerate(originals[-1])]
        held_out[f"unrelated {number}"] = words(length, 100 + number)
    assert found_among(tmp_path_factory.mktemp("parsed"), originals, held_out, 2) == set(range(len(edits)))


def test_a_near_duplicates_phrases_are_counted_and_neither_trained_on_nor_scored(tmp_path):
    story = words(50, 1)
    documents = [
        document(story, False),
        document(words(50, 2), False),
        document(["new", *story[1:]], True),
        document(words(30, 3), True),
    ]
    parsed = samples.write_parsed(tmp_path / "parsed", documents, shards=2)
    vocabulary = build_vocabulary(parsed, VocabularySettings(min_count=1, held_out=SHARE), tmp_path / "words")
    phrases = build_phrases(parsed, vocabulary.folder, SHARE, PhraseSettings(), tmp_path / "phrases")
    sides = {(row["doc_id"], row["held_out"]) for row in phrases.read().to_pylist()}
    assert sides == {("0", False), ("1", False), ("3", True)}
    counts, dropped = phrases.manifest.counts, phrases.manifest.dropped
    assert (counts["held-out documents"], counts["held-out near-duplicates"]) == (2, 1)
    # Each sentence has one noun phrase, the closing marks included.
    assert (dropped["phrases of held-out near-duplicates"], counts["held-out candidates"]) == (6, 4)
