"""How the settings, and the files that they name, differ from a release's."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.settings import Settings
from phrasemill.settings.file import released_settings
from phrasemill.settings.keys import every_setting, named_paths, overlaps, value_at
from phrasemill.settings.section import Mark
from phrasemill.settings.warm_start import WarmStartSettings
from phrasemill.storage.files import file_digest, value_digest
from phrasemill.workspace.declaration import Job
from phrasemill.workspace.lineage import RECORD, start_folder
from phrasemill.workspace.stages import planned_jobs, with_their_inputs

RETRAIN_SECTIONS = ("gate", "releases", "warm_start", "evaluation.matching", "evaluation.search")
"""The sections that `retrain` itself reads. They can change only a rejection."""
_PARSER = "parser.models"


def file_digests(settings: Settings, keys: Sequence[str]) -> dict[str, str]:
    """Of the user's files that these settings name."""
    digests = {}
    for key, name in named_paths(settings, Mark.FILE):
        if not overlaps(key, keys):
            continue
        if not (path := Path(name).expanduser()).is_file():
            raise PhrasemillError(key, f"{path} is not a file", "correct it, or take it out")
        digests[f"{key}.{name}" if isinstance(value_at(settings, key), list) else key] = file_digest(path)
    return digests


def outside_digests(settings: Settings) -> dict[str, str]:
    """Of all that settings name and that shapes a release, by setting. The corpus is not among it."""
    digests = file_digests(settings, list(Settings.model_fields))
    for job in planned_jobs(settings):
        for key, call in job.stage.outside.items():
            if job.stage.shapes_models and overlaps(key, job.keys):
                digests[key] = value_digest(job.call(call))
            elif key in RETRAIN_SECTIONS and (files := job.call(call)):
                digests[key] = value_digest(files)
    return digests


def _whole_folder_digest(folder: Path) -> str:
    """Releases of version 1 took a folder of parser models whole, with the models that are not used."""
    paths = (path for path in [folder / "resources.json", *folder.glob("en/**/*")] if path.suffix != ".zip")
    return value_digest(
        {str(path.relative_to(folder)): file_digest(path) for path in paths if path.is_file()}
    )


def _changed(settings: Settings, outside: Mapping[str, str], release: Path, *ignored: Mark) -> set[str]:
    old = {key: value for key, value, _ in every_setting(released_settings(release))}
    old_outside = json.loads((release / RECORD).read_bytes())["outside"]
    files = {key for key, _ in outside.items() ^ old_outside.items()}
    if _PARSER in files and old_outside.get(_PARSER) == _whole_folder_digest(
        Path(settings.parser.models).expanduser()
    ):
        files.remove(_PARSER)
    return {
        key
        for key, value, marks in every_setting(settings)
        if (value != old[key] or overlaps(key, files)) and not marks.intersection(ignored)
    }


def changed_settings(settings: Settings, outside: Mapping[str, str], release: Path) -> list[str]:
    """Those that shape the models or judge them."""
    jobs = planned_jobs(settings)
    shaping = [key for job in jobs if job.stage.shapes_models for key in job.keys]
    changed = _changed(settings, outside, release, Mark.NO_RETRAIN)
    return sorted(key for key in changed if overlaps(key, [*shaping, *RETRAIN_SECTIONS]))


def _inherited(settings: Settings) -> list[Job]:
    """The jobs that go on from a release, and all that they are built on."""
    return with_their_inputs(planned_jobs(settings), lambda job: job.stage.warm)


def reasons_for_fresh_start(settings: Settings, outside: Mapping[str, str], release: Path) -> list[str]:
    """The changed settings that a release's weights would not follow."""
    released = {job.name for job in _inherited(released_settings(release))}
    keys = [key for job in _inherited(settings) if job.name in released for key in job.keys]
    changed = _changed(settings, outside, release, Mark.NO_RETRAIN, Mark.STAYS_WARM)
    return sorted(key for key in changed if overlaps(key, keys))


def usable_start(settings: Settings) -> tuple[WarmStartSettings | None, list[str]]:
    """The release that training goes on from, and the settings, if any, that rule out the pinned one."""
    start = settings.warm_start
    if not (start.enabled and start.release):
        return None, []
    reasons = reasons_for_fresh_start(settings, outside_digests(settings), start_folder(start))
    return None if reasons else start, reasons
