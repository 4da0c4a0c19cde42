"""The table in which people accept and reject candidates. It is theirs, so nothing in it is ever dropped."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.synonyms.candidates import Candidate
from phrasemill.synonyms.forms import term_key
from phrasemill.synonyms.rules import is_searchable
from phrasemill.text.delimited import read_table
from phrasemill.text.normalization import normalize
from phrasemill.text.spreadsheets import guarded, unguarded

COLUMNS = (
    *("term", "candidate", "decision", "kind", "score", "status", "evidence"),
    *("term_count", "candidate_count", "term_example", "candidate_example"),
)
NEW, STILL, NO_LONGER = "new", "still proposed", "no longer proposed"
_NEEDED = COLUMNS[:3]
_SIDES = COLUMNS[:2]

_ACCEPT, _ONE_WAY, _REJECT, _OPEN = "accept", "one-way", "reject", ""
_DECISIONS = {
    **dict.fromkeys(["accept", "accepted", "yes", "y", "ok", "true", "1"], _ACCEPT),
    **dict.fromkeys(["one way", "oneway"], _ONE_WAY),
    **dict.fromkeys(["reject", "rejected", "no", "n", "false", "0"], _REJECT),
    **dict.fromkeys(["", "?", "maybe"], _OPEN),
}
# A spreadsheet would save the gene `SEPT2` as a date, and the part `007` as 7.
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:[a-z]{0,3}(?:ary|ber)|ch|il|e|y|ust|t)?"
_CONVERTED = re.compile(
    rf"'*(?:{_MONTH}[-/ ]?\d+|\d+[-/ ]?{_MONTH}|[-$(]?\d[-\d.,/:e+% ]*(?:[ap]m|\))?)", re.I
)


@dataclass
class _Row:
    line: int
    cells: list[str]


@dataclass
class Review:
    path: Path | None = None
    separator: str = ","
    titles: list[list[str]] = field(default_factory=list)
    headings: list[str] = field(default_factory=lambda: list(COLUMNS))
    rows: list[_Row] = field(default_factory=list)

    def __post_init__(self) -> None:
        """Cells beyond the headings keep their place, and missing columns come after them."""
        width = max([len(self.headings), *(len(row.cells) for row in self.rows)])
        names = [*map(_name, self.headings)]
        self.headings += [""] * (width - len(names)) + [name for name in COLUMNS if name not in names]
        self._places = {name: [*map(_name, self.headings)].index(name) for name in COLUMNS}
        for row in self.rows:
            row.cells += [""] * (len(self.headings) - len(row.cells))

    def _cell(self, row: _Row, name: str) -> str:
        return row.cells[self._places[name]]

    def _set(self, row: _Row, **cells: object) -> None:
        for name, value in cells.items():
            row.cells[self._places[name]] = str(value)

    def _keys(self, row: _Row) -> tuple[str, str]:
        return term_key(self._cell(row, "term")), term_key(self._cell(row, "candidate"))

    def term_keys(self) -> set[str]:
        return {key for row in self.rows for key in self._keys(row) if key}

    def update(self, candidates: Iterable[Candidate]) -> Counter[str]:
        """Rows keep their order, and new ones follow. Returns how many have each status."""
        found = {frozenset(map(term_key, (own.term.text, own.other.text))): own for own in candidates}
        known = {frozenset(self._keys(row)) for row in self.rows}
        for pair in (pair for pair in found if pair not in known):
            self.rows.append(row := _Row(0, [""] * len(self.headings)))
            self._set(row, term=found[pair].term.text, candidate=found[pair].other.text)
        for row in self.rows:
            keys = self._keys(row)
            if own := found.get(frozenset(keys)):
                term, other = (own.term, own.other)[:: 1 if term_key(own.term.text) == keys[0] else -1]
                self._set(row, kind=own.kind, score=f"{own.score:.3f}", evidence=own.evidence)
                self._set(row, term_count=term.occurrences or "", candidate_count=other.occurrences or "")
                self._set(row, status=STILL if row.line else NEW)
            elif self._cell(row, "status") in (NEW, STILL):
                self._set(row, status=NO_LONGER)
        return Counter(self._cell(row, "status") for row in self.rows)

    def set_examples(self, examples: Mapping[str, str]) -> None:
        """A sentence that has left the corpus leaves the table. Rows that users added keep their own."""
        for row in self.rows:
            for side, key in zip(_SIDES, self._keys(row), strict=True):
                if self._cell(row, "status"):
                    self._set(row, **{f"{side}_example": examples.get(key, "")})

    def as_text(self) -> str:
        output, terms = io.StringIO(), [self._places[side] for side in _SIDES]
        writer = csv.writer(output, delimiter=self.separator, lineterminator="\n")
        for cells in [*self.titles, self.headings, *(row.cells for row in self.rows)]:
            writer.writerow(_guarded(cell, place in terms) for place, cell in enumerate(cells))
        return output.getvalue()

    def _decision(self, row: _Row) -> str:
        cell = self._cell(row, "decision")
        if (decision := _DECISIONS.get(_name(cell).replace("_", " "))) is None:
            remedy = f"write {_ACCEPT}, {_ONE_WAY} or {_REJECT}, or leave it empty"
            raise PhrasemillError(f"{self.path}:{row.line}", f"{cell!r} is not a decision", remedy)
        return decision

    def decisions(self) -> Counter[str]:
        return Counter(self._decision(row) or "undecided" for row in self.rows)

    def is_undecided(self) -> bool:
        return not any(map(self._decision, self.rows))

    def accepted(self) -> dict[str, list[str]]:
        """Each term, and what a search for it is to find as well."""
        rules: dict[str, dict[str, str]] = {}
        spelt: dict[str, str] = {}
        decided: dict[frozenset[str], _Row] = {}
        for row in filter(self._decision, self.rows):
            decision, keys = self._decision(row), self._keys(row)
            earlier = decided.setdefault(frozenset(keys), row)
            if (decision == _REJECT) != (self._decision(earlier) == _REJECT):
                cause = f"this row and line {earlier.line} both accept and reject one pair"
                raise PhrasemillError(f"{self.path}:{row.line}", cause, "change or delete one of them")
            if decision == _REJECT:
                continue
            texts = [self._searchable(row, side) for side in _SIDES]
            for source, target in [(0, 1), (1, 0)][: 1 if decision == _ONE_WAY else 2]:
                term = spelt.setdefault(keys[source], texts[source])
                rules.setdefault(term, {}).setdefault(keys[target], texts[target])
        return {term: list(others.values()) for term, others in rules.items()}

    def _searchable(self, row: _Row, side: str) -> str:
        if not is_searchable(text := self._cell(row, side)):
            cause = f"the {side} {text!r} has no letter or digit, so a search engine would refuse the rules"
            raise PhrasemillError(f"{self.path}:{row.line}", cause, "correct or reject this row")
        return text


def read_review(path: Path) -> Review:
    """An empty one if the file is missing or empty."""
    separator = "\t" if path.suffix.lower() in (".tsv", ".tab") else ","
    if not path.exists():
        return Review(path, separator)
    table = read_table(path, is_header=lambda cells: {*map(_name, cells)}.issuperset(_SIDES))
    rows = [_Row(row.line, [*map(_unguarded, row.cells)]) for row in table.rows]
    if not rows:
        return Review(path, separator)
    names = Counter(map(_name, rows[0].cells))
    if wrong := [name for name in COLUMNS if names[name] > 1 or (name in _NEEDED and not names[name])]:
        found = "more than one" if names[wrong[0]] else "no"
        cause = f"there is {found} column {wrong[0]!r} among the headings ({' | '.join(rows[0].cells)[:200]})"
        raise PhrasemillError(path, cause, "correct the headings, or name another file to start a review")
    titles = [[*map(_unguarded, title.cells)] for title in table.titles]
    return Review(path, table.separator, titles, rows[0].cells, rows[1:])


def _name(cell: str) -> str:
    return re.sub("[- ]", "_", normalize(cell).casefold())


def _guarded(cell: str, is_term: bool) -> str:
    return f"'{cell}" if is_term and _CONVERTED.fullmatch(cell) else guarded(cell)


def _unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _CONVERTED.fullmatch(cell) else unguarded(cell)
