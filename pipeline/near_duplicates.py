"""Finding the held-out documents that mostly repeat training text, such as reprints and excerpts.

A word of a held-out document counts as repeated if the run of words that it starts, or the one that it ends,
is in any training document. Only a sample of each held-out document's runs is kept, and the training text is
read past that sample, so none of it is shuffled.
"""

import zlib
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from phrasemill.datasets.columns import flat_values, list_offsets, word_keys
from phrasemill.datasets.holdout import is_held_out
from phrasemill.datasets.manifests import read_table
from phrasemill.pipeline.coding import read_training_rows
from phrasemill.pipeline.counting import Gather
from phrasemill.pipeline.jobs import Job, ShardFn
from phrasemill.pipeline.transfers import SharedFile, SharedFolder, Written, receive, share_folder

Hashes = NDArray[np.uint64]
Integers = NDArray[np.int64]

# Unrelated English texts seldom share so long a run.
_RUN_WORDS = 8
_SAMPLED_WORDS = 32
_REPEATED_SHARE = 0.5
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class _Runs(NamedTuple):
    """Documents end to end, with an entry for each word. One that is shorter than a run is a single run."""

    hashes: Hashes  # of the run that starts here
    documents: Hashes
    starts: Integers  # of its document
    ends: Integers

    def at(self, places: Integers, shift: int = 0) -> Hashes:
        """The run that starts `shift` words after each place, moved so as to fit in the document."""
        return self.hashes[
            np.maximum(np.minimum(places + shift, self.ends[places] - _RUN_WORDS), self.starts[places])
        ]


def _runs(sentences: pa.Table) -> _Runs:
    """Case, punctuation and sentence ends are ignored."""
    keys = word_keys(flat_values(sentences["tokens"]))
    tokens = keys.indices.to_numpy()
    is_word = pc.match_substring_regex(keys.dictionary, r"[\pL\pN]").to_numpy(zero_copy_only=False)[tokens]
    spellings = keys.dictionary.cast(pa.binary()).to_pylist()
    words = np.fromiter(map(zlib.crc32, spellings), np.uint64, len(spellings))[tokens[is_word]]

    first_rows = np.flatnonzero(sentences["sentence"].to_numpy() == 0)
    first_tokens = list_offsets(sentences["tokens"])[first_rows]
    edges = np.append(np.append(0, is_word.cumsum())[first_tokens], len(words))
    documents, starts, ends = (
        np.repeat(values, np.diff(edges))
        for values in (sentences["doc_hash"].to_numpy()[first_rows], edges[:-1], edges[1:])
    )
    hashes, left = np.zeros(len(words), np.uint64), ends - np.arange(len(words))
    for step in range(_RUN_WORDS):
        hashes = hashes * _MULTIPLIER + np.roll(words, -step) * (step < left)
    return _Runs(hashes, documents, starts, ends)


def _sample(runs: _Runs) -> pa.Table:
    """Words at even intervals of each document, with the runs that they start and end."""
    strides = -((runs.starts - runs.ends) // _SAMPLED_WORDS)
    places = np.flatnonzero((np.arange(len(strides)) - runs.starts) % strides == strides // 2)
    return pa.table(
        {
            "document": runs.documents[places],
            "started": runs.at(places),
            "ended": runs.at(places, 1 - _RUN_WORDS),
        }
    )


@dataclass(eq=False)
class _SampleShard(ShardFn):
    held_out: float

    def handle(self, shard: SharedFile) -> Written[None]:
        table = shard.read_table(["doc_hash", "sentence", "tokens"])
        sample = _sample(_runs(table.filter(is_held_out(table["doc_hash"].to_numpy(), self.held_out))))
        return self.job.write(shard.path.name, partial(pq.write_table, sample))


@beam.ptransform_fn
def SampleHeldOut(shards: Any, job: Job, held_out: float) -> Any:
    return shards | "Sample" >> beam.ParDo(_SampleShard(job, held_out))


@lru_cache(maxsize=1)
def _load_samples(folder: SharedFolder) -> tuple[pa.Table, Hashes]:
    """With their distinct runs, sorted."""
    samples = pa.concat_tables(map(read_table, folder.local_path().iterdir()))
    return samples, np.union1d(samples["started"].to_numpy(), samples["ended"].to_numpy())


@dataclass(eq=False)
class _SearchShard(ShardFn):
    samples: SharedFolder
    held_out: float

    def handle(self, shard: SharedFile) -> pa.Table:
        _, wanted = _load_samples(self.samples)
        runs = _runs(read_training_rows(shard, ["sentence", "tokens"], self.held_out)[0])
        own = np.sort(runs.at(np.arange(len(runs.hashes))))  # sorted keys are searched for much faster
        is_wanted = np.searchsorted(wanted, own, "right") > np.searchsorted(wanted, own)
        return pa.table({"run": np.unique(own[is_wanted])})


def _distinct(found: pa.Table) -> pa.Table:
    return pa.table({"run": pc.unique(found["run"])})


def _mostly_repeated(gathered: tuple[int, pa.Table], folder: SharedFolder) -> tuple[int, Hashes]:
    (key, found), (samples, _) = gathered, _load_samples(folder)
    is_repeated = pc.or_(*(pc.is_in(samples[side], found["run"]) for side in ("started", "ended")))
    documents, owners = np.unique(samples["document"].to_numpy(), return_inverse=True)
    shares = np.bincount(owners, is_repeated.to_numpy()) / np.bincount(owners)
    return key, documents[shares >= _REPEATED_SHARE]


@beam.ptransform_fn
def FindNearDuplicates(shards: Any, job: Job, samples: SharedFolder, held_out: float) -> Any:
    return (
        shards
        | "Search" >> beam.ParDo(_SearchShard(job, samples, held_out))
        | "Tables" >> beam.Values()
        | "Distinct runs" >> Gather(_distinct)
        | "Judge documents" >> beam.Map(_mostly_repeated, samples)
    )


def find_near_duplicates(parsed: list[SharedFile], held_out: float) -> Hashes:
    """Their `doc_hash`es, sorted."""
    if not held_out:
        return np.empty(0, np.uint64)
    with TemporaryDirectory(prefix="phrasemill-") as folder:
        job = Job("phrases: sample", __name__, Path(folder))
        receive(job.run(SampleHeldOut(job, held_out), parsed))
        job = Job("phrases: search", __name__)
        (documents,) = job.combine(FindNearDuplicates(job, share_folder(Path(folder)), held_out), parsed)
    return np.asarray(documents, np.uint64)
