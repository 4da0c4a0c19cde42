"""The command behind each stage of `dvc.yaml`."""

import atexit
import gc
import os
import threading
import time
from importlib import import_module
from typing import Annotated

import typer

from phrasemill.errors import PhrasemillError
from phrasemill.runtime.beam_log import configure_beam_log
from phrasemill.runtime.loading import starting_up
from phrasemill.workspace import layout

app = typer.Typer()

_WATCH_SECONDS = 0.2


def _exit_with(parent: int) -> None:
    """A stage that outlived a killed DVC would write into the next run's outputs."""
    while os.getppid() == parent:
        time.sleep(_WATCH_SECONDS)
    os._exit(1)


@app.command(hidden=True)
def stage(name: str, items: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Run one stage in the current workspace. This is for `dvc.yaml`, and not a stable interface."""
    configure_beam_log()
    # Python's last collections would go through every object of PyTorch and Beam.
    atexit.register(gc.freeze)
    if "DVC_ROOT" in os.environ:
        threading.Thread(target=_exit_with, args=(os.getppid(),), daemon=True).start()
        from phrasemill.workspace.lock import hold_for_dvc

        hold_for_dvc()
    with starting_up():
        from phrasemill.settings.file import load_settings
        from phrasemill.workspace.dvc_file import FINGERPRINT
        from phrasemill.workspace.running import run_as_fingerprinted, run_stage
        from phrasemill.workspace.stages import STAGES

        if name in STAGES:
            import_module(STAGES[name].module)

    if name == FINGERPRINT:
        with starting_up():
            from phrasemill.cli import fingerprint
            from phrasemill.workspace.source_credentials import move_credentials
            from phrasemill.workspace.upgrade import check_up_to_date

        if layout.DVC_FILE.exists():
            # DVC reads a stage's settings for dvc.lock only when it comes to that stage.
            for notice in move_credentials():
                print(notice)
            check_up_to_date()
        fingerprint.run(load_settings(layout.PARAMS))
    elif name not in STAGES:
        raise PhrasemillError("dvc.yaml", f"there is no stage {name!r}", "run `phrasemill upgrade .`")
    elif layout.FINGERPRINTS.exists():
        run_as_fingerprinted(name, *(items or []))
    else:
        run_stage(load_settings(layout.PARAMS), name, *(items or []))
