"""A stage's Beam job: `Create` of numbered shard references, the stage's transform, and one sink.

Workers read and write Parquet themselves, so only references, counts and descriptions are elements. That
keeps the parse cache and the identical bytes, and it is the one shape that every runner gets right.
"""

import os
import pickle
import re
import sys
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.metrics import Metrics

from phrasemill.datasets.manifests import Shard, write_shard
from phrasemill.datasets.schemas import Format
from phrasemill.errors import PhrasemillError
from phrasemill.pipeline import local_runner, runners
from phrasemill.pipeline.transfers import Value, Written, copies_folder, write_output
from phrasemill.runtime import environment
from phrasemill.runtime.code import code_digest
from phrasemill.runtime.progress import progress_bar
from phrasemill.storage import locations
from phrasemill.storage.files import remove_partial_files
from phrasemill.storage.locations import Location

METRICS_NAMESPACE = "phrasemill"

_PROGRESS_SECONDS = 0.5
# A shuffle costs Dask dozens of tasks for each bundle, which is more than the work on a quick shard.
_QUICK_SHARDS_PER_BUNDLE = 16
_MOST_BUNDLES = 1000
# So many take about as long as a local worker needs to start.
_QUICK_SHARDS_PER_WORKER = 32
# Local workers are started again until so many have died with no shard finishing in between.
_MOST_DEATHS = 3
_MOST_SUBMISSIONS = 3


def _new_folder() -> Location:
    root = locations.shared_storage() if environment.beam_runner() else environment.cache_folder()
    return root / "jobs" / uuid.uuid4().hex


