"""Asking again for what a stage's last run could not reach. Each function says whether any of it came."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path

from phrasemill.datasets.manifests import open_dataset
from phrasemill.datasets.teacher_note import TeacherNote
from phrasemill.evaluation.benchmark_store import FORMAT
from phrasemill.evaluation.benchmarks import fetch_sources
from phrasemill.evaluation.tuned.inputs import NOT_REACHED
from phrasemill.records.tasks import TASKS, TUNED_TASKS, Source
from phrasemill.teacher import HubUnreachableError, find_teacher
from phrasemill.workspace import layout


def _any_source(sources: Iterable[Source], not_reached: Collection[str]) -> bool:
    return bool(fetch_sources({source for source in sources if source.name in not_reached})[0])


def benchmarks() -> bool:
    not_reached = open_dataset(layout.BENCHMARKS, FORMAT).manifest.details["not_run"]
    return _any_source((task.source for task in TASKS.values()), not_reached)


def supervised_files() -> bool:
    return _any_source((task.source for task in TUNED_TASKS.values()), json.loads(NOT_REACHED.read_bytes()))


def _teacher(path: Path) -> bool:
    note = TeacherNote.model_validate_json(path.read_bytes())
    try:
        return bool(note.source and note.not_run and find_teacher(note.source))
    except HubUnreachableError:
        return False


def domain_teacher() -> bool:
    return _teacher(layout.TEACHER)


def job_teacher() -> bool:
    return _teacher(layout.JOB_TEACHER)
