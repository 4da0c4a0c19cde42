"""Gives the parse cache what it lacks of a parsed corpus, as after `dvc pull`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import apache_beam as beam

from phrasemill.datasets.manifests import Shard
from phrasemill.pipeline.jobs import Job, ShardFn
from phrasemill.pipeline.parse_cache import ParseCache
from phrasemill.pipeline.transfers import SharedFile, share_files
from phrasemill.storage.locations import shared_storage


@dataclass(eq=False)
class _RestoreEntry(ShardFn):
    cache: ParseCache

    def handle(self, shard: tuple[SharedFile, Shard]) -> bool:
        file, described = shard
        with file.local_path() as path:
            return self.cache.restore(path, described)


@beam.ptransform_fn
def RefillCache(shards: Any, job: Job, cache: ParseCache) -> Any:
    return shards | "Restore" >> beam.ParDo(_RestoreEntry(job, cache))


def refill_cache(shards: Mapping[Path, Shard]) -> int:
    """Takes what `uncached_shards` gives, and returns the number that were restored."""
    job, files = Job("refill the cache", __name__), share_files(list(shards))
    described = list(zip(files, shards.values(), strict=True))
    return sum(job.run(RefillCache(job, ParseCache(shared_storage())), described))
