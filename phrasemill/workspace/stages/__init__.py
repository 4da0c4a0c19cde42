"""Every stage, declared once. A stage comes after those whose outputs it reads."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from phrasemill.settings import Settings
from phrasemill.settings.keys import value_at
from phrasemill.workspace.declaration import Job, Stage
from phrasemill.workspace.stages import corpus, domain, evaluation, training

STAGES = {stage.name: stage for group in (corpus, training, domain, evaluation) for stage in group.STAGES}


def stages_for(settings: Settings) -> dict[str, Stage]:
    """Those of the workspace's `dvc.yaml`. DVC can skip only a stage that is repeated over a list."""
    unused = [stage for stage in STAGES.values() if stage.when and not value_at(settings, stage.when)]
    unwritten = [path for stage in unused for path in stage.writes]

    def trimmed(stage: Stage) -> Stage:
        reads = [path for path in stage.reads if not any(own.is_relative_to(path) for own in unwritten)]
        return replace(stage, reads=reads)

    return {name: trimmed(stage) for name, stage in STAGES.items() if stage not in unused}


def planned_jobs(settings: Settings) -> list[Job]:
    """In an order that can run."""
    return [job for stage in stages_for(settings).values() for job in stage.planned(settings)]


def feeds(earlier: Job, later: Job) -> bool:
    return any(a.is_relative_to(b) or b.is_relative_to(a) for a in earlier.writes for b in later.reads)


def with_their_inputs(jobs: Sequence[Job], is_wanted: Callable[[Job], bool]) -> list[Job]:
    """The wanted jobs, and all that they are built on."""
    found: list[Job] = []
    for job in reversed(jobs):
        if is_wanted(job) or any(feeds(job, later) for later in found):
            found.append(job)
    return found[::-1]
