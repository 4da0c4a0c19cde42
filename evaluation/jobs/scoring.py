"""Reading jobs, and scoring models and baselines on them with the same resamples."""

import sys
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from phrasemill.evaluation import statistics
from phrasemill.evaluation.jobs.credits import (
    Job,
    cosine_credits,
    fused_credits,
    lexical_credits,
    model_credits,
)
from phrasemill.evaluation.jobs.judged_queries import read_search
from phrasemill.evaluation.jobs.known_matches import Matching, read_matching
from phrasemill.evaluation.jobs.measures import MATCH_MEASURES, SEARCH_MEASURES
from phrasemill.evaluation.jobs.scores import BM25, FUSED_TEACHER, TEACHER, TRIGRAMS, JobScores
from phrasemill.evaluation.jobs.teacher import JobTeacher, NotRunError
from phrasemill.evaluation.scores import Score
from phrasemill.evaluation.scoring import with_tests
from phrasemill.evaluation.statistics import Floats
from phrasemill.model.model import Model
from phrasemill.settings.jobs import MatchingJob, SearchJob
from phrasemill.text.abbreviations import Abbreviation


def read_jobs(listed: Mapping[str, MatchingJob | SearchJob]) -> dict[str, Job]:
    jobs: dict[str, Job] = {}
    for name, entry in listed.items():
        jobs[name] = job = read_matching(entry) if isinstance(entry, MatchingJob) else read_search(entry)
        reasons = [f"; set aside {why} ({count:,})" for why, count in job.set_aside.items()]
        print(job.account, *reasons, sep="", file=sys.stderr)
    return jobs


def score_models(jobs: Mapping[str, Job], models: Iterable[tuple[str, Model]]) -> list[JobScores]:
    """Without baselines. No model is kept after its turn."""
    credits, _ = _by_job(jobs, models)
    return [judge(name, job, credits[name]) for name, job in jobs.items()]


def score_jobs(
    jobs: Mapping[str, Job], models: Iterable[tuple[str, Model]], teacher: JobTeacher | None
) -> list[JobScores]:
    credits, abbreviations = _by_job(jobs, models)
    found = []
    for name, job in jobs.items():
        baselines, not_run = baseline_credits(job, teacher, abbreviations)
        scores = judge(name, job, credits[name] | baselines, baselines)
        found.append(replace(scores, teacher=teacher.name if teacher else None, not_run=not_run))
    return found


def _by_job(
    jobs: Mapping[str, Job], models: Iterable[tuple[str, Model]]
) -> tuple[dict[str, dict[str, Floats]], Sequence[Abbreviation]]:
    """With the abbreviations of the first model that has any."""
    credits: dict[str, dict[str, Floats]] = {name: {} for name in jobs}
    abbreviations: Sequence[Abbreviation] = ()
    for row, model in models if jobs else ():
        abbreviations = abbreviations or model.abbreviations
        for name, job in jobs.items():
            credits[name][row] = model_credits(job, model)
    return credits, abbreviations


def baseline_credits(
    job: Job, teacher: JobTeacher | None, abbreviations: Sequence[Abbreviation]
) -> tuple[dict[str, Floats], dict[str, str]]:
    """Those that were run, and why the others were not."""
    credits = {TRIGRAMS if isinstance(job, Matching) else BM25: lexical_credits(job)}
    if teacher:
        try:
            encode = teacher.encoder_for(job)
            credits |= {
                TEACHER: cosine_credits(job, encode),
                FUSED_TEACHER: fused_credits(job, encode, abbreviations),
            }
        except NotRunError as error:
            return credits, dict.fromkeys([TEACHER, FUSED_TEACHER], str(error))
    return credits, {}


def replicates(name: str, credits: Mapping[str, Floats]) -> dict[str, Floats]:
    """Each row's score in each resample, from one measure's credits. Two jobs' resamples are independent."""
    metrics = {row: partial(statistics.mean_credit, 100 * own, own) for row, own in credits.items()}
    return statistics.bootstrap(metrics, len(next(iter(credits.values()))), zlib.crc32(name.encode()))


def judge(name: str, job: Job, credits: Mapping[str, Floats], baselines: Collection[str] = ()) -> JobScores:
    items, measures = len(next(iter(credits.values()))), {}
    for place, measure in enumerate(MATCH_MEASURES if isinstance(job, Matching) else SEARCH_MEASURES):
        own = {row: values[:, place] for row, values in credits.items()}
        scores = {
            row: Score(items, 100 * float(own[row].mean()), is_yardstick=row in baselines) for row in own
        }
        measures[measure] = with_tests(scores, replicates(name, own))
    if isinstance(job, Matching):
        return JobScores(
            name, "matching", items, len(job.dictionary.names_by_id()), {**job.set_aside}, measures
        )
    return JobScores(name, "search", items, len(job.documents), {**job.set_aside}, measures)
