"""The `estimate` command."""

import os
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from phrasemill.cli.workspace import check_workspace
from phrasemill.runtime import environment

app = typer.Typer()


def _row(name: str, seconds: float, disk: float, memory: float) -> str:
    time = (
        f"{seconds:.0f} s"
        if seconds < 120
        else f"{seconds / 60:.0f} min"
        if seconds < 7200
        else f"{seconds / 3600:.1f} h"
    )
    sizes = (f"{size / 1e6:.0f} MB" if size < 1e9 else f"{size / 1e9:.1f} GB" for size in (disk, memory))
    return f"{name:<32}{time:>10}" + "".join(f"{size:>10}" for size in sizes)


@app.command()
def estimate(folder: Annotated[Path, typer.Argument(metavar="DIR", help="The workspace.")]) -> None:
    """Print each stage's expected time, disk and memory, from trials on a sample of the corpus."""
    from phrasemill.cli.estimating.forecast import forecast
    from phrasemill.cli.estimating.sample import sample_corpus
    from phrasemill.workspace.upgrade import upgraded_settings

    check_workspace(folder)
    environment.make_paths_absolute()
    os.chdir(folder)
    settings = upgraded_settings()
    with tempfile.TemporaryDirectory(prefix="phrasemill-") as scratch:
        sample = sample_corpus(settings.corpus, Path(scratch))
        print(
            f"About {sample.corpus_words:,} words, on this machine with {environment.beam_workers()} workers."
        )
        print(f"{'stage':<32}{'time':>10}{'disk':>10}{'memory':>10}")
        costs = []
        for cost in forecast(settings, sample, Path(scratch)):
            costs.append((cost.seconds, cost.disk_bytes, cost.memory_bytes))
            print(_row(cost.stage, *costs[-1]), flush=True)
    seconds, disk, memory = zip(*costs, strict=True)
    print(_row("whole run", sum(seconds), sum(disk), max(memory)))
