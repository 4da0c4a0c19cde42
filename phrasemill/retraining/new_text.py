"""The gate's check of the text that is new since a release: its unknown words and its dropped records."""

import re
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from phrasemill.datasets import schemas
from phrasemill.datasets.columns import flat_values, list_offsets, word_keys
from phrasemill.datasets.manifests import open_dataset, read_table
from phrasemill.errors import PhrasemillError
from phrasemill.model.folder import read_model
from phrasemill.model.tensors import map_tensors, write_tensors
from phrasemill.parsing.limits import without_blobs
from phrasemill.pipeline.readers import read_file
from phrasemill.pipeline.readers.records import Tally
from phrasemill.pipeline.sources import CorpusFile
from phrasemill.retraining.record import NewText, Release
from phrasemill.settings import Settings
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.storage.locations import StorageError
from phrasemill.text.normalization import normalize
from phrasemill.text.private import MASK
from phrasemill.workspace import layout

_DOCUMENTS = "documents.safetensors"
# A file is judged alone if it has so many tokens or this share of the new ones, and the others together:
# among hundreds of sound articles, one or two are full of rare words.
_ALONE_TOKENS, _ALONE_SHARE = 20_000, 0.05
_FEWEST_TOKENS = 200
# Likewise, a drop or two among a few records says nothing.
_FEWEST_DROPS = 5
# Other drops are ordinary cleaning, such as a wiki page's references and headings.
_FAULTS = (
    "broken record", "empty document", "other language", "overlong tokens", "token too long",
    "sentence too long", "tree too deep", "documents without words", "documents that crash the parser",
)  # fmt: skip
_ID_BREAK = re.compile("[:/#~]|$")


@dataclass
class Faults:
    reasons: list[str] = field(default_factory=list)
    files: set[str] = field(default_factory=set)


def save_documents(folder: Path) -> None:
    """A release keeps its documents' hashes, which tell new text from old in a file that has grown."""
    tables = open_dataset(layout.PARSED, schemas.PARSED).tables(["doc_hash"])
    hashes = np.concatenate([table["doc_hash"].unique().to_numpy() for table in tables])
    write_tensors(folder / _DOCUMENTS, {"hashes": np.unique(hashes.view(np.int64))})


def _file_of(doc_id: str, names: Container[str]) -> str:
    """The longest name that starts the id."""
    starts = (doc_id[: cut.start()] for cut in _ID_BREAK.finditer(doc_id))
    return max(filter(names.__contains__, starts), key=len, default=doc_id)


def _is_among(hashes: NDArray[np.int64], known: NDArray[np.int64]) -> NDArray[np.bool_]:
    found: NDArray[np.bool_] = known.take(np.searchsorted(known, hashes), mode="clip") == hashes
    return found


def _count_new(release: Release, names: Container[str]) -> tuple[int, Counter[str], Counter[str]]:
    """New documents; and their tokens and unknown tokens, by file."""
    known = read_model(release.folder / layout.MODELS / "skipgram").vocabulary.index
    old_documents = map_tensors(release.folder / _DOCUMENTS)["hashes"]
    old_shards = {path.name for path in open_dataset(release.folder / layout.PARSED, schemas.PARSED).paths}
    documents, tokens, unknown = 0, Counter[str](), Counter[str]()
    for path in open_dataset(layout.PARSED, schemas.PARSED).paths:
        if path.name in old_shards:
            continue
        table = read_table(path, ["doc_id", "doc_hash", "sentence", "tokens"])
        table = table.filter(pa.array(~_is_among(table["doc_hash"].to_numpy().view(np.int64), old_documents)))
        if not len(table):
            continue
        words = word_keys(flat_values(table["tokens"]))
        is_unknown = np.array([word not in known and word != MASK for word in words.dictionary.to_pylist()])
        so_far = np.concatenate([[0], is_unknown[words.indices.to_numpy()].cumsum()])
        firsts = np.flatnonzero(table["sentence"].to_numpy() == 0)
        edges = list_offsets(table["tokens"])[[*firsts, -1]]
        ids = table["doc_id"].take(firsts).to_pylist()
        for doc_id, size, misses in zip(ids, np.diff(edges), np.diff(so_far[edges]), strict=True):
            name = _file_of(doc_id, names)
            tokens[name] += int(size)
            unknown[name] += int(misses)
        documents += len(ids)
    return documents, tokens, unknown


