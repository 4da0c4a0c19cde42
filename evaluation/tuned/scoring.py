"""From each record's outcome to scores with intervals, on all records and on the subsets that matter."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from phrasemill.evaluation import statistics
from phrasemill.evaluation.scores import Difference, Score
from phrasemill.evaluation.statistics import Floats
from phrasemill.evaluation.tuned.measures import summarise
from phrasemill.evaluation.tuned.results import Measured, Subset
from phrasemill.records.rows import RIVALS
from phrasemill.training.supervised.coding import CodedTask, Flags
from phrasemill.training.supervised.pairs import Record


def _subsets(task: CodedTask, split: str, records: Sequence[Record]) -> dict[Subset, Flags]:
    items = task.parts[split].items
    subsets: dict[Subset, Flags] = {
        "all": np.ones(len(items), bool),
        "covered": np.asarray(task.is_covered(items[:, :2]).all(axis=1)),
    }
    if task.kind == "words":
        is_other = np.array([record.phrases[1].text not in record.phrases[0].tokens for record in records])
        if not is_other.all():
            subsets["other"] = is_other
    return subsets


def _scores(measure: str, found: Mapping[str, Floats], labels: Floats, covered: int) -> dict[str, Score]:
    values, metrics = {}, {}
    for row, own in found.items():
        if len(own) and not np.isnan(value := summarise(measure, own, labels, np.ones((1, len(own))))[0]):
            values[row], metrics[row] = float(value), partial(summarise, measure, own, labels)
    replicates = statistics.bootstrap(metrics, len(labels))
    scores = {}
    for row in found:
        against = {}
        for rival in RIVALS:
            if row != rival and row in replicates and rival in replicates:
                gaps = replicates[row] - replicates[rival]
                against[rival] = Difference(
                    values[row] - values[rival], *statistics.interval(gaps), statistics.p_value(gaps)
                )
        interval = statistics.interval(replicates[row]) if row in replicates else None
        scores[row] = Score(covered, values.get(row), interval, against)
    return scores


def judge(
    task: CodedTask, split: str, records: Sequence[Record], found: Mapping[str, Mapping[str, Floats]]
) -> Iterator[Measured]:
    """`found` has the outcomes by row, then by measure."""
    labels = task.parts[split].labels.astype(np.float64)
    subsets = _subsets(task, split, records)
    for measure in next(iter(found.values())):
        for subset, inside in subsets.items():
            own = {row: by_measure[measure][inside] for row, by_measure in found.items()}
            covered = int((inside & subsets["covered"]).sum())
            rows = _scores(measure, own, labels[inside], covered)
            yield Measured(measure=measure, split=split, subset=subset, items=int(inside.sum()), rows=rows)
