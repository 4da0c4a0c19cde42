"""The `jobs` stage: every model that will be packaged, and the baselines, on the user's own jobs."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from phrasemill.datasets.abbreviation_store import read_abbreviations
from phrasemill.datasets.not_run import why_not_run
from phrasemill.datasets.teacher_note import TeacherNote
from phrasemill.evaluation.encoders import class_of
from phrasemill.evaluation.findings import write_job_scores
from phrasemill.evaluation.jobs.scoring import read_jobs, score_jobs
from phrasemill.evaluation.jobs.teacher import JobTeacher
from phrasemill.evaluation.tuned.results import MODEL_FOLDER
from phrasemill.model.folder import read_model
from phrasemill.model.inventory import Inventory
from phrasemill.model.kinds.additive import Composition
from phrasemill.model.model import Model
from phrasemill.settings.evaluation import JobSettings
from phrasemill.settings.models import ModelLists
from phrasemill.settings.supervised import tuned_name
from phrasemill.workspace import layout


def run(
    lists: ModelLists, chosen: JobSettings, pairs: Mapping[str, str], device: str, bfloat16: bool
) -> None:
    note = TeacherNote.model_validate_json(layout.JOB_TEACHER.read_bytes())
    teacher = JobTeacher(note, chosen.teacher_words, device, bfloat16) if note.source else None
    write_job_scores(layout.JOBS, score_jobs(read_jobs(chosen.jobs), _models(lists, pairs), teacher))


def _models(lists: ModelLists, pairs: Mapping[str, str]) -> Iterator[tuple[str, Model]]:
    """With the abbreviations that packaging will give them."""
    inventory = Inventory(abbreviations=read_abbreviations(layout.INVENTORY))

    def opened(name: str, folder: Path, composition: Composition = None) -> tuple[str, Model]:
        print(f"jobs: scoring {name}", file=sys.stderr, flush=True)
        return name, Model(read_model(folder), inventory, composition)

    for record in lists.records:
        if record.is_packaged and not why_not_run(record.name):
            yield opened(record.name, layout.WEIGHTS / record.name, class_of(record))
    for name in pairs:
        yield opened(tuned_name(name), layout.SUPERVISED / name / MODEL_FOLDER)
