"""Running a stage in the current folder."""

from pkgutil import resolve_name

from phrasemill.errors import PhrasemillError
from phrasemill.records import code_of
from phrasemill.settings import Settings
from phrasemill.settings.file import load_settings
from phrasemill.settings.warm_start import WarmStartSettings
from phrasemill.workspace import layout
from phrasemill.workspace.changes import usable_start
from phrasemill.workspace.declaration import Job
from phrasemill.workspace.fingerprints import Fingerprint, differences, fingerprint_of, stored_fingerprint
from phrasemill.workspace.stages import STAGES, planned_jobs
from phrasemill.workspace.users_files import check_outputs_hold_only_ours, noting_outputs


def _start_of(job: Job) -> WarmStartSettings | None:
    return usable_start(job.settings)[0] if job.stage.warm else None


def run_stage(settings: Settings, name: str, *items: str) -> Fingerprint | None:
    """The stage gets the settings that it declares and no others. It may return what it really read."""
    job = Job(STAGES[name], settings, items)
    arguments = {keyword: job.value(chosen) for keyword, chosen in job.stage.settings.items()}
    if job.model_class:
        arguments["kind"] = code_of(job.model_class)
    if job.stage.warm:
        arguments["start"] = _start_of(job)
    read = resolve_name(f"phrasemill.{job.stage.function}")(*items, **arguments)
    return read if isinstance(read, dict) else None


def _confirmed_settings(name: str, items: tuple[str, ...], read: Fingerprint | None = None) -> Settings:
    job = Job(STAGES[name], load_settings(layout.PARAMS), items)
    stored, present = stored_fingerprint(job), fingerprint_of(job, _start_of(job))
    if changed := differences(stored, present) or differences(stored, present | (read or {})):
        cause = f"{', '.join(changed)} changed after the fingerprint stage"
        raise PhrasemillError(job.name, cause, "run again, and leave the inputs alone until the run ends")
    return job.settings


def run_as_fingerprinted(name: str, *items: str) -> None:
    """DVC records a stage's inputs when it ends, so they must be the same before and after."""
    settings = _confirmed_settings(name, items)
    # A run takes hours, in which the user may have put a file among a later stage's outputs.
    check_outputs_hold_only_ours(planned_jobs(settings))
    with noting_outputs(Job(STAGES[name], settings, items)):
        read = run_stage(settings, name, *items)
    _confirmed_settings(name, items, read)
