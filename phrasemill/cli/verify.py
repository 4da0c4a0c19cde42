"""`phrasemill verify`: check copies of models."""

from pathlib import Path
from typing import Annotated

import typer

from phrasemill.errors import PhrasemillError
from phrasemill.model.package import read_checksums, read_package

app = typer.Typer()


@app.command()
def verify(models: Annotated[list[Path], typer.Argument(metavar="MODEL...", help="Model folders.")]) -> None:
    """Check that each model's files match the checksums that it was packaged with."""
    for folder in map(Path.expanduser, models):
        if not (checksums := read_checksums(folder)):
            remedy = "package it with `phrasemill run`, and take the folder in models/"
            raise PhrasemillError(folder, "this model has no checksums", remedy)
        read_package(folder, mapped=False)
        print(f"{folder}: {', '.join(checksums)} match their checksums")
