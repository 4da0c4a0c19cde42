"""`dvc exp run --temp` and `--queue` work in a copy of the workspace that has only what Git tracks."""

import glob
import os
from itertools import takewhile
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.settings import Settings
from phrasemill.settings.keys import named_paths
from phrasemill.settings.section import Mark
from phrasemill.storage.credentials import home
from phrasemill.workspace import layout


def _link_missing(original: Path, copy: Path) -> None:
    if copy.is_dir() and not copy.is_symlink() and original.is_dir():
        for path in original.iterdir():
            _link_missing(path, copy / path.name)
    elif original.exists() and not os.path.lexists(copy):
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.symlink_to(original)


def link_untracked_inputs(settings: Settings) -> None:
    """In such a copy, link to the files that the settings name, and to the releases."""
    if (workspace := home()) == Path():
        return
    _link_missing(workspace / layout.RELEASES, layout.RELEASES)
    for key, name in named_paths(settings, Mark.FILE, Mark.PLACE):
        if os.path.isabs(name) or name.startswith("~"):  # noqa: PTH117
            continue
        if Path(os.path.normpath(name)).parts[:1] == (os.pardir,):
            cause = f"{name} lies outside the workspace, and this experiment runs in a copy of it"
            raise PhrasemillError(key, cause, "give its full path, or run without --temp and --queue")
        fixed = Path(*takewhile(lambda part: not glob.has_magic(part), Path(name).parts))
        for path in (
            [fixed] if fixed.parts else (path.relative_to(workspace) for path in workspace.glob(name))
        ):
            if path.parts[0] not in (*layout.OWNED, ".dvc"):
                _link_missing(workspace / path, path)
