"""`phrasemill index` and `phrasemill search`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from phrasemill import PhrasemillError, open_index
from phrasemill.cli import read
from phrasemill.cli.outputs import check_output
from phrasemill.cli.query_options import CompositionOption, JsonFlag, ModelArgument, note, print_json, rounded
from phrasemill.training.own.source import import_class

app = typer.Typer()

_SHOWN_CHARACTERS = 160


@app.command()
def index(
    model: ModelArgument,
    corpus: Annotated[list[str], typer.Argument(metavar="CORPUS...", help="Files, folders, globs or URLs.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="INDEX", help="The index's folder.")],
    changes: read.ChangesOption = None,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Replace the index, even one from another space.")
    ] = False,
    composition: CompositionOption = None,
) -> None:
    """Index a corpus for `phrasemill search`.

    The documents are those that `phrasemill read` prints. Run it again when they change: only new and edited
    ones are encoded, and those that CORPUS no longer has are removed.

    \b
    Example:
      phrasemill index models/tree-fct articles/ -o articles.index
    """
    from phrasemill.search.indexing import update_index
    from phrasemill.search.store import INDEX_FILE

    model, output = model.expanduser(), output.expanduser()
    sources = [Path(source).expanduser() for source in corpus]
    check_output(output / INDEX_FILE, model, *sources)
    if any(source.is_dir() and output.resolve().is_relative_to(source.resolve()) for source in sources):
        cause = "this is inside the corpus, so the next run would read it"
        raise PhrasemillError(output, cause, "write the index to a folder outside")
    summary = update_index(
        output,
        model,
        _documents(corpus, changes or []),
        rebuild=rebuild,
        composition=import_class(composition) if composition else None,
    )
    kept = summary.documents - summary.encoded
    note(
        f"{output}: {summary.encoded:,} encoded, {kept:,} unchanged, "
        f"{summary.removed:,} removed or replaced; BM25's weight is {summary.weight:g}"
    )
    if summary.without_vector:
        note(f"{summary.without_vector:,} with no word that the model knows, which only BM25 can find")


def _documents(corpus: list[str], changes: list[str]) -> Iterator[tuple[str, str]]:
    from phrasemill.pipeline.readers.records import Tally

    settings, tally = read.corpus_settings(corpus, changes), Tally()
    documents = words = 0
    for document in read.read_documents(settings, tally):
        yield document.id, read.plain_text(document)
        documents, words = documents + 1, words + document.words
    read.report_reading(settings, tally, documents, words)


@app.command()
def search(
    folder: Annotated[Path, typer.Argument(metavar="INDEX", help="A folder that `phrasemill index` wrote.")],
    words: Annotated[list[str], typer.Argument(metavar="QUERY", help="Plain words, with no operators.")],
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="How many documents.")] = 10,
    model: Annotated[Path | None, typer.Option(help="The index's model, if it has moved.")] = None,
    composition: CompositionOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Print the documents that fit QUERY best, by the cosine fused with BM25.

    Each line has a score, an id and the start of the text, with tabs between them. --json has whole texts.

    \b
    Example:
      phrasemill search articles.index "rising oil prices"
    """
    query = " ".join(words)
    opened = open_index(folder, model=model, composition=import_class(composition) if composition else None)
    hits = opened.search(query, count)
    if as_json:
        found = [
            hit._replace(
                score=rounded(hit.score), cosine=rounded(hit.cosine), bm25=rounded(hit.bm25)
            )._asdict()
            for hit in hits
        ]
        print_json({"query": query, "hits": found})
        return
    if not hits:
        note("no documents")
    for hit in hits:
        text = " ".join(hit.text.split())
        start = text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}..."
        typer.echo(f"{hit.score:.3f}\t{_escaped(hit.id)}\t{_escaped(start)}".encode())


def _escaped(text: str) -> str:
    """A tab, a line break or a terminal's escape is shown, and does not act."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
