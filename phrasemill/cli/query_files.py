"""Commands that run a model over files."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Literal

import typer

from phrasemill import PhrasemillError
from phrasemill.cli.export_folder import FOLDER_FORMATS, export_folder
from phrasemill.cli.outputs import check_output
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
)
from phrasemill.cli.synonyms import export_synonyms
from phrasemill.model.precision import Precision
from phrasemill.training.own.source import import_class

app = typer.Typer()

ExportFormat = Literal["word2vec", "word2vec-binary", "parquet", "synonyms", "model2vec", "serving"]
_FORMAT_OF_SUFFIX: dict[str, ExportFormat] = {
    ".txt": "word2vec",
    ".vec": "word2vec",
    ".bin": "word2vec-binary",
    ".parquet": "parquet",
}
_SYNONYMS_A_TERM = 5
_BATCH_LINES = 8192
_BATCH_CHARACTERS = 1 << 20
_UNKNOWN_WORDS_SHOWN = 10
_UNKNOWN_WORDS_KEPT = 100_000


@app.command()
def encode(
    model: ModelArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .npy or .parquet file to write.")],
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="One text a line; - is stdin.")] = Path("-"),
    normalize: Annotated[bool, typer.Option("--normalize", help="Scale each vector to length 1.")] = False,
    composition: CompositionOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a vector for each line of FILE.

    Row i belongs to line i: a blank line, or one whose words have no vectors, gets zeros.
    Memory does not grow with the file. Parquet has the columns text, unknown_words and vector.

    \b
    Example:
      phrasemill encode models/cphrase queries.txt -o queries.npy --normalize
    """
    from phrasemill.model.term_lists import TABLE_SUFFIXES, input_lines
    from phrasemill.model.vector_files import npy_rows, parquet_rows

    check_output(output, model, file)
    if output.suffix.lower() not in (".npy", ".parquet"):
        raise PhrasemillError(output, "the name does not tell the format", "end it in .npy or .parquet")
    loaded = open_model(model, composition)
    if file.suffix.lower() in TABLE_SUFFIXES:
        note(f"{file}: each whole line is one text, with all its columns and any heading")
    columns = {"text": "string", "unknown_words": "strings"}
    rows = npy_rows(output, loaded.dimension)
    if output.suffix.lower() == ".parquet":
        rows = parquet_rows(output, "encoded", loaded.dimension, columns)
    lines = empty = unknown_tokens = 0
    commonest: Counter[str] = Counter()
    with rows as write:
        for texts in _batches(input_lines(file)):
            vectors, unknown = loaded.encode(texts, normalize=normalize, return_unknown=True)
            write(vectors, [texts, unknown])
            lines += len(texts)
            empty += int((~vectors.any(axis=1)).sum())
            unknown_tokens += sum(map(len, unknown))
            commonest.update(token.lower() for tokens in unknown for token in tokens)
            if len(commonest) > 2 * _UNKNOWN_WORDS_KEPT:
                commonest = Counter(dict(commonest.most_common(_UNKNOWN_WORDS_KEPT)))
    examples = [word for word, _ in commonest.most_common(_UNKNOWN_WORDS_SHOWN)]
    if as_json:
        counts = {"rows": lines, "dimension": loaded.dimension, "zero_rows": empty}
        counts["unknown_tokens"] = unknown_tokens
        print_json({"output": str(output), **counts, "commonest_unknown_words": examples})
        return
    note(f"{output}: {lines:,} vectors of {loaded.dimension} dimensions, {empty:,} of them all zeros")
    if examples:
        note(f"tokens not in the vocabulary: {unknown_tokens:,}, most often {' '.join(examples)}")


