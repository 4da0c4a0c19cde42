"""Submits a graph to the cluster that the environment names, and tells a runner's failures briefly."""

import io
import os
import re
import sys
import threading
import traceback
import uuid
from collections.abc import Callable
from contextlib import redirect_stderr, suppress
from importlib import import_module
from typing import Any

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.local_runner import loopback_only
from phrasemill.runtime import environment
from phrasemill.storage import locations
from phrasemill.storage.files import os_fault

_RUNNERS = {
    "dask": "apache_beam.runners.dask.dask_runner.DaskRunner",
    "portable": "PortableRunner",
    "flink": "FlinkRunner",
    "spark": "SparkRunner",
    "dataflow": "DataflowRunner",
}
_OPTIONS = "PHRASEMILL_BEAM_OPTIONS"
_CANCEL_SECONDS = 5

# A worker's exception reaches the driver as a line of a traceback, with the name of its step put in.
_STEP = r" \[while running '[^\n]*?'\]"
_OUR_FAULT = re.compile(rf"phrasemill[\w.]*Error: (.*?){_STEP}: (.*); (.*)")
_OS_FAULT = re.compile(rf"Error: \[Errno (\d+)\] (.*?)(?:: ['\"](.*)['\"])?{_STEP}")


def check_runner() -> None:
    """Refuse a wrong runner, option or storage before any work."""
    environment.beam_workers()
    if environment.beam_runner():
        cluster_runner()
    if environment.storage():
        folder = locations.shared_storage(fail_fast=True) / "jobs" / uuid.uuid4().hex
        locations.write_bytes(folder / "probe", b"")
        locations.remove_tree(folder)


def cluster_runner(job_name: str = "phrasemill", bundle_size: int = 1) -> tuple[Any, Any]:
    """Beam's runner and options, as the environment gives them. Only Dask must be told a bundle's size."""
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
        # With none of these, Dask would start a cluster of its own with a dashboard on every interface.
        if not (
            given & {"--dask_client_address", "--dask_scheduler_file"} or os.getenv("DASK_SCHEDULER_ADDRESS")
        ):
            raise PhrasemillError(_OPTIONS, "it names no scheduler", "add --dask_client_address=HOST:PORT")
        if not given & {"--dask_partition_size", "--dask_npartitions"}:
            flags.append(f"--dask_partition_size={bundle_size}")
    elif kind == "portable" and "--job_endpoint" not in given:
        raise PhrasemillError(_OPTIONS, "it names no job service", "add --job_endpoint=HOST:PORT")

    from apache_beam.options.pipeline_options import PipelineOptions
    from apache_beam.runners import create_runner

    try:
        runner = create_runner(_RUNNERS.get(kind, chosen))
    except (ImportError, AttributeError, TypeError) as error:
        remedy = "check the name and what is installed"
        raise PhrasemillError("PHRASEMILL_RUNNER", str(error), remedy) from error
    options = PipelineOptions([f"--job_name={job_name}", *flags])
    try:
        with redirect_stderr(complaint := io.StringIO()):
            known, found = options.get_all_options(), options.get_all_options(retain_unknown_options=True)
    except SystemExit as error:
        cause = complaint.getvalue().rpartition("error: ")[2].strip()
        raise PhrasemillError(_OPTIONS, cause, "correct it") from error
    # A portable runner's job service has options of its own, so only Dask's can be checked here.
    if kind == "dask" and (unknown := found.keys() - known.keys()):
        raise PhrasemillError(_OPTIONS, f"Beam has no option --{min(unknown)}", "check its spelling")
    if not environment.storage():
        cause = "it is not set, and a cluster's workers need storage that they share with the driver"
        remedy = "set it to s3://BUCKET/FOLDER, gs://BUCKET/FOLDER, or a folder that every worker mounts"
        raise PhrasemillError("PHRASEMILL_STORAGE", cause, remedy)
    return runner, options


def run_on_cluster(build: Callable[[Any], None], job_name: str, bundle_size: int) -> None:
    """To be called on the main thread, where Beam sets the signal handlers of its job servers."""
    import apache_beam as beam

    pipeline = beam.Pipeline(*cluster_runner(job_name, bundle_size))
    build(pipeline)
    with loopback_only():
        result, has_ended = pipeline.run(), False
        try:
            if (client := getattr(result, "client", None)) and not client.nthreads():
                print("warning: the Dask scheduler has no workers; waiting for one", file=sys.stderr)
            result.wait_until_finish()
            has_ended = True
        finally:
            # A cluster that has stopped answering must not hold the driver up.
            leaving = threading.Thread(target=_leave, args=(result, has_ended), daemon=True)
            leaving.start()
            leaving.join(_CANCEL_SECONDS)


def _leave(result: Any, has_ended: bool) -> None:
    with suppress(Exception):
        # Beam never closes its Dask client. Closing it also cancels what is left of the job.
        if client := getattr(result, "client", None):
            client.close()
        elif not has_ended:
            result.cancel()


def explained(title: str, error: Exception) -> Exception:
    """The fault inside a runner's report. A bug on this machine keeps its traceback."""
    if isinstance(error, PhrasemillError):
        return type(error)(re.sub(_STEP, "", error.place), error.cause, error.remedy)
    lines = "".join(traceback.format_exception_only(error)).splitlines()
    report = next((line for line in reversed(lines) if re.search(_STEP, line)), lines[0])
    if found := _OUR_FAULT.search(report):
        return PhrasemillError(*found.groups())
    if found := _OS_FAULT.search(report):
        return os_fault(OSError(int(found[1]), found[2], found[3]))
    if isinstance(error, OSError) and error.filename:
        return os_fault(error)
    if re.search(r"MemoryError\b", report):
        remedy = "run fewer workers on each machine or GPU, or lower corpus.shard_words"
        return PhrasemillError("a worker", "it ran out of memory", remedy)
    if runner := environment.beam_runner():
        remedy = f"check the cluster and {_OPTIONS}; PHRASEMILL_BEAM_LOG=info shows Beam's log"
        return PhrasemillError(title, f"the {runner} runner failed ({report.strip()[:400]})", remedy)
    return error
