"""The drift report: how a release differs from the one that was current before it."""

from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from phrasemill.evaluation.report.formats import as_markdown
from phrasemill.evaluation.report.table import Cell, Group, Table, cells, figure
from phrasemill.model.inventory import as_written
from phrasemill.model.model import Model, load
from phrasemill.model.queries import Phrase
from phrasemill.model.variants import is_content
from phrasemill.retraining.alignment import rotation_onto, shared_terms
from phrasemill.retraining.record import Release
from phrasemill.storage.files import write_json, write_text
from phrasemill.workspace import layout

REPORT = "drift.md"
_DATA = "drift.json"
_LISTED, _SHOWN, _MOVED, _NEIGHBOURS, _SEARCHED = 1000, 25, 15, 5, 20


class Turnover(BaseModel, frozen=True):
    count: int
    commonest: dict[str, int]  # none of what has vanished, which may come from documents that were removed


class Move(BaseModel, frozen=True):
    term: str
    cosine: float  # of its vectors before and after, with the two releases aligned
    before: list[str]
    after: list[str]


class Change(BaseModel, frozen=True):
    before: float | None
    after: float | None


class Drift(BaseModel, frozen=True):
    version: int = 1
    release: str
    previous: str | None
    terms: dict[str, Turnover]  # new words, vanished words, new phrases, vanished phrases
    moved: dict[str, list[Move]]  # by model
    scores: dict[str, dict[str, Change]]  # by model, then by task


def _counts(model: Model | None) -> tuple[dict[str, int], dict[str, int]]:
    """The corpus's words and phrases, commonest first."""
    if not model:
        return {}, {}
    words = zip(model.vocabulary.words, model.vocabulary.counts.tolist(), strict=True)
    seen = {word: count for word, count in words if count}
    return seen, dict(zip(model.inventory.texts, model.inventory.counts, strict=True))


def _only_in(own: Mapping[str, int], other: Mapping[str, int], listed: int) -> Turnover:
    terms = [term for term in own if term not in other]
    return Turnover(count=len(terms), commonest={term: own[term] for term in terms[:listed]})


def _moves(old: Model, new: Model, present: Container[str]) -> list[Move]:
    """It names only terms that the new release has."""
    terms = shared_terms(old, new)
    keys, before, after = terms.keys, terms.vectors(old), terms.vectors(new)
    # Aligned anew, because the two may have different bases.
    cosines = np.einsum("td,td->t", before, after @ rotation_onto(before, after))
    order = (row for row in cosines.argsort(kind="stable") if as_written(keys[row]) in present)
    rows = islice((row for row in order if is_content(keys[row])), _MOVED)

    def neighbours(model: Model, key: str) -> list[str]:
        nearest = model.most_similar(Phrase(key.split(" ")), _SEARCHED)
        return [found.text for found in nearest if found.text in present][:_NEIGHBOURS]

    return [
        Move(
            term=as_written(keys[row]),
            cosine=round(float(cosines[row]), 4),
            before=neighbours(old, keys[row]),
            after=neighbours(new, keys[row]),
        )
        for row in rows
    ]


def measure_drift(draft: Path, release: Release, previous: Release | None) -> Drift:
    def model(root: Path, name: str) -> Model:
        return load(root / layout.MODELS / name, mmap=True)

    old_words, old_phrases = _counts(
        load(previous.folder / previous.any_model, mmap=True) if previous else None
    )
    words, phrases = _counts(load(draft / release.any_model, mmap=True))
    moved, scores, present = {}, {}, {*words, *phrases}
    for name, record in release.models.items():
        if previous and name in previous.models:
            moved[name] = _moves(model(previous.folder, name), model(draft, name), present)
        before = record.rivals.get(previous.name, {}) if previous else {}
        scores[name] = {
            task: Change(before=before.get(task), after=new) for task, new in record.scores.items()
        }
    terms = {
        "new words": _only_in(words, old_words, _LISTED),
        "vanished words": _only_in(old_words, words, 0),
        "new phrases": _only_in(phrases, old_phrases, _LISTED),
        "vanished phrases": _only_in(old_phrases, phrases, 0),
    }
    return Drift(release=release.name, previous=release.previous, terms=terms, moved=moved, scores=scores)


def _table(title: str, columns: Sequence[str], rows: Sequence[Sequence[Cell]], text_columns: int) -> Table:
    return Table("", title, columns, [Group("", rows)], text_columns=text_columns)


def _tables(drift: Drift, release: Release) -> Iterator[Table]:
    if release.reasons:
        yield _table("Why it was rejected", ["reason"], [cells(reason) for reason in release.reasons], 1)
    if release.notes:
        yield _table("Notes", ["note"], [cells(note) for note in release.notes], 1)
    rows = []
    for name, changes in drift.scores.items():
        for task, change in changes.items():
            gain = None if change.before is None or change.after is None else change.after - change.before
            rows.append(
                [*cells(name, task), figure(change.before), figure(change.after), figure(gain, "+.1f")]
            )
    yield _table("Scores", ["model", "task", "before", "after", "change"], rows, 2)
    fits = {name: model.alignment for name, model in release.models.items() if model.alignment}
    if rows := [[*cells(name, fit.base), figure(fit.overlap, ".1%")] for name, fit in fits.items()]:
        yield _table("Neighbours still found in the base's index", ["model", "base", "overlap"], rows, 2)
    rows = []
    for kind, terms in drift.terms.items():
        shown = [f"{term} ({count:,})" for term, count in list(terms.commonest.items())[:_SHOWN]]
        rows.append([*cells(kind, ", ".join(shown)), figure(terms.count, ",d")])
    yield _table("Words and phrases", ["terms", "the commonest", "in all"], rows, 2)
    for name, moves in drift.moved.items():
        rows = [
            [*cells(move.term, ", ".join(move.before), ", ".join(move.after)), figure(move.cosine, ".3f")]
            for move in moves
        ]
        yield _table(f"Moved most in {name}", ["term", "neighbours before", "after", "cosine"], rows, 3)


def write_drift(folder: Path, drift: Drift, release: Release) -> None:
    write_json(folder / _DATA, drift.model_dump(mode="json"))
    title = f"{drift.release} against {drift.previous}" if drift.previous else f"{drift.release}, the first"
    heading = f"# Release {title}\n\nIts training was {release.training}.\n"
    write_text(folder / REPORT, "\n".join([heading, *map(as_markdown, _tables(drift, release))]))
