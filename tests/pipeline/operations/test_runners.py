"""Every corpus stage on Dask and through a portable job service, against the local runner's files."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from phrasemill.datasets.manifests import read_table
from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.baselines.dual_space import build_spaces
from phrasemill.model.folder import save_model
from phrasemill.parsing.install import check_parser_device
from phrasemill.pipeline import counting, jobs
from phrasemill.pipeline.common_phrases import common_phrases
from phrasemill.pipeline.parse_cache import uncached_shards
from phrasemill.pipeline.readers import multistream
from phrasemill.pipeline.runners import check_runner
from phrasemill.pipeline.stages.clusters import build_clusters
from phrasemill.pipeline.stages.inventory import build_inventory
from phrasemill.pipeline.stages.lessons import choose_texts, write_lessons
from phrasemill.pipeline.stages.phrases import build_phrases
from phrasemill.pipeline.stages.refill import refill_cache
from phrasemill.pipeline.stages.shards import build_shards
from phrasemill.pipeline.stages.teach import teach
from phrasemill.pipeline.stages.vocabulary import build_vocabulary
from phrasemill.pipeline.transfers import SharedFile, share_file
from phrasemill.settings.file import validate
from phrasemill.settings.parsing import ClusterSettings
from phrasemill.teacher import TeacherTokenizer, find_teacher
from tests.pipeline.ingest.test_remote import ARTICLES, multistream_dump
from tests.pipeline.operations.helpers import (
    as_lines,
    contents,
    hooked,
    ingest_and_parse,
    parse,
    parsed_lines,
    run_each,
    wait_for,
)
from tests.pipeline.operations.hooks.loopback import confine
from tests.samples import as_text, topic_documents, write_documents
from tests.teacher import write_teacher

SETTINGS = validate({"vocabulary": {"held_out": 0.1, "max_words": 40}, "inventory": {"min_count": 2}}, "test")
TEXTS = [as_text(document) for document in topic_documents(120, sentences=4)]
CORPUS = {
    "a.jsonl.gz": gzip.compress(as_lines([*TEXTS, TEXTS[0], ""]) + b"{broken\n"),
    **{f"wiki-{name}": data for name, data in multistream_dump(ARTICLES).items()},
}
# This path leads each process to its own working folder, so no worker can open the driver's files.
PRIVATE = Path("/proc/self/cwd")


def corpus_stages(source, folder):
    """Every file that the stages write, and the counts that they hand on."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(multistream, "RANGE_BYTES", 1500)
        patch.setattr(jobs, "_QUICK_SHARDS_PER_BUNDLE", 3)
        patch.setattr(counting, "_SHARDS_PER_BATCH", 2)
        patch.setattr(counting, "_SHARDS_PER_PARTITION", 2)
        parsed, _ = ingest_and_parse([source], folder, shard_words=1000)
        vocabulary = build_vocabulary(parsed, SETTINGS.vocabulary, folder / "vocabulary").folder
        build_shards(parsed, vocabulary, SETTINGS.vocabulary.held_out, SETTINGS.trees, folder / "shards")
        phrases = build_phrases(
            parsed, vocabulary, SETTINGS.vocabulary.held_out, SETTINGS.phrases, folder / "phrases"
        )
        inventory = build_inventory(parsed, vocabulary, SETTINGS.inventory, 0.1, folder / "inventory")
        words = read_vocabulary(vocabulary)
        vectors = {"input": np.random.default_rng(0).normal(size=(len(words), 4)).astype(np.float32)}
        save_model(
            folder / "weights", name="random", kind="additive", vocabulary=words, tensors=vectors, info={}
        )
        build_clusters(folder / "weights", ClusterSettings(count=3), folder / "clusters")
        pairs = build_spaces(parsed, vocabulary, 0.1, folder / "dual-space")
        commonest = common_phrases(phrases, 20)
        tokenizer = TeacherTokenizer(teacher := write_teacher(folder / "teacher"))
        texts = choose_texts(parsed, 0.1, 300, tokenizer)
        # One text, so that only one worker spends seconds on loading the teacher's libraries.
        lessons = write_lessons(dict([texts.popitem()]), tokenizer, folder / "lessons")
        teach(lessons, find_teacher(str(teacher)), "cpu", False, folder / "taught")
    assert len(parsed.paths) > 3
    assert min(inventory.manifest.counts["rows"], pairs, len(commonest)) > 0
    return contents(folder) | {"commonest": commonest.to_pylist(), "texts": texts}


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    root = tmp_path_factory.mktemp("local")
    (root / "corpus").mkdir()
    for name, data in CORPUS.items():
        (root / "corpus" / name).write_bytes(data)
    return SimpleNamespace(corpus=root / "corpus", outputs=corpus_stages(root / "corpus", root / "out"))


