"""The parser as a transform for your own Beam pipelines. It needs the `train` extra."""

import logging
from collections.abc import Iterator
from typing import Any

import apache_beam as beam

from phrasemill.datasets import schemas
from phrasemill.parsing.install import find_models
from phrasemill.pipeline.jobs import add_to_counters
from phrasemill.pipeline.process_parser import ProcessParser, sentence_rows
from phrasemill.settings.file import validate
from phrasemill.settings.parsing import ParserSettings

__all__ = ["ParseDocuments"]

_BATCH_CHARACTERS = 200_000


class _ParseBatch(beam.DoFn):
    def __init__(self, settings: ParserSettings) -> None:
        self._settings = settings

    def setup(self) -> None:
        self._parser = ProcessParser(find_models(self._settings.models), self._settings)
        self._parser.load()

    def process(self, batch: list[tuple[str, str]]) -> Iterator[dict[str, Any]]:
        ids, texts = zip(*batch, strict=True)
        entry = self._parser.parse(texts, ["raw"] * len(texts))
        for place, fault in entry.crashes:
            logging.getLogger(__name__).warning("%s crashes the parser (%s)", ids[place], fault)
        add_to_counters({**entry.counts, "sentences": len(entry.sentences)}, entry.dropped)
        yield from sentence_rows(entry, ids, texts).to_pylist()


def _size(document: tuple[str, str]) -> int:
    match document:
        case (str(), str(text)):
            return len(text) + 1
    raise TypeError(f"ParseDocuments takes pairs of strings, (id, text), not {document!r:.100}")


@beam.typehints.with_input_types(tuple[str, str])
class ParseDocuments(beam.PTransform):
    """From `(id, text)` to a dict for each sentence, with the columns of `ParseDocuments.schema`.

    A line of the text is a paragraph. The arguments are those of the `parser` settings. A folder of
    models must lie at the same path on every worker.
    """

    schema = schemas.PARSED.schema

    def __init__(self, models: str = "bundled", **settings: object) -> None:
        super().__init__()
        if models not in ("bundled", "fast"):
            models = str(find_models(models).absolute())  # Workers download nothing.
        self._settings = validate({"parser": {"models": models, **settings}}, "ParseDocuments").parser

    def expand(self, documents: Any) -> Any:
        batches = beam.BatchElements(_BATCH_CHARACTERS, _BATCH_CHARACTERS, element_size_fn=_size)
        return documents | "Batch" >> batches | "Parse" >> beam.ParDo(_ParseBatch(self._settings))
