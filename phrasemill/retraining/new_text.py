"""The gate's check of the text that is new since a release: its unknown words and its dropped records."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from phrasemill.datasets import schemas
from phrasemill.datasets.columns import flat_values, word_keys
from phrasemill.datasets.manifests import open_dataset, read_table
from phrasemill.errors import PhrasemillError
from phrasemill.model.folder import read_model, read_settings
from phrasemill.parsing.limits import without_blobs
from phrasemill.pipeline.readers import read_file
from phrasemill.pipeline.readers.records import Tally
from phrasemill.pipeline.sources import CorpusFile
from phrasemill.retraining.documents import COLUMNS, Documents, hashes_in, spans
from phrasemill.retraining.record import NewText, Release
from phrasemill.settings import Settings
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.storage.locations import StorageError
from phrasemill.text.normalization import normalize
from phrasemill.text.private import MASK
from phrasemill.workspace import layout

# A file is judged alone if it has so many tokens or this share of the new ones, and the others together:
# among hundreds of sound articles, one or two are full of rare words.
_ALONE_TOKENS, _ALONE_SHARE = 20_000, 0.05
_FEWEST_TOKENS = 200
_TOPIC_WORDS = 5
# Likewise, a drop or two among a few records says nothing.
_FEWEST_DROPS = 5
# Other drops are ordinary cleaning, such as a wiki page's references and headings.
_FAULTS = (
    "broken record", "empty document", "other language", "overlong tokens", "token too long",
    "sentence too long", "tree too deep", "documents without words", "documents that crash the parser",
)  # fmt: skip


@dataclass
class Faults:
    reasons: list[str] = field(default_factory=list)
    files: set[str] = field(default_factory=set)


def _count_new(release: Release, names: Container[str]) -> tuple[int, Counter[str], dict[str, Counter[str]]]:
    """New documents; and by file, their tokens and their unknown words."""
    known, old = read_model(release.folder / release.any_model).vocabulary.index, Documents.of(release)
    old_shards = {path.name for path in open_dataset(release.folder / layout.PARSED, schemas.PARSED).paths}
    documents, tokens, unknown = 0, Counter[str](), defaultdict[str, Counter[str]](Counter)
    for path in open_dataset(layout.PARSED, schemas.PARSED).paths:
        if path.name in old_shards:
            continue
        table = read_table(path, COLUMNS)
        if not len(table := table.filter(pa.array(~old.include(hashes_in(table))))):
            continue
        words = word_keys(flat_values(table["tokens"])).to_pylist()
        for _, name, span in spans(table, names):
            documents += 1
            tokens[name] += span.stop - span.start
            unknown[name].update(word for word in words[span] if word not in known and word != MASK)
    return documents, tokens, unknown


def _unknown_beside_topic(words: Counter[str], tokens: int) -> int:
    """A new subject has a few new terms, which recur. In junk, most words are unknown."""
    topic = sum(count for _, count in words.most_common(_TOPIC_WORDS))
    return words.total() - (topic if 2 * words.total() <= tokens else 0)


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
    documents, tokens, unknown_words = _count_new(release, files)
    vocabulary = open_dataset(release.folder / layout.VOCABULARY, schemas.VOCABULARY).manifest
    rare = sum(count for reason, count in vocabulary.dropped.items() if "held-out" not in reason)
    spelt = read_settings(release.folder / release.any_model)["info"].get("tokens_without_a_row", 0)
    before = _dropped_in(release.folder)
    dropped = _dropped_in(Path()) - before
    old_documents = open_dataset(release.folder / layout.DOCUMENTS, schemas.DOCUMENTS).manifest.counts["rows"]
    text = NewText(
        documents=documents,
        tokens=tokens.total(),
        unknown=_share(sum(words.total() for words in unknown_words.values()), tokens.total()),
        old_unknown=_share(rare + spelt, rare + vocabulary.counts["tokens"]),
        dropped=_share(_drops(dropped), _drops(dropped) + documents),
        old_dropped=_share(_drops(before), _drops(before) + old_documents),
    )

    most = text.old_unknown + gate.max_unknown_rise
    alone = max(_FEWEST_TOKENS, min(_ALONE_TOKENS, _ALONE_SHARE * text.tokens))
    small = [name for name in tokens if tokens[name] < alone]
    for group in [*([name] for name in sorted(tokens.keys() - small)), small]:
        size, words = sum(tokens[name] for name in group), Counter[str]()
        for name in group:
            words.update(unknown_words[name])
        if size >= _FEWEST_TOKENS and (share := _unknown_beside_topic(words, size) / size) > most:
            faults.files |= {name for name in group if unknown_words[name].total() > most * tokens[name]}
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
            faults.reasons.append(f"{file.name}: it cannot be read: {error.cause} ({error.remedy})")
    # `ingest` takes the broken share over the whole corpus, so a file's own is only the second suspect.
    return unreadable if unreadable.reasons else broken
