"""Dictionaries as users keep them: a list of names, a table, JSON records, or MEDIC's lines."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.model.matching.dictionary import Dictionary, Entry
from phrasemill.model.term_lists import TermTable, input_lines, read_term_table
from phrasemill.text.dictionary_layouts import (
    MEDIC_LINE,
    fitting,
    heading_words,
    is_medic,
    is_synonym_heading,
    name_heading,
    split_cells,
)
from phrasemill.text.normalization import normalize

NO_COLUMN = "none"

_ID_HEADINGS = ("id", "(concept )?(id|identifier|uri|cui|sku|code|key)")
# What spreadsheets, databases and pandas write for a missing value. `NA` may be Namibia.
_MISSING = frozenset(["", "-", "#N/A", "N/A", "n/a", "NULL", "null", "\\N", "NaN", "nan"])
_UNSPLIT = "cells of synonyms were not split at their commas, so put | there if they are lists"
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d\d")


def read_dictionary(
    path: Path,
    name_column: str | None = None,
    id_column: str | None = None,
    synonym_columns: Sequence[str] | None = None,
) -> Dictionary:
    """Columns that are not given are found by their headings, and `NO_COLUMN` says that there is none."""
    lines = list(input_lines(path))
    if not (name_column or id_column or synonym_columns) and is_medic(lines):
        return _counted(path, [*_medic_entries(path, lines)], "lines of ids and names", Counter())
    table = read_term_table(path, lines, name_column, "--candidate-column", name_heading)
    id_place, synonym_places = (
        _id_place(path, table, id_column),
        _synonym_places(path, table, synonym_columns),
    )
    if id_place is not None:
        _check_ids(path, table, id_place, is_name_guessed=name_column is None)
    others = table.other_places(id_place, *synonym_places)
    synonym_cells = [split_cells([row[place] for row in table.rows]) for place in synonym_places]
    entries: list[Entry] = []
    remarks = Counter({"rows without a name were skipped": table.blank})
    for row, *cells in zip(table.rows, *synonym_cells, strict=True):
        name, key = row[table.place], "" if id_place is None or row[id_place] in _MISSING else row[id_place]
        remarks["rows without an id have their name as one"] += id_place is not None and not key
        synonyms = _distinct([synonym for cell in cells for synonym in cell], name)
        remarks[_UNSPLIT] += sum(len(cell) == 1 and ", " in cell[0] for cell in cells)
        columns = {heading: row[place] for heading, place in others.items()}
        entries.append(Entry(key or name, name, synonyms, (), columns))
    sources = [table.source]
    sources += [] if id_place is None else [f"ids from {table.headings[id_place]!r}"]
    sources += [f"synonyms from {table.headings[place]!r}" for place in synonym_places]
    return _counted(path, entries, ", ".join(sources), remarks, table.advice)


def _counted(
    path: Path, entries: list[Entry], source: str, remarks: Counter[str], advice: str = ""
) -> Dictionary:
    names, ids = sum(1 + len(entry.synonyms) for entry in entries), len({entry.id for entry in entries})
    counts = f"{names:,} terms" + (f" of {ids:,} ids" if ids != names else "")
    account = f"{path}: {counts} from {source}, starting with {entries[0].name[:60]!r}{advice}"
    return Dictionary(entries, account + "".join(f"; {n:,} {remark}" for remark, n in remarks.items() if n))


def _distinct(synonyms: list[str], name: str) -> tuple[str, ...]:
    given = (text for text in map(str.strip, synonyms) if text not in _MISSING and normalize(text))
    return tuple(dict.fromkeys(text for text in given if text != name))


def _medic_entries(path: Path, lines: list[str]) -> Iterator[Entry]:
    for number, line in enumerate(lines, 1):
        if found := MEDIC_LINE.fullmatch(line):
            key, *other_ids = found[1].split("|")
            name, *synonyms = filter(None, map(str.strip, found[2].split("|")))
            yield Entry(key, name, _distinct(synonyms, name), tuple(other_ids))
        elif normalize(line):
            cause = "this line is unlike the others"
            raise PhrasemillError(f"{path}:{number}", cause, "write it as id|other id||name|synonym")


def _id_place(path: Path, table: TermTable, column: str | None) -> int | None:
    if column is not None:
        return None if column == NO_COLUMN else table.place_of(path, column, "--id-column")
    # A `parent_id` or `category_id` further along would merge entries that differ.
    subject = re.escape(heading_words(table.headings[table.place]).rpartition(" ")[0])
    places = fitting(table.headings, [*_ID_HEADINGS, f"{subject} (id|code)"])
    if not places and fitting(table.headings[:1], [r"\w+ id"]):
        # A first column that repeats may be a `store_id` before a `product_id`.
        is_unique = len({row[0] for row in table.rows}) == len(table.rows)
        places = [0] if is_unique else fitting(table.headings, [r"\w+ id"])
    places = [at for at in places if at != table.place]
    if len(places) > 1:
        cause = f"several columns may hold the ids ({' | '.join(table.headings[at] for at in places)})"
        raise PhrasemillError(path, cause, f"choose one with --id-column, or give it {NO_COLUMN}")
    return places[0] if places else None


def _check_ids(path: Path, table: TermTable, place: int, is_name_guessed: bool) -> None:
    ids, heading = dict.fromkeys(row[place] for row in table.rows), table.headings[table.place]
    if rounded := next(filter(_ROUNDED.fullmatch, ids), None):
        cause = f"a spreadsheet has rounded long ids, as in {rounded}, so different ones may look the same"
        raise PhrasemillError(path, cause, "export them again as text, or give --id-column none")
    # A `brand_name` beside a `description` names groups of entries.
    is_qualified = " " in heading_words(heading) and not heading_words(heading).startswith("pref")
    if is_name_guessed and is_qualified and 2 * (names := len({*table.terms})) <= len(ids):
        cause = f"its column {heading!r} has only {names:,} different names for {len(ids):,} ids"
        raise PhrasemillError(path, cause, "choose the names with --candidate-column, or head them `name`")


def _synonym_places(path: Path, table: TermTable, columns: Sequence[str] | None) -> list[int]:
    if columns:
        return [table.place_of(path, column, "--synonym-column") for column in columns if column != NO_COLUMN]
    return [
        at for at, heading in enumerate(table.headings) if is_synonym_heading(heading) and at != table.place
    ]
