import numpy as np
import pyarrow as pa
import pytest

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import publish_dataset, write_shard
from phrasemill.evaluation.benchmark_store import write_benchmarks
from phrasemill.evaluation.items import Benchmarks, Item
from phrasemill.model.folder import SavedModel, save_model
from phrasemill.model.model import Model
from phrasemill.settings import Settings
from phrasemill.storage.files import write_json, write_text
from phrasemill.text.brackets import read_trees
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.workspace import layout
from phrasemill.workspace.layout import seeded_name

HOSTILE = ["<script>alert(1)</script>", "=sum(a1:a9)"]
TREE = "(S (NP (DT The) (NN <script>x</script>)) (VP (VBD sat) (PP (IN on) (NP (DT a) (NN mat)))) (. .))"


@pytest.fixture
def model_of():
    """Makes an additive model from {word: vector}, commonest word first."""

    def make(vectors, counts=None, tags=None):
        counts = np.array(counts or range(len(vectors), 0, -1), np.int64)
        vocabulary = Vocabulary(list(vectors), counts, tags or ["NN"] * len(vectors))
        return Model(
            SavedModel("test", "additive", vocabulary, {"input": np.array([*vectors.values()], "f4")}, {})
        )

    return make


def _publish(folder, stored_as, rows, **totals):
    table = pa.Table.from_pylist(rows, stored_as.schema)
    publish_dataset(folder, stored_as, [write_shard(folder / "0.parquet", table, stored_as, **totals)])


@pytest.fixture(scope="session")
def make_workspace():
    """Fills the current folder with what `evaluate` and `report` read.

    Ratings follow hidden vectors, which cphrase has almost exactly and the other models with much noise.
    """

    def make(**overrides):
        evaluation = {"tasks": ["men", "rg", "msrvid", "men-dev"], "neighbours_of": ["wa", "wa wb", "zzqx"]}
        evaluation |= overrides.pop("evaluation", {})
        listed = {
            "phrase_models": ["sum-lm"],
            "tree_models": [],
            "domain_models": [],
            "supervised": {"tasks": []},
        }
        settings = Settings(**listed | {"evaluation": evaluation} | overrides)
        random = np.random.default_rng(0)
        plain = [f"w{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
        words = plain + HOSTILE
        hidden = random.normal(size=(len(words), 6))
        hidden[len(plain) :] = hidden[0] * 2
        vocabulary = Vocabulary(words, np.arange(len(words))[::-1] + 100, ["NN", "PRP$"] * (len(words) // 2))
        seeded = [seeded_name(model, seed) for model in settings.word_models for seed in settings.extra_seeds]
        for name in settings.models + seeded:
            noise = (0.05 if name.startswith("cphrase") else 1) * random.normal(size=hidden.shape)
            tensors = {"input": (hidden + noise).astype("f4"), "output": hidden.astype("f4")}
            save_model(
                layout.WEIGHTS / name,
                name=name,
                kind="additive",
                vocabulary=vocabulary,
                tensors=tensors,
                info={},
            )
            write_text(layout.CURVES / f"{name}.csv", "progress,loss\n0.5,3.0\n1.0,2.5\n")

        def pair(length, split="test"):
            sides = random.choice(len(plain), (2, length), replace=False)
            first, second = hidden[sides].sum(axis=1)
            cosine = first @ second / np.linalg.norm(first) / np.linalg.norm(second)
            return Item(tuple(" ".join(plain[i] for i in side) for side in sides), cosine, split=split)

        men = [pair(1) for _ in range(59)] + [Item(("wa", "zzqx"), 0.0)] + [pair(1, "dev") for _ in range(20)]
        items = {"men": men, "msrvid": [pair(3) for _ in range(50)]}
        write_benchmarks(layout.BENCHMARKS, Benchmarks(items, {"rg": "its file could not be reached"}))

        trees = [TREE, *(f"(NP (NN {a}) (NN {b}))" for a, b in random.choice(plain, (100, 2)))]
        sentences = [sentence._asdict() | {"doc_hash": 2**64 - 1} for sentence in read_trees(trees)]
        _publish(layout.DOCUMENTS, schemas.DOCUMENTS, [{"doc_id": "a"}], dropped={"empty document": 17})
        _publish(layout.PARSED, schemas.PARSED, sentences, counts={"tokens": 208, "documents": 1})
        _publish(
            layout.VOCABULARY, schemas.VOCABULARY, [{"word": w, "count": 100, "tag": "NN"} for w in words]
        )
        rows = {
            name: {"perplexity": value, "nce_loss": 2.0}
            for name, value in (("unigram", 900), ("sum-lm", 812.5))
        }
        sizes = {"phrases": 10, "contexts": 80, "coverage": 0.9}
        write_json(layout.PERPLEXITY, {"version": 1, **sizes, "not_run": None, "rows": rows})
        return settings

    return make
