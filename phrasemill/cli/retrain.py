"""Commands for scheduled retraining."""

import json
import os
import re
import signal
import subprocess
import sys
import time
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from phrasemill.cli.workspace import DVC_REPRO, Workspace, check_workspace, enter_workspace
from phrasemill.errors import PhrasemillError
from phrasemill.storage.credentials import masked_message

if TYPE_CHECKING:
    from phrasemill.retraining.record import Release

app = typer.Typer()

# 2 is a mistake on the command line.
EXIT_CODES = {"promoted": 0, "failed": 1, "unchanged": 3, "rejected": 4, "busy": 5}
_JSON_VERSION = 1
_STAGE_ERROR = re.compile(r"(?:error|ERROR): (.*)")


def _reproduce(lock: int) -> None:
    """All of DVC's output goes to standard error. It holds the lock too, in case only we are killed."""
    output = sys.stderr if sys.stderr.isatty() else subprocess.PIPE
    errors = []
    with subprocess.Popen(
        DVC_REPRO,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.STDOUT,
        pass_fds=[lock],
        env=os.environ | {"PYTHONUNBUFFERED": "1"},
        errors="replace",
    ) as dvc:
        try:
            for line in dvc.stdout or ():
                print(line, end="", file=sys.stderr, flush=True)
                errors += _STAGE_ERROR.findall(line)
            dvc.wait()
        finally:
            dvc.terminate()
    if dvc.returncode:
        cause = errors[0] if errors else f"it ended with status {dvc.returncode}"
        raise PhrasemillError("dvc repro", cause, "the next run takes up the work where it stopped")


def _attempt(folder: Path, fresh: bool) -> dict[str, object]:
    from phrasemill.retraining.run import retrain
    from phrasemill.workspace.lock import BusyError

    try:
        enter_workspace(folder)
        result = retrain(_reproduce, fresh=fresh)
    except PhrasemillError as error:
        return {"outcome": "busy" if isinstance(error, BusyError) else "failed", "message": str(error)}
    except KeyboardInterrupt:
        return {"outcome": "failed", "message": "stopped by a signal; the next run takes up the work"}
    except Exception as error:  # A scheduler gets its summary whatever went wrong.
        if not isinstance(error, OSError):
            traceback.print_exc()
        return {"outcome": "failed", "message": f"{type(error).__name__}: {error}"}
    return result._asdict() | {"release": result.release.model_dump(mode="json")}


@app.command()
def retrain(
    folder: Workspace,
    fresh: Annotated[
        bool,
        typer.Option(
            "--fresh",
            help="Take nothing from earlier releases, so that removed text leaves no trace. "
            "The release starts a new space: index again.",
        ),
    ] = False,
) -> None:
    """If the input has changed, train a candidate release, and make it current if it passes the gate.

    Logs go to standard error, and one line of JSON to standard output. The exit status is 0 (promoted),
    1 (failed), 3 (unchanged), 4 (rejected) or 5 (another run is at work).
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    started, link = time.monotonic(), folder.absolute() / "releases/current"
    summary: dict[str, object] = {"version": _JSON_VERSION, "outcome": None, "message": None}
    summary |= {"current": None, "seconds": None, "quarantined": [], "removed": [], "release": None}
    summary |= _attempt(folder, fresh)
    summary["message"] = masked_message(str(summary["message"]))
    summary["current"] = link.readlink().name if link.is_symlink() else None
    summary["seconds"] = round(time.monotonic() - started, 1)
    print(f"retrain: {summary['outcome']}: {summary['message']}", file=sys.stderr, flush=True)
    print(json.dumps(summary))
    raise typer.Exit(EXIT_CODES[str(summary["outcome"])])


def _state(release: "Release", current: "Release | None") -> str:
    if not release.passed:
        return "rejected"
    if current and release.number >= current.number:
        return "current" if release == current else "rolled back"
    return "earlier"


@app.command()
def releases(
    folder: Workspace,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")] = False,
) -> None:
    """List a workspace's releases, with their mean scores at the gate and their corpora's fingerprints."""
    from phrasemill.evaluation.report.formats import as_text
    from phrasemill.evaluation.report.table import Group, Table, cells, figure
    from phrasemill.retraining import store

    check_workspace(folder)
    os.chdir(folder)
    current, kept = store.current_release(), store.all_releases()
    if as_json:
        listed = [{"state": _state(release, current), **release.model_dump(mode="json")} for release in kept]
        print(json.dumps({"version": _JSON_VERSION, "releases": listed}, indent=2))
        return
    if not kept:
        print("There are no releases yet. `phrasemill retrain` makes the first.")
        return
    models = list(dict.fromkeys(name for release in kept for name in release.models))
    rows = [
        [
            *cells(release.name, _state(release, current), release.created[:10], release.training),
            *cells(release.base, str(release.corpus["sha256"])[:12]),
            figure(release.words, ",d"),
            *(figure(release.models[name].mean if name in release.models else None) for name in models),
        ]
        for release in kept
    ]
    columns = ["release", "state", "made", "training", "base", "corpus", "words", *models]
    notes = [f"{release.name}: {reason}" for release in kept for reason in release.reasons]
    table = Table("releases", "Releases, with mean scores at the gate", columns, [Group("", rows)], notes, 6)
    print(as_text(table), end="")


@app.command()
def rollback(
    folder: Workspace,
    release: Annotated[
        str | None, typer.Argument(help="Such as v3. By default, the one that the current release replaced.")
    ] = None,
) -> None:
    """Make an earlier release current. It stays so until the input changes."""
    from phrasemill.retraining import store

    check_workspace(folder)
    os.chdir(folder)
    with store.locked():
        before = store.CURRENT.readlink().name if store.CURRENT.is_symlink() else None
        chosen = store.roll_back(release)
    print(f"{chosen.name} is now current" + (f", in place of {before}." if before else "."))
