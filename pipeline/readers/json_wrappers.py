"""Where the records lie in a JSON file that is one object. Judged on an outline of it."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, cast

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers.column_choice import is_body_name, is_text_name, prose_words, survey
from phrasemill.pipeline.readers.fields import Path, as_record, is_keyed_by_id
from phrasemill.pipeline.readers.json_stream import OUTLINE_MEMBERS
from phrasemill.pipeline.readers.records import Input

Collection = list[Any] | dict[str, Any]

_MOST_PARTS = 20
_LONGEST_CAPTION = 50  # words; a longer `text` beside a list is an article with its comments
_PAGE_KEYS = re.compile("data|items|results|records|rows|hits|documents|articles|posts|statuses", re.I)
_PARTS_OF_A_DOCUMENT = re.compile("paragraphs|sentences|lines|text|body|content", re.I)


def members_of(collection: Collection) -> list[Any]:
    return list(collection.values() if isinstance(collection, dict) else collection)


def is_by_column(outline: dict[str, Any]) -> bool:
    """As pandas saves a table by default: `{"text": {"0": …}, "label": {"0": …}}`, or the same with lists."""
    columns = list(outline.values())
    if not columns or {"columns", "data"} <= outline.keys():
        return False
    if all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        if any(map(is_text_name, columns[0])) or any(isinstance(cell, dict) for cell in columns[0].values()):
            return False
        return any(map(is_text_name, outline)) or (bool(columns[0]) and all(map(str.isdecimal, columns[0])))
    if not all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return False
    # Lists that all hold prose are more likely a corpus's parts, and lists that hold none its tokens.
    has_prose = [any(" " in str(cell) for cell in column) for column in columns]
    is_flat = not any(isinstance(cell, dict) for column in columns for cell in column)
    return (
        is_flat
        and len(columns) > 1
        and any(has_prose)
        and (not all(has_prose) or any(map(is_text_name, outline)))
    )


def _has_parts(value: dict[str, Any]) -> bool:
    """A few lists of records, such as one for each year."""
    first = next(iter(value.values()))
    return (
        len(value) <= _MOST_PARTS
        and isinstance(first, list)
        and any(isinstance(item, dict) for item in first)
    )


def list_on_page(record: Mapping[str, object]) -> str | None:
    """The key of the records, if `record` is only a page of an API's answer."""
    if any(map(is_body_name, record)):
        return None
    lists = (key for key, value in record.items() if isinstance(value, list) and _PAGE_KEYS.fullmatch(key))
    return next(
        (key for key in lists if all(isinstance(item, dict) for item in cast(Any, record[key]))), None
    )


def _collections(value: object, path: Path = ()) -> Iterator[tuple[Path, Collection]]:
    if isinstance(value, list) or (
        isinstance(value, dict) and is_keyed_by_id(value) and not _has_parts(value)
    ):
        yield path, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _collections(item, (*path, key))


def _words(members: list[Any]) -> int:
    return sum(prose_words(survey(map(as_record, members))).values())


def _shape(collection: Collection) -> object:
    first = members_of(collection)[0]
    return first.keys() if isinstance(first, dict) else type(first)


def record_collections(outline: dict[str, Any], source: Input) -> dict[Path, Collection]:
    """The collection with the most prose, and others like it. Empty if the object is itself one record."""
    found = {path: collection for path, collection in _collections(outline) if collection}
    chosen = [part.strip() for choice in source.settings.text_column for part in choice.split("+")]
    if () in found:
        return found
    if any(name in outline and (name,) not in found for name in chosen):
        return {}
    named = [path for path in found if any(re.match(rf"{re.escape('.'.join(path))}\b", c) for c in chosen)]
    words = {path: _words(members_of(found[path])) for path in named or found}
    if not any(words.values()):
        return {}
    best = max(words, key=words.__getitem__)
    if all(isinstance(item, str) for item in members_of(found[best])):
        is_tokens = not any(" " in item for item in members_of(found[best]))
        is_one_text = _PARTS_OF_A_DOCUMENT.fullmatch(best[-1]) or (
            named and len(found[best]) < OUTLINE_MEMBERS
        )
        if is_tokens or (is_one_text and len(outline) > 1):
            return {}
    body = {key: value for key, value in outline.items() if isinstance(value, str) and is_body_name(key)}
    if not named and _words([body]) > min(words[best] / 4, _LONGEST_CAPTION):
        return {}
    rivals = [path for path in words if 2 * words[path] > words[best]]
    if not chosen and any(_shape(found[path]) != _shape(found[best]) for path in rivals):
        listed = ", ".join(repr(".".join(path)) for path in rivals[:20])
        cause = f"it is not clear which list holds the records (the candidates are {listed})"
        raise PhrasemillError(
            source.place, cause, "name a list and its key in corpus.text_column, as list.key"
        )
    is_plain = isinstance(members_of(found[best])[0], str | list)
    alike = [path for path in words if words[path] and _shape(found[path]) == _shape(found[best])]
    return {
        path: found[path] for path in alike if not is_plain or path in rivals or 4 * words[path] > words[best]
    }
