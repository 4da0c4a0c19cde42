"""One record for each row of the supervised tables, and the studies that compare them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from phrasemill.text.features import TEMPLATES

CONTROL = "sum-random"
EXCLUDES_COMPONENTS = "excludes components"
"""Among the settings that Dual Space chooses: 1 or 0."""
_LARGEST_RNN = 200


def _templates(keep: Callable[[tuple[str, ...]], bool]) -> tuple[int, ...]:
    return tuple(number for number, parts in enumerate(TEMPLATES) if keep(parts))


def _without(word: str) -> tuple[int, ...]:
    return _templates(lambda parts: not any(word in part for part in parts))


@dataclass(frozen=True)
class Row:
    model: str
    fit: str
    """The function that makes it, from an `Experiment` and this record."""
    objective: Literal["none", "task", "lm", "pipeline", "joint", "auto-encoder"] = "task"
    tunes_words: bool = True
    tunes_weights: bool = True
    start: str | None = None
    """The trained model that it needs. None is `fct.start`."""
    templates: tuple[int, ...] = ()
    dimension: int | None = None  # None is training.dimension
    random_start: bool = False
    accurate_only: bool = False
    is_always_shown: bool = False
    """Whenever its start is trained. `supervised.rows` lists the others."""
    can_be_saved: bool = False
    """Of these, the best on the development split of a user's pairs becomes a model."""


def _fixed(row: Row) -> Row:
    return replace(row, tunes_words=False)


def _rnn(dimension: int) -> Row:
    return Row("rnn", "training.supervised.models.rnn:fit", dimension=dimension)


_WEIGHTED_SUM = Row("weighted-sum", "training.supervised.models.fct:fit")
_SUM_TUNED = replace(_WEIGHTED_SUM, model="sum", tunes_weights=False)
_SUM = replace(_SUM_TUNED, objective="none", tunes_words=False)
_FCT = replace(_WEIGHTED_SUM, model="fct", templates=_templates(bool), can_be_saved=True)
_TAGS_ONLY = replace(
    _FCT, templates=_templates(lambda parts: {"tag[-1]", "tag", "tag[+1]"}.issuperset(parts))
)

MAIN_ROWS = {
    CONTROL: replace(
        _SUM, fit="training.supervised.models.fct:fit_control", random_start=True, is_always_shown=True
    ),
    "sum": _SUM,
    "sum-tuned": _SUM_TUNED,
    "weighted-sum": _WEIGHTED_SUM,
    "rnn-50-fixed": _fixed(_rnn(50)),
    "rnn-50": _rnn(50),
    "rnn-200-fixed": _fixed(_rnn(200)),
    "rnn-200": _rnn(200),
    "dual-space": Row(
        "dual-space",
        "training.supervised.models.dual_space:fit",
        "none",
        tunes_words=False,
        start="dual-space",
        is_always_shown=True,
    ),
    "rae": Row("rae", "training.supervised.models.rae:fit", "auto-encoder", tunes_words=False),
    "fct-fixed": _fixed(_FCT),
    "fct": _FCT,
    "fct-lm": replace(_FCT, objective="lm", start="fct-lm", can_be_saved=False),
    "fct-pipeline": replace(_FCT, objective="pipeline", start="fct-lm"),
    "fct-joint": replace(_FCT, objective="joint"),
    "tree-fct-tuned": Row(
        "tree-fct", "training.supervised.models.tree_fct:fit", start="tree-fct", can_be_saved=True
    ),
}
LISTED_ROWS = [name for name, row in MAIN_ROWS.items() if not row.is_always_shown]
RIVALS = ("sum", "sum-tuned", "weighted-sum", "fct")
"""Every row is compared with these in a paired test."""

_SIMPLER = {name: MAIN_ROWS[name] for name in ("weighted-sum", "sum-tuned")}
_ON_EITHER_SET = {
    "weighted-sum-fixed": _fixed(_WEIGHTED_SUM),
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
STUDY_NAMES = [*STUDIES, "dimensions", "speed"]


def _by_dimension(main: dict[str, Row], dimension: int, extra_dimensions: Sequence[int]) -> dict[str, Row]:
    """The `main` rows at every trained size, and the RNN at the sizes that the paper could afford."""
    rows: dict[str, Row] = {}
    for size in sorted([*extra_dimensions, dimension]):
        for name, row in main.items():
            is_main = size == dimension
            rows |= {name: row} if is_main else {f"{name}-d{size}": replace(row, dimension=size)}
        if size <= _LARGEST_RNN:
            rows[f"rnn-{size}"] = _rnn(size)
    return rows


def main_rows(listed: Collection[str], trained: Collection[str]) -> dict[str, Row]:
    return {
        name: row
        for name, row in MAIN_ROWS.items()
        if name in listed or (row.is_always_shown and row.start in (None, *trained))
    }


def study_rows(
    task: str, studies: Collection[str], dimension: int, extra_dimensions: Sequence[int]
) -> dict[str, dict[str, Row]]:
    """Those of each listed study that the paper runs on the task."""
    groups = {name: rows for name, (own, rows) in STUDIES.items() if own == task and name in studies}
    if "dimensions" in studies and task in ("ppdb", "semeval", "turney"):
        groups["dimensions"] = _by_dimension({"sum": _SUM, "fct": _FCT}, dimension, extra_dimensions)
    if "speed" in studies and task == "ppdb":
        groups["speed"] = _by_dimension({"fct": _FCT}, dimension, extra_dimensions)
    return groups


def own_row(name: str) -> Row:
    """For a model of `own_models`."""
    return Row(name, "training.supervised.models.own:fit", "lm", start=name)
