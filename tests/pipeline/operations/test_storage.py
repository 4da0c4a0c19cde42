import gzip
import io
import itertools
import pickle
import random
import subprocess
import sys
import time
import uuid

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers import read_file
from phrasemill.pipeline.readers.records import Tally
from phrasemill.pipeline.sources import list_corpus
from phrasemill.pipeline.sources.fingerprint import corpus_fingerprint
from phrasemill.pipeline.stages.ingest import ingest
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.storage import locations
from phrasemill.storage.locations import (
    StorageError,
    file_info,
    files_under,
    locate,
    name_below,
    open_stream,
    read_bytes,
    remove,
    remove_tree,
    shared_storage,
    write_bytes,
    writing,
)
from tests.pipeline.operations.helpers import as_lines, contents
from tests.pipeline.readers.samples import zipped
from tests.samples import write_documents

quick = settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture(params=["bucket", "google_bucket"])
def any_bucket(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["folder", "bucket", "google_bucket"])
def root(request, tmp_path):
    if request.param == "folder":
        return tmp_path / "store"
    return locate(f"{request.getfixturevalue(request.param).url}/some folder")


NAMES = ["a", "ab", "b c", "d/é", "d/e/+%20", "[f]*?#"]


@quick
@given(st.lists(st.tuples(st.sampled_from(NAMES), st.none() | st.binary()), max_size=6))
def test_a_folder_or_bucket_behaves_as_a_dictionary(root, changes):
    folder, expected = pickle.loads(pickle.dumps(root / uuid.uuid4().hex)), {}
    write_bytes(neighbour := folder.with_name(f"{folder.name}-old") / "a", b"other")
    for name, data in changes:
        if data is None:
            remove([folder / name])
            expected.pop(name, None)
            assert file_info(folder / name) is None
            with pytest.raises(FileNotFoundError):
                read_bytes(folder / name)
        else:
            write_bytes(folder / name, data)
            expected[name] = data
            assert file_info(folder / name).size == len(data)
    assert {name_below(folder, file.path): read_bytes(file.path) for file in files_under(folder)} == expected
    remove_tree(folder)
    assert not list(files_under(folder))
    assert read_bytes(neighbour) == b"other"


@quick
@given(st.lists(st.tuples(st.none() | st.integers(0, 220_000), st.integers(0, 80_000)), max_size=6))
def test_a_file_reads_as_its_bytes_do(root, monkeypatch, moves):
    monkeypatch.setattr(locations, "_READ_AHEAD_BYTES", 1000)
    write_bytes(root / "file", data := random.Random(0).randbytes(200_000))
    with open_stream(root / "file") as ours, io.BytesIO(data) as theirs:
        for position, size in moves:
            if position is not None:
                assert ours.seek(position - len(data), io.SEEK_END) == theirs.seek(position)
            assert ours.read(size) == theirs.read(size)
            assert read_bytes(root / "file", size, 2 * size) == data[size : 2 * size]
        assert ours.read() == theirs.read()


def test_a_failed_write_publishes_nothing(root):
    def fail_halfway():
        with writing(root / "key") as path:
            path.write_text("half")
            raise KeyboardInterrupt

    write_bytes(root / "key", b"old")
    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert [read_bytes(file.path) for file in files_under(root)] == [b"old"]


FILES = {
    "a.jsonl.gz": gzip.compress(as_lines(["Rain fell.", "Cats sleep."])),
    "2024/b é.txt": b"Snow fell.",
    "2024/deep/c.zip": zipped({"c.txt": "Dogs bark."}),
    "2024/empty.txt": b"",
    "2024/README.md": b"About this corpus.",
    "2024-old/d.txt": b"Hail fell.",
}


def filled(bucket):
    for name, data in FILES.items():
        bucket.put(f"corpus/{name}", data)
    return f"{bucket.url}/corpus"


def test_a_bucket_is_listed_and_read_as_a_folder_is(any_bucket, tmp_path):
    for name, data in FILES.items():
        write_bytes(tmp_path / "corpus" / name, data)
    twins = filled(any_bucket), str(tmp_path / "corpus")
    if any_bucket.url.startswith("s3"):  # The other emulator cannot hold a console's mark for a folder.
        any_bucket.put("corpus/2024/", b"")
    for source in ("", "/", "/2024", "/a.jsonl.gz", "/*.gz", "/20*", "/**/*.txt", "/*/d*"):
        remote, local = (list_corpus(CorpusSettings(sources=[root + source]), True) for root in twins)
        assert [file.name for file in remote.files] == [file.name for file in local.files] != []
        assert remote.strays == local.strays
    remote, local = (ingest(CorpusSettings(sources=[root]), tmp_path / root[:2].strip("/")) for root in twins)
    assert remote.manifest.counts["rows"] == 5
    assert contents(remote.folder) == contents(local.folder)