def _drops(dropped: Counter[str]) -> int:
    return sum(count for reason, count in dropped.items() if reason in _FAULTS)


def _dropped_in(root: Path) -> Counter[str]:
    """By reading and by parsing, in a workspace or a release."""
    stages = ((layout.DOCUMENTS, schemas.DOCUMENTS), (layout.PARSED, schemas.PARSED))
    return sum(
        (Counter(open_dataset(root / path, kind).manifest.dropped) for path, kind in stages), Counter()
    )


def _read_again(file: CorpusFile, settings: CorpusSettings) -> tuple[int, Tally]:
    """A file's documents and drops. The stages count these only for the whole corpus."""
    tally, documents = Tally(), 0
    for document in read_file(file.path, file.name, settings, tally):
        documents += 1
        without_blobs(normalize(document.text), tally.dropped)
    return documents, tally


def _share(part: int, whole: int) -> float:
    return round(part / whole, 4) if whole else 0.0


def check_new_text(
    release: Release, changed: Iterable[CorpusFile], settings: Settings
) -> tuple[NewText, Faults]:
    """Compare the workspace's parsed corpus with a release's."""
    files, gate, faults = {file.name: file for file in changed}, settings.gate, Faults()
    documents, tokens, unknown = _count_new(release, files)
    vocabulary = open_dataset(release.folder / layout.VOCABULARY, schemas.VOCABULARY).manifest
    rare = sum(count for reason, count in vocabulary.dropped.items() if "held-out" not in reason)
    before = _dropped_in(release.folder)
    dropped = _dropped_in(Path()) - before
    old_documents = open_dataset(release.folder / layout.DOCUMENTS, schemas.DOCUMENTS).manifest.counts["rows"]
    text = NewText(
        documents=documents,
        tokens=tokens.total(),
        unknown=_share(unknown.total(), tokens.total()),
        old_unknown=_share(rare, rare + vocabulary.counts["tokens"]),
        dropped=_share(_drops(dropped), _drops(dropped) + documents),
        old_dropped=_share(_drops(before), _drops(before) + old_documents),
    )

    most = text.old_unknown + gate.max_unknown_rise
    alone = max(_FEWEST_TOKENS, min(_ALONE_TOKENS, _ALONE_SHARE * text.tokens))
    small = [name for name in tokens if tokens[name] < alone]
    for group in [*([name] for name in sorted(tokens.keys() - small)), small]:
        size = sum(tokens[name] for name in group)
        if size >= _FEWEST_TOKENS and (share := sum(unknown[name] for name in group) / size) > most:
            faults.files |= {name for name in group if unknown[name] > most * tokens[name]}
            faults.reasons.append(
                f"{group[0] if len(group) == 1 else f'{len(group)} small files'}: {share:.0%} of the new "
                f"words are unknown, against {text.old_unknown:.0%} of the old (gate.max_unknown_rise)"
            )

    most = text.old_dropped + gate.max_dropped_rise
    if _drops(dropped) >= _FEWEST_DROPS and text.dropped > most:
        blamed = []
        for name, file in files.items():
            kept, tally = _read_again(file, settings.corpus)
            if _share(_drops(tally.dropped), _drops(tally.dropped) + kept) > most:
                blamed.append(name)
        faults.files.update(blamed)
        commonest = next(reason for reason, _ in dropped.most_common() if reason in _FAULTS)
        faults.reasons.append(
            f"{', '.join(blamed[:10]) or 'the corpus'}: {text.dropped:.0%} of the new records were dropped, "
            f"most as {commonest}, against {text.old_dropped:.0%} of the old (gate.max_dropped_rise)"
        )
    return text, faults


def unreadable_files(changed: Iterable[CorpusFile], settings: CorpusSettings) -> Faults:
    """Those that would each stop the `ingest` stage."""
    unreadable, broken = Faults(), Faults()
    for file in changed:
        faults = unreadable
        try:
            tally, faults = _read_again(file, settings)[1], broken
            tally.check_broken(settings.max_broken_share)
        except StorageError:
            raise  # an outage says nothing about the file
        except PhrasemillError as error:
            faults.files.add(file.name)
            faults.reasons.append(f"{file.name}: it cannot be read: {error.cause}")
    # `ingest` takes the broken share over the whole corpus, so a file's own is only the second suspect.
    return unreadable if unreadable.reasons else broken