@pytest.fixture(scope="module")
def dask_cluster(s3_server, tmp_path_factory):
    root, processes = tmp_path_factory.mktemp("cluster"), []
    (root / "faults").mkdir()
    confine(network := root / "faults/network")

    def start(name, *arguments):
        (home := root / name).mkdir()
        own = {"HOME": str(home), "TMPDIR": str(home), "PHRASEMILL_CACHE": str(home)} | hooked(
            root / "faults"
        )
        addresses = ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
        with (root / f"{name}.log").open("w") as log:
            command = [sys.executable, "-m", "dask", *arguments, *addresses]
            processes.append(subprocess.Popen(command, cwd=home, env=os.environ | own, stderr=log))

    try:
        start("scheduler", "scheduler", "--port=0", f"--scheduler-file={root / 'scheduler.json'}")
        wait_for(lambda: (root / "scheduler.json").exists() and (root / "scheduler.json").stat().st_size)
        address = json.loads((root / "scheduler.json").read_bytes())["address"]
        for name in ("first", "second"):
            start(name, "worker", address, "--nthreads=1", "--no-nanny")
        wait_for(lambda: (root / "scheduler.log").read_text().count("Starting worker compute stream") == 2)
        yield SimpleNamespace(address=address, faults=root / "faults", workers=processes[1:])
        assert not network.read_text()
    finally:
        network.unlink()
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def dask(dask_cluster, bucket, tmp_path, monkeypatch):
    monkeypatch.setenv("PHRASEMILL_RUNNER", "dask")
    monkeypatch.setenv("PHRASEMILL_BEAM_OPTIONS", f"--dask_client_address={dask_cluster.address}")
    monkeypatch.setenv("PHRASEMILL_STORAGE", f"{bucket.url}/work")
    monkeypatch.chdir(tmp_path)
    parsed_lines(dask_cluster.faults)
    return dask_cluster


def test_dask_workers_with_disks_of_their_own_write_the_local_runners_files(local, dask, bucket):
    for name, data in CORPUS.items():
        bucket.put(f"corpus/{name}", data)
    assert corpus_stages(f"{bucket.url}/corpus", PRIVATE / "out") == local.outputs
    # Most of the text is in one file, and both workers parsed some of that.
    parsers = {process for process, text in parsed_lines(dask.faults) if text in TEXTS}
    assert parsers == {str(worker.pid) for worker in dask.workers}
    assert {key.split("/")[1] for key in bucket.keys("work/")} == {"objects", "parsed", "taught"}
    assert not list(Path(os.environ["PHRASEMILL_CACHE"]).glob("parsed"))

    shutil.copytree(local.corpus, "moved")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(multistream, "RANGE_BYTES", 1500)
        parsed, reused = ingest_and_parse([PRIVATE / "moved"], PRIVATE / "again", shard_words=1000)
    assert (reused, parsed_lines(dask.faults)) == (len(parsed.paths), [])
    assert contents(PRIVATE / "again").items() <= local.outputs.items()


def test_a_portable_job_service_writes_the_local_runners_files(local, tmp_path, monkeypatch):
    from apache_beam.runners.portability.local_job_service import LocalJobServicer

    service = LocalJobServicer()
    monkeypatch.setattr(service, "get_service_address", lambda: "127.0.0.1")
    endpoint = f"127.0.0.1:{service.start_grpc_server()}"
    monkeypatch.setenv("PHRASEMILL_RUNNER", "PortableRunner")
    options = f"--job_endpoint={endpoint} --environment_type=LOOPBACK"
    # Beam would otherwise run `pip freeze` for each job.
    monkeypatch.setenv(
        "PHRASEMILL_BEAM_OPTIONS", f"{options} --experiments=disable_logging_submission_environment"
    )
    monkeypatch.setenv("PHRASEMILL_STORAGE", str(tmp_path / "mounted"))
    try:
        assert corpus_stages(local.corpus, tmp_path / "out") == local.outputs
        assert len(service._jobs) == 14
        shutil.rmtree(tmp_path / "mounted/parsed")
        assert refill_cache(uncached := uncached_shards(tmp_path / "out/parsed")) == len(uncached) > 3
        assert not uncached_shards(tmp_path / "out/parsed")
    finally:
        service.stop()


