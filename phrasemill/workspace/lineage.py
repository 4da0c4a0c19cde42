"""The pinned release that training starts from. A release is laid out like a workspace."""

from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.settings.retraining import WarmStartSettings
from phrasemill.storage.files import file_digest
from phrasemill.workspace import layout

RECORD = "release.json"


def start_folder(settings: WarmStartSettings) -> Path | None:
    """None where training starts afresh."""
    if not (settings.enabled and settings.release):
        return None
    folder = layout.RELEASES / settings.release
    if not (folder / RECORD).is_file() or not (folder / layout.MODELS).is_dir():
        remedy = "restore that folder, or set this to null to train afresh"
        raise PhrasemillError("warm_start.release", f"{folder} is not a release with models", remedy)
    return folder


def start_fingerprint(settings: WarmStartSettings) -> dict[str, object] | None:
    """All that training takes from these settings. A release never changes, so its record stands for it."""
    if not (folder := start_folder(settings)):
        return None
    return settings.model_dump() | {"sha256": file_digest(folder / RECORD)}
