"""The reference run: measure a workspace's stages, then put its tables into a page.

    python -m perf.reference run WORKSPACE
    python -m perf.reference write WORKSPACE docs/results.md docs/performance.md README.md

`write` replaces what stands between `<!-- begin NAME -->` and `<!-- end NAME -->`. NAME is a table of
`results/tables`, or one of `perf/reference_summary.py`.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import psutil
import typer

from perf.harness import machine
from perf.reference_summary import TABLES, TIMES
from phrasemill.cli.workspace import DVC_REPRO, enter_workspace
from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.report.formats import as_markdown
from phrasemill.storage.files import write_json, write_text
from phrasemill.workspace import layout

_STAGE_LINE = re.compile(
    r"Running stage '(?P<running>.+)':|Stage '.+' (didn't change|is cached)|Updating lock"
)
_BLOCK = re.compile(r"(<!-- begin (\S+) -->\n).*?(<!-- end \2 -->)", re.DOTALL)

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, help=__doc__, rich_markup_mode=None)


def record_time(stage: str, seconds: float) -> None:
    earlier = json.loads(TIMES.read_bytes())["seconds"] if TIMES.exists() else {}
    write_json(TIMES, {"version": 2, "machine": machine(), "seconds": earlier | {stage: round(seconds, 1)}})


@app.command()
def run(workspace: Path) -> None:
    """`dvc repro`, keeping in times.json each stage's CPU time when it last ran to its end."""
    enter_workspace(workspace)
    running, before = None, 0.0
    with subprocess.Popen(DVC_REPRO, stdout=subprocess.PIPE, text=True) as process:
        dvc = psutil.Process(process.pid)
        for line in process.stdout or []:
            print(line, end="", flush=True)
            if found := _STAGE_LINE.match(line):
                times = dvc.cpu_times()
                spent = times.children_user + times.children_system  # by the stages that have ended
                if running:
                    record_time(running, spent - before)
                running, before = found["running"], spent
    if process.returncode:
        sys.exit(process.returncode)


def _block(workspace: Path, name: str) -> str:
    """Without the table's heading, which is the page's to give."""
    path = workspace / layout.RESULTS / "tables" / f"{name}.md"
    if name not in TABLES and not path.is_file():
        raise PhrasemillError(path, "the run wrote no such table", "finish the run, or correct the marker")
    text = as_markdown(TABLES[name](workspace)) if name in TABLES else path.read_text(encoding="utf-8")
    return text.partition("\n")[2] + "\n"


@app.command()
def write(workspace: Path, pages: list[Path]) -> None:
    """Fill the marked blocks of each page from a finished workspace."""
    for page in pages:
        text = page.read_text(encoding="utf-8")
        filled, count = _BLOCK.subn(lambda found: found[1] + _block(workspace, found[2]) + found[3], text)
        if not count or not count == text.count("<!-- begin ") == text.count("<!-- end "):
            remedy = "put <!-- begin NAME --> and <!-- end NAME --> on lines of their own"
            raise PhrasemillError(page, "its markers are missing or unpaired", remedy)
        write_text(page, filled)
        print(f"{page}: {count} blocks written")


if __name__ == "__main__":
    try:
        app()
    except (PhrasemillError, OSError) as error:
        sys.exit(f"error: {error}")
