"""Commands that make a workspace and run it."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from phrasemill.errors import PhrasemillError
from phrasemill.runtime import environment
from phrasemill.storage.files import write_text
from phrasemill.workspace import layout

app = typer.Typer()

DVC_REPRO = (sys.executable, "-P", "-m", "dvc", "repro")
_NOT_A_PATH = re.compile(r"catalogue:|[a-z][a-z0-9]+://")
_NAMES_A_FILE = re.compile(r"parser\.models|training\.initial_vectors|supervised\.(ppdb_pack|pairs\..+)")
_GIT_IGNORES = {
    ".gitignore": "/data/\n/models/\n/results/\n",
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
}


def _from_workspace(name: str, workspace: Path) -> str:
    """Stages run in the workspace, so a path given from elsewhere must be rewritten."""
    if _NOT_A_PATH.match(name):
        return name
    path = Path(os.path.normpath(Path(name).expanduser().absolute()))
    if not path.exists() and not re.search(r"[*?[]", name):
        raise PhrasemillError(name, "there is no such file or folder", "check the path")
    return str(path.relative_to(workspace) if path.is_relative_to(workspace) else path)


def _start_history(workspace: Path, files: list[str]) -> None:
    """`dvc exp run` needs a Git commit to start from."""

    def git(*arguments: str) -> bool:
        return (
            subprocess.run(["git", *arguments], cwd=workspace, capture_output=True, check=False).returncode
            == 0
        )

    if (workspace / ".git").exists():
        return
    if shutil.which("git") and git("init"):
        identity = (
            () if git("config", "user.email") else ("-c", "user.name=phrasemill", "-c", "user.email=none")
        )
        if not (
            git("add", "--", *files) and git(*identity, "commit", "--message", "Make a phrasemill workspace")
        ):
            print("Git made no first commit; make one before you use `dvc exp run`.", file=sys.stderr)
    else:
        write_text(workspace / ".dvc/config.local", "[core]\n    no_scm = true\n")


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to make the workspace.")],
    corpus: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="A file, folder, glob or URL. May be repeated.")
    ] = None,
    profile: Annotated[str, typer.Option(metavar="NAME", help="Settings to start from.")] = "quick-start",
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A setting, such as parser.models=fast."),
    ] = None,
) -> None:
    """Make a workspace: a folder with dvc.yaml and params.yaml."""
    from phrasemill.settings.file import check_inputs_are_safe, render_settings
    from phrasemill.settings.profiles import PROFILES, profile_settings
    from phrasemill.workspace.dvc_file import new_dvc_file

    workspace = Path(os.path.normpath(folder.absolute()))
    for name in ("dvc.yaml", layout.PARAMS, ".dvc"):
        if (workspace / name).exists():
            raise PhrasemillError(
                folder, f"it already has {name}", "edit its params.yaml, or choose another folder"
            )
    for owned in layout.OWNED:
        if (workspace / owned).exists():
            cause = f"it already has {owned}, which the pipeline would overwrite"
            raise PhrasemillError(folder, cause, "rename that, or choose another folder")
    sources = [_from_workspace(source, workspace) for source in corpus or []]
    assignments = list(assignments or [])
    for number, (key, _, value) in enumerate(assignment.partition("=") for assignment in assignments):
        if _NAMES_A_FILE.fullmatch(key) and value not in (
            "",
            "bundled",
            "fast",
            "stanza",
            "null",
        ):
            assignments[number] = f"{key}={json.dumps(_from_workspace(value, workspace), ensure_ascii=False)}"
    settings = profile_settings(profile, sources, assignments)
    gate = settings.gate.model_copy(
        update={"pairs": [_from_workspace(name, workspace) for name in settings.gate.pairs]}
    )
    settings = settings.model_copy(update={"gate": gate})
    check_inputs_are_safe(settings, workspace)

    files = {
        str(layout.PARAMS): render_settings(settings),
        "dvc.yaml": new_dvc_file(),
        ".dvc/config": (PROFILES / "workspace/dvc-config").read_text(encoding="utf-8"),
    }
    for name, lines in _GIT_IGNORES.items():
        kept = (workspace / name).read_text(encoding="utf-8") + "\n" if (workspace / name).exists() else ""
        files[name] = kept + lines
    for name, text in files.items():
        write_text(workspace / name, text)
    _start_history(workspace, list(files))
    print(f"Made {folder}. Look over its params.yaml, then: phrasemill run {shlex.quote(str(folder))}")


def check_workspace(folder: Path) -> None:
    for name in (layout.PARAMS, "dvc.yaml"):
        if not (folder / name).is_file():
            raise PhrasemillError(folder, f"it has no {name}", "make a workspace with `phrasemill init`")


def enter_workspace(folder: Path) -> None:
    """Change to a workspace's folder, with everything ready for `DVC_REPRO`."""
    from phrasemill.settings.file import load_settings, resave_as_utf8

    import_module("dvc")
    check_workspace(folder)
    load_settings(folder / layout.PARAMS)
    if resave_as_utf8(folder / layout.PARAMS):
        print(
            f"{folder / layout.PARAMS}: saved again as UTF-8, the only encoding that DVC reads",
            file=sys.stderr,
        )
    # DVC finds each stage's `phrasemill` command on PATH.
    scripts = [str(Path(sys.argv[0]).absolute().parent), sysconfig.get_path("scripts")]
    os.environ["PATH"] = os.pathsep.join([*scripts, os.environ.get("PATH", os.defpath)])
    environment.make_paths_absolute()
    os.chdir(folder)


@app.command()
def run(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The workspace.")],
    stage: Annotated[str | None, typer.Argument(help="Stop after this stage, such as parse.")] = None,
) -> None:
    """Run `dvc repro` in a workspace, with this installation's Python."""
    enter_workspace(folder)
    os.execv(sys.executable, [*DVC_REPRO, *([stage] if stage else [])])
