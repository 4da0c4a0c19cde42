import os
import signal
import time
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from phrasemill.datasets.manifests import read_table
from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.counting import count_keys
from phrasemill.pipeline.runner import run_tasks

# Workers cannot import this file, so they are given expressions.
evaluate = eval


def test_two_workers_share_the_tasks_and_listen_on_loopback_only(monkeypatch):
    monkeypatch.setenv("PHRASEMILL_WORKERS", "2")
    listening = (
        f"[c.laddr.ip for c in __import__('psutil').Process({os.getpid()}).net_connections() if not c.raddr]"
    )
    results = run_tasks(
        "test", evaluate, [f"({n}, __import__('os').getpid(), {listening})" for n in range(5)]
    )
    assert [number for number, _, _ in results] == list(range(5))
    assert len({worker for _, worker, _ in results} - {os.getpid()}) == 2
    assert {address.removeprefix("::ffff:") for *_, addresses in results for address in addresses} == {
        "127.0.0.1"
    }


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_killed_worker_is_an_error_and_leaves_no_process(monkeypatch):
    monkeypatch.setenv("PHRASEMILL_WORKERS", "2")
    before = set(psutil.Process().children(recursive=True))
    tasks = [f"__import__('signal').raise_signal({int(signal.SIGKILL)})", "__import__('time').sleep(300)"]
    with pytest.raises(PhrasemillError, match="a Beam worker stopped"):
        run_tasks("test", evaluate, tasks)
    for _ in range(300):
        if not (left := set(psutil.Process().children(recursive=True)) - before):
            break
        time.sleep(0.1)
    assert not left


def test_a_workers_error_arrives_as_it_was_raised():
    with pytest.raises(PhrasemillError, match=r"^/nowhere: this shard is missing"):
        run_tasks("test", read_table, [Path("/nowhere")])
    with pytest.raises(FileNotFoundError, match="nowhere"):
        run_tasks("test", Path.read_bytes, [Path("/nowhere")])
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        run_tasks("test", evaluate, ["1 / 0"])


def test_counts_merge_across_many_partitions(tmp_path):
    paths = [tmp_path / f"{number}.parquet" for number in range(300)]
    for number, path in enumerate(paths):
        pq.write_table(pa.table({"key": ["all", f"k{number % 7}"], "count": [1, number]}), path)
    counts = count_keys("test", pq.read_table, paths, tmp_path / "out", pa.Table.combine_chunks)
    expected = {"all": 300} | {f"k{rest}": sum(range(rest, 300, 7)) for rest in range(7)}
    assert sorted(zip(*counts.to_pydict().values(), strict=True)) == sorted(expected.items())
    assert not list((tmp_path / "out").iterdir())
