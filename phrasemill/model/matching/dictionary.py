"""What terms are matched to: names, grouped by id."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Entry:
    """One row of a dictionary. Rows may share an id, and ids may share a name."""

    id: str
    name: str
    synonyms: tuple[str, ...] = ()
    other_ids: tuple[str, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Dictionary:
    entries: Sequence[Entry]
    account: str = ""  # what was read from where, for the user to check

    @classmethod
    def of_names(cls, names: Iterable[str]) -> "Dictionary":
        """Each name is its own id."""
        return cls([Entry(name, name) for name in dict.fromkeys(names)])

    @classmethod
    def of_pairs(cls, pairs: Iterable[tuple[str, str]]) -> "Dictionary":
        """From `(id, name)`. An id's first name is the preferred one."""
        return cls([Entry(key, name) for key, name in pairs])

    @property
    def has_ids(self) -> bool:
        return any(entry.id != entry.name for entry in self.entries)

    @property
    def headings(self) -> list[str]:
        """Those of the other columns."""
        return [*{heading: None for entry in self.entries for heading in entry.columns}]

    def names_by_id(self) -> dict[str, list[str]]:
        """Each id's distinct names and synonyms, the preferred one first."""
        names: dict[str, dict[str, None]] = {}
        for entry in self.entries:
            names.setdefault(entry.id, {}).update(dict.fromkeys([entry.name, *entry.synonyms]))
        return {key: [*own] for key, own in names.items()}
