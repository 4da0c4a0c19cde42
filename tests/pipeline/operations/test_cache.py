import os
import shutil
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from phrasemill.cli.main import app
from phrasemill.errors import PhrasemillError
from phrasemill.parsing.parser import Parser
from phrasemill.pipeline.parse_cache import SCHEMA, Entry, ParseCache, uncached_shards
from phrasemill.pipeline.stages.refill import refill_cache
from phrasemill.runtime import environment
from phrasemill.settings.parsing import ParserSettings
from tests.pipeline.operations.helpers import as_lines, contents, ingest_and_parse, parse
from tests.samples import as_text, topic_documents, write_documents

TEXTS = [as_text(document) for document in topic_documents(40, sentences=2)]
KEY = "ab" * 32
ROW = {"document": 1, "sentence": 0, "tokens": ["Rain"], "tags": ["NN"], "constituents": []}
ENTRY = Entry(pa.Table.from_pylist([ROW], SCHEMA), {"tokens": 1}, {"documents without words": 1}, [])


@pytest.fixture
def parsed_texts(monkeypatch):
    """Every text that reaches the parser."""
    seen, parse_documents = [], Parser.parse_documents

    def watched(parser, texts, forms):
        seen.extend(texts)
        return parse_documents(parser, texts, forms)

    monkeypatch.setattr(Parser, "parse_documents", watched)
    return seen


def test_only_added_and_edited_files_are_parsed_until_the_parser_changes(tmp_path, parsed_texts, monkeypatch):
    (corpus := tmp_path / "corpus").mkdir()
    for name, texts in {"a": TEXTS[:8], "b": TEXTS[8:16], "c": TEXTS[16:24]}.items():
        (corpus / name).write_bytes(as_lines(texts))
    ingest_and_parse([corpus], tmp_path / "before")
    (corpus / "d").write_bytes(as_lines(TEXTS[24:32]))
    (corpus / "b").write_bytes(as_lines(edited := [*TEXTS[8:15], "Rain fell."]))
    (corpus / "c").unlink()
    parsed_texts.clear()
    parsed, _ = ingest_and_parse([corpus], tmp_path / "after")
    assert sorted(parsed_texts) == sorted([*edited, *TEXTS[24:32]])
    assert {doc_id[0] for doc_id in parsed.read()["doc_id"].to_pylist()} == set("abd")

    parsed_texts.clear()
    ingest_and_parse([corpus.rename(tmp_path / "moved")], tmp_path / "elsewhere")
    assert not parsed_texts
    ingest_and_parse([tmp_path / "moved"], tmp_path / "other", ParserSettings(models="bundled"))
    assert len(parsed_texts) == 24
    monkeypatch.setenv("PHRASEMILL_CACHE", str(tmp_path / "empty"))
    ingest_and_parse([tmp_path / "moved"], tmp_path / "clean")
    assert contents(tmp_path / "after") == contents(tmp_path / "clean")


@settings(max_examples=300)
@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255), st.booleans())
def test_no_damage_to_an_entry_gives_other_rows_or_counts(tmp_path_factory, place, bits, is_cut):
    cache = ParseCache(folder := tmp_path_factory.getbasetemp() / "damaged")
    cache.put(KEY, ENTRY)
    assert cache.get(KEY) == ENTRY
    (path,) = folder.glob("parsed/*/*")
    data = bytearray(path.read_bytes())
    data[at := int(place * len(data))] ^= bits
    path.write_bytes(data[:at] if is_cut else data)
    assert cache.get(KEY) in (None, ENTRY)


def test_an_entry_under_another_key_is_not_used(tmp_path):
    cache = ParseCache(tmp_path)
    cache.put(KEY, ENTRY)
    (path,) = tmp_path.glob("parsed/*/*")
    shutil.copy(path, path.with_stem(other := KEY[:-1] + "0"))
    assert (cache.get(KEY), cache.get(other)) == (ENTRY, None)


def test_the_cache_is_refilled_from_a_parsed_corpus_but_not_from_an_edited_one(tmp_path, parsed_texts):
    shards = [["", TEXTS[0], " ", "", TEXTS[1], ""], [""], TEXTS[2:4], TEXTS[4:6]]
    documents = write_documents(tmp_path / "in", shards)
    first, _ = parse(documents, tmp_path / "first")
    expected = contents(first.folder)
    shutil.rmtree(environment.cache_folder())
    pq.write_table(pq.read_table(first.paths[3]).take([3, 2, 1, 0]), first.paths[3])
    assert [refill_cache(uncached_shards(first.folder)) for _ in range(2)] == [3, 0]
    parsed_texts.clear()
    assert contents(parse(documents, tmp_path / "second")[0].folder) == expected
    assert parsed_texts == TEXTS[4:6]


def cache_command(*arguments):
    return CliRunner().invoke(app, ["cache", *arguments], catch_exceptions=False).output


def test_the_command_shows_the_cache_and_prunes_only_what_is_old_and_ours(tmp_path):
    documents, cache = write_documents(tmp_path / "in", [TEXTS[:1], TEXTS[1:2]]), environment.cache_folder()
    assert cache_command() == f"{cache}: empty\n"
    parse(documents, tmp_path)
    ours = [
        "checkpoints/cphrase-0123456789abcdef.safetensors",
        "stanza/1.15.0/complete",
        "stanza/1.15.0/en/pos.pt",
        f"jobs/{'0' * 32}/work",
    ]
    foreign = ["notes.txt", "downloads/holiday.jpg", "parsed/mine/a.parquet", "checkpoints/bert.pt"]
    for name in ours + foreign:
        (cache / name).parent.mkdir(parents=True, exist_ok=True)
        (cache / name).write_bytes(bytes(1_000_000))
    for path in cache.rglob("*"):
        os.utime(path, (time.time() - 40 * 86_400,) * 2)
    os.utime(cache / "stanza/1.15.0/complete")
    parse(write_documents(tmp_path / "used", [TEXTS[:1]]), tmp_path)

    assert [line.split()[:5] for line in cache_command().splitlines()[2:]] == [
        ["parsed", "2", "0.0", "MB", "40"],
        ["checkpoints", "1", "1.0", "MB", "40"],
        ["downloads", "1", "2.0", "MB", "0"],
        ["scratch", "1", "1.0", "MB", "40"],
    ]
    assert "would remove 3 entries, 2.0 MB" in cache_command("prune", "--dry-run")
    assert "removed 0 entries" in cache_command("prune", "--older-than=41")
    assert "removed 1 entry, 1.0 MB" in cache_command("prune", "checkpoints")
    assert "removed 2 entries" in cache_command("prune")
    assert parse(documents, tmp_path)[1] == 1
    assert "removed 2 entries" in cache_command("prune", "--older-than=0")
    assert "removed 1 entry, 2.0 MB" in cache_command("prune", "downloads", "--older-than=0")
    assert sorted(contents(cache)) == sorted(foreign)
    with pytest.raises(PhrasemillError, match="parses: the cache has no such part; use parsed, "):
        cache_command("prune", "parses")


def test_the_command_covers_shared_storage(bucket, tmp_path, monkeypatch):
    monkeypatch.setenv("PHRASEMILL_STORAGE", bucket.url)
    bucket.put("corpus/a.txt", b"Rain fell.")
    parse(write_documents(tmp_path / "in", [TEXTS[:1], TEXTS[1:2]]), tmp_path)
    assert cache_command().partition(f"{bucket.url}/: ")[2].splitlines()[2].split()[:2] == ["parsed", "2"]
    cache_command("prune", "--older-than=0")
    assert bucket.keys() == ["corpus/a.txt"]
