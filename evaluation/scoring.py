"""Running tasks over rows: one row at a time, then all compared on the same items and resamples."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import combinations, islice
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phrasemill.evaluation import statistics
from phrasemill.evaluation.items import CANDIDATES, Benchmarks, Item, in_split
from phrasemill.evaluation.scores import Difference, Mean, Score, TaskScores
from phrasemill.evaluation.statistics import Floats
from phrasemill.evaluation.tasks import method_of
from phrasemill.evaluation.tasks.method import Encoder, Fitted, Outcome
from phrasemill.records.tasks import MEANS, Task


class Row(NamedTuple):
    """A row of the tables. With `extra_seed`, a repeat of the row of that name."""

    name: str
    encoder: Encoder
    sentences_only: bool = False
    extra_seed: int | None = None
    is_yardstick: bool = False


class _Attempt(NamedTuple):
    outcome: Outcome | None
    blank: Score  # what is known before any judging


class _Judged(NamedTuple):
    scores: TaskScores
    replicates: dict[str, Floats]  # each row's score in each resample


def score_rows(rows: Iterable[Row], tasks: Mapping[str, Task], benchmarks: Benchmarks) -> list[TaskScores]:
    """No row is kept after its turn, so `rows` may load one model at a time.

    Every row ranks against the commonest words of the first, which must have a vocabulary for that.
    """
    return score_with_means(rows, tasks, benchmarks)[0]


def score_with_means(
    rows: Iterable[Row], tasks: Mapping[str, Task], benchmarks: Benchmarks
) -> tuple[list[TaskScores], list[Mean]]:
    runnable = {name: task for name, task in tasks.items() if task.benchmark in benchmarks.items}
    attempts: dict[str, dict[tuple[str, int | None], _Attempt]] = {name: {} for name in tasks}
    items: dict[str, list[Item]] = {}
    for row in rows:
        items = items or {name: _items(task, benchmarks, row.encoder) for name, task in runnable.items()}
        for name, attempt in _attempts(row, runnable, items):
            attempts[name][row.name, row.extra_seed] = attempt

    judged = []
    for name, task in tasks.items():
        method = method_of(task)
        result = TaskScores(name, task.title, task.level, task.split, method.measure.name, method.policy)
        if name in runnable:
            count = len(in_split(benchmarks.items[task.benchmark], task.split))
            judged.append(_judge(replace(result, items=count), task, attempts[name]))
        else:
            judged.append(_Judged(replace(result, not_run=benchmarks.not_run[task.benchmark]), {}))
    # A task that only a few rows could score would cost the rest their mean.
    counted = [one for one in judged if one.replicates and 2 * len(one.replicates) >= len(one.scores.rows)]
    groups = {name: [one for one in counted if one.scores.mean == name] for name in MEANS}
    return [one.scores for one in judged], [_mean(name, group) for name, group in groups.items() if group]


def score_model(encoder: Encoder, task: Task, benchmarks: Benchmarks) -> float | None:
    """The score alone, for tuning."""
    if task.benchmark not in benchmarks.items:
        return None
    outcome = method_of(task).predict(encoder, _items(task, benchmarks, encoder), task.split)
    return _value(task, outcome, np.isfinite(outcome.predicted)) if outcome else None


def _items(task: Task, benchmarks: Benchmarks, first: Encoder) -> list[Item]:
    vocabulary = getattr(first, "vocabulary", None)
    words = islice(vocabulary.rows_by_key, method_of(task).candidates) if vocabulary else []
    return [*benchmarks.items[task.benchmark], *(Item((word,), split=CANDIDATES) for word in words)]


def _attempts(
    row: Row, tasks: Mapping[str, Task], items: Mapping[str, Sequence[Item]]
) -> Iterator[tuple[str, _Attempt]]:
    # Most words recur, so asking about each once is far cheaper than asking about each text.
    is_unknown, fitted = cache(row.encoder.unknown_words), dict[tuple[str, str], Fitted]()
    for name, task in tasks.items():
        if row.sentences_only and task.level not in ("sentence", "own"):
            continue
        if fit := method_of(task).fit:
            if (shared := (task.benchmark, task.method)) not in fitted:
                fitted[shared] = fit(row.encoder, items[name])
            outcome = fitted[shared](task.split)
        else:
            outcome = method_of(task).predict(row.encoder, items[name], task.split)
        # Of an extra seed, only the value is kept.
        counted = in_split(items[name], task.split) if row.extra_seed is None else []
        covered = sum(not any(map(is_unknown, " ".join(item.texts).split())) for item in counted)
        note = outcome.note if outcome else ""
        yield name, _Attempt(outcome, Score(covered, is_yardstick=row.is_yardstick, note=note))


def _value(task: Task, outcome: Outcome, kept: NDArray[np.bool_]) -> float | None:
    (value,) = method_of(task).measure.metric(
        outcome.predicted[kept], outcome.gold[kept], np.ones((1, kept.sum()))
    )
    return None if np.isnan(value) else 100 * float(value)


def _judge(result: TaskScores, task: Task, attempts: Mapping[tuple[str, int | None], _Attempt]) -> _Judged:
    scores = {name: attempt.blank for (name, seed), attempt in attempts.items() if seed is None}
    outcomes = {key: attempt.outcome for key, attempt in attempts.items() if attempt.outcome}
    # A yardstick with a small vocabulary would leave only easy items, and so raise every other row's score.
    ranked = [outcome for (name, _), outcome in outcomes.items() if not scores[name].is_yardstick]
    shared = np.asarray(np.isfinite([one.predicted for one in ranked or outcomes.values()]).all(axis=0))
    if not outcomes or not shared.any():
        return _Judged(replace(result, rows=scores), {})

    metrics = {}
    for (name, seed), outcome in outcomes.items():
        if (value := _value(task, outcome, shared)) is None:
            continue
        if seed is not None:
            scores[name].by_extra_seed[seed] = value
            continue
        scores[name] = replace(scores[name], value=value)
        if missed := np.isnan(outcome.predicted[shared]).sum():
            note = f"lacks a word for {missed:,} of the {shared.sum():,} items scored, which count as wrong"
            scores[name] = replace(scores[name], note=note)
        metrics[name] = partial(
            method_of(task).measure.metric, outcome.predicted[shared], outcome.gold[shared]
        )
    # A mean over tasks needs the same resamples for tasks on the same items, and independent ones otherwise.
    resampled = statistics.bootstrap(metrics, int(shared.sum()), zlib.crc32(task.benchmark.encode()))
    replicates = {name: 100 * values for name, values in resampled.items()}
    return _Judged(replace(result, scored=int(shared.sum()), rows=with_tests(scores, replicates)), replicates)


def _mean(name: str, group: Sequence[_Judged]) -> Mean:
    scores, replicates = {}, {}
    for row in group[0].replicates:
        if all(row in one.replicates for one in group):
            parts = [one.scores.rows[row] for one in group]
            covered, value = sum(part.covered for part in parts), fmean(part.value or 0 for part in parts)
            by_seed = {
                seed: fmean(part.by_extra_seed[seed] for part in parts)
                for seed in parts[0].by_extra_seed
                if all(seed in part.by_extra_seed for part in parts)
            }
            scores[row] = Score(covered, value, by_extra_seed=by_seed, is_yardstick=parts[0].is_yardstick)
            replicates[row] = np.mean([one.replicates[row] for one in group], axis=0)
    return Mean(name, [one.scores.name for one in group], with_tests(scores, replicates))


def with_tests(scores: Mapping[str, Score], replicates: Mapping[str, Floats]) -> dict[str, Score]:
    """With an interval for each row that was resampled, and a paired test against each of the others."""
    tested = dict(scores)
    for name, own in replicates.items():
        tested[name] = replace(scores[name], interval=statistics.interval(own), against={})
    for first, second in combinations(replicates, 2):
        gaps = replicates[first] - replicates[second]
        difference = (scores[first].value or 0) - (scores[second].value or 0)
        (low, high), p = statistics.interval(gaps), statistics.p_value(gaps)
        tested[first].against[second] = Difference(difference, low, high, p)
        tested[second].against[first] = Difference(0 - difference, 0 - high, 0 - low, p)  # never -0.0
    return tested
