"""A job as its workers see it: a folder in a store.

The driver writes `work` and the `bundles` of tasks there, and Beam hands out only the bundles' numbers. A
worker answers each task with one of the `receipts`. Doing a task twice does no harm, and deleting the
folder calls the job off.
"""

import os
import pickle
import re
import tempfile
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.shipping import Files, Parcel, Shipper, below
from phrasemill.runtime import code
from phrasemill.storage.files import os_fault
from phrasemill.storage.stores import FolderStore, Store

WORK = "work"
BUNDLES = "bundles"
RECEIPTS = "receipts"

# Runners may give one process several threads, but the tasks of a job share one parser and one folder.
_ONE_TASK = threading.Lock()


class Receipt(NamedTuple):
    result: Any
    files: Files
    failure: Exception | None = None


@cache
def code_digest() -> str:
    """Of all that a worker may run."""
    return code.code_digest("phrasemill.pipeline.stages.ingest", "phrasemill.pipeline.stages.parse")


@dataclass(frozen=True)
class Job:
    store: Store
    shipper: Shipper | None  # None where workers see the driver's disk

    def pack(self, value: object) -> Parcel:
        return self.shipper.pack(value) if self.shipper else Parcel(pickle.dumps(value), {})

    def do(self, bundle: int) -> bool:
        """Whether the job is still worth going on with."""
        try:
            tasks = pickle.loads(self.store.read(f"{BUNDLES}/{bundle}"))
        except FileNotFoundError:
            return False
        for number, parcel in tasks:
            with _ONE_TASK:
                receipt = self._attempt(parcel)
            if not self.store.find(WORK):
                return False
            try:
                self.store.write(f"{RECEIPTS}/{number}", pickle.dumps(receipt))
            except (PhrasemillError, OSError) as error:
                raise receipt.failure or error from None
            if receipt.failure:
                return False
        return True

    def _attempt(self, parcel: Parcel) -> Receipt:
        """Failures travel as receipts too: Beam would bury the message in hundreds of lines."""
        try:
            return _bench(self).do(parcel)
        except (PhrasemillError, OSError) as error:
            return Receipt(None, {}, error)
        except MemoryError:
            remedy = "run fewer workers on each machine, or lower corpus.shard_words"
            return Receipt(None, {}, PhrasemillError("a worker", "it ran out of memory", remedy))
        except Exception:
            return Receipt(None, {}, RuntimeError(f"a worker failed:\n{traceback.format_exc()}"))


class _Bench:
    """What a process keeps between the tasks of a job: the work, and on a cluster the work's inputs."""

    def __init__(self, job: Job) -> None:
        self._shipper, parcel = job.shipper, pickle.loads(job.store.read(WORK))
        self._lasting = parcel.files
        self._work: Callable[[Any], object]
        if self._shipper:
            self._folder = tempfile.TemporaryDirectory(prefix="phrasemill-")
            self._work = self._shipper.unpack(parcel, Path(self._folder.name))
        else:
            self._work = pickle.loads(parcel.pickled)

    def do(self, parcel: Parcel) -> Receipt:
        if not self._shipper:
            return Receipt(self._work(pickle.loads(parcel.pickled)), {})
        root = Path(self._folder.name)
        try:
            result = self._work(self._shipper.unpack(parcel, root))
            return Receipt(result, self._shipper.send_outputs(root))
        except PhrasemillError as error:
            # The user knows the files by the driver's paths.
            raise type(error)(*(part.replace(str(root), "") for part in error.args)) from error
        finally:
            for name in parcel.files.keys() - self._lasting:
                below(root, name).unlink(missing_ok=True)


# Two, so that two drivers can share a cluster without each undoing the other's downloads.
_bench = lru_cache(maxsize=2)(_Bench)


def do_on_cluster(bundle: int, job: bytes, driver_code: str) -> None:
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")

    def do() -> None:
        # Other code could put other rows in the cache under the driver's keys.
        if code_digest() != driver_code:
            remedy = "install the driver's version on every worker, and restart them"
            raise PhrasemillError("a worker", "it has another version of phrasemill", remedy)
        own: Job = pickle.loads(job)
        if isinstance(own.store, FolderStore) and not own.store.path().parent.is_dir():
            remedy = "mount PHRASEMILL_STORAGE at the same path on every worker, or use S3"
            raise PhrasemillError(own.store.path().parent, "a worker cannot see this folder", remedy)
        own.do(bundle)

    _marking_faults(do)


def do_locally(worker: int, job: bytes, workers: int, bundles: int) -> None:
    """The local runner deals its elements once, so each worker is one element, and claims bundles itself."""
    own: Job = pickle.loads(job)

    def claim(bundle: int) -> bool:
        try:
            Path(own.store.address(f"{BUNDLES}/{bundle}.claimed")).touch(exist_ok=False)
        except (FileExistsError, FileNotFoundError):
            return False
        return True

    _marking_faults(lambda: own.do(worker) and all(map(own.do, filter(claim, range(workers, bundles)))))


def _marking_faults(action: Callable[[], object]) -> None:
    """A fault that could not be written as a receipt must be found again in Beam's long report."""
    try:
        action()
    except (PhrasemillError, OSError) as error:
        fault = os_fault(error) if isinstance(error, OSError) else error
        raise RuntimeError(f"[[{' | '.join(fault.args)}]]") from None


def marked_fault(report: str) -> PhrasemillError | None:
    marked = re.findall(r"RuntimeError: \[\[(.*?) \| (.*?) \| (.*?)\]\]", report)
    return PhrasemillError(*marked[-1]) if marked else None
