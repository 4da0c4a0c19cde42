"""The driver's time and memory at the scale of 10B words: 50,000 shards and 10M word types.

Beam, the workers and the `vocabulary` stage are the real ones. The shards are made up and most are one word
long, since the driver's work depends only on their number and on the types, all of which are frequent enough.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from perf.harness import Bench, Figure
from phrasemill.cli.estimating.trial import peak_bytes
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import Origin, Shard, open_dataset, publish_dataset, write_shard
from phrasemill.pipeline.jobs import Job, ShardFn
from phrasemill.pipeline.stages.vocabulary import build_vocabulary
from phrasemill.pipeline.transfers import SharedFile, Written, receive, share_files
from phrasemill.settings.parsing import VocabularySettings
from phrasemill.workspace import layout

_SHARDS = 50_000
_TYPES = 10_000_000
_FULL_SHARDS = 500
_MOST_MEGABYTES = 1000
_ORIGIN = Origin(key="0" * 64, sha256="1" * 64, skipped=[], crashes=[])


def _write(path: Path, tokens: list[str]) -> Shard:
    row = {"doc_id": path.stem, "doc_hash": 2**64 - 1, "sentence": 0, "tokens": tokens}
    table = pa.Table.from_pylist(
        [row | {"tags": ["NN"] * len(tokens), "constituents": []}], schemas.PARSED.schema
    )
    shard = write_shard(path, table, schemas.PARSED, {"tokens": len(tokens)})
    return shard.model_copy(update={"origin": _ORIGIN})


def _write_parsed(folder: Path) -> None:
    draw, small, shards = np.random.default_rng(0), _write(folder / "small.parquet", ["w0"]), []
    for number in range(_SHARDS):
        path = folder / f"{number:020}.parquet"
        full, rest = divmod(number, _SHARDS // _FULL_SHARDS)
        if rest:
            path.hardlink_to(folder / small.file)
            shards.append(small.model_copy(update={"file": path.name}))
        else:
            types = np.arange(full, _TYPES, _FULL_SHARDS)
            shards.append(
                _write(path, [f"w{word}" for word in np.repeat(types, draw.integers(1, 3, len(types)))])
            )
    publish_dataset(folder, schemas.PARSED, shards)


class _Link(ShardFn):
    def handle(self, shard: SharedFile) -> Written[Shard]:
        def link(path: Path) -> Shard:
            path.symlink_to(shard.path)
            return Shard(file=path.name, rows=pq.read_metadata(path).num_rows, origin=_ORIGIN)

        return self.job.write(shard.path.name, link)


def _drive(job: str) -> None:
    """In a new process, so that its peak is the job's own."""
    parsed = open_dataset(layout.PARSED, schemas.PARSED)
    if job == "vocabulary":
        made = build_vocabulary(parsed, VocabularySettings(min_count=1), layout.VOCABULARY)
    else:
        # The shape of `parse`, `shards` and `phrases`, with no work in a task.
        (folder := layout.SHARDS.absolute()).mkdir()
        linking = Job("link", __name__, folder)
        shards = receive(linking.run(beam.ParDo(_Link(linking)), share_files(parsed.paths)))
        made = publish_dataset(folder, schemas.PARSED, shards)
    details = {"CPU seconds": time.process_time(), "rows": made.manifest.counts["rows"]}
    print(json.dumps([peak_bytes() / 2**20, details]))


def measure(bench: Bench) -> list[Figure]:
    figures, workspace = [], bench.scratch / "driver"
    shutil.rmtree(workspace, ignore_errors=True)
    _write_parsed(workspace / layout.PARSED)
    # With one worker, the driver's process would do the work itself.
    variables = os.environ | {"PHRASEMILL_WORKERS": "2", "PYTHONPATH": str(Path(__file__).parents[1])}
    for job in ("a task a shard", "vocabulary"):
        command = [sys.executable, "-c", f"from perf.driver import _drive; _drive({job!r})"]
        peak, details = json.loads(subprocess.check_output(command, cwd=workspace, env=variables))
        name = f"{job}, the driver's peak MB on {_SHARDS:,} shards"
        figures.append(Figure(name, peak, at_most=_MOST_MEGABYTES, details=details))
    shutil.rmtree(workspace)
    return figures
