"""A matching job: terms with their right ids, and the dictionary in which to find them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import mode

from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.jobs.ids import finder
from phrasemill.evaluation.pair_columns import Column, columns_of, heading_words, is_number
from phrasemill.model.matching.dictionary import Dictionary
from phrasemill.model.matching.dictionary_files import read_dictionary
from phrasemill.settings.jobs import MatchingJob
from phrasemill.text.delimited import Row, read_table
from phrasemill.text.normalization import normalize

_TERM = re.compile(r"\b(term|mention|query|input|source|raw|text|phrase|string)s?\b")
_MATCH = re.compile(r"\b(match(e[sd])?|gold|expected|target|correct|answer|truth)\b")
_OTHER = re.compile(r"\b(id|code|key|cui|ur[il]|concept|name|title|label|entity|note|comment)s?\b")
_SEPARATORS = re.compile(r"[|;+\n]")
_LABELS = {"0", "1", "0.0", "1.0", "yes", "no", "true", "false"}
_LABEL = re.compile(r"(is )?(label|match|correct|same|relevant)")
_CHOOSE = "name them in term_column and match_column (--term-column and --match-column)"

Ids = frozenset[str]
Resolve = Callable[[str], Ids]


@dataclass(frozen=True)
class Matching:
    dictionary: Dictionary
    terms: list[str]
    right: list[Ids]  # for each term
    set_aside: Counter[str]
    account: str


def read_matching(job: MatchingJob) -> Matching:
    path, listed = Path(job.matches).expanduser(), Path(job.dictionary).expanduser()
    dictionary = read_dictionary(listed, job.candidate_column, job.id_column, job.synonym_columns or None)
    resolve = _resolver(dictionary)
    columns = _read_columns(path, job, resolve)
    terms, answers = _choose(path, columns, job, resolve)

    right, set_aside = defaultdict[str, set[str]](set), Counter[str]()
    for written, cell in zip(terms.cells, answers.cells, strict=True):
        term = " ".join(written.replace("\0", " ").split())
        if not (normalize(term) and cell):
            set_aside["rows with no match" if normalize(term) else "rows with no term"] += 1
            continue
        for ids in map(resolve, _answers(cell, resolve)):
            if not ids:
                set_aside["matches that are not in the dictionary"] += 1
            elif ids <= right[term]:
                set_aside["repeated matches"] += 1
            else:
                right[term] |= ids
    if not right:
        example = next(filter(None, answers.cells), "")[:60]
        cause = f"nothing in its column {answers}, such as {example!r}, is an id or a name in {listed}"
        raise PhrasemillError(path, cause, f"check the columns of both files ({dictionary.account})")
    account = (
        f"{dictionary.account}\n{path}: {len(right):,} terms from the column {terms}, matched in {answers}"
    )
    return Matching(dictionary, [*right], [*map(frozenset, right.values())], set_aside, account)


def _folded(name: str) -> str:
    return " ".join(normalize(name).casefold().split())


def _resolver(dictionary: Dictionary) -> Resolve:
    """An id as it is written comes first, then an entry's other ids, then a name, and then any case."""
    ids, others, names, folded = (defaultdict[str, set[str]](set) for _ in range(4))
    for entry in dictionary.entries:
        ids[entry.id].add(entry.id)
        for other in entry.other_ids:
            others[other].add(entry.id)
        for name in (entry.name, *entry.synonyms):
            names[name].add(entry.id)
        for key in (entry.id, entry.name, *entry.synonyms):
            folded[_folded(key)].add(entry.id)
    find_number = finder(ids)

    def resolve(cell: str) -> Ids:
        found = ids.get(cell) or others.get(cell) or names.get(cell) or folded.get(_folded(cell))
        return frozenset(found or find_number(cell) or ())

    return resolve


def _answers(cell: str, resolve: Resolve) -> list[str]:
    """A cell may list several. Names hold commas, so those separate only what is all in the dictionary."""
    if resolve(cell):
        return [cell]
    parts = [part.strip() for part in _SEPARATORS.split(cell) if part.strip()]
    if len(parts) > 1 and any(map(resolve, parts)):
        return parts
    parts = [part.strip(" '\"") for part in cell.strip("[]").split(",")]
    return parts if all(map(resolve, parts)) else [cell]


def _all_ids(cell: str, resolve: Resolve) -> Ids:
    return Ids().union(*map(resolve, _answers(cell, resolve))) if cell else Ids()


