"""The `parse` command."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from phrasemill.text.brackets import format_tree, unescape
from phrasemill.text.decoding import read_lines, whole_lines

app = typer.Typer()

_BATCH_CHARACTERS = 500_000


def _batches(lines: Iterable[str], size: int) -> Iterator[list[str]]:
    batch, characters = [], 0
    for line in lines:
        batch.append(line)
        characters += len(line)
        if characters >= size:
            yield batch
            batch, characters = [], 0
    yield batch


@app.command()
def parse(
    file: Annotated[Path | None, typer.Argument(help="Plain text. Without it, standard input.")] = None,
    pretokenized: Annotated[
        bool, typer.Option("--pretokenized", help="Each line is a sentence of space-separated tokens.")
    ] = False,
    models: Annotated[
        str, typer.Option(help="bundled, fast, stanza or a folder, as parser.models.")
    ] = "bundled",
) -> None:
    """Print one bracketed tree a line."""
    from phrasemill.parsing.install import find_models
    from phrasemill.parsing.parser import load_parser
    from phrasemill.pipeline.readers.wrapping import unwrap
    from phrasemill.settings.parsing import ParserSettings

    lines: Iterable[str] = sys.stdin
    is_typed = False
    if file and str(file) != "-":
        lines = read_lines(file)
    elif not (is_typed := sys.stdin.isatty()):
        lines = whole_lines(sys.stdin.buffer, "standard input")
    parser = load_parser(find_models(models), ParserSettings(models=models))
    dropped: Counter[str] = Counter()
    if not pretokenized and not is_typed:
        lines = unwrap(lines, "auto")
    for batch in _batches(lines, 1 if is_typed else _BATCH_CHARACTERS):
        if pretokenized:
            sentences = ([unescape(token) or token for token in line.split()] for line in batch)
            trees = parser.parse_tokens([tokens for tokens in sentences if tokens])
        else:
            parsed = parser.parse_documents(["\n".join(batch)], ["raw"])
            trees = parsed.documents[0]
            dropped["overlong tokens"] += parsed.dropped["overlong tokens"]
        print("".join(f"{format_tree(tree)}\n" for tree in trees), end="", flush=True)
    for reason, count in (+dropped).items():
        print(f"dropped {count:,} {reason}", file=sys.stderr)
