import gzip
import io
import itertools
import random
import time
import uuid

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.runner import check_runner
from phrasemill.pipeline.sources import list_corpus
from phrasemill.pipeline.sources.fingerprint import corpus_fingerprint
from phrasemill.pipeline.stages.ingest import ingest
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.storage import stores as storage
from phrasemill.storage.s3 import S3Store
from phrasemill.storage.stores import FolderStore, StorageError, StoredFile
from tests.pipeline.operations.helpers import as_lines, contents
from tests.pipeline.readers.samples import zipped

quick = settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture(params=["folder", "s3"])
def store(request, tmp_path):
    if request.param == "folder":
        return FolderStore(str(tmp_path / "store"))
    return S3Store.at(f"{request.getfixturevalue('bucket').url}/some folder")


@quick
@given(
    st.lists(st.tuples(st.sampled_from(["a", "b c", "d/é", "d/e/+%20"]), st.none() | st.binary()), max_size=6)
)
def test_a_store_behaves_as_a_dictionary(store, changes):
    store, expected = store.under(uuid.uuid4().hex), {}
    for key, data in changes:
        if data is None:
            store.delete([key])
            expected.pop(key, None)
            assert store.find(key) is None
            with pytest.raises(FileNotFoundError):
                store.read(key)
        else:
            store.write(key, data)
            expected[key] = data
    assert {item.key: store.read(item.key) for item in store.items()} == expected
    store.clear()
    assert not list(store.items())


@quick
@given(st.lists(st.tuples(st.none() | st.integers(0, 1100), st.integers(0, 400)), max_size=6))
def test_a_stored_file_reads_as_its_bytes_do(store, monkeypatch, moves):
    monkeypatch.setattr(storage, "_FIRST_BLOCK_BYTES", 100)
    store.write("file", data := random.Random(0).randbytes(1000))
    ours, theirs = StoredFile(store, store.find("file"), "file").open(), io.BytesIO(data)
    for position, size in moves:
        if position is not None:
            assert ours.seek(position - 1000, io.SEEK_END) == theirs.seek(position)
        assert ours.read(size) == theirs.read(size)
    assert ours.read() == theirs.read()


def test_a_failed_write_publishes_nothing(store):
    def fail_halfway():
        with store.writing("key") as path:
            path.write_text("half")
            raise KeyboardInterrupt

    store.write("key", b"old")
    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert [store.read(item.key) for item in store.items()] == [b"old"]


FILES = {
    "a.jsonl.gz": gzip.compress(as_lines(["Rain fell.", "Cats sleep."])),
    "2024/b é.txt": b"Snow fell.",
    "2024/deep/c.zip": zipped({"c.txt": "Dogs bark."}),
    "2024/empty.txt": b"",
    "2024/README.md": b"About this corpus.",
    "2024-old/d.txt": b"Hail fell.",
}


@pytest.fixture
def twins(bucket, tmp_path):
    """The same files in a bucket and in a folder."""
    bucket.put("corpus/2024/", b"")
    for name, data in FILES.items():
        bucket.put(f"corpus/{name}", data)
        (tmp_path / "corpus" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "corpus" / name).write_bytes(data)
    return f"{bucket.url}/corpus", str(tmp_path / "corpus")


def test_a_bucket_is_listed_and_read_as_a_folder_is(twins, tmp_path):
    for source in ("", "/", "/2024", "/a.jsonl.gz", "/*.gz", "/20*", "/**/*.txt", "/*/d*"):
        remote, local = (list_corpus(CorpusSettings(sources=[root + source]), True) for root in twins)
        assert [file.name for file in remote.files] == [file.name for file in local.files] != []
        assert remote.strays == local.strays
    remote, local = (ingest(CorpusSettings(sources=[root]), tmp_path / root[:2].strip("/")) for root in twins)
    assert remote.manifest.counts["rows"] == 5
    assert contents(remote.folder) == contents(local.folder)


def test_the_fingerprint_follows_a_bucket_by_listing_alone(twins, bucket, s3_server, monkeypatch):
    monkeypatch.setenv("PHRASEMILL_STORAGE", f"{bucket.url}/corpus/store")
    corpus = CorpusSettings(sources=[twins[0]])
    before = corpus_fingerprint(corpus)
    bucket.put("corpus/2024/b é.txt", b"Snow fell.")
    bucket.put(f"corpus/store/objects/00/{'0' * 64}", b"Not text of the corpus.")
    s3_server.requests.clear()
    assert corpus_fingerprint(corpus) == before
    assert [method for method, _ in s3_server.requests] == ["GET"]
    bucket.put("corpus/2024/b é.txt", b"Snow melt.")
    edited = corpus_fingerprint(corpus)
    bucket.put("corpus/e.txt", b"Wind blew.")
    assert len({str(before), str(edited), str(corpus_fingerprint(corpus))}) == 3


def test_an_object_that_changes_while_it_is_read_is_an_error(twins, bucket):
    (file,) = list_corpus(CorpusSettings(sources=[f"{twins[0]}/a.jsonl.gz"]), True).files
    bucket.put("corpus/a.jsonl.gz", b"Another file.")
    with pytest.raises(PhrasemillError, match=r"a\.jsonl\.gz: it changed while it was being read"):
        file.path.open().read()


def test_missing_objects_and_buckets_are_clear_errors(twins, monkeypatch):
    for source in ("/a", "/*.xz"):
        with pytest.raises(PhrasemillError, match="no such object or folder"):
            corpus_fingerprint(CorpusSettings(sources=[twins[0] + source]))
    with pytest.raises(PhrasemillError, match=r"^s3://absent/a/: there is no such bucket"):
        corpus_fingerprint(CorpusSettings(sources=["s3://absent/a"]))
    monkeypatch.setenv("PHRASEMILL_STORAGE", "s3://absent/store")
    with pytest.raises(PhrasemillError, match=r"^s3://absent/store/.*: there is no such bucket"):
        check_runner()


def test_storage_that_stays_down_is_a_prompt_error_and_a_rerun_gets_there(
    twins, bucket, s3_server, tmp_path, monkeypatch
):
    corpus = CorpusSettings(sources=[twins[0]])
    expected = contents(ingest(corpus, tmp_path / "calm").folder)
    monkeypatch.setenv("PHRASEMILL_STORAGE", f"{bucket.url}/work")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
    writes, started = itertools.count(), time.monotonic()
    s3_server.fails = lambda method, _: method == "PUT" and next(writes) > 1
    with pytest.raises(StorageError, match=r"^s3://.*: the storage failed .*500.*then run again"):
        ingest(corpus, tmp_path / "out")
    assert time.monotonic() - started < 30
    s3_server.fails = None
    assert contents(ingest(corpus, tmp_path / "out").folder) == expected
    assert not bucket.keys("work")
