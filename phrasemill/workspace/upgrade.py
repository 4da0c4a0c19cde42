"""Bringing the current workspace's `dvc.yaml` and `params.yaml` to the installed release."""

from phrasemill.errors import PhrasemillError
from phrasemill.settings import Settings
from phrasemill.settings.completing import add_missing, missing_keys
from phrasemill.settings.file import resave_as_utf8, validate
from phrasemill.settings.migration import migrate
from phrasemill.settings.yaml_text import editing, read_yaml
from phrasemill.workspace import layout
from phrasemill.workspace.dvc_file import VERSION, keys_that_dvc_needs, stamped_version
from phrasemill.workspace.dvc_merge import bring_in_step
from phrasemill.workspace.dvc_records import DVC_LOCK
from phrasemill.workspace.source_credentials import move_credentials
from phrasemill.workspace.stages import STAGES, planned_jobs
from phrasemill.workspace.users_files import note_start


def _version() -> int:
    if (version := stamped_version(read_yaml(layout.DVC_FILE))) > VERSION:
        cause = f"the workspace has version {version}, and this phrasemill knows {VERSION}"
        raise PhrasemillError(layout.DVC_FILE, cause, "upgrade phrasemill")
    return version


def upgraded_settings() -> Settings:
    """As they will be after an upgrade. No file is changed."""
    if isinstance(params := read_yaml(layout.PARAMS, editable=True), dict):
        migrate(params, _version() < VERSION)
    return validate(params, layout.PARAMS)


def upgrade(*, list_every_setting: bool = False) -> list[str]:
    """Says what it changed. The stamp is written last, so an interrupted upgrade is made again."""
    is_older = _version() < VERSION
    changes = []
    for path in (layout.PARAMS, layout.DVC_FILE):
        if resave_as_utf8(path):
            changes.append(f"{path}: saved again as UTF-8, the only encoding that DVC reads")
    changes += move_credentials()
    # Whatever can be refused is refused before either file is rewritten.
    bring_in_step(read_yaml(layout.DVC_FILE, editable=True) or {}, upgraded_settings(), is_older)
    with editing(layout.PARAMS) as params:
        edits = migrate(params, is_older)
        settings = validate(params, layout.PARAMS)
        edits += add_missing(params, keys_that_dvc_needs(settings), everything=is_older or list_every_setting)
    changes += [f"{layout.PARAMS}: {edit}" for edit in edits]
    if is_older and DVC_LOCK.exists():
        # Version 1 kept no note of the stage that failed or was stopped, so it may have been any.
        for job in planned_jobs(settings):
            note_start(job)
    with editing(layout.DVC_FILE) as stages:
        changes += [f"{layout.DVC_FILE}: {edit}" for edit in bring_in_step(stages, settings, is_older)]
    return changes


def check_up_to_date() -> None:
    """DVC has read both files by the time that a stage runs, so a stage can only stop it."""
    remedy = "run `phrasemill upgrade .`, or use `phrasemill run .`, which upgrades by itself"
    if (version := _version()) < VERSION:
        cause = f"the workspace has version {version}, and this phrasemill needs {VERSION}"
        raise PhrasemillError(layout.DVC_FILE, cause, remedy)
    settings = validate(params := read_yaml(layout.PARAMS), layout.PARAMS)
    if bring_in_step(read_yaml(layout.DVC_FILE), settings, is_older=False):
        cause = "its stages are not those of this phrasemill and these settings"
        raise PhrasemillError(layout.DVC_FILE, cause, remedy)
    if missing := missing_keys(params, keys_that_dvc_needs(settings)):
        raise PhrasemillError(
            layout.PARAMS, f"DVC looks up {', '.join(missing)}, which it leaves out", remedy
        )


def check_nothing_is_frozen() -> None:
    """A frozen stage keeps an output that is not that of its inputs, which no release may hold."""
    stages = read_yaml(layout.DVC_FILE)["stages"]
    if frozen := [
        name for name, own in stages.items() if name in STAGES and own.get("do", own).get("frozen")
    ]:
        remedy = "take `frozen` out before you retrain"
        raise PhrasemillError(layout.DVC_FILE, f"the stage {frozen[0]} is frozen", remedy)
