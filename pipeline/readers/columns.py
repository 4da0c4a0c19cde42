"""Documents from the records of a table or a JSON file."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from phrasemill.pipeline.readers import column_choice as choice
from phrasemill.pipeline.readers import dictionaries, mail
from phrasemill.pipeline.readers.conventions import sentence_lines
from phrasemill.pipeline.readers.fields import Path, leaves, strings_in, values_at
from phrasemill.pipeline.readers.records import Document, Input
from phrasemill.text.dictionary_layouts import split_cells

SAMPLE_RECORDS = 50
ID_NAMES = ("id", "docid", "documentid", "url")

Record = Mapping[str, object]
Numbered = tuple[int | str, Record]

_LONGEST_ID = 300
_MATCHED_CHARACTERS = 30
_FULLER_NAME = re.compile("full|extended", re.I)
_CUT = re.compile(r"(?:…|\.\.\.)\]?\s?(?:https?://\S+|\[\+\d+ chars\])?\s?$")


class Columns:
    """The text and id columns of a file. `names` orders them; `within` is the list that holds the records."""

    def __init__(
        self, sample: Sequence[Record], source: Input, names: Sequence[str] = (), within: str = ""
    ) -> None:
        self._source, self._within = source, within
        self._columns = {(name,): choice.Column() for name in names} | choice.survey(sample)
        self._top = list(dict.fromkeys(path[0] for path in self._columns))
        self._id = next(
            (name for wanted in ID_NAMES for name in self._top if choice.folded(name) == wanted), ""
        )
        self._fuller = [
            path
            for path in self._columns
            if _FULLER_NAME.search(choice.name_of(path)) and choice.is_text_name(choice.last_name(path))
        ]
        prompts = Counter(prompt for record in sample for prompt in _system_prompts(record))
        self._repeated_prompts = {prompt for prompt, count in prompts.items() if count > 1}
        self._dictionary = (
            [] if source.settings.text_column else dictionaries.dictionary_columns(self._columns)
        )
        if chosen := source.settings.text_column:
            choices = choice.named_columns(self._columns, chosen, within, source.place)
        else:
            choices = [self._dictionary or [choice.obvious_column(self._columns, source.place)]]
        # A record is read by the first of these that it has.
        self._choices = [(paths, self._note(paths)) for paths in choices]

    @property
    def needed(self) -> list[str]:
        """The top-level columns that `documents` looks at."""
        paths = [*self._fuller, *(path for paths, _ in self._choices for path in paths)]
        return [name for name in self._top if name == self._id or any(path[0] == name for path in paths)]

    def _note(self, paths: list[Path]) -> str:
        names = "+".join(map(choice.name_of, paths))
        note = f"records read from {names!r}" + (f" in {self._within!r}" if self._within else "")
        if self._source.settings.text_column or not (others := choice.other_prose(self._columns, paths)):
            return note
        if others[0] in self._fuller:
            return f"{note}, or from {choice.listed(others[:1])} where that continues it"
        joined = f"{choice.name_of(others[0])}+{names}"
        return f"{note} without {choice.listed(others[:5])} (corpus.text_column={joined} joins them)"

    def documents(self, records: Iterable[Numbered]) -> Iterator[Document]:
        for position, record in records:
            found = [
                ([values_at(record, path) for path in paths], paths, note) for paths, note in self._choices
            ]
            values, paths, note = next((item for item in found if any(map(strings_in, item[0]))), found[0])
            name = choice.name_of(paths[0])
            if not any(any(item[0]) for item in found):
                self._source.broken(position, f"no key {name!r} (see corpus.text_column)", ", ".join(record))
            elif not any(map(strings_in, values)) and (odd := [*filter(_is_filled, values[0])]):
                self._source.broken(position, f"{name!r} is not text", type(odd[0]).__name__)
            else:
                self._source.tally.counts[note] += 1
                yield self._document(
                    self._key(record) or position, record, dict(zip(paths, values, strict=True))
                )

    def _key(self, record: Record) -> str:
        own_id = record.get(self._id) if self._id else None
        return " ".join(str(own_id).split())[:_LONGEST_ID] if isinstance(own_id, str | int) else ""

    def _document(self, key: int | str, record: Record, found: dict[Path, list[object]]) -> Document:
        source, texts = self._source, []
        for path, values in found.items():
            strings = strings_in(values)
            if len(strings) > 1 and strings[0] in self._repeated_prompts:
                source.dropper(key)("repeated system prompt", strings.pop(0))
            if self._dictionary and dictionaries.holds_synonyms(path):
                texts += [name for names in split_cells(strings) for name in names]
            elif not self._columns[path].is_tokens or 2 * sum(" " in text.strip() for text in strings) > len(
                strings
            ):
                texts += [self._uncut(strings[0], record)] if len(strings) == 1 else strings
            elif len(found) > 1:
                texts.append(" ".join(strings))
            else:
                lists = [value for value in values if isinstance(value, list)] or [strings]
                lines = (line for tokens in lists for line in sentence_lines(tokens, source.dropper(key)))
                return Document(source.id(key), "\n".join(lines), "tokens")
        bodies = (mail.body_of(text, source, key) if mail.recognises(text) else text for text in texts)
        return Document(source.id(key), "\n\n".join(bodies))

    def _uncut(self, text: str, record: Record) -> str:
        """The whole text, where a record has both it and its start, as Twitter's do."""
        cut = _CUT.search(text[-60:])
        stem = text.removesuffix(cut[0]).rstrip() if cut else text
        others: Iterable[tuple[Path, object]] = ((p, v) for p in self._fuller for v in values_at(record, p))
        if cut and len(stem) >= _MATCHED_CHARACTERS:
            others = leaves(record)
        for path, value in others:
            if isinstance(value, str) and stem and value != text:
                # A retweet puts a name before the text, so the two are matched where the cut one ends.
                before, found, after = value.partition(stem[-_MATCHED_CHARACTERS:])
                if found and len(before) <= len(stem) and after.strip() and not _CUT.match(after.lstrip()):
                    self._source.tally.counts[f"cut texts taken whole from {choice.name_of(path)!r}"] += 1
                    return value
        return text


def _system_prompts(record: Record) -> Iterator[str]:
    """The strings of a conversation's first turn, if it instructs the model."""
    for turns in record.values():
        if isinstance(turns, list) and turns and isinstance(turns[0], dict) and "system" in turns[0].values():
            yield from strings_in([value for value in turns[0].values() if value != "system"])


def _is_filled(value: object) -> bool:
    """pandas writes NaN for a missing text."""
    return value not in (None, []) and value == value