def test_the_fingerprint_follows_a_buckets_content(any_bucket, monkeypatch):
    monkeypatch.setenv("PHRASEMILL_STORAGE", f"{any_bucket.url}/corpus/store")
    corpus = CorpusSettings(sources=[filled(any_bucket)])
    before = corpus_fingerprint(corpus)
    any_bucket.put("corpus/2024/b é.txt", b"Snow fell.")
    any_bucket.put(f"corpus/store/objects/00/{'0' * 64}", b"Not text of the corpus.")
    assert corpus_fingerprint(corpus) == before
    any_bucket.put("corpus/2024/b é.txt", b"Snow melt.")
    edited = corpus_fingerprint(corpus)
    any_bucket.put("corpus/e.txt", b"Wind blew.")
    assert len({str(before), str(edited), str(corpus_fingerprint(corpus))}) == 3


def test_the_fingerprint_of_a_bucket_takes_one_request(bucket, s3_server):
    corpus = CorpusSettings(sources=[filled(bucket)])
    s3_server.requests.clear()
    corpus_fingerprint(corpus)
    assert [method for method, _ in s3_server.requests] == ["GET"]


def test_an_object_that_changes_while_it_is_read_is_an_error(any_bucket):
    stream = open_stream(locate(f"{filled(any_bucket)}/a.jsonl.gz"))
    any_bucket.put("corpus/a.jsonl.gz", b"Another file.")
    with pytest.raises(StorageError, match=r"a\.jsonl\.gz: it changed while it was being read"), stream:
        stream.read()


def test_missing_objects_and_buckets_are_clear_errors(any_bucket, monkeypatch):
    corpus, scheme = filled(any_bucket), any_bucket.url[:5]
    for source in ("/a", "/*.xz"):
        with pytest.raises(PhrasemillError, match="no such object or folder"):
            corpus_fingerprint(CorpusSettings(sources=[corpus + source]))
    with pytest.raises(PhrasemillError, match=rf"^{scheme}absent/a: there is no such bucket"):
        corpus_fingerprint(CorpusSettings(sources=[f"{scheme}absent/a"]))
    monkeypatch.setenv("PHRASEMILL_STORAGE", f"{scheme}absent/store")
    with pytest.raises(PhrasemillError, match=rf"^{scheme}absent/store/.*: there is no such bucket"):
        write_bytes(shared_storage() / "probe", b"")


def test_a_refusal_names_the_credentials(bucket, s3_server):
    s3_server.fails = lambda *_: (403, "AccessDenied")
    with pytest.raises(StorageError, match=r"gives no access \(403 AccessDenied\); check AWS_ACCESS_KEY_ID"):
        list_corpus(CorpusSettings(sources=[bucket.url]), True)


@pytest.mark.parametrize("fault", [(400, "RequestTimeout"), (500, "InternalError")])
def test_passing_faults_are_outlasted_and_no_delete_is_in_bulk(bucket, s3_server, fault):
    answers, folder = itertools.cycle([fault, fault, None]), locate(bucket.url)
    s3_server.requests.clear()
    s3_server.fails = lambda *_: next(answers)
    write_bytes(folder / "a", b"Rain fell.")
    assert read_bytes(folder / "a") == b"Rain fell."
    remove_tree(folder)
    s3_server.fails = None
    assert not bucket.keys()
    methods = [method for method, _ in s3_server.requests]
    assert (methods.count("PUT"), methods.count("DELETE"), methods.count("POST")) == (3, 3, 0)


def test_an_outage_in_the_middle_of_an_archive_is_not_blamed_on_the_archive(bucket, s3_server, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    (file,) = list_corpus(CorpusSettings(sources=[f"{filled(bucket)}/a.jsonl.gz"]), True).files
    s3_server.fails = lambda method, _: method == "GET"
    with pytest.raises(StorageError, match=r"a\.jsonl\.gz: the storage failed"):
        list(read_file(file.path, file.name, CorpusSettings(), Tally()))


def test_storage_that_stays_down_is_a_prompt_error_and_a_rerun_gets_there(
    bucket, s3_server, tmp_path, monkeypatch
):
    corpus = CorpusSettings(sources=[filled(bucket)])
    expected = contents(ingest(corpus, tmp_path / "calm").folder)
    monkeypatch.setenv("PHRASEMILL_STORAGE", f"{bucket.url}/work")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
    writes, started = itertools.count(), time.monotonic()
    s3_server.fails = lambda method, _: method == "PUT" and next(writes) > 1
    with pytest.raises(PhrasemillError, match=r"^s3://.*: the storage failed .*500.*then run again"):
        ingest(corpus, tmp_path / "out")
    assert time.monotonic() - started < 30
    s3_server.fails = None
    assert contents(ingest(corpus, tmp_path / "out").folder) == expected
    assert not bucket.keys("work")


def test_dvc_pushes_shards_to_s3_and_pulls_them_back(bucket, tmp_path):
    def dvc(*arguments):
        subprocess.run([sys.executable, "-m", "dvc", "--quiet", *arguments], cwd=tmp_path, check=True)

    expected = contents(write_documents(tmp_path / "data", [["Rain fell."], ["Cats sleep."]]).folder)
    dvc("init", "--no-scm")
    dvc("remote", "add", "--default", "shelf", f"{bucket.url}/dvc")
    dvc("add", "data")
    dvc("push")
    assert len(bucket.keys("dvc/")) > len(expected)
    remove_tree(tmp_path / "data")
    remove_tree(tmp_path / ".dvc/cache")
    dvc("pull")
    assert contents(tmp_path / "data") == expected
