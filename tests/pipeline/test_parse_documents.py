"""The parser inside a user's own pipeline."""

import runpy
import sys
from pathlib import Path
from typing import Any

import apache_beam as beam
import pyarrow.parquet as pq
import pytest

from phrasemill.beam import ParseDocuments
from phrasemill.errors import PhrasemillError
from phrasemill.parsing import parser as parser_module
from tests.pipeline.operations.helpers import parse
from tests.samples import write_documents

EXAMPLE = Path(__file__).parents[2] / "examples/parse_with_beam.py"
TEXTS = ["Rain fell on the old town. Cats sleep.", "", "A naïve dog barks."]


def test_the_example_writes_the_parse_stages_rows(tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text("\n".join(TEXTS), encoding="utf-8")
    monkeypatch.setattr(sys, "argv", ["example", str(tmp_path / "*.txt"), str(tmp_path / "out/part")])
    runpy.run_path(str(EXAMPLE))
    rows, expected = (
        pq.read_table(tmp_path / "out"),
        parse(write_documents(tmp_path / "in", [TEXTS]), tmp_path)[0],
    )
    assert rows["tokens"].to_pylist()[1] == ["Cats", "sleep", "."]
    assert rows.drop_columns("doc_id").to_pylist() == expected.read().drop_columns("doc_id").to_pylist()
    assert len(set(rows["doc_id"].to_pylist())) == 2


def run(documents):
    pipeline = beam.Pipeline("FnApiRunner")
    _ = (
        pipeline
        | beam.Create(documents)
        | beam.Map(lambda document: document).with_output_types(Any)
        | ParseDocuments("fast")
    )
    return {c.key.metric.name: c.committed for c in pipeline.run().metrics().query()["counters"]}


def test_a_document_that_crashes_the_parser_is_counted_and_logged(monkeypatch, caplog):
    normalize = parser_module.normalize
    monkeypatch.setattr(
        parser_module, "normalize", lambda text: 1 / 0 if "poison" in text else normalize(text)
    )
    counters = run([("a", "Rain fell."), ("b", "A poison.")])
    assert (counters["sentences"], counters["dropped_documents_that_crash_the_parser"]) == (1, 1)
    assert "b crashes the parser (ZeroDivisionError" in caplog.text


def test_wrong_elements_and_settings_are_refused():
    with pytest.raises(TypeError, match=r"takes pairs of strings, \(id, text\), not 'hi'"):
        run(["hi"])
    with pytest.raises(PhrasemillError, match="max_tokens"):
        ParseDocuments(max_tokens=50)
    with pytest.raises(PhrasemillError, match="is not a folder with"):
        ParseDocuments("fastest")
