"""The one parser of a worker process, and its output as Arrow tables."""

import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from phrasemill.datasets.holdout import document_hash
from phrasemill.pipeline import parse_cache
from phrasemill.pipeline.crashes import ChildProcess, parse_around_crashes
from phrasemill.pipeline.parse_cache import Entry
from phrasemill.runtime.loading import collector_paused
from phrasemill.settings.parsing import ParserSettings

if TYPE_CHECKING:
    from phrasemill.parsing.parser import ParsedDocuments, Parser

CRASHED = "documents that crash the parser"

ONE_THREAD_PARSES = threading.RLock()
"""Runners may give a process several threads, which share its parser."""


@dataclass(frozen=True)
class ProcessParser:
    """Equal ones share what is loaded, because Dask sets a DoFn up again for every partition."""

    folder: Path
    settings: ParserSettings
    digest: str = ""  # of the folder's models

    def load(self) -> None:
        with ONE_THREAD_PARSES:
            _loaded(self)

    def parse(self, texts: Sequence[str], forms: Sequence[str], in_child_process: bool = False) -> Entry:
        """Documents that crash the parser are counted, and the others are parsed."""
        with ONE_THREAD_PARSES, closing(ChildProcess(self._parse_all)) as child:
            entry, crashes = parse_around_crashes(
                child if in_child_process else self._parse_all, texts, forms
            )
        dropped = Counter(entry.dropped)
        if crashes:
            dropped.update({CRASHED: len(crashes), "documents without words": -len(crashes)})
        return Entry(entry.sentences, entry.counts, dropped, crashes)

    def _parse_all(self, texts: Sequence[str], forms: Sequence[str]) -> Entry:
        # Only Stanza's own models leave garbage that needs the collector.
        with collector_paused() if self.settings.models == "fast" else nullcontext():
            return _entry(_loaded(self).parse_documents(texts, forms))


@lru_cache(maxsize=1)
@collector_paused()
def _loaded(chosen: ProcessParser) -> "Parser":
    # Imported here, so that the driver never loads PyTorch.
    from phrasemill.parsing.parser import load_parser

    return load_parser(chosen.folder, chosen.settings)


def _entry(parsed: "ParsedDocuments") -> Entry:
    documents = parsed.documents
    sentences = [sentence for document in documents for sentence in document]
    sizes = [len(document) for document in documents]
    columns = {
        "document": np.repeat(np.arange(len(documents)), sizes),
        "sentence": [number for size in sizes for number in range(size)],
        "tokens": [sentence.tokens for sentence in sentences],
        "tags": [sentence.tags for sentence in sentences],
        "constituents": [sentence.constituents for sentence in sentences],
    }
    return Entry(pa.table(columns, parse_cache.SCHEMA), parsed.counts, parsed.dropped)


def sentence_rows(entry: Entry, ids: Sequence[str], texts: Sequence[str]) -> pa.Table:
    """With the columns of `schemas.PARSED`."""
    numbers, hashes = entry.sentences["document"], pa.array(map(document_hash, texts), pa.uint64())
    rows = entry.sentences.drop_columns("document")
    rows = rows.add_column(0, "doc_id", pa.array(ids, pa.string()).take(numbers))
    return rows.add_column(1, "doc_hash", hashes.take(numbers)).combine_chunks()
