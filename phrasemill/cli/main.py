"""The `phrasemill` command."""

import sys
from importlib import import_module

import typer

from phrasemill.errors import PhrasemillError
from phrasemill.storage.credentials import masked_message
from phrasemill.storage.files import os_fault

_COMMAND_MODULES = (
    "workspace",
    "retrain",
    "estimate",
    "read",
    "parse",
    "query",
    "search",
    "serve",
    "synonyms",
    "verify",
    "evaluate",
    "cache",
    "stage",
)
_EXTRAS = {"dask": "dask", "distributed": "dask"}

app = typer.Typer(
    help="Phrase embeddings from raw text: parse a corpus, train C-PHRASE and FCT, and query the models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
# A run starts dozens of stages, which need none of the other commands.
for module in ["stage"] if sys.argv[1:2] == ["stage"] else _COMMAND_MODULES:
    app.add_typer(import_module(f"phrasemill.cli.{module}").app)


def main() -> None:
    try:
        app()
    except PhrasemillError as error:
        sys.exit(f"error: {masked_message(str(error))}")
    except ModuleNotFoundError as error:
        extra = _EXTRAS.get(str(error.name), "train")
        remedy = f'install phrasemill with its `{extra}` extra, as in `pip install ".[{extra}]"`'
        sys.exit(f"error: {error.name}: this command needs a package that is not installed; {remedy}")
    except OSError as error:
        sys.exit(f"error: {os_fault(error)}")
