"""The `train-domain` stage: it reads the data, takes the steps in turn, and saves the table."""

import sys
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import torch

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.datasets.not_run import note_not_run
from phrasemill.datasets.teacher_note import TeacherNote, read_teacher_note
from phrasemill.errors import PhrasemillError
from phrasemill.model.folder import save_model
from phrasemill.model.pieces import PieceTokenizer
from phrasemill.model.tensors import Floats
from phrasemill.settings.domain import DomainSettings
from phrasemill.settings.warm_start import WarmStartSettings
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.domain import reading
from phrasemill.training.domain.contrast import (
    contrast,
    novelty,
    one_and_another,
    one_and_the_rest,
    prose_shares,
    sharing_a_text,
    thinned,
)
from phrasemill.training.domain.fit import fit_to_teacher
from phrasemill.training.domain.start import random_directions, start_rows
from phrasemill.training.domain.table import BATCH_SIZE, Bags
from phrasemill.training.domain.warm import CENTRE, USES, Ancestor
from phrasemill.training.loop import LossCurve
from phrasemill.training.warm_start import warm_start
from phrasemill.workspace import layout

# More would learn a small corpus by heart.
_MOST_PASSES = 80


def _ancestor(
    name: str, start: WarmStartSettings | None, note: TeacherNote, words: Vocabulary
) -> Ancestor | None:
    if not (warm := warm_start(start, name)):
        return None
    # A name on the hub may have come to stand for other weights, whose space is another.
    if (warm.ancestor.info["teacher"] or {}).get("identity", "") != note.identity:
        print(f"{name}: training afresh, because {note.source} has a new revision", file=sys.stderr)
        return None
    return Ancestor.of(warm.ancestor, words)


def _teachers_directions(rows: pa.Table, taught: reading.Taught, centre: Floats, seed: int) -> Floats:
    """A row that stands for no text has a random one."""
    index = {text: place for place, text in enumerate(taught.texts)}
    places = np.array([index.get(text, -1) for text in rows["text"].to_pylist()])
    directions: Floats = taught.vectors[places] - centre
    untaught = rows["word"].filter(places < 0).to_pylist()
    directions[places < 0] = random_directions(untaught, len(centre), seed)
    return directions


def _write_curve(name: str, steps: Sequence[tuple[int, Sequence[float]]]) -> None:
    """The steps' passes follow one another, each with its own loss."""
    curve, done = LossCurve(sum(epochs for epochs, losses in steps if losses)), 0
    for epochs, losses in steps:
        for number, loss in enumerate(losses):
            curve.add((done + epochs * number / len(losses)) / curve.epochs, loss, 1)
        done += epochs * bool(losses)
    curve.write(layout.CURVES / f"{name}.csv")


def run(
    name: str,
    *,
    own: DomainSettings,
    held_out: float,
    dimension: int,
    seed: int,
    device: str,
    workers: int,
    start: WarmStartSettings | None,
) -> None:
    if (note := read_teacher_note()).not_run:
        note_not_run(name, note.not_run)
        _write_curve(name, [])
        return
    torch.set_num_threads(workers)
    stored, parsed = open_dataset(layout.ROWS, schemas.ROWS), open_dataset(layout.PARSED, schemas.PARSED)
    listed = stored.read()
    vocabulary = Vocabulary(listed["word"].to_pylist(), listed["count"].to_numpy(), listed["tag"].to_pylist())
    tokenizer, uses = PieceTokenizer(vocabulary.words), listed["uses"].to_numpy()
    ancestor, rng = _ancestor(name, start, note, vocabulary), np.random.default_rng(seed)
    tensors: dict[str, np.ndarray] = {USES: uses}
    steps: list[tuple[int, Sequence[float]]] = []
    read = {"passages": 0, "synonym_groups": 0}

    if note.source:
        taught = reading.read_taught(open_dataset(layout.TAUGHT, schemas.TAUGHT))
        centre = ancestor.saved.tensors[CENTRE] if ancestor else taught.vectors.mean(axis=0, dtype=np.float32)
        tensors[CENTRE], directions = centre, _teachers_directions(listed, taught, centre, seed)
    else:
        directions = random_directions(vocabulary.words, dimension, seed)
    rows = start_rows(directions, uses)
    rows = ancestor.carried_into(rows) if ancestor else rows

    if note.source:
        texts = Bags(*tokenizer.rows(taught.texts)).take(np.flatnonzero(taught.from_corpus))
        vectors, read["taught_texts"] = taught.vectors[taught.from_corpus], len(texts)
        rows, losses = fit_to_teacher(
            rows, texts, vectors, centre, epochs=own.fit_epochs, rate=own.fit_rate, rng=rng, device=device
        )
        steps.append((own.fit_epochs, losses))

    contrasted = partial(contrast, temperature=own.temperature, rng=rng, device=device)
    groups = reading.as_groups(reading.passages(parsed, held_out, own.contrast_words), tokenizer)
    if len(groups) > 1 and own.contrast_steps:
        read["passages"] = len(groups)
        epochs = min(-(-own.contrast_steps * BATCH_SIZE // len(groups)), _MOST_PASSES)
        sampled = uses * reading.sampled_share(parsed, own.contrast_words)
        rates = own.contrast_rate * prose_shares(np.bincount(groups.texts.ids, minlength=len(uses)), sampled)
        rates *= novelty(uses, listed["rank"].to_numpy()) if note.source else 0.5
        draw = thinned(one_and_the_rest)
        rows, losses = contrasted(f"{name}: passages", rows, groups, draw, epochs=epochs, rate=rates)
        steps.append((epochs, losses))

    synonyms = open_dataset(layout.DOMAIN_SYNONYMS, schemas.SYNONYMS).read()["texts"].to_pylist()
    if len(groups := reading.as_groups(synonyms, tokenizer)) > 1:
        read["synonym_groups"] = len(groups)
        tuned = partial(contrasted, epochs=own.tune_epochs, rate=own.tune_rate)
        related = sharing_a_text(synonyms)
        rows, losses = tuned(f"{name}: synonyms", rows, groups, one_and_another, related=related)
        steps.append((own.tune_epochs, losses))

    if not (note.source or steps):
        remedy = "its rows are random, and compare spelling alone; set domain.teacher, or add running text"
        print(
            f"warning: {name} had no teacher, passages or synonyms to learn from: {remedy}", file=sys.stderr
        )
    if not np.isfinite(np.linalg.norm(rows, axis=1)).all():
        cause = "a value stopped being finite, so no model was written"
        raise PhrasemillError(f"training {name}", cause, "lower the rates under domain")
    info: dict[str, object] = {
        "teacher": note.description,
        "training": {"dimension": rows.shape[1], "seed": seed, "device": device, "workers": workers},
        name: own.model_dump(exclude={"teacher", "pairs", "synonyms"}),
        "trained_on": read,
        "tokens": parsed.manifest.counts["tokens"],
        "tokens_without_a_row": stored.manifest.counts[schemas.SPELT_TOKENS],
    }
    if ancestor and start:
        rows = ancestor.limited(rows, uses, start.gain)
        info["warm_start"] = start.model_dump(include={"release", "gain"})
    tensors["input"] = rows
    save_model(
        layout.WEIGHTS / name, name=name, kind="pieces", vocabulary=vocabulary, tensors=tensors, info=info
    )
    _write_curve(name, steps)
    counts = ", ".join(f"{count:,} {title.replace('_', ' ')}" for title, count in read.items())
    print(f"{name}: {len(rows):,} rows of {rows.shape[1]} dimensions, trained on {counts}")
