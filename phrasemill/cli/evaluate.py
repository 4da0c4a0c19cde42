"""`phrasemill evaluate`: score models or vector files outside any workspace."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from phrasemill.cli.query_options import CompositionOption, open_model
from phrasemill.errors import PhrasemillError

if TYPE_CHECKING:
    from phrasemill.evaluation.scoring import Row

app = typer.Typer()

_JSON_VERSION = 1


@app.command()
def evaluate(
    models: Annotated[
        list[Path],
        typer.Argument(metavar="MODEL...", help="Model folders, or word2vec, GloVe or fastText files."),
    ],
    task: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A benchmark, such as men or sick-r. Repeatable.")
    ] = None,
    pairs: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="CSV or TSV with two texts and a rating on each row. Repeatable."),
    ] = None,
    sif: Annotated[
        bool, typer.Option("--sif", help="Also score SIF weighting of each model's words.")
    ] = False,
    composition: CompositionOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Score models on the benchmarks or on your own rated pairs, and test their differences.

    Without --task or --pairs, every test benchmark is scored.
    """
    from phrasemill.evaluation.loading import check_reached, load_tasks
    from phrasemill.evaluation.report import comparisons, formats, score_tables
    from phrasemill.evaluation.scoring import score_rows
    from phrasemill.records.tasks import TASKS

    for path in models:
        if not path.expanduser().exists():
            raise PhrasemillError(path, "no such model", "give a model's folder or a vector file")
    if not task and not pairs:
        task = [name for name, listed in TASKS.items() if listed.split == "test"]
    files = {f"pairs:{name}": path for name, path in _short_names(pairs or []).items()}
    tasks, benchmarks = load_tasks(task or [], files)
    results = score_rows(_rows(models, sif, composition), tasks, benchmarks)
    if as_json:
        print(json.dumps({"version": _JSON_VERSION, "tasks": list(map(asdict, results))}, indent=2))
    else:
        tables = [score_tables.every_score(results), comparisons.winners(results)]
        print("\n".join(formats.as_text(table) for table in tables if table), end="")
    check_reached(benchmarks)


def _rows(paths: Sequence[Path], sif: bool, composition: str | None) -> Iterator["Row"]:
    from phrasemill.evaluation.baselines.sif import Sif
    from phrasemill.evaluation.scoring import Row

    for name, path in _short_names(paths).items():
        model = open_model(path, composition)
        yield Row(name, model)
        if sif:
            yield Row(f"{name}+sif", Sif(model))


def _short_names(paths: Sequence[Path]) -> dict[str, Path]:
    """Each path under its last part, unless two would then share a name."""
    by_name = {path.absolute().name: path for path in paths}
    return by_name if len(by_name) == len(set(paths)) else {str(path): path for path in paths}
