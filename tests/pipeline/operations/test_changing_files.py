"""A file is cut short while `ingest` works, and put back."""

import os
from contextlib import contextmanager

import pytest

from phrasemill.cli import fingerprint
from phrasemill.errors import PhrasemillError
from phrasemill.pipeline import pinned_files, readers
from phrasemill.pipeline.readers import multistream
from phrasemill.pipeline.stages import ingest as stage
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.settings.file import load_settings
from phrasemill.workspace import layout
from phrasemill.workspace.running import run_as_fingerprinted
from tests.pipeline.ingest.test_remote import ARTICLES, multistream_dump
from tests.pipeline.operations.helpers import as_lines

TEXTS = [f"Rain fell on day {number}." for number in range(20)]
WHOLE, SHORT = as_lines(TEXTS), as_lines(TEXTS[:5])


@contextmanager
def cut(path, short=SHORT):
    whole, status = path.read_bytes(), path.stat()
    path.write_bytes(short)
    try:
        yield
    finally:
        path.write_bytes(whole)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@contextmanager
def cut_during(owner, name, cutting, eager=lambda result: result):
    """The file is short for just as long as each call of this function lasts."""
    function = getattr(owner, name)

    def disturbed(*arguments):
        with cutting():
            return eager(function(*arguments))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, disturbed)
        yield


@pytest.fixture
def file(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(WHOLE)
    return tmp_path / "a.jsonl"


def refused_and_then_whole(source, folder, disturbance):
    corpus = CorpusSettings(sources=[str(source)])
    with disturbance, pytest.raises(PhrasemillError, match="it changed while it was being"):
        stage.ingest(corpus, folder / "out")
    return stage.ingest(corpus, folder / "out").read()["text"].to_pylist()


@pytest.mark.parametrize("in_memory", [0, 1 << 20])
def test_a_file_that_is_short_when_a_worker_comes_to_it(file, tmp_path, monkeypatch, in_memory):
    monkeypatch.setattr(pinned_files, "_IN_MEMORY_BYTES", in_memory)
    assert refused_and_then_whole(file, tmp_path, cut_during(stage, "_read", lambda: cut(file))) == TEXTS


def test_a_large_file_that_is_short_only_while_its_bytes_are_read(file, tmp_path, monkeypatch):
    monkeypatch.setattr(pinned_files, "_IN_MEMORY_BYTES", 0)
    disturbance = cut_during(readers, "read_file", lambda: cut(file), list)
    assert refused_and_then_whole(file, tmp_path, disturbance) == TEXTS


def test_an_object_that_is_short_when_a_worker_comes_to_it(bucket, tmp_path):
    @contextmanager
    def replaced():
        bucket.put("a.jsonl", SHORT)
        try:
            yield
        finally:
            bucket.put("a.jsonl", WHOLE)

    bucket.put("a.jsonl", WHOLE)
    assert refused_and_then_whole(bucket.url, tmp_path, cut_during(stage, "_read", replaced)) == TEXTS


def test_a_file_that_is_short_while_it_is_copied_for_a_cluster(file, tmp_path, monkeypatch):
    monkeypatch.setenv("PHRASEMILL_RUNNER", "apache_beam.runners.portability.fn_api_runner.FnApiRunner")
    monkeypatch.setenv("PHRASEMILL_STORAGE", str(tmp_path / "storage"))
    disturbance = cut_during(pinned_files, "share_file", lambda: cut(file))
    assert refused_and_then_whole(file, tmp_path, disturbance) == TEXTS


def test_a_dump_that_is_short_while_it_is_divided(tmp_path):
    for name, data in multistream_dump(ARTICLES).items():
        (tmp_path / f"wiki-{name}").write_bytes(data)
    (dump,) = tmp_path.glob("*.xml.bz2")
    disturbance = cut_during(multistream, "ranges", lambda: cut(dump, dump.read_bytes()[:-60]))
    assert len(refused_and_then_whole(dump, tmp_path, disturbance)) == len(ARTICLES)


def test_a_file_that_is_short_for_the_whole_stage_and_no_longer(file, tmp_path, monkeypatch):
    (tmp_path / "workspace").mkdir()
    monkeypatch.chdir(tmp_path / "workspace")
    layout.PARAMS.write_text(f"corpus: {{sources: [{file}]}}")
    fingerprint.run(load_settings(layout.PARAMS))
    run = stage.run

    def run_on_the_short_file(corpus):
        with cut(file):
            return run(corpus)

    with monkeypatch.context() as patch:
        patch.setattr(stage, "run", run_on_the_short_file)
        with pytest.raises(PhrasemillError, match="the corpus changed after the fingerprint stage"):
            run_as_fingerprinted("ingest")
    run_as_fingerprinted("ingest")
