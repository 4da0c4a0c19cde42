"""The start of a few of the corpus's files, and from that the size of the whole."""

import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pyarrow as pa

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import publish_dataset, write_shard
from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers import read_file
from phrasemill.pipeline.readers.records import Document, Tally
from phrasemill.pipeline.sources import CorpusFile, list_corpus
from phrasemill.settings.corpus import CorpusSettings

_SAMPLED_BYTES = 8 << 20
_BYTES_PER_FILE = 2 << 20
_KEPT_WORDS = 1_000_000


@dataclass(frozen=True)
class Sample:
    documents: list[Document]
    corpus_words: int
    reading_seconds_per_word: float

    def write(self, folder: Path, words: int) -> int:
        """Write about so many words as the `ingest` stage would, and give their number."""
        totals = np.cumsum([document.words for document in self.documents])
        chosen = self.documents[: np.searchsorted(totals, words) + 1]
        columns = {
            "doc_id": [d.id for d in chosen],
            "text": [d.text for d in chosen],
            "form": [d.form for d in chosen],
        }
        counts = {"words": int(totals[len(chosen) - 1])}
        shard = write_shard(folder / "sample.parquet", pa.table(columns), schemas.DOCUMENTS, counts)
        publish_dataset(folder, schemas.DOCUMENTS, [shard], details={"files": 1})
        return counts["words"]


def _read_start(file: CorpusFile, settings: CorpusSettings, scratch: Path) -> tuple[list[Document], float]:
    """Documents from the start of a file, and about how many words the whole file has."""
    if (size := file.path.stat().st_size) > _BYTES_PER_FILE:
        start = scratch / file.path.name
        with file.path.open("rb") as stream:
            start.write_bytes(stream.read(_BYTES_PER_FILE))
        documents: list[Document] = []
        with suppress(PhrasemillError):  # The copy is cut short, and the reader says so.
            documents.extend(read_file(start, file.name, settings, Tally()))
        # Zip and Parquet keep their index at the end, so they must be read whole.
        if documents:
            return documents, sum(document.words for document in documents) * size / _BYTES_PER_FILE
    documents, words = [], 0
    for document in read_file(file.path, file.name, settings, Tally()):
        documents += [document] if words < _KEPT_WORDS else []
        words += document.words
    return documents, words


def sample_corpus(settings: CorpusSettings, scratch: Path) -> Sample:
    files = list_corpus(settings, refresh=False).files
    sizes = np.array([file.path.stat().st_size for file in files])
    # Large files are the likelier to be sampled, since they hold more of the words.
    order = np.argsort(np.random.default_rng(0).exponential(size=len(files)) / np.maximum(sizes, 1))
    samples, sampled_bytes, covered_bytes, covered_words, started = [], 0, 0, 0.0, time.process_time()
    for number in order:
        documents, file_words = _read_start(files[number], settings, scratch)
        samples.append(documents)
        covered_bytes += sizes[number]
        covered_words += file_words
        if (sampled_bytes := sampled_bytes + min(sizes[number], _BYTES_PER_FILE)) >= _SAMPLED_BYTES:
            break
    mixed = [document for group in zip_longest(*samples) for document in group if document]
    if not mixed:
        raise PhrasemillError("corpus.sources", "the sample has no text", "look at it with `phrasemill read`")
    words = round(covered_words * sizes.sum() / covered_bytes)
    seconds_per_word = (time.process_time() - started) / sum(document.words for document in mixed)
    return Sample(mixed, min(words, settings.max_words or words), seconds_per_word)
