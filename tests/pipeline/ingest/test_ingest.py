import gzip
import json
import os
import random
import shutil

import pytest

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline import readers
from phrasemill.pipeline.sharding import planning as cutting
from phrasemill.pipeline.sharding import spool
from phrasemill.pipeline.sources import digests
from phrasemill.pipeline.sources.fingerprint import corpus_fingerprint
from phrasemill.settings.corpus import CorpusSettings
from tests.pipeline.readers.samples import SAMPLES, jsonl


def documents(seed, count):
    draw = random.Random(seed)
    return [f"Text {seed} {number} " + "word " * draw.randrange(5, 60) + "ends." for number in range(count)]


def write(path, texts):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(jsonl(*({"text": text} for text in texts)), encoding="utf-8")
    return path


def shards(dataset):
    return [tuple(table["text"].to_pylist()) for table in dataset.tables()]


def fingerprint(*sources):
    return corpus_fingerprint(CorpusSettings(sources=list(map(str, sources))))


def test_mixed_corpus_in_an_untidy_folder(ingest, tmp_path):
    folder = tmp_path / "mes données [1]"
    (folder / "old runs").mkdir(parents=True)
    for kind in ("gigaword", "vertical", "penn", "jsonl", "csv"):
        (folder / f"{kind} é.TXT.GZ").write_bytes(gzip.compress(SAMPLES[kind][0].encode()))
    for name in (".DS_Store", "Thumbs.db", "README.md", "old runs/dvc.yaml", "old runs/params.yaml"):
        (folder / name).write_bytes(bytes(100))
    (folder / "loop").symlink_to(folder)
    dataset = ingest(folder.name)
    rows = dataset.read().to_pylist()
    expected = {row for kind in ("gigaword", "vertical", "penn", "jsonl") for row in SAMPLES[kind][1]}
    assert sorted((row["form"], row["text"]) for row in rows) == sorted(expected)
    assert "csv é.TXT.GZ:a" in [row["doc_id"] for row in rows]
    assert (dataset.manifest.dropped["duplicate"], dataset.manifest.dropped["stray file"]) == (2, 4)
    saved = [json.loads(line) for line in (dataset.folder / "dropped.jsonl").read_bytes().splitlines()]
    assert {example["reason"] for example in saved} == set(dataset.manifest.dropped)


def test_empty_documents_are_counted_and_an_empty_corpus_is_an_error(ingest, tmp_path):
    manifest = ingest(write(tmp_path / "a", ["", " \t\n", "Rain fell."])).manifest
    assert (manifest.counts, manifest.dropped) == ({"rows": 1, "words": 2}, {"empty document": 2})
    with pytest.raises(PhrasemillError, match=r"no text.*2 empty document"):
        ingest(write(tmp_path / "b", ["", "\u200b"]))


def test_shards_keep_every_document_and_are_of_about_one_size(ingest, tmp_path):
    texts = documents(1, 6000)
    dataset = ingest(write(tmp_path / "a", texts), shard_words=4000)
    sizes = [shard.counts["words"] for shard in dataset.manifest.shards]
    assert [text for shard in shards(dataset) for text in shard] == texts
    assert sizes == [len(" ".join(shard).split()) for shard in shards(dataset)]
    assert 3400 < sum(sizes) / len(sizes) < 4600
    assert 2000 <= min(sizes) <= max(sizes) < 12_000


def test_insertion_or_append_changes_a_shard_or_two(ingest, tmp_path):
    texts = documents(1, 2000)
    before = set(shards(ingest(write(tmp_path / "a", texts), shard_words=3000)))
    assert len(before) > 15
    for at in range(0, 2001, 200):
        write(tmp_path / "a", [*texts[:at], f"A new text stands at {at}.", *texts[at:]])
        assert 1 <= len(set(shards(ingest("a", shard_words=3000))) - before) <= 2


def test_other_files_keep_their_shards(ingest, tmp_path):
    for seed, name in enumerate("abc"):
        write(tmp_path / "corpus" / name, documents(seed, 20))
    before = set(shards(ingest("corpus")))
    write(tmp_path / "corpus/b", documents(7, 20))
    write(tmp_path / "corpus/d", documents(8, 20))
    (tmp_path / "corpus/c").unlink()
    dataset = ingest("corpus")
    assert before & set(shards(dataset)) == {tuple(documents(0, 20))}
    assert set(dataset.folder.glob("*.parquet")) == set(dataset.paths)


def test_many_small_files_share_shards(ingest, tmp_path):
    for number, text in enumerate(documents(1, 400)):
        write(tmp_path / "corpus" / str(number), [text])
    before = shards(ingest("corpus", shard_words=1500))
    write(tmp_path / "corpus/new", ["One more text."])
    assert 5 < len(before) < 20
    assert len(set(shards(ingest("corpus", shard_words=1500))) - set(before)) <= 2


