"""Workspaces over the benchmark's text, and what their stages cost."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from perf.harness import Bench
from phrasemill.errors import PhrasemillError
from phrasemill.settings.file import render_settings
from phrasemill.settings.profiles import profile_settings
from phrasemill.storage.files import write_text
from phrasemill.workspace import layout

PHRASEMILL = str(Path(sys.executable).with_name("phrasemill"))


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float  # of the largest process


@cache
def _words_in(path: Path) -> int:
    with subprocess.Popen(
        [PHRASEMILL, "read", path], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as read:
        return sum(len(json.loads(line)["text"].split()) for line in read.stdout or [])


def corpus_files(bench: Bench, words: int) -> list[Path]:
    """The first that have so many words."""
    files: list[Path] = []
    for path in sorted((bench.data / "corpus").glob("*.jsonl*")):
        if sum(map(_words_in, files)) < words:
            files.append(path)
    if sum(map(_words_in, files)) < words:
        raise PhrasemillError(
            bench.data / "corpus", f"it has under {words:,} words of JSON Lines", "add text"
        )
    return files


def make_workspace(bench: Bench, folder: Path, words: int, changes: Sequence[str] = ()) -> Path:
    """A new workspace, with the `fast` parser, over the first corpus files that have so many words."""
    files = corpus_files(bench, words)
    shutil.rmtree(folder, ignore_errors=True)
    settings = profile_settings(
        "quick-start", list(map(str, files)), ["parser.models=fast", "domain_models=[]", *changes]
    )
    write_text(folder / layout.PARAMS, render_settings(settings))
    return folder


def forget_parses(bench: Bench) -> None:
    shutil.rmtree(bench.scratch / "cache/parsed", ignore_errors=True)


def run_stage(bench: Bench, workspace: Path, stage: str, workers: int) -> Usage:
    return run_command(bench, workspace, ["stage", *stage.split()], workers)


def run_command(bench: Bench, workspace: Path, arguments: Sequence[str], workers: int) -> Usage:
    """Everything included: starting Python, Beam and its workers."""
    variables = os.environ | {
        "PHRASEMILL_WORKERS": str(workers),
        "PHRASEMILL_CACHE": str(bench.scratch / "cache"),
    }
    return measured([PHRASEMILL, *arguments], workspace, variables)


def measured(command: Sequence[str], workspace: Path, variables: dict[str, str]) -> Usage:
    started = time.perf_counter()
    with subprocess.Popen(command, cwd=workspace, env=variables) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise PhrasemillError(workspace, f"`{' '.join(command)}` failed", "see the message above")
    return Usage(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def manifest_counts(folder: Path) -> dict[str, int]:
    return dict(json.loads((folder / "manifest.json").read_bytes())["counts"])
