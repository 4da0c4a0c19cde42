"""The drift report: how a release differs from the one that was current before it."""

from collections.abc import Iterator, Mapping, Sequence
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
from phrasemill.text.private import may_be_private
from phrasemill.workspace import layout

REPORT = "drift.md"
_DATA = "drift.json"
_LISTED, _SHOWN, _MOVED, _NEIGHBOURS = 1000, 25, 15, 5


class Turnover(BaseModel, frozen=True):
    count: int
    commonest: dict[str, int]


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
    """Words and phrases, commonest first."""
    if not model:
        return {}, {}
    words = zip(model.vocabulary.words, model.vocabulary.counts.tolist(), strict=True)
    return dict(words), dict(zip(model.inventory.texts, model.inventory.counts, strict=True))


def _only_in(own: Mapping[str, int], other: Mapping[str, int], is_old: bool = False) -> Turnover:
    terms = [term for term in own if term not in other]
    # An earlier release may be from before private strings were masked.
    listed = [term for term in terms if not (is_old and may_be_private(term))][:_LISTED]
    return Turnover(count=len(terms), commonest={term: own[term] for term in listed})


def _moves(old: Model, new: Model) -> list[Move]:
    terms = shared_terms(old, new)
    keys, before, after = terms.keys, terms.vectors(old), terms.vectors(new)
    # Aligned anew, because the two may have different bases.
    cosines = np.einsum("td,td->t", before, after @ rotation_onto(before, after))
    rows = [row for row in cosines.argsort(kind="stable") if is_content(keys[row])][:_MOVED]

    def neighbours(model: Model, key: str) -> list[str]:
        found = model.most_similar(Phrase(key.split(" ")), _NEIGHBOURS)
        return [text for text, _ in found if model is new or not may_be_private(text)]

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
        return load(root / layout.MODELS / name)

    # Every release has skip-gram, and its models share their words and phrases.
    old_words, old_phrases = _counts(model(previous.folder, "skipgram") if previous else None)
    words, phrases = _counts(model(draft, "skipgram"))
    moved, scores = {}, {}
    for name, record in release.models.items():
        if previous and name in previous.models:
            moved[name] = _moves(model(previous.folder, name), model(draft, name))
        before = record.rivals.get(previous.name, {}) if previous else {}
        scores[name] = {
            task: Change(before=before.get(task), after=new) for task, new in record.scores.items()
        }
    terms = {
        "new words": _only_in(words, old_words),
        "vanished words": _only_in(old_words, words, is_old=True),
        "new phrases": _only_in(phrases, old_phrases),
        "vanished phrases": _only_in(old_phrases, phrases, is_old=True),
    }
    return Drift(release=release.name, previous=release.previous, terms=terms, moved=moved, scores=scores)


def _table(title: str, columns: Sequence[str], rows: Sequence[Sequence[Cell]], text_columns: int) -> Table:
    return Table("", title, columns, [Group("", rows)], text_columns=text_columns)


def _tables(drift: Drift, release: Release) -> Iterator[Table]:
    if release.reasons:
        yield _table("Why it was rejected", ["reason"], [cells(reason) for reason in release.reasons], 1)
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
    write_text(
        folder / REPORT, "\n".join([f"# Release {title}\n", *map(as_markdown, _tables(drift, release))])
    )
