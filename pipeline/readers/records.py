"""What every reader takes and gives: a file's bytes in, documents out, and a count of all that is dropped."""

import hashlib
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Literal, NamedTuple

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers.strays import printable
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.text.decoding import MAX_LINE_CHARACTERS, LongLine, TextReader
from phrasemill.text.private import excerpt

MAX_DOCUMENT_CHARACTERS = MAX_LINE_CHARACTERS
MAX_TOKEN_CHARACTERS = 2000
MAX_SENTENCE_TOKENS = 5000
MAX_NESTING = 200

TOO_LARGE = f"more than {MAX_DOCUMENT_CHARACTERS:,} characters"

_EXAMPLES = 10
_BROKEN_EXAMPLES = 1000
_EXCERPT_CHARACTERS = 300
_BROKEN = "broken record"
_GUESSED = re.compile(r"utf.*|.*ascii|iso-8859-1|latin-?1|.*1252", re.I)
_HINTS = {
    "not a story": "corpus.gigaword_types chooses the types",
    "other language": "only text marked as English, or not marked, is read",
}

Form = Literal["raw", "tokens", "trees"]
Drop = Callable[[str, str], None]
"""Takes the reason and the text that was left out."""


class Document(NamedTuple):
    id: str
    text: str  # a line is a paragraph, a sentence of tokens or a tree
    form: Form = "raw"
    words: int = 0  # counted once the text is clean


def short_hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "big")


def distinct_id(doc_id: str, text_hash: int) -> str:
    """For a document whose id another one already has."""
    return f"{doc_id}~{text_hash:016x}"


class Example(NamedTuple):
    reason: str
    place: str
    text: str


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    examples: list[Example] = field(default_factory=list)
    records: int = 0  # sound or broken
    watcher: Callable[[Example], None] | None = None  # sees every drop

    def drop(self, reason: str, place: str, text: str = "") -> None:
        self.dropped[reason] += 1
        kept = self.dropped[reason] <= _examples_kept(reason)
        if kept or self.watcher:
            example = Example(reason, printable(place), printable(excerpt(text, _EXCERPT_CHARACTERS)))
            if kept:
                self.examples.append(example)
            if self.watcher:
                self.watcher(example)

    def add(self, other: "Tally") -> None:
        seen = self.dropped.copy()
        for example in other.examples:
            seen[example.reason] += 1
            if seen[example.reason] <= _examples_kept(example.reason):
                self.examples.append(example)
        self.counts += other.counts
        self.dropped += other.dropped
        self.records += other.records

    def check_broken(self, share: float) -> None:
        if (broken := self.dropped[_BROKEN]) > share * self.records:
            first = next(example for example in self.examples if example.reason == _BROKEN)
            cause = f"{broken:,} of {self.records:,} records are broken, this one first ({first.text[:160]})"
            remedy = "mend them, check corpus.format, or raise corpus.max_broken_share"
            raise PhrasemillError(first.place, cause, remedy)

    def describe_drops(self) -> str:
        return ", ".join(
            f"{count:,} {reason}" + (f" ({_HINTS[reason]})" if reason in _HINTS else "")
            for reason, count in sorted(self.dropped.items())
        )


def _examples_kept(reason: str) -> int:
    return _BROKEN_EXAMPLES if reason == _BROKEN else _EXAMPLES


@dataclass
class Input:
    """One file, already unpacked."""

    stream: IO[bytes]
    name: str  # starts its documents' ids
    place: str  # where the user finds it
    settings: CorpusSettings
    tally: Tally

    @cached_property
    def text(self) -> TextReader:
        return self.reader_of(self.stream)

    def decode(self, data: bytes, key: object) -> str:
        """For a record that its reader has cut out as bytes."""
        return "".join(self.reader_of(io.BytesIO(data), f":{key}").blocks())

    def reader_of(self, stream: IO[bytes], within: str = "") -> TextReader:
        encoding = None if self.settings.encoding == "auto" else self.settings.encoding
        remedy = "name its encoding in corpus.encoding, save it as UTF-8, or add its name to corpus.exclude"
        return TextReader(stream, self.place + within, encoding, remedy)

    def check_declared(self, encoding: str) -> None:
        """For a file that names its own encoding."""
        if self.settings.encoding == "auto" and self.text.lines_not_utf8 and not _GUESSED.fullmatch(encoding):
            cause = f"it declares the encoding {encoding!r}"
            raise PhrasemillError(self.place, cause, "name that in corpus.encoding, or save it as UTF-8")

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines. One past the size limit is set aside."""
        for number, line in enumerate(self.text.lines(), start=1):
            if type(line) is LongLine:
                self.broken(number, TOO_LARGE, line)
            else:
                yield number, line

    def id(self, key: object) -> str:
        return f"{self.name}:{key}"

    def dropper(self, key: object) -> Drop:
        """For the parts of a record that are left out."""
        place = self.id(key)
        return lambda reason, text: self.tally.drop(reason, place, text)

    def skip(self, key: object, reason: str, text: str = "") -> None:
        """For a sound record that is left out whole."""
        self.tally.records += 1
        self.tally.drop(reason, self.id(key), text)

    def broken(self, key: object, fault: str, text: str = "") -> None:
        self.skip(key, _BROKEN, f"{fault}: {excerpt(text, _EXCERPT_CHARACTERS)}" if text else fault)
        if self.tally.dropped[_BROKEN] % _BROKEN_EXAMPLES == 0:
            # Most likely the wrong format, so do not read gigabytes before saying so.
            self.tally.check_broken(max(self.settings.max_broken_share, 0.5))

    def truncated(self, detail: str) -> PhrasemillError:
        return PhrasemillError(self.place, f"the file is cut short ({detail})", "download or copy it again")


class Lines:
    """The lines of one record. Past the size limit they are counted and no longer kept."""

    def __init__(self) -> None:
        self.items: list[str] = []
        self._size = 0

    def add(self, line: str) -> None:
        # Short strings cost more memory than their length.
        self._size += max(len(line), 4)
        if self._size <= MAX_DOCUMENT_CHARACTERS:
            self.items.append(line)

    @property
    def too_large(self) -> bool:
        return self._size > MAX_DOCUMENT_CHARACTERS
