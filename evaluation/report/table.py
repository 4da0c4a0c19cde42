"""A table, before it takes any format. Its text is plain: each format escapes it in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Cell:
    text: str = ""
    number: float | None = None  # what CSV gets in place of the text
    detail: str = ""  # small print, for the page only
    strong: bool = False


@dataclass(frozen=True)
class Group:
    title: str
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    title: str
    columns: Sequence[str]
    groups: Sequence[Group]
    notes: Sequence[str] = ()
    text_columns: int = 1  # these come first and align left
    lead: str = ""  # what it shows, in a sentence above it

    @property
    def rows(self) -> list[Sequence[Cell]]:
        return [row for group in self.groups for row in group.rows]


def figure(value: float | None, style: str = ".1f", *, detail: str = "", strong: bool = False) -> Cell:
    if value is None:
        return Cell("n/a")
    return Cell(format(value, style), round(value, 4), detail, strong)


def span(low: float, high: float, style: str = ".1f") -> str:
    return f"{low:{style}} to {high:{style}}"


def cells(*texts: str) -> list[Cell]:
    return [Cell(text) for text in texts]
