"""Commands that make a workspace and run it."""

import os
import shlex
import sys
import sysconfig
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from phrasemill.errors import PhrasemillError
from phrasemill.runtime import environment
from phrasemill.workspace import layout

app = typer.Typer()

DVC_REPRO = (sys.executable, "-P", "-m", "dvc", "repro")
Workspace = Annotated[Path, typer.Argument(metavar="DIR", help="The workspace.")]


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
    from phrasemill.settings.profiles import profile_settings
    from phrasemill.workspace.creating import check_room, create_workspace, from_workspace

    check_room(folder)
    workspace = Path(os.path.normpath(folder.absolute()))
    sources = [from_workspace(source, workspace, must_exist=True) for source in corpus or []]
    create_workspace(workspace, profile_settings(profile, sources, assignments or []))
    print(f"Made {folder}. Look over its params.yaml, then: phrasemill run {shlex.quote(str(folder))}")


def check_workspace(folder: Path) -> None:
    for name in (layout.PARAMS, layout.DVC_FILE):
        if not (folder / name).is_file():
            raise PhrasemillError(folder, f"it has no {name}", "make a workspace with `phrasemill init`")


def enter_workspace(folder: Path) -> None:
    """Change to a workspace's folder, with everything ready for `DVC_REPRO`."""
    import_module("dvc")
    check_workspace(folder)
    # DVC finds each stage's `phrasemill` command on PATH.
    scripts = [str(Path(sys.argv[0]).absolute().parent), sysconfig.get_path("scripts")]
    os.environ["PATH"] = os.pathsep.join([*scripts, os.environ.get("PATH", os.defpath)])
    environment.make_paths_absolute()
    os.chdir(folder)


@app.command()
def run(
    folder: Workspace,
    stage: Annotated[str | None, typer.Argument(help="Stop after this stage, such as parse.")] = None,
) -> None:
    """Upgrade a workspace if need be, and run `dvc repro` there with this installation's Python."""
    from dvc.cli import main as dvc

    from phrasemill.workspace import upgrade as upgrading
    from phrasemill.workspace.lock import locked

    enter_workspace(folder)
    with locked():
        for change in upgrading.upgrade():
            print(change, file=sys.stderr, flush=True)
        if status := dvc(["repro", *([stage] if stage else [])]):
            raise typer.Exit(status)
    # The stage's own last line is from the workspace's folder, and a run with nothing to do has none.
    if not stage and (report := layout.RESULTS / "report.html").exists():
        print(f"The report is {folder / report}")


@app.command()
def upgrade(folder: Workspace) -> None:
    """Bring a workspace to the installed release, and say what the next run will do again."""
    from phrasemill.cli.fingerprint import say_what_is_parsed_again
    from phrasemill.settings.file import load_settings
    from phrasemill.workspace import upgrade as upgrading
    from phrasemill.workspace.fingerprints import changes_in_recipe
    from phrasemill.workspace.lock import locked
    from phrasemill.workspace.stages import planned_jobs

    enter_workspace(folder)
    with locked():
        print(*upgrading.upgrade(list_every_setting=True) or [f"{folder} is up to date."], sep="\n")
        settings = load_settings(layout.PARAMS)
        by_cause: dict[str, list[str]] = {}
        for job in planned_jobs(settings):
            if any(path.exists() for path in job.writes) and (changes := changes_in_recipe(job)):
                by_cause.setdefault(", ".join(changes), []).append(job.name)
        for cause, names in by_cause.items():
            print(f"Because of a change in {cause}, these will run again: {', '.join(names)}")
        if by_cause:
            print("So will any stage whose inputs then come out differently.")
        say_what_is_parsed_again(settings)
