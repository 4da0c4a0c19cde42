"""Hands a job to Beam: to its runner on this machine, or to the one that `PHRASEMILL_RUNNER` names."""

import fcntl
import io
import logging
import os
import pickle
import shlex
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest import mock

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline import jobs
from phrasemill.runtime import environment

_RUNNERS = {
    "dask": "apache_beam.runners.dask.dask_runner.DaskRunner",
    "portable": "PortableRunner",
    "flink": "FlinkRunner",
    "spark": "SparkRunner",
    "dataflow": "DataflowRunner",
}
_OPTIONS = "PHRASEMILL_BEAM_OPTIONS"
_CANCEL_SECONDS = 5


class WorkerDiedError(PhrasemillError):
    """A local worker process was killed or crashed."""


class Submission:
    """Beam runs beside the driver's own thread, because its local runner waits for ever on a dead worker."""

    def __init__(self, title: str, start: Callable[[], Any]) -> None:
        self.failure: PhrasemillError | None = None
        self._title, self._result = title, None
        self._thread = threading.Thread(target=self._run, args=(start,), daemon=True)

    def _run(self, start: Callable[[], Any]) -> None:
        try:
            self._result = result = start()
            result.wait_until_finish()
        except BaseException as error:
            self.failure = self.failure or _explained(self._title, error)

    def lose_worker(self, report: str) -> None:
        remedy = "run again; if memory ran out, lower PHRASEMILL_WORKERS"
        self.failure = WorkerDiedError(self._title, f"a Beam worker stopped ({report})", remedy)

    def has_ended(self, within: float) -> bool:
        self._thread.join(within)
        return self.failure is not None or not self._thread.is_alive()

    def __enter__(self) -> "Submission":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        # A cluster that has stopped answering must not hold the driver up.
        leaving = threading.Thread(target=self._leave, daemon=True)
        leaving.start()
        leaving.join(_CANCEL_SECONDS)

    def _leave(self) -> None:
        with suppress(Exception):
            # Beam never closes its Dask client. Closing it also cancels what is left of the job.
            if client := getattr(self._result, "client", None):
                client.close()
            elif self._result and self._thread.is_alive():
                self._result.cancel()


class _ThreadWatch:
    """Beam tells of a dead worker only by exceptions in its threads.

    The watch stays after its job, since those threads also raise as the workers of a failed job end.
    """

    def __init__(self, submission: Submission) -> None:
        self._submission, self._older = submission, set(threading.enumerate())
        hook = threading.excepthook
        self._usual: Callable[[Any], object] = hook._usual if isinstance(hook, _ThreadWatch) else hook

    def __call__(self, event: threading.ExceptHookArgs) -> None:
        from grpc import RpcError

        if "Worker subprocess exited" in str(event.exc_value):
            if event.thread not in self._older:
                self._submission.lose_worker(str(event.exc_value))
        elif not isinstance(event.exc_value, RpcError):
            self._usual(event)


def _explained(title: str, error: BaseException) -> PhrasemillError:
    if isinstance(error, PhrasemillError):
        return error
    report = f"{type(error).__name__}: {error}"
    if fault := jobs.marked_fault(report):
        return fault
    detail = report.strip().splitlines()[-1].strip()[:400]
    if runner := environment.beam_runner():
        remedy = f"check the cluster, its workers' logs and {_OPTIONS}, then run again"
        return PhrasemillError(title, f"the {runner} runner failed ({detail})", remedy)
    return PhrasemillError(title, f"Beam failed ({detail})", "run again")


def _beam() -> Any:
    # Beam warns of missing cloud clients as it is imported.
    with mock.patch.object(logging, "warning"):
        import apache_beam

    logging.getLogger("apache_beam").setLevel(logging.CRITICAL)
    return apache_beam


@contextmanager
def _loopback_only() -> Iterator[None]:
    """Beam opens its unauthenticated ports on every interface, and has no option against it."""
    from grpc import _server

    bind = _server._Server.add_insecure_port

    def bind_locally(server: object, address: str) -> object:
        return bind(server, address.replace("[::]", "127.0.0.1"))

    with mock.patch.object(_server._Server, "add_insecure_port", bind_locally):
        yield


@contextmanager
def run_locally(title: str, job: jobs.Job, bundles: int, workers: int | None) -> Iterator[Submission]:
    """In so many worker processes, or else in this one."""
    lifeline = Path(job.store.address("lifeline"))
    submission = Submission(title, partial(_start_locally, job, bundles, workers, lifeline))
    threading.excepthook = _ThreadWatch(submission)
    with ExitStack() as stack:
        # Workers end when this lock is released, which the system does even for a killed driver.
        fcntl.flock(stack.enter_context(lifeline.open("w")), fcntl.LOCK_EX)
        stack.enter_context(_loopback_only())
        yield stack.enter_context(submission)


