"""The `domain` model on five public collections, beside the baselines. docs/jobs.md describes it.

Each row's credits are kept under a digest of what made them, and DVC keeps the workspaces, so a run that is
interrupted goes on where it stopped.
"""

import argparse
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from statistics import fmean

import numpy as np

import phrasemill
from perf import job_data
from perf.harness import Bench, Figure
from perf.workspaces import PHRASEMILL, measured
from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.jobs import credits
from phrasemill.evaluation.jobs.credits import Encode, Job
from phrasemill.evaluation.jobs.judged_queries import Search
from phrasemill.evaluation.jobs.measures import MATCH_MEASURES, SEARCH_MEASURES
from phrasemill.evaluation.jobs.scores import BM25, FUSED_TEACHER, TEACHER, TRIGRAMS
from phrasemill.evaluation.jobs.scoring import read_jobs, replicates
from phrasemill.evaluation.jobs.teacher import JobTeacher
from phrasemill.evaluation.jobs.teacher_choice import look_for
from phrasemill.evaluation.scores import Score
from phrasemill.evaluation.scoring import with_tests
from phrasemill.evaluation.statistics import Floats
from phrasemill.runtime import environment
from phrasemill.runtime.code import code_digest
from phrasemill.settings.domain import DEFAULT_TEACHER
from phrasemill.settings.evaluation import JobSettings
from phrasemill.settings.file import render_settings
from phrasemill.settings.profiles import profile_settings
from phrasemill.storage.files import publishing, value_digest, write_text
from phrasemill.teacher import find_teacher
from phrasemill.workspace import layout
from phrasemill.workspace.creating import create_workspace

MATCHING, SEARCH = ("ncbi", "jobbert", "autofj"), ("cranfield", "scifact")
_OURS, _COSINE = "domain", "domain, cosine alone"
_DISTILLED, _FUSED_DISTILLED = "model2vec alone", "model2vec fused"
# The best weight for the teacher on the development parts.
_FIXED_WEIGHT = 0.5
_FIXED = "teacher and BM25, plain fusion"

Scores = dict[str, dict[str, Score]]
"""By measure, then by row."""


def measure(bench: Bench) -> list[Figure]:
    return figures(bench, [*MATCHING, *SEARCH], os.environ.get("JOBS_PART", job_data.DEVELOPMENT))


def figures(
    bench: Bench, names: Sequence[str], part: str, changes: Sequence[str] = (), model: Path | None = None
) -> list[Figure]:
    if part not in job_data.PARTS:
        raise PhrasemillError("JOBS_PART", f"there is no part {part!r}", f"use {' or '.join(job_data.PARTS)}")
    scores = {}
    for name in names:
        collection = job_data.convert(name, bench.data, bench.scratch / "jobs/data", part)
        scores[name] = score(
            bench, collection, model or train_domain(bench, collection.corpus, changes), changes
        )
    found = [figure for name in names for figure in _rows(f"{name}, {part}", scores[name])]
    mains = {name: next(iter(own.values())) for name, own in scores.items()}
    return [*found, *_targets(part, mains)]


def train_domain(bench: Bench, corpus: Path, changes: Sequence[str]) -> Path:
    """Other settings get a workspace of their own. The parse and the teacher's pass are cached for all."""
    settings = profile_settings("domain", [str(corpus)], changes)
    folder = bench.scratch / "jobs" / f"{corpus.parent.name}{f'-{value_digest(changes)[:8]}' * bool(changes)}"
    if (folder / layout.DVC_FILE).exists():
        write_text(folder / layout.PARAMS, render_settings(settings))
    else:
        create_workspace(folder, settings)
    measured([PHRASEMILL, "run", "."], folder, dict(os.environ))
    return folder / layout.MODELS / _OURS


def score(bench: Bench, collection: job_data.Collection, folder: Path, changes: Sequence[str] = ()) -> Scores:
    """The mean over the collection's tasks, each resampled by itself."""
    model = phrasemill.load(folder)
    # A model that had no teacher still meets the default one.
    source = profile_settings("domain", [], changes).domain.teacher or DEFAULT_TEACHER
    teacher = JobTeacher(look_for(source))
    distilled = partial(_distilled, source, bench.scratch / "jobs/model2vec")
    taught, ours = [teacher.note.identity, model.abbreviations], [model.fingerprint, model.abbreviations]
    rows: dict[str, tuple[object, Callable[[Job], Floats]]] = {
        _OURS: (ours, lambda job: credits.model_credits(job, model)),
        _COSINE: (ours, lambda job: credits.cosine_credits(job, model.encode)),
        TRIGRAMS if collection.kind == "matching" else BM25: (None, credits.lexical_credits),
        TEACHER: (taught, lambda job: credits.cosine_credits(job, teacher.encoder_for(job))),
        FUSED_TEACHER: (taught, lambda job: credits.fused_credits(job, teacher.encode, model.abbreviations)),
        _DISTILLED: (taught, lambda job: credits.cosine_credits(job, distilled())),
        _FUSED_DISTILLED: (taught, lambda job: credits.fused_credits(job, distilled(), model.abbreviations)),
    }
    if collection.kind == "search":
        rows[_FIXED] = taught, lambda job: credits.fused_credits(job, teacher.encode, (), _FIXED_WEIGHT)
    earned = {}
    for name, job in read_jobs(JobSettings.model_validate({collection.kind: collection.tasks}).jobs).items():
        items = (
            [job.documents, job.queries, [sorted(own.items()) for own in job.gains]]
            if isinstance(job, Search)
            else [job.dictionary.names_by_id(), job.terms, [*map(sorted, job.right)]]
        )
        inputs = value_digest([items, code_digest(credits.__name__)])
        earned[name] = {
            row: _kept(
                bench.scratch / f"jobs/credits/{value_digest([inputs, row, key])}.npy", partial(earn, job)
            )
            for row, (key, earn) in rows.items()
        }
    measures = MATCH_MEASURES if collection.kind == "matching" else SEARCH_MEASURES
    return {measure: _mean_over_tasks(earned, place) for place, measure in enumerate(measures)}