@dataclass
class Job:
    """Made on the driver, and carried to the workers by the stage's DoFns."""

    title: str
    module: str  # the stage's, whose code a cluster's workers must share with the driver
    writes: Path | None = None  # the driver's folder for the workers' output
    folder: Location = field(default_factory=_new_folder)
    copies: Location | None = field(default_factory=copies_folder)
    driver_code: str | None = field(init=False)

    def __post_init__(self) -> None:
        self.writes = self.writes and self.writes.absolute()
        self.driver_code = code_digest(self.module) if environment.beam_runner() else None

    def build(self, transform: beam.PTransform, numbered: Sequence[object], pipeline: beam.Pipeline) -> None:
        _ = (
            pipeline
            | "List shards" >> beam.Create(numbered)
            | self.title.capitalize() >> transform
            | "Record" >> _Record(self.folder / "results")
        )

    def run(
        self,
        transform: beam.PTransform,
        shards: Sequence[object],
        sizes: Sequence[int] | None = None,
        unit: str = "shards",
        *,
        is_slow: bool = False,
        most_workers: int | None = None,
    ) -> list[Any]:
        """`transform` takes `(number, shard)` and gives `(number, result)`. Returns each shard's result.

        `sizes`, in `unit`s, drive the progress bar. `is_slow` says that a shard takes seconds or more.
        `most_workers` limits the processes on this machine.
        """
        results: dict[int, Any] = {}
        # When Dask loses a worker it repeats steps, and can drop an element whose way through the graph
        # is not the same the second time, as after a reshuffle or a look in the cache.
        for _ in range(_MOST_SUBMISSIONS):
            if left := [pair for pair in enumerate(shards) if pair[0] not in results]:
                results |= self._submit(transform, left, sizes, unit, is_slow, most_workers)
        if lost := len(shards) - len(results):
            cause = f"the runner gave no result for {lost:,} of {len(shards):,} shards"
            raise PhrasemillError(self.title, cause, "look for lost workers in its log, and run again")
        return [results[number] for number in range(len(shards))]

    def combine(self, transform: beam.PTransform, shards: Sequence[object]) -> list[Any]:
        """`transform` takes `(number, shard)` and gives `(key, result)`. Returns results in key order."""
        results = self._submit(transform, list(enumerate(shards))) if shards else {}
        return [results[key] for key in sorted(results)]

    def _submit(
        self,
        transform: beam.PTransform,
        shards: Sequence[tuple[int, object]],
        all_sizes: Sequence[int] | None = None,
        unit: str = "shards",
        is_slow: bool = False,
        most_workers: int | None = None,
    ) -> dict[Any, Any]:
        sizes = {number: all_sizes[number] if all_sizes else 1 for number, _ in shards}
        worthwhile = len(shards) if is_slow else max(len(shards) // _QUICK_SHARDS_PER_WORKER, 1)
        workers = min(environment.beam_workers(worthwhile), len(shards), most_workers or len(shards))
        # Some runners deal their elements once and in turn, which is fair only if they go by size.
        build = partial(self.build, transform, sorted(shards, key=lambda pair: -sizes[pair[0]]))
        if isinstance(self.folder, Path):
            self.folder.mkdir(parents=True, exist_ok=True)
        try:
            with _Progress(self.folder / "done", sizes).shown(self.title, unit) as progress:
                if environment.beam_runner():
                    name = re.sub(r"\W+", "-", f"phrasemill {self.title} {self.folder.name[:8]}")
                    fewest = 1 if is_slow else _QUICK_SHARDS_PER_BUNDLE
                    runners.run_on_cluster(build, name, max(fewest, -(-len(shards) // _MOST_BUNDLES)))
                else:
                    self._run_locally(build, workers, progress)
                return self._results()
        except Exception as error:
            raise runners.explained(self.title, error) from error.__cause__
        finally:
            with suppress(PhrasemillError):  # `phrasemill cache prune` removes what is left.
                locations.remove_tree(_failing_fast(self.folder))

    def _run_locally(self, build: Callable[[Any], None], workers: int, progress: "_Progress") -> None:
        deaths, finished = 0, 0
        while True:
            lifeline = Path(str(self.folder), uuid.uuid4().hex)
            try:
                local_runner.run_locally(build, workers, lifeline)
                break
            except local_runner.WorkerDiedError as death:
                before, finished = finished, progress.update()
                deaths, cause = 1 + deaths * (finished == before), f"a Beam worker stopped ({death})"
                if deaths == _MOST_DEATHS:
                    remedy = "run again; if memory ran out, lower PHRASEMILL_WORKERS"
                    raise PhrasemillError(self.title, cause, remedy) from None
                print(f"warning: {self.title}: {cause}; starting new workers", file=sys.stderr)
        if deaths and self.writes:
            remove_partial_files(self.writes)

    def _results(self) -> dict[Any, Any]:
        try:
            return dict(pickle.loads(locations.read_bytes(self.folder / "results")))
        except FileNotFoundError:
            remedy = "check that the job ran, and that its workers reach the driver's storage; run again"
            raise PhrasemillError(self.title, "the runner ended without results", remedy) from None

    def prepare_worker(self) -> None:
        if self.driver_code is None:
            return
        for name, value in environment.ONE_THREAD.items():
            os.environ.setdefault(name, value)
        # Other code could put other rows in the cache under the driver's keys.
        if code_digest(self.module) != self.driver_code:
            remedy = "install the driver's version on every worker, and restart them"
            raise PhrasemillError("a worker", "it has another version of phrasemill", remedy)
        if isinstance(self.folder, Path) and not self.folder.is_dir():
            remedy = "mount PHRASEMILL_STORAGE at the same path on every worker, or use a bucket"
            raise PhrasemillError(self.folder, "a worker cannot see this folder", remedy)

    def write(self, name: str, write: Callable[[Path], Value]) -> Written[Value]:
        assert self.writes
        return write_output(self.writes / name, self.copies, write)

    def write_shard(
        self,
        name: str,
        table: pa.Table,
        stored_as: Format,
        counts: Mapping[str, int] | None = None,
        dropped: Mapping[str, int] | None = None,
    ) -> Written[Shard]:
        add_to_counters({"rows": len(table), **(counts or {})}, dropped or {})
        write = partial(write_shard, table=table, stored_as=stored_as, counts=counts, dropped=dropped)
        return self.write(name, write)

    def report_done(self, number: int) -> None:
        """For the progress bar only: few runners show their counters to the driver before a job ends."""
        locations.write_bytes(self.folder / "done" / str(number), b"")


def _failing_fast(folder: Location) -> Location:
    return locations.locate(str(folder), fail_fast=True)


@beam.ptransform_fn
def _Record(results: Any, path: Location) -> Any:
    return (
        results
        | "Gather" >> beam.CombineGlobally(beam.combiners.ToListCombineFn()).without_defaults()
        | "Write" >> beam.Map(_write_results, path)
    )


def _write_results(results: list[tuple[Any, Any]], path: Location) -> None:
    locations.write_bytes(path, pickle.dumps(results))


class _Progress:
    def __init__(self, marks: Location, sizes: Mapping[int, int]) -> None:
        self._marks, self._sizes = _failing_fast(marks), sizes
        self._done: set[int] = set()
        self._lock = threading.Lock()

    def update(self) -> int:
        """How many shards are done. Marks are deleted once seen, so that looking stays cheap."""
        with self._lock, suppress(PhrasemillError):
            marks = [file.path for file in locations.files_under(self._marks) if file.path.name.isdecimal()]
            new = {int(mark.name) for mark in marks} - self._done
            self._done |= new
            self._bar.update(sum(self._sizes.get(number, 0) for number in new))
            locations.remove(marks)
        return len(self._done)

    @contextmanager
    def shown(self, title: str, unit: str) -> Iterator["_Progress"]:
        ended = threading.Event()

        def follow() -> None:
            while not ended.wait(_PROGRESS_SECONDS):
                self.update()

        with progress_bar(title, sum(self._sizes.values()), unit) as self._bar:
            (follower := threading.Thread(target=follow, daemon=True)).start()
            try:
                yield self
            finally:
                ended.set()
            follower.join()
            self._bar.update(sum(self._sizes.values()) - self._bar.n)


@dataclass(eq=False)
class ShardFn(beam.DoFn):
    """Turns `(number, shard)` into `(number, result)`. Runners repeat work, so `handle` must be safe to."""

    job: Job

    def setup(self) -> None:
        self.job.prepare_worker()

    def handle(self, shard: Any) -> object:
        raise NotImplementedError

    def process(self, element: tuple[int, Any]) -> Iterator[tuple[int, Any]]:
        number, shard = element
        result = self.handle(shard)
        self.job.report_done(number)
        yield number, result


def add_to_counters(counts: Mapping[str, int], dropped: Mapping[str, int]) -> None:
    for name, count in {**counts, **{f"dropped {reason}": n for reason, n in dropped.items()}}.items():
        if count:
            Metrics.counter(METRICS_NAMESPACE, re.sub(r"\W+", "_", name)).inc(int(count))
