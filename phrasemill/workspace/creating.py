"""Making a workspace."""

import glob
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.settings import Settings
from phrasemill.settings.file import check_inputs_are_safe, render_settings
from phrasemill.settings.keys import named_paths, with_paths
from phrasemill.settings.parsing import NAMED_PARSERS
from phrasemill.settings.profiles import PROFILES
from phrasemill.settings.section import Mark
from phrasemill.storage.files import write_text
from phrasemill.workspace import layout
from phrasemill.workspace.dvc_file import new_dvc_file
from phrasemill.workspace.source_credentials import without_credentials

_NOT_A_PATH = re.compile(r"catalogue:|[a-z][a-z0-9]+://", re.IGNORECASE)
_GIT_IGNORES = {
    ".gitignore": [f"/{owned}/" for owned in layout.OWNED],
    ".dvc/.gitignore": ["/config.local", "/tmp", "/cache"],
}


def from_workspace(name: str, workspace: Path, *, must_exist: bool) -> str:
    """Stages run in the workspace, so a path given from elsewhere must be rewritten."""
    if _NOT_A_PATH.match(name.strip()):
        return name.strip()
    path = Path(os.path.abspath(os.path.expanduser(name)))  # noqa: PTH100, PTH111 (Path raises for `~x`)
    if not (path.exists() or glob.has_magic(name)):
        if must_exist:
            raise PhrasemillError(name, "there is no such file or folder", "check the path")
        return name
    return str(path.relative_to(workspace) if path.is_relative_to(workspace) else path)


def _start_history(workspace: Path, files: list[str]) -> None:
    """`dvc exp run` needs a Git commit to start from."""

    def git(*arguments: str) -> bool:
        done = subprocess.run(["git", *arguments], cwd=workspace, capture_output=True, check=False)
        return done.returncode == 0

    has_git = bool(shutil.which("git"))
    # A repository within another would be missing from that one's clones.
    if has_git and git("rev-parse", "--show-toplevel") and not git("check-ignore", str(layout.DVC_FILE)):
        print("The workspace is part of a Git repository; commit it there.", file=sys.stderr)
    elif has_git and git("init"):
        identity = (
            () if git("config", "user.email") else ("-c", "user.name=phrasemill", "-c", "user.email=none")
        )
        if not (
            git("add", "--", *files) and git(*identity, "commit", "--message", "Make a phrasemill workspace")
        ):
            print("Git made no first commit; make one before you use `dvc exp run`.", file=sys.stderr)
    elif not (workspace / ".git").exists():
        write_text(workspace / ".dvc/config.local", "[core]\n    no_scm = true\n")


def check_room(folder: Path) -> None:
    for name in (layout.DVC_FILE, layout.PARAMS, ".dvc"):
        if (folder / name).exists():
            raise PhrasemillError(
                folder, f"it already has {name}", "edit its params.yaml, or choose another folder"
            )
    for owned in (*layout.OWNED, layout.RELEASES):
        if (folder / owned).exists():
            cause = f"it already has {owned}, which the pipeline would overwrite"
            raise PhrasemillError(folder, cause, "rename that, or choose another folder")


def create_workspace(workspace: Path, settings: Settings) -> None:
    """Relative paths in the settings start in the current folder, but the corpus's start in the workspace."""
    files_by_key = dict(named_paths(settings, Mark.FILE))

    def rewritten(key: str, name: str) -> str:
        if key == "corpus.sources" or name in NAMED_PARSERS:
            return name
        return from_workspace(name, workspace, must_exist=key in files_by_key)

    settings = with_paths(settings, rewritten)
    check_inputs_are_safe(settings, workspace)
    settings, notices = without_credentials(settings, workspace)
    for notice in notices:
        print(notice, file=sys.stderr)
    files = {
        str(layout.PARAMS): render_settings(settings),
        str(layout.DVC_FILE): new_dvc_file(settings),
        ".dvc/config": (PROFILES / "dvc-config").read_text(encoding="utf-8"),
    }
    for name, text in files.items():
        write_text(workspace / name, text)
    for name, lines in _GIT_IGNORES.items():
        # Appended, because the user's own lines may be in any encoding.
        with (workspace / name).open("a", encoding="ascii") as ignores:
            print(*[""] * bool(ignores.tell()), *lines, sep="\n", file=ignores)
    _start_history(workspace, [*files, *_GIT_IGNORES])