@app.command()
def export(
    model: ModelArgument,
    output: Annotated[Path, typer.Argument(metavar="OUTPUT", help="The file or folder to write.")],
    chosen_format: Annotated[
        ExportFormat | None,
        typer.Option("--format", help="By default word2vec for .txt and .vec, binary for .bin, or .parquet."),
    ] = None,
    among: AmongOption = "all",
    min_count: Annotated[int, typer.Option(min=0, help="Leave out what is rarer in the corpus.")] = 0,
    threshold: ThresholdOption = None,
    count: Annotated[
        int | None,
        typer.Option("--count", "-n", min=1, help=f"Synonyms a term. [default: {_SYNONYMS_A_TERM}]"),
    ] = None,
    overlap: Annotated[int | None, typer.Option(min=0, help=f"{OVERLAP_HELP} [default: 0]")] = None,
    precision: Annotated[
        Precision, typer.Option(help="Of the table, for model2vec and serving.")
    ] = "float32",
    composition: CompositionOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a model, or its words and phrases, for other tools.

    The model2vec format is a folder that model2vec and sentence-transformers load; only a domain model has
    one. The serving format is a copy of the model's folder without its training state.

    gensim loads both word2vec formats, and spaCy the text one; a phrase's key is like civil_war. The
    synonyms format, for Solr, Elasticsearch and OpenSearch, needs --threshold and takes --count and
    --overlap.

    \b
    Examples:
      phrasemill export models/domain static --format model2vec
      phrasemill export models/tree-fct small --format serving --precision int8
      phrasemill export models/cphrase vectors.bin
      phrasemill export models/cphrase synonyms.txt --format synonyms --threshold 0.8
    """
    from phrasemill.model.export import list_entries, write_parquet, write_word2vec

    if chosen_format in FOLDER_FORMATS:
        if (among, min_count, threshold, count, overlap) != ("all", 0, None, None, None):
            remedy = "leave out --among, --min-count, --threshold, --count and --overlap"
            raise PhrasemillError(output, f"the {chosen_format} format holds the whole model", remedy)
        own_class = import_class(composition) if composition else None
        size = export_folder(model, output, chosen_format, precision, own_class)
        if as_json:
            print_json(
                {"output": str(output), "format": chosen_format, "precision": precision, "bytes": size}
            )
        else:
            note(f"{output}: {size / 1e6:,.1f} MB ({chosen_format}, {precision})")
        return
    if precision != "float32":
        raise PhrasemillError("--precision", "it applies only to model2vec and serving", "leave it out")
    check_output(output, model)
    chosen_format = chosen_format or _FORMAT_OF_SUFFIX.get(output.suffix.lower())
    if chosen_format is None:
        raise PhrasemillError(output, "the name does not tell the format", "choose one with --format")
    if output.suffix.lower() in (".gz", ".bz2", ".xz", ".zst", ".zip"):
        raise PhrasemillError(
            output, "exports are not compressed", "drop the ending, and compress afterwards"
        )
    if chosen_format == "synonyms" and threshold is None:
        raise PhrasemillError(
            "--threshold", "synonyms need one", "see `phrasemill similar` for typical cosines"
        )
    if chosen_format != "synonyms" and (threshold, count, overlap) != (None, None, None):
        cause = "--threshold, --count and --overlap apply only to synonyms"
        raise PhrasemillError(output, cause, "add --format synonyms, or leave them out")
    loaded = open_model(model, composition)
    check_has_phrases(loaded, model, among)
    entries = list_entries(loaded, among, min_count)
    if not entries.texts:
        raise PhrasemillError(model, f"nothing has a count of {min_count} or more", "lower --min-count")
    if threshold is not None:
        written = export_synonyms(
            output, model, loaded, entries, threshold, count or _SYNONYMS_A_TERM, overlap or 0
        )
    elif chosen_format == "parquet":
        written = write_parquet(output, entries)
    else:
        written = write_word2vec(output, entries, binary=chosen_format == "word2vec-binary")
    unit = "rules" if chosen_format == "synonyms" else "vectors"
    if as_json:
        print_json({"output": str(output), "format": chosen_format, unit: written})
    else:
        note(f"{output}: {written:,} {unit} ({chosen_format})")


def _batches(lines: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for line in lines:
        batch.append(line)
        size += len(line)
        if len(batch) >= _BATCH_LINES or size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
