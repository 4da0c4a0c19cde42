"""Jobs on this machine's runner."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import apache_beam as beam
import psutil
import pyarrow as pa
import pytest
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from phrasemill.datasets.manifests import read_table
from phrasemill.errors import PhrasemillError
from phrasemill.pipeline import jobs, local_runner
from phrasemill.pipeline.counting import CountKeys, Gather
from phrasemill.pipeline.runners import explained
from phrasemill.runtime import environment
from tests.pipeline.operations.helpers import parse, run_each, wait_for
from tests.samples import write_documents


@contextmanager
def leaving_no_process():
    before = set(psutil.Process().children(recursive=True))
    yield
    wait_for(lambda: not set(psutil.Process().children(recursive=True)) - before, 30)


def test_two_workers_share_the_shards_by_size_and_listen_on_loopback_only(monkeypatch):
    monkeypatch.setenv("PHRASEMILL_WORKERS", "2")
    driver, sizes = os.getpid(), [9, 1, 9, 1, 5, 5]

    def look(size):
        return (
            size,
            os.getpid(),
            {c.laddr.ip for c in psutil.Process(driver).net_connections() if not c.raddr},
        )

    results = run_each(look, sizes, sizes)
    assert [size for size, _, _ in results] == sizes
    workers = {worker for _, worker, _ in results} - {driver}
    assert [sum(size for size, own, _ in results if own == worker) for worker in workers] == [15, 15]
    assert {ip.removeprefix("::ffff:") for *_, addresses in results for ip in addresses} == {"127.0.0.1"}
    assert not list(environment.cache_folder().glob("jobs/*"))


def test_a_few_quick_shards_start_no_worker_unless_workers_are_asked_for(monkeypatch):
    monkeypatch.delenv("PHRASEMILL_WORKERS")
    monkeypatch.setattr(environment, "available_cores", lambda: 4)
    run, started = local_runner.run_locally, []
    monkeypatch.setattr(
        local_runner,
        "run_locally",
        lambda build, workers, path: started.append(workers) or run(build, 1, path),
    )
    for shards, is_slow in ((63, False), (64, False), (200, False), (3, True)):
        jobs.Job("test", __name__).run(beam.Filter(bool), range(shards), is_slow=is_slow)
    assert started == [1, 2, 4, 3]


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_workers_that_keep_dying_are_an_error_and_leave_no_process(monkeypatch):
    monkeypatch.setenv("PHRASEMILL_WORKERS", "2")
    with leaving_no_process(), pytest.raises(PhrasemillError, match="a Beam worker stopped"):
        run_each(lambda dies: signal.raise_signal(signal.SIGKILL) if dies else time.sleep(300), [True, False])


def test_one_workers_error_ends_the_job_at_once_and_in_one_line(monkeypatch, capfd):
    monkeypatch.setenv("PHRASEMILL_WORKERS", "2")
    with (
        leaving_no_process(),
        pytest.raises(PhrasemillError, match=r"^/nowhere: this shard is missing.*again$"),
    ):
        run_each(lambda path: read_table(path) if path else time.sleep(3000), [None, Path("/nowhere")])
    assert "Traceback" not in capfd.readouterr().err


def test_the_systems_errors_are_short_and_a_bug_stays_one():
    with pytest.raises(PhrasemillError, match=r"^/now here: No such file or directory; check the path"):
        run_each(Path.read_bytes, [Path("/now here")])
    with pytest.raises(ZeroDivisionError):
        run_each(lambda number: 1 / number, [0])


def test_a_fault_is_found_inside_a_java_runners_report():
    report = (
        "Pipeline 1 failed in state FAILED: java.lang.RuntimeException: Error received from SDK harness\n"
        "phrasemill.errors.PhrasemillError: a.gz [while running 'Ingest/Read']: it is cut; get it again\n"
        "\tat org.apache.beam.runners.fnexecution.control.FnApiControlClient.onNext(FnApiControlClient.java)"
    )
    assert str(explained("ingest", RuntimeError(report))) == "a.gz: it is cut; get it again"


def test_the_progress_bar_moves_while_the_job_runs(tmp_path, monkeypatch):
    @contextmanager
    def bar(*_):
        yield SimpleNamespace(n=0, update=lambda amount: (tmp_path / str(amount)).touch())

    monkeypatch.setattr(jobs, "progress_bar", bar)
    first_is_shown = partial(wait_for, (tmp_path / "7").exists, 30)
    assert run_each(lambda waits: waits and first_is_shown(), [False, True], [7, 3]) == [False, True]


def test_counts_merge_across_many_partitions():
    def count(number):
        return pa.table({"key": ["all", f"k{number % 7}", f"own {number}"], "count": [1, number, 1]})

    job = jobs.Job("test", __name__)
    (counts,) = job.combine(CountKeys(job, count, 600) | Gather(pa.Table.combine_chunks), range(600))
    expected = {"all": 600} | {f"k{rest}": sum(range(rest, 600, 7)) for rest in range(7)}
    expected |= {f"own {number}": 1 for number in range(600)}
    assert sorted(zip(*counts.to_pydict().values(), strict=True)) == sorted(expected.items())


def test_documents_sentences_and_drops_are_counters_of_named_steps(tmp_path, monkeypatch):
    run, results = FnApiRunner.run_pipeline, []
    monkeypatch.setattr(
        FnApiRunner, "run_pipeline", lambda *given: results.append(run(*given)) or results[-1]
    )
    parse(write_documents(tmp_path / "first", [["Snow fell."]]), tmp_path)
    parse(write_documents(tmp_path / "in", [["Rain fell. Cats sleep.", ""], ["Snow fell."]]), tmp_path)
    found = results[-1].metrics().query(beam.metrics.MetricsFilter().with_namespace("phrasemill"))["counters"]
    counters = {(c.key.step.rpartition("/")[2], c.key.metric.name): c.committed for c in found}
    assert counters == {
        ("Parse", "documents"): 1,
        ("Parse", "sentences"): 2,
        ("Parse", "tokens"): 6,
        ("Parse", "dropped_documents_without_words"): 1,
        ("Reuse cached parses", "cached_shards"): 1,
        ("Reuse cached parses", "documents"): 1,
        ("Reuse cached parses", "sentences"): 1,
        ("Reuse cached parses", "tokens"): 3,
    }


def test_beams_log_is_silent_until_it_is_asked_for(tmp_path):
    (tmp_path / "a.txt").write_text("Rain fell.")
    (tmp_path / "params.yaml").write_text("corpus: {sources: [a.txt]}")

    def errors(level):
        command = [Path(sys.executable).with_name("phrasemill"), "stage", "ingest"]
        variables = os.environ | {"PHRASEMILL_BEAM_LOG": level}
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True).stderr

    assert all(line.startswith("ingest: ") for line in errors("").splitlines())
    assert "DEBUG apache_beam." in errors("debug")
    assert errors("loud").startswith("error: PHRASEMILL_BEAM_LOG: 'loud' is not a level")


def test_a_shard_that_the_runner_drops_is_submitted_again_and_never_left_out(tmp_path):
    def drop_once(pair):
        is_first_try = not (mark := tmp_path / str(pair[0])).exists()
        mark.touch()
        return not (is_first_try and pair[1] == "b")

    assert jobs.Job("test", __name__).run(beam.Filter(drop_once), list("abc")) == list("abc")
    with pytest.raises(PhrasemillError, match=r"test: the runner (gave no result|ended without results)"):
        jobs.Job("test", __name__).run(beam.Filter(lambda pair: pair[1] != "b"), list("abc"))
