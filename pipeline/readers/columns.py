"""Finds the text and the id among a table's columns or a JSON object's keys."""

import re
from collections.abc import Iterable, Mapping, Sequence

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers.records import Document, Input
from phrasemill.pipeline.readers.wrapping import unwrap_text

SAMPLE_RECORDS = 50

_TEXT_NAMES = re.compile(
    "text|(?:full|raw|main|body|article|review|plain)(?:text|content|body)|contents?|body|article|document|"
    "sentence|paragraph|passage|abstract|review|comment|message|description|summary|story|tweet"
)
_ID_NAMES = ("id", "docid", "documentid", "url")
_PROSE_WORDS = 3
_LONGEST_ID = 300


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


def is_text_name(name: str, chosen: Sequence[str] = ()) -> bool:
    return _folded(name) in map(_folded, chosen) or _TEXT_NAMES.fullmatch(_folded(name)) is not None


def _named(names: Sequence[str], wanted: Iterable[str]) -> str | None:
    for choice in wanted:
        if found := [name for name in names if _folded(name) == _folded(choice)]:
            return choice if choice in found else found[0]
    return None


def id_column(names: Sequence[str]) -> str | None:
    return _named(names, _ID_NAMES)


def text_column(names: Sequence[str], sample: Sequence[Mapping[str, object]], source: Input) -> str:
    """The chosen column; or `text`; or the only one that holds, or is named like, running text."""
    listed = ", ".join(repr(name[:40]) for name in names[:20]) or "none"
    if chosen := source.settings.text_column:
        numbered = (
            names[int(c) - 1] for c in chosen if re.fullmatch("[0-9]{1,6}", c) and 0 < int(c) <= len(names)
        )
        if (name := _named(names, chosen) or next(numbered, None)) is not None:
            return name
        cause = f"it has no column {' or '.join(map(repr, chosen))} (its columns are {listed})"
        raise PhrasemillError(source.place, cause, "add one of its columns to corpus.text_column")
    if name := _named(names, ["text"]):
        return name
    words = dict.fromkeys(names, 0)
    for record in sample:
        for name, value in record.items():
            if name in words and (text := as_text(value)):
                words[name] += len(text.split())
    most = max(words.values(), default=0)
    wordy = [name for name in names if words[name] and 4 * words[name] > most]
    named = [name for name in wordy if is_text_name(name)]
    if len(named) == 1:
        return named[0]
    if len(wordy) == 1 and (len(names) == 1 or most >= _PROSE_WORDS * len(sample)):
        return wordy[0]
    cause = f"it is not clear which column holds the text (its columns are {listed})"
    raise PhrasemillError(
        source.place, cause, "name one in corpus.text_column, or the file in corpus.exclude"
    )


def as_text(value: object) -> str | None:
    """A string, or a list of them as paragraphs. None for anything else."""
    if isinstance(value, str):
        return value
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n\n".join(value)
    return "" if value is None else None


def document(source: Input, position: int, own_id: object, text: str) -> Document:
    key = " ".join(str(own_id).split())[:_LONGEST_ID] if isinstance(own_id, str | int) else ""
    return Document(source.id(key or position), unwrap_text(text, source.settings.line_breaks))
