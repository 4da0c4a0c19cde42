"""The rows of the supervised tables, and which of them a task gets."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from phrasemill.evaluation.supervised.setup import Setup
from phrasemill.text.features import TEMPLATES

CONTROL = "sum-random"
_LARGEST_RNN = 200


def _templates(keep: Callable[[tuple[str, ...]], bool]) -> tuple[int, ...]:
    return tuple(number for number, parts in enumerate(TEMPLATES) if keep(parts))


def _without(word: str) -> tuple[int, ...]:
    return _templates(lambda parts: not any(word in part for part in parts))


@dataclass(frozen=True)
class Row:
    model: Literal["sum", "weighted-sum", "fct", "rnn", "rae", "dual-space", "tree-fct"]
    objective: Literal["none", "task", "lm", "pipeline", "joint", "auto-encoder"] = "task"
    tunes_words: bool = True
    templates: tuple[int, ...] = ()
    dimension: int | None = None  # None is training.dimension
    random_start: bool = False
    accurate_only: bool = False


def _fixed(row: Row) -> Row:
    return replace(row, tunes_words=False)


_SUM, _FCT = Row("sum", "none", False), Row("fct", templates=_templates(bool))
_TAGS_ONLY = replace(
    _FCT, templates=_templates(lambda parts: {"tag[-1]", "tag", "tag[+1]"}.issuperset(parts))
)

MAIN_ROWS = {
    CONTROL: replace(_SUM, random_start=True),
    "sum": _SUM,
    "sum-tuned": Row("sum"),
    "weighted-sum": Row("weighted-sum"),
    "rnn-50-fixed": _fixed(Row("rnn", dimension=50)),
    "rnn-50": Row("rnn", dimension=50),
    "rnn-200-fixed": _fixed(Row("rnn", dimension=200)),
    "rnn-200": Row("rnn", dimension=200),
    "dual-space": Row("dual-space", "none", False),
    "rae": Row("rae", "auto-encoder", False),
    "fct-fixed": _fixed(_FCT),
    "fct": _FCT,
    "fct-lm": replace(_FCT, objective="lm"),
    "fct-pipeline": replace(_FCT, objective="pipeline"),
    "fct-joint": replace(_FCT, objective="joint"),
    "tree-fct-tuned": Row("tree-fct"),
}

_SIMPLER = {name: MAIN_ROWS[name] for name in ("weighted-sum", "sum-tuned")}
_ON_EITHER_SET = {
    "weighted-sum-fixed": _fixed(Row("weighted-sum")),
    "fct-fixed": _fixed(_FCT),
    "fct": _FCT,
    **_SIMPLER,
}
STUDIES: dict[str, tuple[str, dict[str, Row]]] = {  # the task of each, and its rows
    "tags-only": (
        "ppdb",
        {
            "fct-fixed": _fixed(_FCT),
            "fct-tags-fixed": _fixed(_TAGS_ONLY),
            "fct": _FCT,
            "fct-tags": _TAGS_ONLY,
        },
    ),
    "initialisation": ("ppdb", {"fct": _FCT, "fct-random-start": replace(_FCT, random_start=True)}),
    "accurate-subset": (
        "ppdb-ngram",
        {
            name + suffix: replace(row, accurate_only=bool(suffix))
            for name, row in _ON_EITHER_SET.items()
            for suffix in ("-accurate", "")
        },
    ),
    "ablation": (
        "ppdb-ngram",
        {
            "fct": _FCT,
            "fct-no-clusters": replace(_FCT, templates=_without("cluster")),
            "fct-no-tags": replace(_FCT, templates=_without("tag")),
            "fct-no-compounds": replace(_FCT, templates=_templates(lambda parts: len(parts) == 1)),
            "fct-no-head": replace(_FCT, templates=_without("head")),
            "fct-no-distance": replace(_FCT, templates=_without("distance")),
            **_SIMPLER,
        },
    ),
}


def _by_dimension(setup: Setup, main: dict[str, Row]) -> dict[str, Row]:
    """The `main` rows at every trained size, and the RNN at the sizes that the paper could afford."""
    rows: dict[str, Row] = {}
    for size in sorted([*setup.extra_dimensions, setup.dimension]):
        for name, row in main.items():
            is_main = size == setup.dimension
            rows |= {name: row} if is_main else {f"{name}-d{size}": replace(row, dimension=size)}
        if size <= _LARGEST_RNN:
            rows[f"rnn-{size}"] = Row("rnn", dimension=size)
    return rows


def plan(task: str, setup: Setup) -> dict[str, dict[str, Row]]:
    """The rows of the task's `main` table, and those of each listed study that the paper runs on it."""
    chosen = setup.chosen
    listed = {CONTROL, *chosen.rows, *{"dual-space"}.intersection(setup.models)}
    groups = {"main": {name: row for name, row in MAIN_ROWS.items() if name in listed}}
    groups |= {name: rows for name, (own, rows) in STUDIES.items() if own == task and name in chosen.studies}
    if "dimensions" in chosen.studies and task in ("ppdb", "semeval", "turney"):
        groups["dimensions"] = _by_dimension(setup, {"sum": _SUM, "fct": _FCT})
    if "speed" in chosen.studies and task == "ppdb":
        groups["speed"] = _by_dimension(setup, {"fct": _FCT})
    return groups
