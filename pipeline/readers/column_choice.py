"""Which of a table's columns, or of a JSON object's keys, hold the text. Judged on a sample of records."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers.fields import ANY_KEY, Path, leaves, strings_in

_BODY_NAMES = re.compile(
    "text|(?:full|raw|main|body|article|review|plain|self)(?:text|content|body)|contents?|body|article|"
    "document|sentences?|paragraphs?|passage|review|story|tweet|tokens|words|transcript"
)
# These may also stand beside the text, so they win only if they are the longest.
_NOTE_NAMES = re.compile("abstract|comment|message|description|summary")
_TITLE_NAMES = re.compile("title|headline|subject")
_PROSE_WORDS = 3
_WORD = re.compile(r"(?<![^\s>])\W?[^\W\d_]{1,30}+(?![\w/]|:/|[@.]\w)")
_REMEDY = "name one in corpus.text_column (a+b joins two), or the file in corpus.exclude"


class NoTextError(PhrasemillError):
    """No column looks like text, or has the name asked for."""


@dataclass
class Column:
    """What the sample holds under one path."""

    texts: set[str] = field(default_factory=set)  # the distinct ones
    records: int = 0  # that have any
    strings: int = 0
    spaced: int = 0  # strings of several words

    @property
    def words(self) -> int:
        return sum(len(_WORD.findall(text)) for text in self.texts)

    @property
    def is_tokens(self) -> bool:
        return self.strings >= 2 * self.records > 0 and 5 * self.spaced <= self.strings

    @property
    def is_constant(self) -> bool:
        return len(self.texts) == 1 < self.records

    @property
    def is_prose(self) -> bool:
        return self.words >= _PROSE_WORDS * len(self.texts) > 0


Survey = Mapping[Path, Column]


def folded(name: str) -> str:
    return re.sub(r"[\s_-]+|\[\*?\]|\.\*", "", name).casefold()


def name_of(path: Path) -> str:
    return ".".join(key for key in path if key != ANY_KEY)


def last_name(path: Path) -> str:
    return folded(name_of(path).rpartition(".")[2])


def listed(paths: Iterable[Path]) -> str:
    return ", ".join(repr(name_of(path)[:60]) for path in list(paths)[:20]) or "none"


def is_body_name(name: str) -> bool:
    return _BODY_NAMES.fullmatch(folded(name)) is not None


def is_text_name(name: str, chosen: Sequence[str] = ()) -> bool:
    wanted = [folded(part) for choice in chosen for part in (choice, *choice.split("+"))]
    return folded(name) in wanted or is_body_name(name) or _NOTE_NAMES.fullmatch(folded(name)) is not None


def survey(sample: Iterable[Mapping[str, object]]) -> dict[Path, Column]:
    columns: dict[Path, Column] = defaultdict(Column)
    for record in sample:
        texts: dict[Path, list[str]] = defaultdict(list)
        for path, value in leaves(record):
            texts[path] += filter(None, map(str.strip, strings_in([value])))
        for path, strings in texts.items():
            column = columns[path]
            if strings:
                spaced = sum(" " in text for text in strings)
                column.texts.update(strings if spaced else [" ".join(strings)])
                column.records += 1
                column.strings += len(strings)
                column.spaced += spaced
    # `values_at` takes the `text` of an object that stands among strings.
    mixed = [(*path, "text") for path, column in columns.items() if column.strings]
    for path in filter(columns.__contains__, mixed):
        columns[path[:-1]].texts |= columns.pop(path).texts
    return {path: column for path, column in columns.items() if path}


def prose_words(columns: Survey) -> dict[Path, int]:
    """The words of each column that holds phrases, not labels. A text that is repeated counts once."""
    return {
        path: words
        for path, column in columns.items()
        if (column.spaced or column.is_tokens or is_text_name(last_name(path))) and (words := column.words)
    }


def _by_name(columns: Survey, wanted: str, within: str = "") -> Path | None:
    found = [
        path
        for path in columns
        if folded(wanted) in map(folded, (name_of(path), f"{within}.{name_of(path)}"))
    ]
    top = list(dict.fromkeys(path[0] for path in columns))
    if not found and re.fullmatch("[0-9]{1,6}", wanted) and 0 < int(wanted) <= len(top):
        found = [path for path in columns if path == (top[int(wanted) - 1],)]
    if not found and within and folded(wanted) == folded(within) and len(columns) == 1:
        found = list(columns)
    return min(found, key=lambda path: (not columns[path].strings, name_of(path) != wanted), default=None)


def named_columns(columns: Survey, chosen: Sequence[str], within: str, place: str) -> list[list[Path]]:
    """For each of the user's choices that the file has, the columns to join."""
    choices = []
    for choice in chosen:
        parts = [choice] if _by_name(columns, choice, within) else choice.split("+")
        if all(paths := [_by_name(columns, part.strip(), within) for part in parts]):
            choices.append([path for path in paths if path])
    if not choices:
        cause = f"it has no column {' or '.join(map(repr, chosen))} (its columns are {listed(columns)})"
        raise NoTextError(place, cause, "add one of its columns to corpus.text_column")
    return choices


def obvious_column(columns: Survey, place: str) -> Path:
    """`text`; or the only column that holds, or is named like, running text."""
    words = prose_words(columns)
    text, varied = _by_name(columns, "text"), [path for path in words if not columns[path].is_constant]
    if text and (
        text in varied or not words or (text in words and not any(columns[p].is_prose for p in varied))
    ):
        return text
    if len(columns) == 1 and any(column.words or not column.strings for column in columns.values()):
        return next(iter(columns))
    # A prompt or a notice that every record repeats is not the text, and nor is a list of tags.
    rivals = [
        path for path in varied if is_text_name(last_name(path)) or not columns[path].is_tokens
    ] or list(words)
    most = max((words[path] for path in rivals), default=0)
    wordy = [path for path in rivals if 4 * words[path] > most]
    named = [
        path
        for path in wordy
        if is_body_name(last_name(path)) or (is_text_name(last_name(path)) and words[path] == most)
    ]
    if len(named) == 1:
        return named[0]
    if len(wordy) > 1:
        cause = f"it is not clear which column holds the text (the candidates are {listed(wordy)})"
        raise PhrasemillError(place, cause, _REMEDY)
    if wordy and (columns[wordy[0]].is_prose or 2 * columns[wordy[0]].spaced > columns[wordy[0]].strings):
        return wordy[0]
    raise NoTextError(place, f"no column holds running text (its columns are {listed(columns)})", _REMEDY)


def other_prose(columns: Survey, chosen: Sequence[Path]) -> list[Path]:
    """The columns that the user may have expected to be read too."""

    def is_expected(name: str, column: Column) -> bool:
        if column.spaced:
            return column.is_prose or is_text_name(name) or _TITLE_NAMES.fullmatch(name) is not None
        return bool(_TITLE_NAMES.fullmatch(name) if column.strings else is_body_name(name))

    return [path for path in columns if path not in chosen and is_expected(last_name(path), columns[path])]