def undisturbed(shards, folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("PHRASEMILL_RUNNER", "local")
        patch.setenv("PHRASEMILL_STORAGE", "")
        return contents(parse(write_documents(folder / "in", shards), folder)[0].folder)


def test_dask_outlasts_storage_that_answers_500_for_a_while(dask, s3_server, tmp_path, monkeypatch):
    shards = [TEXTS[:5], TEXTS[5:10], TEXTS[10:15]]
    expected, refused, since = undisturbed(shards, tmp_path / "calm", monkeypatch), [], []

    def fails(_, path):
        """For two seconds, from the moment that a worker first looks in the cache."""
        since.extend([time.monotonic()] * ("/parsed/" in path))
        refused.append(bool(since) and time.monotonic() < since[0] + 2)
        return refused[-1]

    s3_server.fails = fails
    assert contents(parse(write_documents(PRIVATE / "in", shards), PRIVATE)[0].folder) == expected
    assert sum(refused) >= 3


def test_a_damaged_copy_in_storage_is_named_and_a_rerun_gets_there(dask, bucket):
    def read_on_a_worker():
        return run_each(SharedFile.read_table, [share_file(path)])

    (path,) = write_documents(PRIVATE / "in", [["Rain fell."]]).paths
    expected = read_on_a_worker()
    (key,) = bucket.keys("work/objects")
    bucket.put(key, b"Something else.")
    with pytest.raises(PhrasemillError, match=r"this copy of 0\.parquet was damaged.*run again"):
        read_on_a_worker()
    assert read_on_a_worker() == expected == [read_table(path)]


def test_a_workers_faults_are_told_in_the_drivers_terms(dask, monkeypatch):
    (PRIVATE / "damaged").write_bytes(b"Not Parquet.")
    with pytest.raises(PhrasemillError, match=r"^/proc/self/cwd/damaged: this shard is missing or damaged"):
        run_each(SharedFile.read_table, [share_file(PRIVATE / "damaged")])
    with monkeypatch.context() as patch:
        patch.setenv("PHRASEMILL_STORAGE", str(PRIVATE / "unmounted"))
        with pytest.raises(PhrasemillError, match="a worker cannot see this folder; mount"):
            run_each(abs, [1])
    monkeypatch.setattr(jobs, "code_digest", lambda _: "another")
    with pytest.raises(PhrasemillError, match=r"^a worker: it has another version of phrasemill; install"):
        run_each(abs, [1])


def test_dask_survives_a_worker_killed_in_a_shard(dask, tmp_path, monkeypatch):
    """Last, since it leaves one worker."""
    shards = [TEXTS[:5], [*TEXTS[5:8], "The killer waits.", TEXTS[9]], TEXTS[10:15], TEXTS[15:20]]
    expected = undisturbed(shards, tmp_path / "calm", monkeypatch)
    (dask.faults / "killer").touch()
    assert contents(parse(write_documents(PRIVATE / "in", shards), PRIVATE)[0].folder) == expected
    assert {worker.poll() for worker in dask.workers} == {None, -9}


@pytest.mark.parametrize(
    ("runner", "options", "storage", "message"),
    [
        ("dusk", "", "x", "PHRASEMILL_RUNNER: there is no runner 'dusk'; use local, dask"),
        ("dask", "", "x", "names no scheduler; add --dask_client_address"),
        ("portable", "", "x", "names no job service; add --job_endpoint"),
        ("dask", "--dask_client_address=127.0.0.1:1", "", "PHRASEMILL_STORAGE: it is not set"),
        ("dask", "--dask_client_address=127.0.0.1:1 --dask_timeout=1", "x", "no option --dask_timeout"),
        ("dask", "--dask_client_address=127.0.0.1:1 --dask_npartitions=a", "x", "invalid int value: 'a'"),
        ("flink", "--runner=SparkRunner", "x", "it names a runner"),
        ("spark", "--job_name='open", "x", "no closing quotation"),
        ("local", "", "ftp://host", "PHRASEMILL_STORAGE: ftp://host is no storage"),
    ],
)
def test_a_wrong_environment_is_refused_before_any_work(runner, options, storage, message, monkeypatch):
    monkeypatch.delenv("DASK_SCHEDULER_ADDRESS", raising=False)
    for name, value in {"RUNNER": runner, "BEAM_OPTIONS": options, "STORAGE": storage}.items():
        monkeypatch.setenv(f"PHRASEMILL_{name}", value)
    with pytest.raises(PhrasemillError, match=message):
        check_runner()


class MainThreadRunner(FnApiRunner):
    """Sets a signal's handler, as Beam does when it starts the job server of Flink or Spark."""

    def run_pipeline(self, pipeline, options):
        signal.signal(signal.SIGINT, signal.getsignal(signal.SIGINT))
        return super().run_pipeline(pipeline, options)


def test_a_clusters_job_is_submitted_from_the_main_thread(tmp_path, monkeypatch):
    monkeypatch.setenv("PHRASEMILL_RUNNER", f"{__name__}.MainThreadRunner")
    monkeypatch.setenv("PHRASEMILL_STORAGE", str(tmp_path))
    assert run_each(abs, [-1, -2]) == [1, 2]


def test_only_this_machines_runner_needs_the_parsers_gpu_here(monkeypatch):
    with pytest.raises(PhrasemillError, match=r"parser\.device: it is cuda:99"):
        check_parser_device("cuda:99")
    monkeypatch.setenv("PHRASEMILL_RUNNER", "flink")
    check_parser_device("cuda:99")