def test_shards_depend_on_content_alone(ingest, tmp_path):
    first, second = documents(1, 500), documents(2, 500) + documents(1, 50)
    expected = ingest(write(tmp_path / "a", first), write(tmp_path / "b", second), shard_words=3000)
    content = shards(expected)
    moved = ingest(
        write(tmp_path / "x/1", second), write(tmp_path / "y/2", first), shard_words=3000, workers=2
    )
    assert shards(moved) == content
    assert moved.manifest == expected.manifest


def test_duplicates_go_across_files_chunks_and_partitions(ingest, tmp_path, monkeypatch):
    monkeypatch.setattr(cutting, "_HASHES_IN_MEMORY", 100)
    monkeypatch.setattr(spool, "_CHUNK_ENTRIES", 64)
    monkeypatch.setattr(spool, "_BATCH_CHARACTERS", 1000)
    pool = documents(1, 300)
    files = [random.Random(seed).choices(pool, k=250) for seed in range(3)]
    dataset = ingest(*(write(tmp_path / str(n), texts) for n, texts in enumerate(files)), shard_words=500)
    distinct = {text for texts in files for text in texts}
    assert sorted(dataset.read()["text"].to_pylist()) == sorted(distinct)
    assert dataset.manifest.dropped == {"duplicate": 750 - len(distinct)}


def test_ids_are_unique_and_hold_no_absolute_path(ingest, tmp_path):
    for folder, texts in {"x": ["One.", "Two."], "y": ["Three."], "z": ["Three."]}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "part").write_text(jsonl(*({"id": 7, "text": text} for text in texts)))
    ids = ingest(tmp_path / "x", tmp_path / "y/part", "z/p*", "x/part").read()["doc_id"].to_pylist()
    assert len(set(ids)) == len(ids) == 3
    assert all(doc_id.startswith("part~") and ":7" in doc_id for doc_id in ids)


def test_word_limit(ingest, tmp_path):
    sources = [write(tmp_path / str(seed), documents(seed, 100)) for seed in range(3)]
    assert 5000 <= ingest(*sources, max_words=5000).manifest.counts["words"] < 5070


def test_stage_fails_past_the_share_of_broken_records(ingest, tmp_path):
    (tmp_path / "a").write_text(jsonl(*({"text": text} for text in documents(1, 9))) + "{oops\n")
    with pytest.raises(PhrasemillError, match=r"^a:10: 1 of 10 records.*corpus\.max_broken_share"):
        ingest("a")
    assert not (tmp_path / "documents/manifest.json").exists()
    assert ingest("a", max_broken_share=0.1).manifest.dropped == {"broken record": 1}


def test_finished_files_are_not_read_again_after_a_failure(ingest, tmp_path, monkeypatch):
    write(tmp_path / "a", documents(1, 1000))
    whole = gzip.compress(write(tmp_path / "b", documents(2, 100)).read_bytes())
    (tmp_path / "b").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(PhrasemillError, match=r"/b: the file is cut short"):
        ingest("a", "b")
    assert not (tmp_path / "documents/manifest.json").exists()

    (tmp_path / "b").write_bytes(whole)
    opened, read_stream = [], readers.read_stream
    monkeypatch.setattr(readers, "read_stream", lambda *given: opened.append(given[1]) or read_stream(*given))
    assert ingest("a", "b").manifest.counts["rows"] == 1100
    assert opened == ["b"]


def test_fingerprint_follows_content_and_names_but_not_places(tmp_path):
    write(tmp_path / "one/a", ["Rain fell."])
    before = fingerprint(tmp_path / "one")
    shutil.copytree(tmp_path / "one", tmp_path / "two")
    (tmp_path / "two/.DS_Store").write_bytes(b"x")
    assert fingerprint(tmp_path / "two") == before
    (tmp_path / "two/a").rename(tmp_path / "two/b")
    write(tmp_path / "one/a", ["Snow fell."])
    assert before not in (fingerprint(tmp_path / "one"), fingerprint(tmp_path / "two"))


def test_big_file_is_hashed_again_only_when_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "_SETTLING_SECONDS", -1)
    hashed, file_digest = [], digests.file_digest
    monkeypatch.setattr(digests, "file_digest", lambda path: hashed.append(path) or file_digest(path))
    path = tmp_path / "big"
    path.write_text("Rain fell.\n" * 50_000)
    before, status = fingerprint(path), path.stat()
    assert (fingerprint(path), len(hashed)) == (before, 1)
    while path.stat().st_ctime_ns == status.st_ctime_ns:
        path.write_text("Snow fell.\n" * 50_000)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert fingerprint(path) != before


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("absent.txt", "no such file"),
        ("*.gz", "no file matches"),
        (".", "holds no files"),
        ("catalogue:quickstart", "no such corpus"),
        ("ftp://host/file", "only http"),
    ],
)
def test_missing_source_is_a_clear_error(source, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(PhrasemillError, match=cause):
        fingerprint(source)
