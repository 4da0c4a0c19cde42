"""Commands that ask a model about one text."""

from dataclasses import asdict
from typing import Annotated

import typer

from phrasemill import load
from phrasemill.cli import match, query_files
from phrasemill.cli.query_options import (
    OVERLAP_HELP,
    AmongOption,
    CompositionOption,
    JsonFlag,
    ModelArgument,
    ThresholdOption,
    check_has_phrases,
    note,
    open_model,
    print_json,
    rounded,
)
from phrasemill.model.variants import OVERLAP
from phrasemill.text.normalization import normalize

app = typer.Typer()
app.add_typer(match.app)
app.add_typer(query_files.app)

TextArgument = Annotated[list[str], typer.Argument(metavar="TEXT", help="A word or a phrase, seen or not.")]


@app.command()
def similar(
    model: ModelArgument,
    words: TextArgument,
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="How many neighbours.")] = 10,
    among: AmongOption = "all",
    threshold: ThresholdOption = None,
    overlap: Annotated[int, typer.Option(min=0, help=OVERLAP_HELP)] = OVERLAP,
    variants: Annotated[bool, typer.Option("--variants", help="Leave out nothing but TEXT itself.")] = False,
    composition: CompositionOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Print the words and phrases nearest to TEXT.

    Each line has a cosine, a tab and a neighbour. The search is exact. Variants of TEXT are left out: its
    plural, its parts, and phrases that hold all its words.

    \b
    Example:
      phrasemill similar models/cphrase "civil war"
    """
    text, loaded = normalize(" ".join(words)), open_model(model, composition)
    check_has_phrases(loaded, model, among)
    neighbours = loaded.most_similar(
        text, count, among=among, threshold=threshold, overlap=overlap, variants=variants
    )
    unknown = loaded.unknown_words(text)
    if as_json:
        found = [{"text": entry, "similarity": rounded(cosine)} for entry, cosine in neighbours]
        print_json({"text": text, "unknown_words": unknown, "neighbours": found})
        return
    if unknown:
        note(f"not in the vocabulary: {' '.join(unknown)}")
    if not neighbours:
        note("no neighbours")
    for entry, cosine in neighbours:
        typer.echo(f"{cosine:.3f}\t{entry}")


@app.command()
def explain(
    model: ModelArgument,
    words: TextArgument,
    features: Annotated[int, typer.Option(min=0, help="Features shown for each word; --json has all.")] = 5,
    as_json: JsonFlag = False,
) -> None:
    """Print each word's part in the vector of TEXT.

    A word's weight is how many times its own vector it adds, and its share is how much of the result comes
    from it. Additive models give every known word the weight 1, and domain its part of the text's pieces.
    For FCT and Tree-FCT, the word's tag and the features that bear most on its weight are shown too.

    \b
    Example:
      phrasemill explain models/fct-lm "the civil war"
    """
    text = normalize(" ".join(words))
    parts = load(model).explain(text)
    if as_json:
        print_json({"text": text, "words": [asdict(part) for part in parts]})
        return
    width = max([len("word"), *(len(part.token) for part in parts)])
    typer.echo(f"{'word':{width}}  weight  share")
    for part in parts:
        remarks = [part.tag, part.is_head and "head", not part.known and "not in the vocabulary"]
        line = f"{part.token:{width}}  {part.weight:6.2f}  {part.share:5.0%}  "
        typer.echo((line + ", ".join(remark for remark in remarks if remark)).rstrip())
        for name, effect in list(part.features.items())[:features]:
            typer.echo(f"{'':{width}}    {effect:+.3f}  {name}")
