"""Seeing that a release records the inputs that its run had, whatever was edited in the meantime."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from phrasemill.errors import PhrasemillError
from phrasemill.retraining.inputs import Inputs
from phrasemill.settings import Settings
from phrasemill.workspace.changes import outside_digests, usable_start
from phrasemill.workspace.declaration import Job
from phrasemill.workspace.fingerprints import Fingerprint, differences, fingerprint_of, stored_fingerprint
from phrasemill.workspace.stages import planned_jobs

_INGEST, _CORPUS = "ingest", "the corpus"


def _shaping(settings: Settings) -> list[Job]:
    return [job for job in planned_jobs(settings) if job.stage.shapes_models]


@dataclass(frozen=True)
class Plan:
    """Made before the pipeline runs. Its stages in turn work from nothing but their fingerprints."""

    inputs: Inputs
    fingerprints: Mapping[str, Fingerprint]  # by job

    @classmethod
    def of(cls, settings: Settings) -> "Plan":
        start, _ = usable_start(settings)
        fingerprints = {job.name: fingerprint_of(job, start) for job in _shaping(settings)}
        settings = settings if start else starting_from(settings, None)
        return cls(Inputs(settings, fingerprints[_INGEST][_CORPUS], outside_digests(settings)), fingerprints)

    def as_run(self) -> Inputs:
        """After the run. Files that changed before the fingerprints were taken are followed, not refused."""
        inputs = self.inputs
        stored = {job.name: stored_fingerprint(job) for job in _shaping(inputs.settings)}
        if stored[_INGEST].get(_CORPUS) != inputs.corpus:
            inputs = replace(Inputs.of(inputs.settings), outside=inputs.outside)
        expected = {**self.fingerprints, _INGEST: self.fingerprints[_INGEST] | {_CORPUS: inputs.corpus}}
        changed: dict[str, None] = {}
        for name, own in stored.items():
            changed |= dict.fromkeys(differences(expected[name], own) if own else ["the list of stages"])
        if changed:
            cause = f"{', '.join(changed)} changed as the run began, so no release was made"
            raise PhrasemillError("retrain", cause, "the next run takes up the work")
        return inputs


def starting_from(settings: Settings, release: str | None) -> Settings:
    start = settings.warm_start.model_copy(update={"release": release})
    return settings.model_copy(update={"warm_start": start})
