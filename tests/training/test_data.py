import copy
import shutil
from collections import Counter
from contextlib import contextmanager
from types import SimpleNamespace

import pyarrow as pa
import pytest
from torch import distributed
from torch.testing._internal.distributed.fake_pg import FakeStore
from torch.utils.data import DataLoader

from phrasemill import PhrasemillError
from phrasemill.data import TAGS, Phrases, Sentences
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import publish_dataset, write_shard
from phrasemill.training import data

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:This process .* fork")
SHARD_ROWS = (7, 0, 1, 30, 12, 3)


@pytest.fixture
def numbered(corpus, tmp_path, monkeypatch):
    """A workspace whose sentences and phrases are each one word: their number. Every third is held out."""
    monkeypatch.setattr(data, "_SHUFFLE_WORDS", 10)
    shutil.copytree(corpus.folder / "data/vocabulary", tmp_path / "data/vocabulary")
    for stored_as, rest in [
        (schemas.SHARDS, {"tags": [3], "nodes": [], "heads": []}),
        (schemas.PHRASES, {"tags": ["NN"], "head": 0, "context": [1]}),
    ]:
        folder, shards = tmp_path / "data" / stored_as.name, []
        for place, size in enumerate(SHARD_ROWS):
            numbers = range(sum(SHARD_ROWS[:place]), sum(SHARD_ROWS[: place + 1]))
            rows = [{"words": [n], "held_out": n % 3 == 1, **rest} for n in numbers]
            held_out = sum(row["held_out"] for row in rows) * (stored_as is schemas.PHRASES)
            counts = {"words": size - held_out, "held-out phrases": held_out}
            table = pa.Table.from_pylist(rows, stored_as.schema)
            shards.append(write_shard(folder / f"{place}.parquet", table, stored_as, counts))
        publish_dataset(folder, stored_as, shards)
    return tmp_path


def numbers(items):
    return [number for item in items for number in item["words"].flatten().tolist()]


@pytest.mark.parametrize(("ranks", "workers"), [(1, 0), (4, 0), (60, 0), (2, 3)])
@pytest.mark.parametrize(
    ("kind", "options", "remainders"),
    [(Sentences, {}, {0, 1, 2}), (Phrases, {}, {0, 2}), (Phrases, {"held_out": True}, {1})],
)
def test_each_item_comes_once_an_epoch(numbered, monkeypatch, ranks, workers, kind, options, remainders):
    monkeypatch.setenv("WORLD_SIZE", str(ranks))
    seen, sizes = Counter(), set()
    for rank in range(ranks):
        monkeypatch.setenv("RANK", str(rank))
        items = kind(numbered, **options)
        own = numbers(DataLoader(items, 4, collate_fn=items.collate, num_workers=workers))
        assert len(own) == len(items)
        seen.update(own), sizes.add(len(own))
    assert seen == Counter(n for n in range(sum(SHARD_ROWS)) if n % 3 in remainders)
    assert max(sizes) - min(sizes) <= 1


@contextmanager
def process_group(rank, ranks):
    distributed.init_process_group("fake", rank=rank, world_size=ranks, store=FakeStore())
    try:
        yield
    finally:
        distributed.destroy_process_group()


@pytest.mark.parametrize("workers", [0, 1])
def test_a_data_set_built_before_the_process_group_is_still_shared_out(numbered, workers):
    items, seen = Sentences(numbered), []
    for rank in range(2):
        with process_group(rank, 2):
            seen += numbers(DataLoader(items, 4, collate_fn=items.collate, num_workers=workers))
    assert sorted(seen) == list(range(sum(SHARD_ROWS)))


def test_a_spawned_worker_keeps_its_parents_rank(numbered, monkeypatch):
    items = Sentences(numbered)
    with process_group(1, 2):
        expected, sent = numbers(items), copy.deepcopy(items)
    monkeypatch.setattr(data, "get_worker_info", lambda: SimpleNamespace(id=0, num_workers=1))
    assert numbers(sent) == expected != numbers(items)


def test_no_held_out_phrase_is_lost_in_any_order(numbered, monkeypatch):
    monkeypatch.setattr(data, "_SHUFFLE_WORDS", 1)
    for seed in range(20):
        assert sorted(numbers(Phrases(numbered, seed=seed, held_out=True))) == list(
            range(1, sum(SHARD_ROWS), 3)
        )


def test_the_seed_and_the_epoch_decide_the_order(numbered):
    first, again, other = (numbers(Sentences(numbered, seed=seed)) for seed in (5, 5, 6))
    assert sorted(first) == numbers(Sentences(numbered, shuffle=False)) != first == again != other

    items = Sentences(numbered, seed=5)
    loader = DataLoader(items, 4, collate_fn=items.collate, num_workers=1, persistent_workers=True)
    assert numbers(loader) == first
    items.set_epoch(1)
    assert first != numbers(loader) == numbers(items)


def test_items_hold_the_parse_and_are_padded(corpus, tmp_path):
    shutil.copytree(corpus.folder / "data", tmp_path / "data")
    folder, size = tmp_path / "data/clusters", len(corpus.vocabulary)
    assert "clusters" not in next(iter(Sentences(tmp_path)))
    table = pa.table({"word": corpus.vocabulary.words, "cluster": range(100, 100 + size)})
    publish_dataset(folder, schemas.CLUSTERS, [write_shard(folder / "0.parquet", table, schemas.CLUSTERS)])

    sentences = Sentences(str(tmp_path), shuffle=False)
    batch = next(iter(DataLoader(sentences, 2, collate_fn=sentences.collate)))
    the, car, gem = (sentences.vocabulary.index[word] for word in ("the", "car", "gem"))
    assert batch["lengths"].tolist() == [6, 1]
    assert batch["words"][:, :3].tolist() == [[the, -1, car], [gem, -1, -1]]
    assert batch["clusters"][:, :3].tolist() == [[100 + the, -1, 100 + car], [100 + gem, -1, -1]]
    assert [TAGS[tag] for tag in batch["tags"][0]] == ["DT", "JJ", "NN", "VBD", "JJ", "NN"]
    nodes = zip(*(batch[key][0].tolist() for key in ("spans", "heights", "heads")), strict=True)
    assert sorted(nodes) == [([0, 3], 2, 2), ([0, 6], 3, 3), ([1, 3], 1, 2), ([3, 6], 2, 3), ([4, 6], 1, 5)]
    assert (batch["spans"][1] == -1).all()

    phrase = {key: value.tolist() for key, value in next(iter(Phrases(tmp_path, shuffle=False))).items()}
    assert (phrase["words"], phrase["spans"], phrase["heads"]) == ([the, -1, car], [[0, 3]], [2])
    assert sentences.vocabulary.index["passed"] in phrase["context"]


def test_a_workspace_that_has_not_run_says_so(tmp_path):
    with pytest.raises(PhrasemillError, match="no finished data set"):
        Sentences(tmp_path)
