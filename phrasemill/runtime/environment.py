"""Choices that do not change results. They come from the environment, so that changing one reruns nothing."""

import os
import shlex
from pathlib import Path

from phrasemill.errors import PhrasemillError

ONE_MACHINE = {"PHRASEMILL_RUNNER": "local", "PHRASEMILL_STORAGE": ""}
"""The variables that keep a child process off the cluster and its storage."""

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
"""Without these, every worker process would take every core."""


def cache_folder() -> Path:
    """Where downloads and parsed shards are kept between runs and across workspaces."""
    if chosen := os.environ.get("PHRASEMILL_CACHE"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "phrasemill"


def storage() -> str:
    """The address of storage that a cluster's workers reach. Empty if there is none."""
    return os.environ.get("PHRASEMILL_STORAGE", "").strip()


def beam_runner() -> str:
    """The name of a cluster's runner. Empty for this machine's."""
    name = os.environ.get("PHRASEMILL_RUNNER", "").strip()
    return "" if name.lower().removesuffix("runner") in ("local", "direct") else name


def beam_options() -> list[str]:
    try:
        return shlex.split(os.environ.get("PHRASEMILL_BEAM_OPTIONS", ""))
    except ValueError as error:
        remedy = "write the options as on a command line"
        raise PhrasemillError("PHRASEMILL_BEAM_OPTIONS", str(error).lower(), remedy) from error


def beam_log_level() -> str:
    """Empty if Beam's own log is not wanted."""
    level = os.environ.get("PHRASEMILL_BEAM_LOG", "").strip()
    if level.lower() not in ("", "debug", "info", "warning", "error"):
        remedy = "use debug, info, warning or error, or unset it"
        raise PhrasemillError("PHRASEMILL_BEAM_LOG", f"{level!r} is not a level", remedy)
    return level.upper()


def data_mirror() -> Path | None:
    chosen = os.environ.get("PHRASEMILL_DATA")
    if not chosen:
        return None
    mirror = Path(chosen).expanduser().absolute()
    if not mirror.is_dir():
        raise PhrasemillError("PHRASEMILL_DATA", f"{mirror} is not a folder", "correct or unset the variable")
    return mirror


def make_paths_absolute() -> None:
    """To be called before changing to another folder."""
    for name in ("PHRASEMILL_DATA", "PHRASEMILL_CACHE", "PHRASEMILL_STORAGE"):
        if os.environ.get(name) and ":/" not in os.environ[name]:
            os.environ[name] = str(Path(os.environ[name]).expanduser().absolute())


def offline() -> bool:
    """Whether catalogue files must come from the mirror or the package index, not their public addresses."""
    return os.environ.get("PHRASEMILL_OFFLINE", "").lower() not in ("", "0", "false", "no")


def contact() -> str:
    """How the operator of a server that we download from can reach the user. Empty if it is not set."""
    return " ".join(os.environ.get("PHRASEMILL_CONTACT", "").encode("ascii", "ignore").decode().split())


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def beam_workers(worthwhile: int | None = None) -> int:
    """The user's choice, or else one for each core, but no more than are `worthwhile`."""
    chosen = os.environ.get("PHRASEMILL_WORKERS")
    if not chosen:
        return min(available_cores(), worthwhile or available_cores())
    if not chosen.isdecimal() or int(chosen) < 1:
        raise PhrasemillError(
            "PHRASEMILL_WORKERS", f"{chosen!r} is not a count", "use 1 or more, or unset it"
        )
    return int(chosen)
