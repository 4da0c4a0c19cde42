"""`phrasemill run` on real engines, from raw text through every corpus stage, for `make test-runners`."""

import gzip
import os
import sys
from contextlib import contextmanager
from pathlib import Path
from subprocess import STDOUT

import psutil
import pytest
from typer.testing import CliRunner

from phrasemill.cli.main import app
from phrasemill.settings.yaml_text import editing
from tests.clusters import engines
from tests.pipeline.operations import servers
from tests.pipeline.operations.helpers import as_lines, contents, hooked, parsed_lines, wait_for
from tests.samples import as_text, topic_documents

OUTPUTS = ["documents", "parsed", "vocabulary", "shards", "phrases", "inventory", "clusters"]
SETTINGS = [
    "parser.models=fast",
    "corpus.shard_words=500",
    "vocabulary.held_out=0.1",
    "inventory.min_count=2",
    "training.dimension=16",
    "clusters.count=4",
]
TEXTS = [as_text(document) for document in topic_documents(200, sentences=4)]
# The hook in a worker holds the parser up at this word, in the middle of a shard.
TEXTS[100] += " The staller waits."
CORPUS = {
    "a.jsonl.gz": gzip.compress(as_lines([*TEXTS, TEXTS[0], ""]) + b"{broken\n"),
    "b.txt": b"Rain fell.",
}
MINUTES = 20


def start_run(workspace, corpus, variables):
    options = [f"--set={setting}" for setting in SETTINGS]
    CliRunner().invoke(app, ["init", str(workspace), f"--corpus={corpus}", *options], catch_exceptions=False)
    with editing(workspace / "dvc.yaml") as dvc:
        dvc["stages"]["corpus"] = {"cmd": "true", "deps": [f"data/{name}" for name in OUTPUTS]}
    command = [Path(sys.executable).with_name("phrasemill"), "run", workspace, "corpus"]
    with workspace.with_suffix(".log").open("w") as log:
        return psutil.Popen(command, env=os.environ | variables, stdout=log, stderr=STDOUT)


def outputs(workspace, run):
    assert run.wait(MINUTES * 60) == 0, workspace.with_suffix(".log").read_text()
    return {name: contents(workspace / "data" / name) for name in OUTPUTS}


@pytest.fixture(scope="module")
def local_outputs(tmp_path_factory):
    root = tmp_path_factory.mktemp("local")
    (root / "corpus").mkdir()
    for name, data in CORPUS.items():
        (root / "corpus" / name).write_bytes(data)
    return outputs(root / "workspace", start_run(root / "workspace", root / "corpus", {}))


@contextmanager
def s3():
    with servers.serving_s3() as server:
        yield servers.s3_bucket(server.client)


@contextmanager
def gcs():
    with servers.serving_gcs() as client:
        yield servers.gcs_bucket(client)


@pytest.mark.parametrize(("engine", "storage"), [(engines.flink, s3), (engines.spark, gcs)])
def test_a_cluster_that_loses_a_worker_writes_the_local_runners_files(
    engine, storage, local_outputs, tmp_path
):
    faults, workspace, parsers = tmp_path / "faults", tmp_path / "workspace", {}
    with storage() as bucket, engines.running(engine, tmp_path, hooked(faults)) as cluster:
        for name, data in CORPUS.items():
            bucket.put(f"corpus/{name}", data)
        (faults / "staller").touch()
        variables = {
            "PHRASEMILL_RUNNER": engine.__name__,
            "PHRASEMILL_BEAM_OPTIONS": cluster.options,
            "PHRASEMILL_STORAGE": f"{bucket.url}/store",
            "JDK_JAVA_OPTIONS": cluster.java,
        }
        cluster.processes.append(run := start_run(workspace, f"{bucket.url}/corpus", variables))

        def stalled_worker_once_both_have_parsed():
            assert run.poll() is None, workspace.with_suffix(".log").read_text()
            lines = (faults / "parsed").read_text().splitlines() if (faults / "parsed").exists() else []
            for pid in {line.split()[0] for line in lines[:-1]} - parsers.keys():
                parsers[pid] = cluster.worker_of(int(pid))
            if set(parsers.values()) >= set(cluster.workers):
                return next((parsers.get(line.split()[0]) for line in lines if "staller" in line), None)
            return None

        engines.kill_tree(wait_for(stalled_worker_once_both_have_parsed, MINUTES * 60))
        (faults / "staller").unlink()
        # As a supervisor would. Flink needs a slot for each of a job's parallel tasks.
        cluster.add_worker()

        assert outputs(workspace, run) == local_outputs
        assert len({pid for pid, text in parsed_lines(faults) if "staller" in text}) == 2
        assert {key.split("/")[1] for key in bucket.keys("store/")} == {"objects", "parsed"}
        assert not (faults / "network").read_text()
