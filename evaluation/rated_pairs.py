"""A user's own rated pairs: two texts and a rating on each row of a CSV or TSV file."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import mode

from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.items import Item
from phrasemill.evaluation.pair_columns import (
    REMEDY,
    TEXT_NAME,
    choose_columns,
    columns_of,
    is_number,
    names_other_numbers,
    names_rating,
    read_ratings,
)
from phrasemill.text.decoding import read_lines
from phrasemill.text.delimited import Row, parse_number, read_table

_FAULTY_RATING = re.compile(r"n/?a|nan|inf|null|none|[^a-z]*|#.*", re.I)
_SIDE_NAME = re.compile(
    rf"{TEXT_NAME.pattern}|[ab]|word|term|text|(para)?phrase|query|synonym|left|right", re.I
)
_SECOND_NAME = re.compile(r".*2|b|second|target|paraphrase|synonym|right", re.I)
# `war-n`, `war_NOUN`, `war/NN`, `war.n.01` and `war#n#1`.
_TAGGED = re.compile(r"\w[-_/.#|:](?:[nvajrs]|NN\w?|VB\w?|JJ|RB|(?i:noun|verb|adj|adv|propn))(?:[.#]\d+)?$")
_LABELS = {
    **dict.fromkeys(["yes", "y", "true", "pos", "positive", "match", "same"], "1"),
    **dict.fromkeys(["no", "n", "false", "neg", "negative", "no match", "different"], "0"),
}


def read_rated_pairs(path: Path) -> list[Item]:
    """A header is optional. With more than three columns it must name the ones to use."""
    pairs = _rated(path, _rows(path))
    if len({pair.rating for pair in pairs}) < 2:
        raise PhrasemillError(
            path, "every pair has the same rating", "a correlation needs ratings that differ"
        )
    return pairs


def read_pairs_to_learn(path: Path) -> list[Item]:
    """As `read_rated_pairs`, but a rating may be a label such as yes or no, or be left out of every row."""
    table = read_table(path, is_header=_heads_pairs)
    rows = list(table.rows)
    # A pair such as `left,right` can pass for a header, and the pairs above it for titles.
    rows[:0] = [row for row in table.titles if rows and len(row.cells) == len(rows[0].cells) == 2]
    rows = _without_row_numbers([row for row in rows if not _is_comment(row.cells)])
    width = mode(sum(map(bool, row.cells)) for row in rows) if rows else 0
    header = rows[0].cells if rows and _heads_pairs(rows[0].cells) else []
    sides = [place for place, name in enumerate(header) if _SIDE_NAME.fullmatch(name)]
    others = [place for place, name in enumerate(header) if names_other_numbers(name)]
    if len(sides) == 2 and not _names_columns(header) and not _has_ratings(rows[1:], sides + others):
        sides.sort(key=lambda place: bool(_SECOND_NAME.fullmatch(header[place])))
        named = [
            Row(row.line, [*(row.cells[p] for p in sides if p < len(row.cells)), *row.cells[len(header) :]])
            for row in rows[1:]
        ]
        return _unrated(path, named, " and ".join(repr(header[place]) for place in sides))
    if width == 2 and not header:
        return _unrated(path, rows, "1 and 2")
    pairs = _rated(path, _labels_as_numbers(rows) if width > 1 else _rows(path))
    if {pair.rating for pair in pairs} == {0}:
        raise PhrasemillError(path, "every pair is labelled false", "add pairs that are paraphrases")
    return pairs


def _has_ratings(rows: Sequence[Row], sides: Sequence[int]) -> bool:
    others = (
        cell for row in _labels_as_numbers(rows) for place, cell in enumerate(row.cells) if place not in sides
    )
    return sum(parse_number(cell) is not None for cell in others) > len(rows) / 2


def _heads_pairs(cells: Sequence[str]) -> bool:
    if any(cell.lower() in _LABELS for cell in cells[2:]):
        return False
    return _names_columns(cells) or sum(bool(_SIDE_NAME.fullmatch(cell)) for cell in cells) >= 2


def _without_row_numbers(rows: list[Row]) -> list[Row]:
    """A first column that counts the rows would otherwise pass for their ratings."""
    numbers = [parse_number(row.cells[0]) for row in rows[1:]]
    is_named = (
        bool(rows) and rows[0].cells[0].lower() in ("id", "#", "no", "index") and _heads_pairs(rows[0].cells)
    )
    counts = len(numbers) > 5 and any(
        numbers == list(range(first, first + len(numbers))) for first in range(3)
    )
    return [Row(row.line, row.cells[1:]) for row in rows if row.cells[1:]] if is_named or counts else rows


def _labels_as_numbers(rows: Sequence[Row]) -> list[Row]:
    found = Counter(place for row in rows for place, cell in enumerate(row.cells) if cell.lower() in _LABELS)
    columns = {place for place, count in found.items() if count > len(rows) / 2}
    return [
        Row(
            row.line,
            [
                _LABELS.get(cell.lower(), cell) if place in columns else cell
                for place, cell in enumerate(row.cells)
            ],
        )
        for row in rows
    ]


def _unrated(path: Path, rows: Sequence[Row], columns: str) -> list[Item]:
    if not rows or _has_ratings(rows, []):
        raise PhrasemillError(path, "the file holds no pairs of texts", "give two texts on each row")
    for row in rows:
        if (count := sum(map(bool, row.cells))) != 2:
            remedy = "give two texts on each row, and put text that holds the separator in quotes"
            raise PhrasemillError(
                f"{path}:{row.line}",
                "a text is missing" if count < 2 else "the row has too many cells",
                remedy,
            )
    return _accepted(path, [Item(tuple(filter(None, row.cells))) for row in rows], f"{columns}, unrated")


def _accepted(path: Path, pairs: list[Item], columns: str) -> list[Item]:
    tagged = [text for pair in pairs for text in pair.texts if _TAGGED.search(text)]
    if len(tagged) > len(pairs):
        cause = f"the words carry part-of-speech tags, as in {tagged[0]!r}, which no model's words do"
        raise PhrasemillError(path, cause, "remove the tags")
    print(f"{path}: {len(pairs):,} pairs from the columns {columns}", file=sys.stderr)
    return pairs


def _rated(path: Path, rows: list[Row]) -> list[Item]:
    header = rows.pop(0) if rows and _is_header(rows[0].cells) else None
    if not rows:
        raise PhrasemillError(path, "the file holds no pairs", REMEDY)
    if (
        header
        and not _names_columns(header.cells)
        and sum(map(bool, map(TEXT_NAME.fullmatch, header.cells))) < 2
    ):
        print(f"{path}:{header.line}: this row has no rating, and is taken for a header", file=sys.stderr)
    width = len(header.cells) if header else mode(len(row.cells) for row in rows)
    if overlong := next((row for row in rows if len(row.cells) > width), None):
        remedy = "put text that holds the separator in quotes"
        raise PhrasemillError(f"{path}:{overlong.line}", "the row has too many cells", remedy)
    first, second, rating = choose_columns(
        f"{path}:{(header or rows[0]).line}", columns_of(header, rows, width)
    )
    if _SECOND_NAME.fullmatch(first.name or "") and not _SECOND_NAME.fullmatch(second.name or ""):
        first, second = second, first
    ratings = read_ratings(path, rating, [row.line for row in rows])
    pairs = [*map(Item, zip(first.cells, second.cells, strict=True), ratings)]
    for row, pair in zip(rows, pairs, strict=True):
        if not all(pair.texts):
            raise PhrasemillError(f"{path}:{row.line}", "a text is missing", REMEDY)
    return _accepted(path, pairs, f"{first} and {second}, rated by {rating}")


def _rows(path: Path) -> list[Row]:
    rows = [row for row in read_table(path, is_header=_names_columns).rows if not _is_comment(row.cells)]
    if all(len(row.cells) < 3 for row in rows):  # word pairs often come separated by spaces
        lines = enumerate(read_lines(path), start=1)
        spaced = [Row(number, line.split()) for number, line in lines if not _is_comment(line.split())]
        if all(len(row.cells) == 3 for row in spaced):
            return spaced
    return rows


def _is_comment(cells: Sequence[str]) -> bool:
    return not cells or (cells[0].startswith("#") and not is_number(cells[-1]) and not _names_columns(cells))


def _names_columns(cells: Sequence[str]) -> bool:
    return len(cells) >= 3 and _is_header(cells) and any(map(names_rating, cells))


def _is_header(cells: Sequence[str]) -> bool:
    if [*filter(None, cells)] == ["0", "1", "2"]:  # pandas' names for columns that have none
        return True
    if (
        any(map(names_rating, cells))
        and sum(bool(_SIDE_NAME.fullmatch(cell)) for cell in cells[:2]) == 2
        and len(cells) > 3
    ):
        return True  # Raters' columns may be headed by their numbers.
    return len(cells) >= 3 and not any(map(is_number, cells)) and not _FAULTY_RATING.fullmatch(cells[-1])
