"""Which columns of a user's table hold the two texts and the rating, and what its ratings say."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from phrasemill.errors import PhrasemillError
from phrasemill.text.delimited import Row, parse_number

REMEDY = "give two texts and a rating on each row, separated by tabs or commas"
TEXT_NAME = re.compile(
    r"(word|term|text|phrase|sent(ence)?|[ws])[ _-]?[12ab]|first|second|source|target", re.I
)
_MEAN = re.compile(r"\b(mean|average|avg|median)\b")
_RATING_NAME = re.compile(rf"score|rating|gold|sim(ilarity|lex|\b)|relatedness|human|label|{_MEAN.pattern}")
_ONE_RATER = re.compile(r"(?<!\d)\d\d?$")
# Keys, counts, spreads and a model's predictions, as in `pair_id`, `n_ratings` and `SD(score)`.
_NO_RATING = re.compile(
    r"\b((pair|[qsu]|[gu]u)?id\d?|idx|index|key|row|line|unnamed|no|nr|num|number|n|count|total|rank|year|fold|split|len|length"
    r"|freq\w*|n?(rat(ing|er)|annotator|judge|judge?ment|vote|response)s|s[de]|std\w*|var|variance|min|max"
    r"|participants|subjects|workers?|date|time(stamp)?|age|trial|seconds|rt"
    r"|conf|confidence|agreement|pred\w*|cosine)\b|^#"
)
_NO_TEXT = re.compile(r"\b(id|idx|index|key|pos|tag|split|genre|category|notes?|comments?|annotator)\b")
_WORD_EDGE = re.compile(r"_|(?<=[a-z])(?=[A-Z][A-Za-z])")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+(?:\{point}\d+)?")
    for mark, point in (",.", ".,")
}
_LONGEST_SCALE = 11  # as from 0 to 10


class Column(NamedTuple):
    place: int
    name: str | None
    cells: list[str]

    def __str__(self) -> str:
        return repr(self.name) if self.name else str(self.place + 1)


def is_number(cell: str) -> bool:
    return parse_number(cell) is not None or any(grouped.fullmatch(cell) for grouped in _GROUPED.values())


def heading_words(name: str | None) -> str:
    return _WORD_EDGE.sub(" ", name or "").lower()


def names_rating(name: str | None) -> bool:
    return bool(_RATING_NAME.search(heading_words(name)))


def names_other_numbers(name: str | None) -> bool:
    words = heading_words(name)
    # The mean of the ratings is a rating, and their number is none.
    return bool(_NO_RATING.search(words.replace("ratings", "") if _MEAN.search(words) else words))


def columns_of(header: Row | None, rows: Sequence[Row], width: int) -> list[Column]:
    return [
        Column(
            place,
            header.cells[place] if header else None,
            [row.cells[place] if place < len(row.cells) else "" for row in rows],
        )
        for place in range(width)
    ]


def choose_columns(place: str, columns: Sequence[Column]) -> Sequence[Column]:
    """The two texts and the rating. Nothing is guessed: a doubt is an error, at `place`."""
    used = [column for column in columns if any(column.cells)]
    numbers = [c for c in used if 2 * sum(map(is_number, c.cells[:1000])) > len(c.cells[:1000])]
    texts = [c for c in used if c not in numbers and not _NO_TEXT.search(heading_words(c.name))]
    if len(texts) > 2 and len(used) > 3:
        texts = [column for column in texts if TEXT_NAME.fullmatch(column.name or "")]
    ratings = [c for c in numbers if not names_other_numbers(c.name) and not _numbers_the_rows(c, used[0])]
    if len(numbers) > 1 and numbers[0].name is None:
        ratings = numbers
    if len(ratings) > 1:
        named = [column for column in ratings if names_rating(column.name)]
        ratings = [column for column in named if not _ONE_RATER.search(column.name or "")] or named or ratings
    if len(texts) == 2 and len(ratings) == 1:
        return [*texts, *ratings]
    remedy = "name them text1, text2 and score in a header"
    if numbers and not ratings:
        cause = f"there is no rating: the column {numbers[0]} looks like row numbers, counts or the like"
        raise PhrasemillError(place, cause, "add a column of ratings, or name it score if it holds them")
    # The rows themselves will show what is wrong.
    sides = [c for c in used[:2] if c in texts or TEXT_NAME.fullmatch(c.name or "")]
    if len(used) == 3 and len(sides) == 2 and (used[2] in ratings or not numbers):
        return used
    cause = (
        f"it is not clear which of its columns ({', '.join(map(str, used))}) are the two texts and the rating"
    )
    raise PhrasemillError(place, cause, remedy if len(used) >= 3 else REMEDY)


def _numbers_the_rows(column: Column, first: Column) -> bool:
    if names_rating(column.name) or not all(cell.isdecimal() and len(cell) < 20 for cell in column.cells):
        return False
    values = [*map(int, column.cells)]
    counts_up = all(after == before + 1 for before, after in pairwise(values))
    is_long = len(values) > _LONGEST_SCALE
    if column is not first:
        return counts_up and is_long
    # In front, keys may also be shuffled or have gaps.
    return (
        column.name == "" or counts_up or (len(set(values)) == len(values) and (is_long or max(values) > 100))
    )


def read_ratings(path: object, column: Column, lines: Sequence[int]) -> list[float]:
    """Whether `1,000` is one or a thousand is told by the column's other cells, or else is an error."""
    grouping = next((mark for mark in ",." if _groups_thousands(path, mark, column.cells, lines)), None)
    ratings = []
    for cell, line in zip(column.cells, lines, strict=True):
        is_grouped = grouping and _GROUPED[grouping].fullmatch(cell)
        rating = parse_number(cell.replace(grouping or "", "") if is_grouped else cell)
        if rating is None:
            raise PhrasemillError(f"{path}:{line}", f"the rating {cell!r} is not a number", REMEDY)
        ratings.append(rating)
    return ratings


def _groups_thousands(path: object, mark: str, cells: Sequence[str], lines: Sequence[int]) -> bool:
    marked = [cell for cell in cells if mark in cell]
    if not marked or not all(map(_GROUPED[mark].fullmatch, marked)):
        return False
    other = "." if mark == "," else ","
    if any(other in cell and not _GROUPED[other].fullmatch(cell) for cell in cells) or any(
        cell.count(mark) > 1 for cell in marked
    ):
        return True
    # `3.125` beside `4` is ordinary, and beside `950` it is not. Alone, such numbers rank alike either way.
    plain = [number for cell in cells if mark not in cell and (number := parse_number(cell)) is not None]
    if not plain or (mark == "." and max(plain) < 100):
        return False
    cause = f"the rating {marked[0]!r} may be {marked[0].replace(mark, '')} or {parse_number(marked[0]):g}"
    remedy = "write ratings with no thousands separator, and decimals with other than three digits"
    raise PhrasemillError(f"{path}:{lines[cells.index(marked[0])]}", cause, remedy)
