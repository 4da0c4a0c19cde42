"""What goes wrong on one machine. Each fault ends with the files of an undisturbed run."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from threading import Barrier
from types import SimpleNamespace

import psutil
import pyarrow.parquet as pq
import pytest

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.errors import PhrasemillError
from phrasemill.parsing import parser as parser_module
from phrasemill.parsing.install import install_parser
from phrasemill.pipeline.crashes import parse_around_crashes
from phrasemill.pipeline.parse_cache import ParseCache
from phrasemill.pipeline.stages import ingest as ingest_stage
from phrasemill.pipeline.stages import parse as parse_stage
from phrasemill.runtime import environment
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.settings.parsing import ParserSettings
from phrasemill.workspace import layout
from tests.pipeline.operations.helpers import (
    as_lines,
    contents,
    hooked,
    is_alive,
    parse,
    parsed_lines,
    wait_for,
)
from tests.samples import as_text, topic_documents, write_documents

TEXTS = [as_text(document) for document in topic_documents(40, sentences=2)]
STAGE = [Path(sys.executable).with_name("phrasemill"), "stage", "parse"]


def undisturbed(documents, folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PHRASEMILL_CACHE", str(folder / "cache"))
        patch.setenv("PHRASEMILL_WORKERS", "1")
        return parse(documents, folder)[0]


def cache_entries():
    return list(environment.cache_folder().glob("parsed/*/*.parquet"))


@pytest.fixture
def workspace(tmp_path):
    """A folder in which the `parse` stage can be started as a process, with faults."""
    folder, started = tmp_path / "workspace", []
    install_parser("fast", folder / layout.PARSER)
    (folder / layout.PARAMS).write_text("parser: {models: fast}")

    def start(command=STAGE, workers=1, **options):
        variables = os.environ | hooked(tmp_path / "faults") | {"PHRASEMILL_WORKERS": str(workers)}
        variables["PATH"] = f"{STAGE[0].parent}:{os.defpath}"
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        # A shell starts its background jobs with SIGINT ignored, and their children would inherit that.
        options.setdefault("preexec_fn", partial(signal.signal, signal.SIGINT, signal.SIG_DFL))
        started.append(psutil.Popen(command, cwd=folder, env=variables, process_group=0, **output, **options))
        return started[-1]

    def start_and_stall(*arguments, **options):
        (tmp_path / "faults").mkdir(exist_ok=True)
        (tmp_path / "faults/staller").touch()
        (tmp_path / "faults/stalled").unlink(missing_ok=True)
        process = start(*arguments, **options)
        wait_for(lambda: (tmp_path / "faults/stalled").exists() or process.poll() is not None)
        assert process.poll() is None, process.communicate()
        return process, process.children(recursive=True)

    def rerun():
        """In this process, with no faults."""
        shutil.rmtree(folder / layout.PARSED, ignore_errors=True)
        return parse(open_dataset(folder / layout.DOCUMENTS, schemas.DOCUMENTS), folder / "data")

    yield SimpleNamespace(folder=folder, start=start, start_and_stall=start_and_stall, rerun=rerun)
    (tmp_path / "faults/staller").unlink(missing_ok=True)
    for process in filter(is_alive, started):
        process.kill()


def test_workers_that_are_killed_or_segfault_are_replaced(tmp_path, monkeypatch, capsys):
    """One worker is killed by chance, and one by a document that would kill any."""
    killer, segfault = [*TEXTS[:9], "The killer waits."], [TEXTS[10], "A segfault waits."]
    documents = write_documents(tmp_path / "in", [killer, segfault, TEXTS[20:21]])
    for name, value in (hooked(tmp_path / "faults") | {"PHRASEMILL_WORKERS": "2"}).items():
        monkeypatch.setenv(name, value)
    for fault in ("killer", "segfault"):
        (tmp_path / "faults" / fault).touch()
    before = set(psutil.Process().children(recursive=True))
    parsed, _ = parse(documents, tmp_path)

    assert "starting new workers" in capsys.readouterr().err
    assert not (tmp_path / "faults/killer").exists()
    without = write_documents(tmp_path / "without", [killer, segfault[:1], TEXTS[20:21]])
    assert parsed.read() == undisturbed(without, tmp_path / "calm").read()
    assert json.loads((parsed.folder / "dropped.jsonl").read_bytes()) == {
        "reason": "documents that crash the parser",
        "place": "1:1",
        "text": "the parser's process died (Segmentation fault)",
    }
    wait_for(lambda: not any(map(is_alive, set(psutil.Process().children(recursive=True)) - before)), 10)


def test_documents_that_raise_are_set_aside_by_id_also_from_the_cache(tmp_path, monkeypatch, capsys):
    normalize = parser_module.normalize
    monkeypatch.setattr(
        parser_module, "normalize", lambda text: 1 / 0 if "poison" in text else normalize(text)
    )
    texts = ["A poison came first.", *TEXTS[:6], "", "More poison.", TEXTS[7]]
    documents = write_documents(tmp_path / "in", [texts])
    harmless = write_documents(tmp_path / "harmless", [["" if "poison" in text else text for text in texts]])
    expected = undisturbed(harmless, tmp_path / "calm").read()
    for from_cache in (0, 1):
        parsed, reused = parse(documents, tmp_path / str(from_cache))
        assert (parsed.read(), reused) == (expected, from_cache)
        assert parsed.manifest.dropped == {"documents that crash the parser": 2, "documents without words": 1}
        saved = map(json.loads, (parsed.folder / "dropped.jsonl").read_bytes().splitlines())
        assert [(row["place"], row["text"]) for row in saved] == [
            (doc_id, "ZeroDivisionError: division by zero") for doc_id in ("0:0", "0:8")
        ]
        assert "warning: 0:0: it crashes the parser" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("fault", "message"), [(ValueError("no weights"), "no weights"), (MemoryError(), "ran out of memory")]
)
def test_a_fault_that_is_not_a_documents_sets_nothing_aside(tmp_path, monkeypatch, fault, message):
    def fail(_):
        raise fault

    monkeypatch.setattr(parser_module, "normalize", fail)
    with pytest.raises((ValueError, PhrasemillError), match=message):
        parse(write_documents(tmp_path / "in", [TEXTS[:4]]), tmp_path)
    assert not cache_entries()


def test_a_file_killed_after_three_shards_reuses_them_and_has_every_id_once(workspace, tmp_path):
    texts = [f"Staller {number} sleeps." for number in range(10_001)]
    (tmp_path / "one.jsonl").write_bytes(as_lines(texts))
    corpus = CorpusSettings(sources=[str(tmp_path / "one.jsonl")], shard_words=5000)
    documents = ingest_stage.ingest(corpus, workspace.folder / layout.DOCUMENTS)
    # The largest shards go first, so the stall is planted in the fourth largest.
    fourth = sorted(documents.manifest.shards, key=lambda shard: -shard.counts["words"])[3]
    table = pq.read_table(path := documents.folder / fourth.file)
    pq.write_table(table.set_column(1, "text", [["A staller.", *table["text"].to_pylist()[1:]]]), path)

    driver, _ = workspace.start_and_stall()
    driver.kill()
    driver.communicate()
    assert not (workspace.folder / layout.PARSED / "manifest.json").exists()
    parsed, reused = workspace.rerun()
    assert reused == 3
    assert parsed.read()["doc_id"].to_pylist() == [f"one.jsonl:{number}" for number in range(1, 10_002)]
    assert contents(parsed.folder) == contents(undisturbed(documents, tmp_path / "calm").folder)


def test_ctrl_c_and_a_killed_dvc_leave_no_process_and_listen_on_loopback_only(
    workspace, tmp_path, monkeypatch
):
    monkeypatch.setenv("SHELL", "/bin/sh")  # as under cron
    shards = [[TEXTS[0], "A staller waits."], TEXTS[1:2]]
    documents = write_documents(workspace.folder / layout.DOCUMENTS, shards)
    stages = "stages: {parse: {cmd: exec phrasemill stage parse, outs: [data/parsed]}}"
    (workspace.folder / "dvc.yaml").write_text(stages)
    (workspace.folder / ".dvc").mkdir()
    (workspace.folder / ".dvc/config").write_text("[core]\nno_scm = true\ncheck_update = false\n")

    dvc, others = workspace.start_and_stall([sys.executable, "-m", "dvc", "repro"], workers=2)
    assert len(others) >= 3
    sockets = [socket for process in others for socket in process.net_connections() if not socket.raddr]
    assert {socket.laddr.ip.removeprefix("::ffff:") for socket in sockets} == {"127.0.0.1"}
    dvc.kill()
    dvc.wait()
    wait_for(lambda: not any(map(is_alive, others)), 10)

    driver, others = workspace.start_and_stall(workers=2)
    assert len(others) >= 2
    os.killpg(driver.pid, signal.SIGINT)
    _, errors = driver.communicate(timeout=20)
    assert driver.returncode == 130
    assert "Traceback" not in errors
    wait_for(lambda: not any(map(is_alive, others)), 10)
    assert contents(workspace.rerun()[0].folder) == contents(undisturbed(documents, tmp_path / "calm").folder)


def test_a_disk_that_takes_no_more_is_named_and_a_rerun_gets_there(workspace, tmp_path):
    """A limit on the size of files stands for a full disk, which only root could make."""
    documents = write_documents(workspace.folder / layout.DOCUMENTS, [TEXTS])
    expected = contents(workspace.rerun()[0].folder)
    shutil.rmtree(workspace.folder / layout.PARSED)
    limit = len(expected["0.parquet"]) // 2
    driver = workspace.start(preexec_fn=partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit)))
    error = driver.communicate(timeout=60)[1].splitlines()[-1]
    assert error.startswith(f"error: {workspace.folder / layout.PARSED / documents.paths[0].name}: ")
    assert error.endswith("File too large; check the path, its permissions and free space")
    assert not list((workspace.folder / layout.PARSED).iterdir())
    assert not parsed_lines(tmp_path / "faults")
    assert contents(workspace.rerun()[0].folder) == expected


def test_every_task_run_twice_at_once_gives_the_same_files(tmp_path, monkeypatch):
    (tmp_path / "a.jsonl").write_bytes(as_lines(TEXTS))
    corpus = CorpusSettings(sources=[str(tmp_path / "a.jsonl")], shard_words=200)
    calm = ingest_stage.ingest(corpus, tmp_path / "calm/documents")
    undisturbed(calm, tmp_path / "calm")
    shutil.rmtree(tmp_path / "calm/cache")

    def twice_at_once(handle):
        def both(*arguments):
            with ThreadPoolExecutor(2) as pool:
                return list(pool.map(lambda _: handle(*arguments), range(2)))[1]

        return both

    # Neither finds the other's entry, and they write theirs at the same moment.
    together, put = Barrier(2), ParseCache.put
    monkeypatch.setattr(ParseCache, "put", lambda *arguments: (together.wait(60), put(*arguments)))
    for step in (ingest_stage._ReadIntoSpool, ingest_stage._WriteShard, parse_stage._ParseShard):
        monkeypatch.setattr(step, "handle", twice_at_once(step.handle))
    parsed, _ = parse(ingest_stage.ingest(corpus, tmp_path / "twice/documents"), tmp_path / "twice")
    assert contents(tmp_path / "twice") == contents(tmp_path / "calm")
    assert len(contents(environment.cache_folder())) == len(cache_entries()) == len(parsed.paths) > 1


@pytest.mark.parametrize("suffix", [".index", ".json", ".blocks"])
def test_a_damaged_spool_of_a_failed_ingest_is_read_again(tmp_path, monkeypatch, suffix):
    (tmp_path / "a.jsonl").write_bytes(as_lines(TEXTS) + b"{broken\n")
    corpus = CorpusSettings(sources=[str(tmp_path / "a.jsonl")])
    expected = contents(ingest_stage.ingest(corpus, tmp_path / "calm").folder)
    with pytest.raises(PhrasemillError, match="records are broken"):
        ingest_stage.ingest(corpus.model_copy(update={"max_broken_share": 0}), tmp_path / "out")
    (path,) = environment.cache_folder().glob(f"ingest/*/*{suffix}")
    data = bytearray(path.read_bytes())
    data[3] ^= 1
    path.write_bytes(data)
    if suffix == ".blocks":
        with pytest.raises(PhrasemillError, match="is damaged; run again"):
            ingest_stage.ingest(corpus, tmp_path / "out")
    assert contents(ingest_stage.ingest(corpus, tmp_path / "out").folder) == expected


@pytest.mark.parametrize("alone", [True, False])
@pytest.mark.parametrize(
    "report",
    [
        "DefaultCPUAllocator: can't allocate memory",
        "CUDA out of memory. Tried to allocate 2.00 GiB",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
        "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED",
        "In a long preamble " * 30 + "std::bad_alloc",
    ],
    ids=range(5),
)
def test_a_lack_of_memory_is_never_blamed_on_a_document(report, alone):
    def parse_unless_large(texts, _):
        if "large" in texts and (alone or len(texts) > 1):
            raise RuntimeError(report)

    with pytest.raises(MemoryError):
        parse_around_crashes(parse_unless_large, ["small", "large"], ["raw"] * 2)


def test_one_process_parses_for_a_gpu(tmp_path, monkeypatch):
    """The parser is put on the CPU here. Worker processes would not see that, and would fail or not log."""
    load, loaded = parser_module.load_parser, []

    def load_on_cpu(folder, settings):
        loaded.append(settings.device)
        return load(folder, settings.model_copy(update={"device": "cpu"}))

    monkeypatch.setattr(parser_module, "load_parser", load_on_cpu)
    monkeypatch.setenv("PHRASEMILL_WORKERS", "4")
    documents = write_documents(tmp_path / "in", [[text] for text in TEXTS[:4]])
    parsed, _ = parse(documents, tmp_path, ParserSettings(models="fast", device="cuda"))
    assert (loaded, parsed.manifest.counts["documents"]) == (["cuda"], 4)
