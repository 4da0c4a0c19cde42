import pytest

from phrasemill.errors import PhrasemillError
from phrasemill.parsing.install import install_parser
from phrasemill.pipeline.process_parser import ProcessParser
from phrasemill.pipeline.stages.parse import parse_corpus
from phrasemill.runtime import environment
from phrasemill.settings.parsing import ParserSettings
from tests.samples import as_text, topic_documents, write_documents


@pytest.fixture
def parse(tmp_path_factory):
    def parse(shards, **settings):
        folder, settings = tmp_path_factory.mktemp("run"), ParserSettings(**{"models": "fast"} | settings)
        install_parser(settings.models, folder / "parser")
        return parse_corpus(
            write_documents(folder / "in", shards), folder / "parser", settings, folder / "out"
        )

    return parse


def test_a_shard_of_empty_documents_is_valid(parse):
    parsed, _ = parse([["", " \t\n"], ["Rain fell."]])
    assert [len(table) for table in parsed.tables()] == [0, 1]
    assert parsed.manifest.dropped == {"documents without words": 2}
    assert parsed.read().select(["doc_id", "sentence", "tokens"]).to_pylist() == [
        {"doc_id": "1:0", "sentence": 0, "tokens": ["Rain", "fell", "."]}
    ]


def test_an_empty_corpus_is_an_error(parse):
    with pytest.raises(PhrasemillError, match=r"corpus\.sources: the corpus has no sentence"):
        parse([["", " "]])


def test_only_new_text_is_parsed_and_ids_follow_the_move(parse):
    assert parse([["Rain fell."], ["Cats sleep."]])[1] == 0
    parsed, reused = parse([["Dogs bark."], ["Rain fell."]])
    assert reused == 1
    assert [(row["doc_id"], row["tokens"][0]) for row in parsed.read().to_pylist()] == [
        ("0:0", "Dogs"),
        ("1:0", "Rain"),
    ]


def test_no_parser_is_loaded_where_every_shard_is_cached(parse, monkeypatch):
    parse([["Rain fell."]])
    monkeypatch.delattr(ProcessParser, "load")
    assert parse([["Rain fell."]])[1] == 1


@pytest.mark.parametrize("change", [{"models": "bundled"}, {"max_sentence_tokens": 50}])
def test_another_parser_reuses_nothing(parse, change):
    parse([["Rain fell."]])
    assert parse([["Rain fell."]], **change)[1] == 0


def test_a_damaged_cache_entry_is_parsed_again(parse):
    first, _ = parse([["Rain fell."]])
    (entry,) = environment.cache_folder().glob("parsed/*/*.parquet")
    entry.write_bytes(entry.read_bytes()[:100])
    second, reused = parse([["Rain fell."]])
    assert (reused, second.read()) == (0, first.read())


def test_two_workers_give_the_rows_of_one_and_download_nothing(parse, tmp_path, monkeypatch):
    texts = [as_text(document) for document in topic_documents(200, sentences=2)]
    shards = [texts[start::4] for start in range(4)]
    alone, _ = parse(shards, models="bundled")

    # Python runs this file in each new process.
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        f"open({str(tmp_path / 'watched')!r}, 'a').write('.')\n"
        "def refuse(event, details):\n"
        "    if event in ('socket.connect', 'socket.getaddrinfo'):\n"
        "        raise RuntimeError(f'a worker used the network: {details}')\n"
        "sys.addaudithook(refuse)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("PHRASEMILL_WORKERS", "2")
    monkeypatch.setenv("PHRASEMILL_CACHE", str(tmp_path / "cache"))
    together, reused = parse(shards, models="bundled")
    assert len((tmp_path / "watched").read_text()) >= 2
    assert (reused, together.read()) == (0, alone.read())
