"""The command behind each stage of `dvc.yaml`."""

import os
import threading
import time
from importlib import import_module
from typing import Annotated

import typer

from phrasemill.errors import PhrasemillError
from phrasemill.workspace import layout
from phrasemill.workspace.stages import STAGES

app = typer.Typer()

_WATCH_SECONDS = 0.2


def _exit_with(parent: int) -> None:
    """A stage that outlived a killed DVC would write into the next run's outputs."""
    while os.getppid() == parent:
        time.sleep(_WATCH_SECONDS)
    os._exit(1)


@app.command(hidden=True)
def stage(name: str, arguments: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Run one stage in the current workspace. This is for `dvc.yaml`, and not a stable interface."""
    if "DVC_ROOT" in os.environ:
        threading.Thread(target=_exit_with, args=(os.getppid(),), daemon=True).start()
    from phrasemill.settings.file import load_settings

    modules = {"fingerprint": "phrasemill.cli.fingerprint", **STAGES}
    if name not in modules:
        raise PhrasemillError("dvc.yaml", f"there is no stage {name!r}", f"use one of {', '.join(modules)}")
    settings = load_settings(layout.PARAMS)
    import_module(modules[name]).run(settings, *(arguments or []))