def _kept(path: Path, earn: Callable[[], Floats]) -> Floats:
    if not path.exists():
        earned = earn()
        with publishing(path) as partial_path, partial_path.open("wb") as stream:
            np.save(stream, earned)
    return np.asarray(np.load(path))


@cache
def _distilled(source: str, folder: Path) -> Encode:
    """With every default of the library."""
    from model2vec import StaticModel

    teacher = find_teacher(source)
    if not (saved := folder / teacher.identity).exists():
        from model2vec.distill import distill

        distill(str(teacher.folder)).save_pretrained(unfinished := saved.with_suffix(".partial"))
        unfinished.rename(saved)
    static = StaticModel.from_pretrained(saved)
    return lambda texts: np.asarray(static.encode([*texts]), np.float32)


def _mean_over_tasks(earned: Mapping[str, Mapping[str, Floats]], measure: int) -> dict[str, Score]:
    tasks = {name: {row: own[:, measure] for row, own in rows.items()} for name, rows in earned.items()}
    scores, resampled = {}, {}
    by_task = [replicates(name, rows) for name, rows in tasks.items()]
    for row in next(iter(tasks.values())):
        own = [rows[row] for rows in tasks.values()]
        scores[row] = Score(sum(map(len, own)), 100 * fmean(values.mean() for values in own))
        # A task too small to resample adds no noise.
        parts = [found.get(row, 100 * values.mean()) for found, values in zip(by_task, own, strict=True)]
        if any(by_task):
            resampled[row] = np.asarray(sum(parts)) / len(parts)
    return with_tests(scores, resampled)


def _rows(title: str, scores: Scores) -> Iterator[Figure]:
    (measure, rows), *others = scores.items()
    for row, own in rows.items():
        details: dict[str, float | str] = {"items": own.covered}
        details |= dict(zip(("low", "high"), own.interval or (), strict=False))
        details |= {name: other[row].value or 0 for name, other in others}
        if gap := rows[_OURS].against.get(row):
            details |= {"our lead": gap.value, "lead's low": gap.low, "lead's high": gap.high}
        yield Figure(f"{title}, {measure}: {row}", own.value or 0, details=details)


def _targets(part: str, scores: Mapping[str, Mapping[str, Score]]) -> Iterator[Figure]:
    def leads(names: Sequence[str], *rivals: str) -> list[float]:
        values = ({row: own.value or 0 for row, own in scores[name].items()} for name in names)
        return [own[_OURS] - max(own[rival] for rival in rivals) for own in values]

    if scores.keys() >= {*MATCHING}:
        lead = leads(MATCHING, TRIGRAMS, TEACHER)
        yield Figure(f"matching, {part}: mean lead over TF-IDF or the teacher", fmean(lead), at_least=2)
        yield Figure(f"matching, {part}: least such lead", min(lead), at_least=-1)
    if scores.keys() >= {*SEARCH}:
        yield Figure(f"search, {part}: least lead over BM25", min(leads(SEARCH, BM25)), at_least=0)
        yield Figure(f"search, {part}: least lead over the teacher", min(leads(SEARCH, TEACHER)), at_least=0)
        mean = fmean(leads(SEARCH, _FIXED))
        yield Figure(f"search, {part}: mean lead over the teacher and BM25, fused", mean, at_least=0)
        mean = fmean(leads(SEARCH, FUSED_TEACHER))
        yield Figure(f"search, {part}: mean lead over the teacher in our own ranking", mean)


def main() -> None:
    parser = argparse.ArgumentParser(description="Print some collections' scores, and record nothing.")
    parser.add_argument("names", nargs="+", choices=[*MATCHING, *SEARCH])
    parser.add_argument("--part", choices=job_data.PARTS, default=job_data.DEVELOPMENT)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a workspace setting")
    parser.add_argument("--model", type=Path, help="score this model, and train none")
    given = parser.parse_args()
    if not (data := environment.data_mirror()):
        parser.error("PHRASEMILL_DATA is not set")
    scratch = environment.cache_folder() / "perf"
    for figure in figures(Bench(data, scratch, scratch), given.names, given.part, given.set, given.model):
        details = ", ".join(f"{name} {value:.5g}" for name, value in figure.details.items())
        print(f"{figure.name:<60}{figure.value:>7.2f}  {details}")


if __name__ == "__main__":
    main()
