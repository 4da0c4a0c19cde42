"""The one shape of Beam job that every stage uses: the driver lists tasks, and workers do them.

Workers read and write Parquet themselves. Only task descriptions and small receipts reach the driver.
"""

import pickle
import sys
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, TypeVar

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline import engines, jobs
from phrasemill.pipeline.shipping import Shipper
from phrasemill.runtime import environment
from phrasemill.runtime.progress import progress_bar
from phrasemill.storage.files import remove_partial_files
from phrasemill.storage.shared_store import shared_store
from phrasemill.storage.stores import AnyFile, FolderStore, Store

Task = TypeVar("Task")
Result = TypeVar("Result")

_TRANSFERS = 8

# A runner's graph holds an element a bundle, and Dask and Dataflow want it small.
_MOST_BUNDLES = 2000
_LOCAL_POLL_SECONDS = 0.1
_CLUSTER_POLL_SECONDS = 0.5
# Local workers are started again until so many have died with no task finishing in between.
_MOST_DEATHS = 3


def run_tasks(
    title: str,
    work: Callable[[Task], Result],
    tasks: Sequence[Task],
    sizes: Sequence[int] | None = None,
    unit: str = "shards",
    *,
    writes: Path | None = None,
    take: Callable[[Result], None] | None = None,
) -> list[Result]:
    """`work(task)` for each task, on Beam workers, in the tasks' order.

    `work` must be importable (a module's function, or a `partial` of one), and safe to repeat. It may write
    files in the folder `writes`. Every other `Path` in it or in a task is an input, which a cluster's
    workers get a copy of. `sizes`, in `unit`s, put large tasks first and drive the progress bar. With `take`,
    results are handed over as they arrive, and not kept.
    """
    if not tasks:
        return []
    sizes = sizes or [1] * len(tasks)
    results: dict[int, Result] = {}
    waiting = set(range(len(tasks)))
    with progress_bar(title, sum(sizes), unit) as bar:

        def accept(number: int, result: Result) -> None:
            waiting.remove(number)
            bar.update(sizes[number])
            if take:
                take(result)
            else:
                results[number] = result

        # One worker needs no process of its own.
        apart, deaths, has_restarted = min(environment.beam_workers(), len(tasks)) > 1, 0, False
        while left := len(waiting):
            order = sorted(waiting, key=lambda number: (-sizes[number], number))
            try:
                with _Driver(writes) as driver:
                    bundles = driver.send(work, [(number, tasks[number]) for number in order])
                    driver.run(title, bundles, apart, waiting, accept)
            except engines.WorkerDiedError as error:
                deaths, has_restarted = 1 + deaths * (len(waiting) == left), True
                if deaths == _MOST_DEATHS:
                    raise
                print(f"warning: {title}: {error.cause}; starting new workers", file=sys.stderr)
    if writes and has_restarted:
        remove_partial_files(writes)
    return [results[number] for number in sorted(results)]


class _Driver:
    """One attempt at a job."""

    def __init__(self, writes: Path | None) -> None:
        store = _workers_store(environment.cache_folder())
        self._job = jobs.Job(_new_folder(store), Shipper.over(store, writes) if on_cluster() else None)
        self._receipts = self._job.store.under(jobs.RECEIPTS)
        # Unlike an executor's, these threads do not make Ctrl-C wait for a long upload.
        self._pool = ThreadPool(_TRANSFERS)

    def __enter__(self) -> "_Driver":
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.terminate()
        _discard(self._job.store)

    def send(self, work: object, tasks: Sequence[tuple[int, object]]) -> int:
        """Store the work, its tasks and their inputs, and give the number of bundles."""
        job, bundles = self._job, min(len(tasks), _MOST_BUNDLES)

        def send_bundle(bundle: int) -> None:
            parcels = [(number, job.pack(task)) for number, task in tasks[bundle::bundles]]
            job.store.write(f"{jobs.BUNDLES}/{bundle}", pickle.dumps(parcels))

        job.store.write(jobs.WORK, pickle.dumps(job.pack(work)))
        list(self._pool.imap_unordered(send_bundle, range(bundles)))
        return bundles

    def run(
        self, title: str, bundles: int, apart: bool, waiting: set[int], accept: Callable[[int, Any], None]
    ) -> None:
        if on_cluster():
            running, pause = engines.run_on_cluster(title, self._job, bundles), _CLUSTER_POLL_SECONDS
        else:
            workers = min(environment.beam_workers(), bundles) if apart else None
            running, pause = engines.run_locally(title, self._job, bundles, workers), _LOCAL_POLL_SECONDS
        with running as submission:
            has_ended = False
            while not has_ended:
                has_ended = submission.has_ended(within=pause)
                self._collect(waiting, accept)
        if waiting:
            cause = f"the runner ended with {len(waiting):,} of its tasks not done"
            remedy = "check that the cluster is up and that its workers reach the driver's storage; run again"
            raise submission.failure or PhrasemillError(title, cause, remedy)

    def _collect(self, waiting: set[int], accept: Callable[[int, Any], None]) -> None:
        """Receipts are deleted once read, so that a look for new ones stays cheap."""
        arrived = [item.key for item in self._receipts.items() if item.key.isdecimal()]
        numbers = [number for number in map(int, arrived) if number in waiting]
        fetch_all: Callable[..., Iterator[Any]] = self._pool.imap if on_cluster() else map
        for start in range(0, len(numbers), _TRANSFERS):
            some = numbers[start : start + _TRANSFERS]
            for number, result in zip(some, fetch_all(self._fetch, some), strict=True):
                accept(number, result)
        self._receipts.delete(arrived)

    def _fetch(self, number: int) -> object:
        receipt: jobs.Receipt = pickle.loads(self._receipts.read(str(number)))
        if receipt.failure:
            raise receipt.failure
        if self._job.shipper:
            self._job.shipper.fetch_outputs(receipt.files)
        return receipt.result


def on_cluster() -> bool:
    return bool(environment.beam_runner())


def _workers_store(local_folder: Path) -> Store:
    if not on_cluster():
        return FolderStore(str(local_folder.absolute()))
    if not environment.storage():
        cause = "it is not set, and a cluster's workers need storage that they share with the driver"
        remedy = "set it to s3://BUCKET/FOLDER, or to a folder that every worker mounts"
        raise PhrasemillError("PHRASEMILL_STORAGE", cause, remedy)
    return shared_store()


def _new_folder(store: Store) -> Store:
    return store.under(f"jobs/{uuid.uuid4().hex}")


def _discard(store: Store) -> None:
    with suppress(PhrasemillError):  # `phrasemill cache prune` removes what is left.
        store.impatient().clear()


@contextmanager
def scratch_store(local_folder: Path) -> Iterator[Store]:
    """Where the workers of one job leave things for those of the next. Local workers use the folder."""
    if on_cluster():
        store = _new_folder(_workers_store(local_folder))
    else:
        store = _workers_store(local_folder).under(f".scratch-{uuid.uuid4().hex}")
    try:
        yield store
    finally:
        _discard(store)


def readable_in_parts(file: AnyFile) -> AnyFile:
    """For a large input of which each task reads a small part, so that no worker copies all of it."""
    if on_cluster() and isinstance(file, Path):
        return Shipper.over(_workers_store(file.parent)).share(file)
    return file


def check_runner() -> None:
    """Refuse a wrong runner, option or storage before any work."""
    environment.beam_workers()
    if on_cluster():
        engines.cluster_runner()
        _workers_store(environment.cache_folder())
    if environment.storage():
        probe = _new_folder(shared_store()).impatient()
        probe.write("probe", b"")
        probe.clear()
