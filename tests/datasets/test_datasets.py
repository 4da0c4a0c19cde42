import json

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import Shard, open_dataset, publish_dataset
from phrasemill.errors import PhrasemillError
from phrasemill.storage.files import publishing
from tests.samples import sentences, write_documents, write_parsed


@given(st.lists(st.lists(st.text(max_size=20), max_size=3), min_size=1, max_size=3))
def test_documents_read_back(tmp_path_factory, shards):
    folder = tmp_path_factory.mktemp("documents")
    write_documents(folder, shards)
    dataset = open_dataset(folder, schemas.DOCUMENTS)
    assert [table["text"].to_pylist() for table in dataset.tables()] == shards
    assert dataset.manifest.counts["rows"] == sum(map(len, shards))


@given(st.lists(sentences(), min_size=1, max_size=3))
def test_parsed_sentences_read_back_without_our_code(tmp_path_factory, document):
    folder = tmp_path_factory.mktemp("parsed")
    write_parsed(folder, [document])
    rows = pa.parquet.read_table(sorted(folder.glob("*.parquet"))).to_pylist()
    assert [
        (r["tokens"], r["tags"], [tuple(c.values()) for c in r["constituents"]]) for r in rows
    ] == document


def test_a_stray_file_is_not_read(tmp_path):
    dataset = write_documents(tmp_path, [["one"]])
    (tmp_path / "stale.parquet").write_bytes(dataset.paths[0].read_bytes())
    assert len(open_dataset(tmp_path, schemas.DOCUMENTS).read()) == 1


def test_a_damaged_shard_is_named(tmp_path):
    dataset = write_documents(tmp_path, [["one"]])
    dataset.paths[0].write_bytes(dataset.paths[0].read_bytes()[:-20])
    with pytest.raises(PhrasemillError, match=r"0\.parquet.*damaged"):
        dataset.read()


def test_a_newer_or_other_format_is_refused(tmp_path):
    write_documents(tmp_path, [["one"]])
    with pytest.raises(PhrasemillError, match="holds documents, not parsed"):
        open_dataset(tmp_path, schemas.PARSED)
    manifest = tmp_path / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 99}))
    with pytest.raises(PhrasemillError, match="upgrade"):
        open_dataset(tmp_path, schemas.DOCUMENTS)


def test_no_manifest_is_written_for_a_missing_shard(tmp_path):
    with pytest.raises(PhrasemillError, match="did not arrive"):
        publish_dataset(tmp_path, schemas.DOCUMENTS, [Shard(file="lost.parquet", rows=1)])
    assert not list(tmp_path.iterdir())


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def fail_halfway():
        with publishing(tmp_path / "file") as partial:
            partial.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
