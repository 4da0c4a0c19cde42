"""`phrasemill serve`."""

import logging
import os
from pathlib import Path
from typing import Annotated

import typer

from phrasemill import PhrasemillError
from phrasemill.cli.query_options import CompositionOption, note
from phrasemill.training.own.source import import_class

app = typer.Typer()


@app.command()
def serve(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="A model, releases/current, or one of its models.")
    ],
    index: Annotated[Path | None, typer.Option(help="A folder that `phrasemill index` wrote.")] = None,
    dictionary: Annotated[Path | None, typer.Option(help="What to match terms against.")] = None,
    candidate_column: Annotated[str | None, typer.Option(help="The dictionary's column of names.")] = None,
    id_column: Annotated[str | None, typer.Option(help="Its column of ids.")] = None,
    synonym_column: Annotated[list[str] | None, typer.Option(help="A column of its synonyms.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    host: Annotated[str, typer.Option(help="Any but loopback needs PHRASEMILL_TOKEN.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name that clients call the server by.")
    ] = None,
    composition: CompositionOption = None,
) -> None:
    """Answer embeddings, neighbours, matches and searches over HTTP, and show a page to try them on.

    Embeddings have the shape of OpenAI's /v1/embeddings, and /docs describes the rest. The server follows
    promotions, rollbacks and updates of the index. If PHRASEMILL_TOKEN is set, requests must bear it.

    \b
    Example:
      phrasemill serve releases/current --index articles.index --dictionary terms.csv
    """
    try:
        from phrasemill.serving.app import address_of, listen, make_server
    except ModuleNotFoundError as error:
        remedy = 'install phrasemill with its `serve` extra, as in `pip install ".[serve]"`'
        raise PhrasemillError(
            error.name, "this command needs a package that is not installed", remedy
        ) from None
    from phrasemill.model.matching.dictionary_files import read_dictionary
    from phrasemill.serving.following import Follower
    from phrasemill.serving.guard import TOKEN_VARIABLE, Access

    access = Access(host, allow_host or [], os.environ.get(TOKEN_VARIABLE, "").strip())
    # Before the model is loaded, so that a busy port is reported at once.
    with listen(access, port) as listener:
        entries = None
        if dictionary:
            entries = read_dictionary(dictionary.expanduser(), candidate_column, id_column, synonym_column)
            note(entries.account)
        elif candidate_column or id_column or synonym_column:
            raise PhrasemillError("--dictionary", "columns are chosen, but no file", "name the dictionary")
        code = import_class(composition) if composition else None
        follower = Follower(model.expanduser(), index and index.expanduser(), entries, code)
        server = make_server(follower, access)
        logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
        logging.getLogger("phrasemill.serving").setLevel(logging.INFO)
        note(f"serving {follower.state.edition} at {address_of(listener)}")
        server.run([listener])
