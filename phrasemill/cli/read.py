"""`phrasemill read`: documents as the pipeline reads them."""

import json
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from phrasemill.errors import PhrasemillError

if TYPE_CHECKING:
    from phrasemill.pipeline.readers.records import Document, Tally
    from phrasemill.settings.corpus import CorpusSettings

app = typer.Typer()

_REMEMBERED_DOCUMENTS = 1_000_000

ChangesOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A corpus setting, such as corpus.text_column=body."),
]


@app.command()
def read(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files, folders, globs or URLs.")],
    changes: ChangesOption = None,
    dropped: Annotated[bool, typer.Option("--dropped", help="Print what is left out instead.")] = False,
) -> None:
    """Print documents as the pipeline reads them: JSON lines with `id` and `text`.

    The chosen columns, the repairs and the drops are counted on standard error.
    """
    from phrasemill.pipeline.readers.records import Tally

    settings = corpus_settings(files, changes or [])
    tally = Tally(watcher=(lambda example: _print(example._asdict())) if dropped else None)
    documents = words = 0
    try:
        for document in read_documents(settings, tally):
            if not dropped:
                _print(_fields(document))
            documents, words = documents + 1, words + document.words
        sys.stdout.flush()
    except BrokenPipeError:
        # As under `head`. Without this, Python reports the pipe again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return
    report_reading(settings, tally, documents, words)


def report_reading(settings: "CorpusSettings", tally: "Tally", documents: int, words: int) -> None:
    """Print the counts, and fail if too many records were broken."""
    for name, count in sorted(tally.counts.items()):
        print(f"{count:,} {name}", file=sys.stderr)
    notes = [f"{documents:,} document{'s' * (documents != 1)}, {words:,} words"]
    notes += [f"dropped {tally.describe_drops()}"] if tally.dropped else []
    print("; ".join(notes), file=sys.stderr)
    tally.check_broken(settings.max_broken_share)


def corpus_settings(sources: list[str], changes: list[str]) -> "CorpusSettings":
    from phrasemill.settings.file import validate
    from phrasemill.settings.yaml_text import parse_yaml

    values: dict[str, Any] = {"sources": sources}
    for change in changes:
        key, equals, value = change.partition("=")
        if not equals:
            raise PhrasemillError(f"--set {change}", "it has no value", "write it as KEY=VALUE")
        section, dot, name = key.strip().removeprefix("corpus.").rpartition(".")
        target = values.setdefault(section, {}) if dot else values
        if not isinstance(target, dict):
            raise PhrasemillError(f"--set {change}", f"{section} has no settings in it", "check the key")
        target[name] = parse_yaml(value, f"--set {change}")
    return validate({"corpus": values}, "--set").corpus


def read_documents(settings: "CorpusSettings", tally: "Tally") -> Iterator["Document"]:
    """Only so many are remembered, to keep memory bounded. The `ingest` stage has no such limit."""
    from phrasemill.pipeline.readers import read_file
    from phrasemill.pipeline.readers.records import distinct_id, short_hash
    from phrasemill.pipeline.sources import list_corpus

    listing = list_corpus(settings, refresh=True)
    for name in listing.strays:
        tally.drop("stray file", name)
    texts: set[int] = set()
    ids: set[int] = set()
    words = 0
    for file in listing.files:
        for document in read_file(file.path, file.name, settings, tally):
            text_hash, id_hash = short_hash(document.text), short_hash(document.id)
            if text_hash in texts:
                tally.drop("duplicate", document.id, document.text)
                continue
            yield document._replace(id=distinct_id(document.id, text_hash)) if id_hash in ids else document
            words += document.words
            if settings.max_words and words >= settings.max_words:
                return
            if len(texts) < _REMEMBERED_DOCUMENTS:
                texts.add(text_hash)
                ids.add(id_hash)


def plain_text(document: "Document") -> str:
    if document.form != "trees":
        return document.text
    from phrasemill.text.brackets import read_trees

    return "\n".join(" ".join(tree.tokens) for tree in read_trees(document.text.split("\n")))


def _fields(document: "Document") -> dict[str, object]:
    trees = {"trees": document.text.split("\n")} if document.form == "trees" else {}
    return {"id": document.id, "text": plain_text(document), "form": document.form, **trees}


def _print(fields: dict[str, Any]) -> None:
    sys.stdout.buffer.write(json.dumps(fields, ensure_ascii=False).encode() + b"\n")
