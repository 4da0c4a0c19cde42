"""What a stage declares. `dvc.yaml`, the fingerprints, `retrain` and `estimate` all follow from it.

Paths and keys may hold DVC's own variables: `${item}` or `${item.NAME}` in a stage that is
repeated, and any setting, such as `${fct.start}`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from phrasemill.records.models import MODELS
from phrasemill.settings import Settings
from phrasemill.settings.keys import value_at
from phrasemill.settings.section import Section
from phrasemill.workspace import layout

VARIABLE = re.compile(r"\$\{([^}]+)\}")


@dataclass(frozen=True)
class Part:
    """Only those settings of a section that one of its base classes has."""

    section: str
    kind: type[Section]

    @property
    def keys(self) -> list[str]:
        return [f"{self.section}.{name}".lstrip(".") for name in self.kind.model_fields]


@dataclass(frozen=True, init=False)
class Call:
    """A function, named as `module:function` within phrasemill, and the keys of its arguments."""

    function: str
    keys: tuple[str, ...]

    def __init__(self, function: str, *keys: str) -> None:
        vars(self).update(function=function, keys=keys)


@dataclass(frozen=True)
class Cost:
    """How `estimate` scales a trial on a sample up to the whole corpus."""

    engine: Literal["beam", "trainer", "teacher"] | None = None  # with one, time grows with the corpus
    output_grows_with: Literal["words", "vocabulary"] | None = None
    tables: int = 0  # of vocabulary size, held at the peak, copies included
    most_words: str | None = None  # the key of a setting beyond which time stops growing


@dataclass(frozen=True, kw_only=True)
class Stage:
    name: str
    description: str
    function: str
    """As `module:function`. It is given the item of a repeated stage, then `settings` by keyword."""
    settings: Mapping[str, str | Part] = field(default_factory=dict)
    model: str | None = None
    """The name of the model that it trains. The function is also given that record's module, as `kind`."""
    reads: Sequence[Path] = ()
    writes: Sequence[Path]
    metrics: Sequence[Path] = ()
    foreach: str | None = None
    """The key of a list or a mapping. The stage is repeated with each item or name as `${item}`."""
    matrix: Mapping[str, str] = field(default_factory=dict)
    """Keys of lists. The stage is repeated for each combination."""
    when: str | None = None
    """A property of the settings. While it is false, `dvc.yaml` lacks the stage and its outputs."""
    checks: Sequence[Call] = ()
    """Called before any stage runs, to fetch or to refuse."""
    outside: Mapping[str, Call] = field(default_factory=dict)
    """Each describes something that the stage uses and DVC cannot see. The result enters the fingerprint."""
    retries: Sequence[Call] = ()
    """Each asks again for what the last run could not reach. If one gets anything, the stage runs again."""
    cached: bool = True
    warm: bool = False
    """It goes on from a release, and is also given `start`, which is None for fresh training."""
    shapes_models: bool = True
    """False if its settings are no reason for a new release."""
    cost: Cost = Cost()

    @property
    def module(self) -> str:
        return "phrasemill." + self.function.partition(":")[0]

    @property
    def keys(self) -> list[str]:
        chosen = self.settings.values()
        return [key for one in chosen for key in (one.keys if isinstance(one, Part) else [one])]

    def planned(self, settings: Settings) -> Iterator["Job"]:
        lists = [self.foreach] if self.foreach else self.matrix.values()
        for items in product(*(value_at(settings, key) for key in lists)):
            yield Job(self, settings, tuple(map(str, items)))


def job_name(stage: Stage, items: Sequence[str]) -> str:
    """As DVC names it."""
    return f"{stage.name}@{'-'.join(items)}" if items else stage.name


def fingerprint_path(name: str) -> Path:
    return layout.FINGERPRINTS / f"{name}.json"


@dataclass(frozen=True)
class Job:
    """A stage under certain settings, and for one item if it is repeated."""

    stage: Stage
    settings: Settings
    items: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return job_name(self.stage, self.items)

    def resolved(self, template: object) -> str:
        own = {"item": self.items[0]} if self.stage.foreach else {}
        own |= {f"item.{name}": item for name, item in zip(self.stage.matrix, self.items, strict=False)}
        return VARIABLE.sub(
            lambda found: own.get(found[1]) or str(value_at(self.settings, found[1])), str(template)
        )

    @property
    def keys(self) -> list[str]:
        return list(map(self.resolved, self.stage.keys))

    @property
    def model_class(self) -> str | None:
        return MODELS[self.resolved(self.stage.model)].module if self.stage.model else None

    @property
    def modules(self) -> list[str]:
        """Where its code begins."""
        own = [f"phrasemill.{self.model_class.partition(':')[0]}"] if self.model_class else []
        return [self.stage.module, *own]

    @property
    def reads(self) -> list[Path]:
        return [Path(self.resolved(path)) for path in self.stage.reads]

    @property
    def writes(self) -> list[Path]:
        return [Path(self.resolved(path)) for path in (*self.stage.writes, *self.stage.metrics)]

    def value(self, chosen: str | Part) -> Any:
        if isinstance(chosen, str):
            return value_at(self.settings, self.resolved(chosen))
        section = value_at(self.settings, chosen.section)
        return chosen.kind(**{name: getattr(section, name) for name in chosen.kind.model_fields})

    def call(self, call: Call) -> Any:
        return resolve_name(f"phrasemill.{call.function}")(*map(self.value, call.keys))
