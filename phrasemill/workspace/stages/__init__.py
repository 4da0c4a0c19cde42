"""Every stage, declared once. A stage comes after those whose outputs it reads."""

from collections.abc import Callable, Sequence

from phrasemill.settings import Settings
from phrasemill.workspace.declaration import Job
from phrasemill.workspace.stages import corpus, evaluation, training

STAGES = {stage.name: stage for group in (corpus, training, evaluation) for stage in group.STAGES}


def planned_jobs(settings: Settings) -> list[Job]:
    """In an order that can run."""
    return [job for stage in STAGES.values() for job in stage.planned(settings)]


def feeds(earlier: Job, later: Job) -> bool:
    return any(a.is_relative_to(b) or b.is_relative_to(a) for a in earlier.writes for b in later.reads)


def with_their_inputs(jobs: Sequence[Job], is_wanted: Callable[[Job], bool]) -> list[Job]:
    """The wanted jobs, and all that they are built on."""
    found: list[Job] = []
    for job in reversed(jobs):
        if is_wanted(job) or any(feeds(job, later) for later in found):
            found.append(job)
    return found[::-1]
