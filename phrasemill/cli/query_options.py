"""What the commands that use a model have in common."""

import json
from pathlib import Path
from typing import Annotated

import typer

from phrasemill import Model, PhrasemillError, load
from phrasemill.model.search import Among
from phrasemill.training.own.source import import_class

OVERLAP_HELP = "Most neighbours that may share a content word with the text."


def _cosine(value: float | None) -> float | None:
    if value is not None and not -1 <= value <= 1:
        raise typer.BadParameter("a cosine lies between -1 and 1")
    return value


ModelArgument = Annotated[
    Path,
    typer.Argument(metavar="MODEL", help="A model's folder, or a word2vec, GloVe or fastText .vec file."),
]
AmongOption = Annotated[Among, typer.Option(help="The model's words, its listed phrases, or all of them.")]
ThresholdOption = Annotated[float | None, typer.Option(callback=_cosine, help="The lowest cosine accepted.")]
CompositionOption = Annotated[
    str | None,
    typer.Option(metavar="FILE.CLASS", help="For a model of own_models: its class, from the current folder."),
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def open_model(path: Path, composition: str | None) -> Model:
    return load(path, composition=import_class(composition) if composition else None)


def check_has_phrases(model: Model, path: Path, among: Among) -> None:
    if among == "phrases" and not model.inventory:
        remedy = "use a folder in a workspace's models/, and lower inventory.min_count for a small corpus"
        raise PhrasemillError(path, "this model lists no phrases", remedy)


def rounded(cosine: float) -> float:
    """Single precision holds no more digits."""
    return round(cosine, 6)


def print_json(value: object) -> None:
    typer.echo(json.dumps(value, ensure_ascii=False, allow_nan=False).encode(errors="replace"))


def note(message: str) -> None:
    typer.echo(message, err=True)
