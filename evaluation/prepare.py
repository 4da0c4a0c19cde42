"""The `benchmarks` stage. It notes what could not be reached, and runs again once that can be."""

from collections.abc import Mapping, Sequence

from phrasemill.datasets.teacher_note import TeacherNote
from phrasemill.evaluation.benchmark_store import write_benchmarks
from phrasemill.evaluation.jobs.teacher_choice import look_for
from phrasemill.evaluation.loading import load_tasks
from phrasemill.settings.evaluation import JobSettings
from phrasemill.storage.files import write_json
from phrasemill.workspace import layout


def check_pairs(pairs: Mapping[str, str]) -> None:
    """A fault in a file should not wait for the parse."""
    load_tasks([], pairs)


def run(tasks: Sequence[str], pairs: Mapping[str, str], chosen: JobSettings, teacher: str | None) -> None:
    note = look_for(teacher) if teacher and chosen.jobs else TeacherNote(source=None)
    write_json(layout.JOB_TEACHER, note.model_dump())
    _, benchmarks = load_tasks(tasks, pairs)
    write_benchmarks(layout.BENCHMARKS, benchmarks)
    print(f"benchmarks: {len(benchmarks.items)} ready, {len(benchmarks.not_run)} not reached")