def _read_columns(path: Path, job: MatchingJob, resolve: Resolve) -> list[Column]:
    named = {
        heading_words(name) for name in (job.term_column, job.match_column) if name and not name.isdecimal()
    }

    def is_header(cells: Sequence[str]) -> bool:
        words = [heading_words(cell) for cell in cells if cell]
        known = [w for w in words if w in named or any(kind.search(w) for kind in (_TERM, _MATCH, _OTHER))]
        short = [one for one in known if len(one.split()) <= 3 and not re.search(r"\d\d", one)]
        is_plain = not any(_all_ids(cell, resolve) for cell in cells)
        return len(words) > 1 and (len(short) == len(words) or (bool(short) and is_plain))

    table = read_table(path, is_header=is_header)
    rows = list(table.rows)
    header = rows.pop(0) if rows and is_header(rows[0].cells) else None
    # With no header to show where the table starts, a lone cell above it may be a term without a match.
    rows = [row for row in rows if row.cells != header.cells] if header else [*table.titles, *rows]
    width = len(header.cells) if header else mode([len(row.cells) for row in rows] or [0])
    if not rows or width < 2:
        remedy = "give a term and its id or name on each row, with a comma or a tab between them"
        raise PhrasemillError(path, "the file holds no matches", remedy)
    _check_width(path, rows, width)
    return [column for column in columns_of(header, rows, width) if any(column.cells) or column.name]


def _check_width(path: Path, rows: Sequence[Row], width: int) -> None:
    if overlong := next((row for row in rows if len(row.cells) > width), None):
        remedy = "put text that holds the separator in quotes, and join several right ids with |"
        raise PhrasemillError(f"{path}:{overlong.line}", "the row has too many cells", remedy)


def _named(path: Path, columns: Sequence[Column], name: str | None) -> Column | None:
    if name is None:
        return None
    for column in columns:
        if heading_words(column.name) == heading_words(name) or name == str(column.place + 1):
            return column
    raise PhrasemillError(path, f"it has no column {name!r}, only {', '.join(map(str, columns))}", _CHOOSE)


def _headed(columns: Sequence[Column], kind: re.Pattern[str]) -> list[Column]:
    return [column for column in columns if kind.search(heading_words(column.name))]


def _choose(path: Path, columns: list[Column], job: MatchingJob, resolve: Resolve) -> tuple[Column, Column]:
    """The terms and their matches. A doubt is an error."""
    terms, answers = _named(path, columns, job.term_column), _named(path, columns, job.match_column)
    for column in columns:
        is_label = _LABEL.fullmatch(heading_words(column.name)) and column not in (terms, answers)
        values = {cell.lower() for cell in column.cells}
        if is_label and len(columns) > 2 and len(values) > 1 and values <= _LABELS:
            cause = f"its column {column} marks some rows as false"
            raise PhrasemillError(path, cause, "keep only the true matches")
    texts = [
        c for c in columns if c != answers and 2 * sum(map(is_number, c.cells)) < sum(map(bool, c.cells))
    ]
    if not terms and len(headed := [c for c in _headed(texts, _TERM) if not _headed([c], _MATCH)]) == 1:
        terms = headed[0]
    likely = [answers] if answers else _likely_answers([c for c in columns if c != terms], resolve)
    others = [terms] if terms else [column for column in texts if column not in likely]
    if len(columns) == 2 and len(likely) == 2:
        return columns[0], columns[1]
    if len(others) != 1 or not _agree(likely, resolve):
        listed = ", ".join(map(str, columns))
        cause = f"it is not clear which of its columns ({listed}) are the term and its match"
        raise PhrasemillError(path, cause, _CHOOSE)
    # An id says more than a name, which several ids may share.
    return others[0], min(likely, key=lambda c: sum(len(_all_ids(cell, resolve)) or 9 for cell in c.cells))


def _likely_answers(columns: Sequence[Column], resolve: Resolve) -> list[Column]:
    """Those that the dictionary knows best. Row numbers may pass for ids, and terms for names."""
    columns = [column for column in columns if column.name != ""] or columns
    known = [sum(bool(_all_ids(cell, resolve)) for cell in column.cells) for column in columns]
    if not any(known):
        return [columns[-1]]
    likely = [column for column, count in zip(columns, known, strict=True) if count > 0.9 * max(known)]
    return _headed(likely, _MATCH) or likely


def _agree(columns: Sequence[Column], resolve: Resolve) -> bool:
    """As an id and its name do."""
    for first, second in combinations(columns, 2):
        pairs = zip(first.cells, second.cells, strict=True)
        found = [(_all_ids(one, resolve), _all_ids(other, resolve)) for one, other in pairs]
        if 10 * sum(bool(one and other and not one & other) for one, other in found) > len(found):
            return False
    return True
