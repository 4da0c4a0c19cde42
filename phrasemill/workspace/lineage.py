"""The pinned release that training starts from. A release is laid out like a workspace."""

from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.settings.warm_start import WarmStartSettings
from phrasemill.workspace import layout

RECORD = "release.json"


def start_folder(start: WarmStartSettings) -> Path:
    folder = layout.RELEASES / str(start.release)
    if not (folder / RECORD).is_file() or not (folder / layout.MODELS).is_dir():
        remedy = "restore that folder, or set this to null to train afresh"
        raise PhrasemillError("warm_start.release", f"{folder} is not a release with models", remedy)
    return folder
