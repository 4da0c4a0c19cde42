"""What Beam's runner for one machine lacks: it must notice a dead or failed worker, and leave none behind.

Run as a module, this is a worker process.
"""

import fcntl
import os
import shlex
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from phrasemill.runtime import environment
from phrasemill.runtime.beam_log import configure_beam_log
from phrasemill.runtime.loading import starting_up
from phrasemill.storage.files import write_text

_POLL_SECONDS = 0.1


class WorkerDiedError(Exception):
    """A worker process was killed or crashed."""


@contextmanager
def loopback_only() -> Iterator[None]:
    """Beam opens its unauthenticated ports on every interface, and has no option against it."""
    from grpc._server import _Server

    bind = _Server.add_insecure_port
    _Server.add_insecure_port = lambda server, address: bind(server, address.replace("[::]", "127.0.0.1"))
    try:
        yield
    finally:
        _Server.add_insecure_port = bind


def run_locally(build: Callable[[Any], None], workers: int, lifeline: Path) -> None:
    """One worker needs no process of its own. `lifeline` is a new file that the workers watch."""
    import apache_beam as beam
    from apache_beam.options.pipeline_options import PipelineOptions
    from apache_beam.runners.portability.fn_api_runner import FnApiRunner
    from apache_beam.transforms.environments import SubprocessSDKEnvironment

    # Beam's own `multi_processing` command fails on a path with a space.
    variables = [f"{name}={value}" for name, value in environment.ONE_THREAD.items()]
    command = shlex.join(["exec", "env", *variables, sys.executable, "-P", "-m", __name__, str(lifeline)])
    processes = SubprocessSDKEnvironment.from_command_string(command) if workers > 1 else None
    # FnApiRunner by name: DirectRunner would first try to download Prism.
    pipeline = beam.Pipeline(FnApiRunner(processes), PipelineOptions([], direct_num_workers=workers))
    build(pipeline)

    outcome: Future[None] = Future()

    def run() -> None:
        try:
            outcome.set_result(pipeline.run())
        except BaseException as error:
            outcome.set_exception(error)

    threading.excepthook = watch = _DeathWatch()
    with lifeline.open("w") as held, loopback_only():
        # Workers end when this lock is released, which the system does even for a killed driver.
        fcntl.flock(held, fcntl.LOCK_EX)
        # Beam waits for ever on a dead worker, so its thread must be one that can be left behind.
        threading.Thread(target=run, daemon=True).start()
        while not wait([outcome], _POLL_SECONDS).done:
            if _failure_file(lifeline).exists():
                raise RuntimeError(_failure_file(lifeline).read_text(encoding="utf-8"))
            if watch.report:
                break
    if watch.report and (not outcome.done() or outcome.exception()):
        raise WorkerDiedError(watch.report)
    outcome.result()


class _DeathWatch:
    """Beam tells of a dead worker only by exceptions in its threads.

    The watch stays after its job, since those threads also raise as the workers of a failed job end.
    """

    def __init__(self) -> None:
        self.report, self._older = "", set(threading.enumerate())
        hook = threading.excepthook
        self._usual: Callable[[Any], object] = hook._usual if isinstance(hook, _DeathWatch) else hook

    def __call__(self, event: threading.ExceptHookArgs) -> None:
        from grpc import RpcError

        if "Worker subprocess exited" in str(event.exc_value):
            if event.thread not in self._older:
                self.report = str(event.exc_value)
        elif not isinstance(event.exc_value, RpcError):
            self._usual(event)


def _failure_file(lifeline: Path) -> Path:
    return lifeline.with_suffix(".failure")


def _exit_with_job(lifeline: Path) -> None:
    try:
        with lifeline.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH)
    finally:
        os._exit(0)


def _work(lifeline: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    (ending := threading.Thread(target=_exit_with_job, args=(lifeline,), daemon=True)).start()
    configure_beam_log()
    # Beam's threads would print tracebacks in the moment between a driver's death and this process's.
    threading.excepthook = lambda _: None

    with starting_up():
        from apache_beam.runners.worker import sdk_worker, sdk_worker_main

    do_instruction = sdk_worker.SdkWorker.do_instruction

    def fail_at_once(worker: object, request: object) -> object:
        """Beam would print the traceback, and tell the driver only when the other workers are done."""
        try:
            return do_instruction(worker, request)
        except Exception:
            write_text(_failure_file(lifeline), traceback.format_exc())
            ending.join()
            raise

    sdk_worker.SdkWorker.do_instruction = fail_at_once
    # A worker shares the driver's standard error, so its log needs no second way there.
    del os.environ["LOGGING_API_SERVICE_DESCRIPTOR"]
    sdk_worker_main.main([])


if __name__ == "__main__":
    _work(Path(sys.argv[1]))
