import math
from collections import Counter

import pyarrow as pa
import pytest

from phrasemill.datasets import schemas
from phrasemill.datasets.abbreviation_store import read_abbreviations
from phrasemill.datasets.manifests import open_dataset, publish_dataset, write_shard
from phrasemill.pipeline.stages.inventory import association, build_inventory
from phrasemill.settings.inventory import InventorySettings
from phrasemill.text.brackets import read_trees

TRAINED, HELD_OUT = 2**63, 0
WAR = [
    "(S (NP (DT The) (NML (NNP Civil) (NNP War))) (VP (VBD ended)))",
    "(NP (NP (PRP$ their) (JJ civil) (NN war) (POS 's)) (NN end))",
    "(S (NP (PRP It)) (VP (VBD was) (NP (JJ civil) (NN war))))",
]
BANK = "(NP (NP (DT the) (NNP Bank)) (PP (IN of) (NP (NNP England))))"
NOT_TERMS = [
    "(NP (JJ many) (NNS wars))",
    "(NP (CD 20) (NNS years))",
    "(NP (NNP Paris) (, ,) (NNP France))",
    "(NP (NP (NN war)) (PP (IN with) (NP (PRP them))))",
]


def mine(tmp_path, shards, unknown=(), **settings):
    written, words = [], Counter({"filler": 1000})
    for number, (doc_hash, trees) in enumerate(shards):
        rows = []
        for tokens, tags, nodes in read_trees(trees):
            row = {"doc_hash": doc_hash, "tokens": tokens, "tags": tags}
            rows.append(row | {"constituents": [node._asdict() for node in nodes]})
            words.update(token.lower() for token in tokens if token not in unknown and doc_hash == TRAINED)
        table = pa.Table.from_pylist(rows, schemas.PARSED.schema)
        written.append(write_shard(tmp_path / f"parsed/{number}.parquet", table, schemas.PARSED))
    parsed = publish_dataset(tmp_path / "parsed", schemas.PARSED, written)
    table = pa.table({"word": [*words], "count": [*words.values()], "tag": [""] * len(words)})
    shard = write_shard(tmp_path / "vocabulary/words.parquet", table, schemas.VOCABULARY)
    vocabulary = publish_dataset(tmp_path / "vocabulary", schemas.VOCABULARY, [shard]).folder
    chosen = InventorySettings(**{"min_count": 1} | settings)
    inventory = build_inventory(parsed, vocabulary, chosen, 0.1, tmp_path / "inventory")
    return inventory.read().to_pylist(), inventory.manifest.dropped


def counts_of(rows):
    return [(row["phrase"], row["count"]) for row in rows]


def test_phrases_are_counted_once_across_shards_and_without_determiners(tmp_path):
    shards = [(TRAINED, [*WAR[:2], BANK]), (TRAINED, []), (TRAINED, [WAR[2], BANK]), (HELD_OUT, [BANK] * 5)]
    rows, dropped = mine(tmp_path, shards, min_count=2)
    assert counts_of(rows) == [("civil war", 3), ("bank of england", 2)]
    assert [row["association"] for row in rows] == [1, 1]
    assert dropped == {"rare": 1}


def test_every_noun_phrase_left_out_is_counted_by_reason(tmp_path):
    loose = ["(NP (JJ new) (NNS things))", *["(X (JJ new) (NNS things))"] * 60]
    named = ["(NP (JJ red) (NN car))", "(NP (JJ zzqx) (NN car))", f"(NP (JJ old) (JJ grey) {BANK})"]
    trees = [*NOT_TERMS, *loose, *named]
    rows, dropped = mine(tmp_path, [(TRAINED, trees)], unknown=["zzqx"], max_phrases=1)
    assert counts_of(rows) == [("bank of england", 1)]
    reasons = ["too long", "weakly associated", "with an unknown word", "beyond max_phrases"]
    assert dropped == {"not a term": 4, **dict.fromkeys(reasons, 1)}


def test_a_corpus_without_phrases_gives_an_empty_inventory(tmp_path):
    assert mine(tmp_path, [(TRAINED, ["(S (NP (NN Rain)) (VP (VBD fell)))"])]) == ([], {})


def test_association_is_normalised_pointwise_mutual_information():
    assert association(10, [20, 50], 1000) == pytest.approx(math.log(0.01 / (0.02 * 0.05)) / -math.log(0.01))
    assert association(1, [100, 100, 100], 1000) == pytest.approx(0)


def test_abbreviations_are_counted_across_shards_held_out_or_not(tmp_path):
    def defining(short, long):
        words = " ".join(f"(NN {word})" for word in long.split())
        return f"(NP {words} (-LRB- -LRB-) (NN {short}) (-RRB- -RRB-))"

    sugar, skin = defining("DM", "Diabetes mellitus"), defining("DM", "dermatomyositis")
    shards = [(TRAINED, [sugar, BANK, skin]), (TRAINED, []), (HELD_OUT, [sugar, defining("XR", "x ray")])]
    mine(tmp_path, shards, max_abbreviations=2)
    assert read_abbreviations(tmp_path / "inventory") == [
        ("DM", "diabetes mellitus", 2),
        ("DM", "dermatomyositis", 1),
    ]
    stored = open_dataset(tmp_path / "inventory/abbreviations", schemas.ABBREVIATIONS)
    assert stored.manifest.dropped == {"beyond max_abbreviations": 1}
