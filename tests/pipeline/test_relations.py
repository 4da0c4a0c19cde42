import pyarrow as pa
import pytest

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import publish_dataset, write_shard
from phrasemill.pipeline import relations
from phrasemill.pipeline.relation_patterns import Patterns
from phrasemill.text.brackets import read_trees

TRAINED, HELD_OUT = 2**63, 0


def flat(tagged):
    return f"(S {' '.join('({1} {0})'.format(*item.rsplit('/', 1)) for item in tagged.split())})"


def found(tree):
    [(tokens, tags, nodes)] = read_trees([tree if tree.startswith("(") else flat(tree)])
    patterns = Patterns([token.lower() for token in tokens], tags, [node[:2] for node in nodes])
    return {row for row in patterns.relations() if row[2] != "adjacent"}


OPEN, CLOSE = "-LRB-/-LRB-", "-RRB-/-RRB-"


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Hives/NNS ,/, also/RB known/VBN as/IN urticaria/NN ,/, itch/VBP", ["hives|urticaria|alias"]),
        (
            f"A/DT stroke/NN {OPEN} also/RB called/VBN a/DT brain/NN attack/NN or/CC apoplexy/NN {CLOSE}",
            ["stroke|brain attack|alias", "stroke|apoplexy|alias"],
        ),
        (
            f"high/JJ blood/NN pressure/NN {OPEN} hypertension/NN {CLOSE}",
            ["high blood pressure|hypertension|apposed"],
        ),
        (
            f"inflammation/NN of/IN the/DT liver/NN {OPEN} hepatitis/NN {CLOSE}",
            ["inflammation of the liver|hepatitis|apposed"],
        ),
        ("The/DT voice/NN box/NN ,/, or/CC larynx/NN ,/, moves/VBZ", ["voice box|larynx|apposed"]),
        (
            "(NP (NP (NN fever)) (, ,) (NP (NN cough)) (, ,) (CC or) (NP (NN pain)) (, ,))",
            ["cough|fever|coordinated", "cough|pain|coordinated", "fever|pain|coordinated"],
        ),
        (
            "(NP (DT the) (JJ left) (CC and) (JJ right) (NNS arms))",
            ["left|right arms|coordinated", "left|right|coordinated"],
        ),
        (
            "(NP (NP (NN lung) (NN cancer)) (CC and) (NP (NN breast) (NN cancer)))",
            ["breast cancer|lung cancer|coordinated", "breast|lung|coordinated"],
        ),
        ("aspirin/NN versus/IN placebo/NN", ["aspirin|placebo|coordinated"]),
        ("drugs/NNS such/JJ as/IN aspirin/NN", ["drugs|aspirin|broader"]),
        (
            "Asthma/NN is/VBZ a/DT lung/NN disease/NN",
            ["lung disease|asthma|broader", "disease|asthma|broader"],
        ),
        (f"fluid/NN in/IN the/DT brain/NN {OPEN} hydrocephalus/NN {CLOSE}", []),
        ("a/DT condition/NN called/VBN asthma/NN", []),
        (f"{OPEN} and/CC {CLOSE} ,/, or/CC", []),
    ],
)
def test_a_sentence_gives_its_relations(sentence, expected):
    assert found(sentence) == {tuple(row.split("|")) for row in expected}


def mine(folder, shards, words, phrases=()):
    def publish(name, stored_as, tables):
        parts = [
            write_shard(folder / name / f"{n}.parquet", table, stored_as) for n, table in enumerate(tables)
        ]
        return publish_dataset(folder / name, stored_as, parts)

    def sentences(doc_hash, trees):
        rows = [
            {
                "doc_hash": doc_hash,
                "tokens": tokens,
                "tags": tags,
                "constituents": [n._asdict() for n in nodes],
            }
            for tokens, tags, nodes in read_trees(map(flat, trees))
        ]
        return pa.Table.from_pylist(rows, schemas.PARSED.schema)

    parsed = publish("parsed", schemas.PARSED, [sentences(*shard) for shard in shards])
    vocabulary = pa.table({"word": [*words], "count": [*words.values()], "tag": ["NN"] * len(words)})
    listed = [{"phrase": phrase, "count": 3, "association": 1.0} for phrase in phrases]
    lists = [
        publish("vocabulary", schemas.VOCABULARY, [vocabulary]).folder,
        publish(
            "inventory", schemas.INVENTORY, [pa.Table.from_pylist(listed, schemas.INVENTORY.schema)]
        ).folder,
    ]
    mined = relations.build_relations(parsed, *lists, 0.1, folder / "relations")
    return [tuple(row.values()) for row in mined.read().to_pylist()], mined.manifest.dropped


def test_only_listed_terms_of_training_documents_are_kept_and_the_rest_is_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(relations, "MOST_PAIRS", 3)
    pair, name = "tea/NN and/CC coffee/NN", "Hong/NNP Kong/NNP"
    shards = [
        (TRAINED, [pair, pair, name, "milk/NN and/CC tea/NN", "tea/NN ,/, also/RB called/VBN Zorblat/NNP"]),
        (TRAINED, []),
        (TRAINED, [pair, name, "cuppa/NN ,/, also/RB called/VBN green/JJ tea/NN"]),
        (HELD_OUT, ["coffee/NN ,/, also/RB called/VBN milk/NN"]),
    ]
    words = dict.fromkeys(["tea", "coffee", "milk", "hong", "kong", "cuppa", "green"], 5)
    rows, dropped = mine(tmp_path, shards, words, ["green tea"])
    assert rows == [
        ("cuppa", "green tea", "alias", 1),
        ("coffee", "tea", "coordinated", 3),
        ("hong", "kong", "adjacent", 2),
    ]
    assert dropped == {"of unlisted terms": 1, "seldom adjacent": 1, "beyond the limit": 1}


def test_a_corpus_without_relations_gives_none(tmp_path):
    assert mine(tmp_path, [(TRAINED, ["Rain/NN fell/VBD"])], {"rain": 5}) == ([], {})