def _start_locally(job: jobs.Job, bundles: int, workers: int | None, lifeline: Path) -> Any:
    beam = _beam()
    from apache_beam.options.pipeline_options import PipelineOptions
    from apache_beam.runners.portability.fn_api_runner import FnApiRunner
    from apache_beam.transforms.environments import SubprocessSDKEnvironment

    command = shlex.join([sys.executable, "-P", "-m", "phrasemill.pipeline.worker", str(lifeline)])
    processes = SubprocessSDKEnvironment.from_command_string(f"exec {command}") if workers else None
    lanes = workers or 1
    # FnApiRunner by name: DirectRunner would first try to download Prism.
    runner, options = (
        FnApiRunner(default_environment=processes),
        PipelineOptions([], direct_num_workers=lanes),
    )
    pipeline = beam.Pipeline(runner, options)
    _ = pipeline | beam.Create(range(lanes)) | beam.Map(jobs.do_locally, pickle.dumps(job), lanes, bundles)
    return pipeline.run()


@contextmanager
def run_on_cluster(title: str, job: jobs.Job, bundles: int) -> Iterator[Submission]:
    with _loopback_only(), Submission(title, partial(_start_on_cluster, job, bundles)) as submission:
        yield submission


def _start_on_cluster(job: jobs.Job, bundles: int) -> Any:
    beam = _beam()
    pipeline = beam.Pipeline(*cluster_runner())
    # Without the shuffle, portable runners would leave every element with the worker that created it.
    numbers = pipeline | beam.Create(list(range(bundles)), reshuffle=False) | beam.Reshuffle()
    _ = numbers | beam.Map(jobs.do_on_cluster, pickle.dumps(job), jobs.code_digest())
    result = pipeline.run()
    if (client := getattr(result, "client", None)) and not client.nthreads():
        print("warning: the Dask scheduler has no workers; waiting for one", file=sys.stderr)
    return result


def cluster_runner() -> tuple[Any, Any]:
    """Beam's runner and options, as the environment gives them."""
    chosen, flags = environment.beam_runner(), environment.beam_options()
    kind = chosen.lower().removesuffix("runner")
    if kind not in _RUNNERS and "." not in chosen:
        remedy = f"use local, {', '.join(_RUNNERS)}, or the dotted name of a runner's class"
        raise PhrasemillError("PHRASEMILL_RUNNER", f"there is no runner {chosen!r}", remedy)
    given = {flag.partition("=")[0] for flag in flags if flag.startswith("--")}
    if "--runner" in given:
        raise PhrasemillError(_OPTIONS, "it names a runner", "name that in PHRASEMILL_RUNNER")
    if kind == "dask":
        import_module("distributed")
        # It would print a traceback for each attempt to reach a lost scheduler.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        # With none of these, Dask would start a cluster of its own with a dashboard on every interface.
        if not (
            given & {"--dask_client_address", "--dask_scheduler_file"} or os.getenv("DASK_SCHEDULER_ADDRESS")
        ):
            raise PhrasemillError(_OPTIONS, "it names no scheduler", "add --dask_client_address=HOST:PORT")
        flags += (
            [] if given & {"--dask_partition_size", "--dask_npartitions"} else ["--dask_partition_size=1"]
        )
    elif kind == "portable" and "--job_endpoint" not in given:
        raise PhrasemillError(_OPTIONS, "it names no job service", "add --job_endpoint=HOST:PORT")

    beam = _beam()
    from apache_beam.options.pipeline_options import PipelineOptions

    try:
        runner = beam.runners.create_runner(_RUNNERS.get(kind, chosen))
    except (ImportError, AttributeError, TypeError) as error:
        raise PhrasemillError(
            "PHRASEMILL_RUNNER", str(error), "check the name and what is installed"
        ) from error
    options = PipelineOptions(flags)
    try:
        with redirect_stderr(complaint := io.StringIO()):
            known, found = options.get_all_options(), options.get_all_options(retain_unknown_options=True)
    except SystemExit as error:
        cause = complaint.getvalue().rpartition("error: ")[2].strip()
        raise PhrasemillError(_OPTIONS, cause, "correct it") from error
    # A portable runner's job service has options of its own, so only Dask's can be checked here.
    if kind == "dask" and (unknown := found.keys() - known.keys()):
        raise PhrasemillError(_OPTIONS, f"Beam has no option --{min(unknown)}", "check its spelling")
    return runner, options
