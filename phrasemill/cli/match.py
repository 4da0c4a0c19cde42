"""`phrasemill match`: each term of a list to its best entries in a dictionary."""

import csv
import io
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from phrasemill import PhrasemillError
from phrasemill.cli.outputs import check_output
from phrasemill.cli.query_options import CompositionOption, JsonFlag, ModelArgument, note, open_model, rounded
from phrasemill.model.matching.dictionary import Dictionary
from phrasemill.model.matching.dictionary_files import NO_COLUMN, read_dictionary
from phrasemill.model.matching.matcher import Match
from phrasemill.model.term_lists import input_lines, read_term_table
from phrasemill.storage.files import write_text
from phrasemill.text.spreadsheets import guarded

app = typer.Typer()

_COLUMN_HELP = "The column of {} to read: its heading, or its number from 1 if there are no headings."
_ID_HELP = f"The column of CANDIDATES with the ids, or {NO_COLUMN}. [default: found by its heading]"
_SYNONYM_HELP = f"A column of CANDIDATES with more names, or {NO_COLUMN}. [default: found by their headings]"


class _Result(NamedTuple):
    term: str
    columns: dict[str, str]
    unknown_words: list[str]
    matches: list[Match]


def _score(value: float | None) -> float | None:
    if value is not None and not -1 <= value <= 1:
        raise typer.BadParameter("a score lies between 0 and 1")
    return value


@app.command()
def match(
    model: ModelArgument,
    terms: Annotated[Path, typer.Argument(metavar="TERMS", help="The terms to look up; - is stdin.")],
    candidates: Annotated[Path, typer.Argument(metavar="CANDIDATES", help="The dictionary to choose from.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write here, not to stdout.")] = None,
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="Different ids for each term.")] = 1,
    threshold: Annotated[
        float | None, typer.Option(callback=_score, help="The lowest score accepted.")
    ] = None,
    term_column: Annotated[str | None, typer.Option(help=_COLUMN_HELP.format("TERMS"))] = None,
    candidate_column: Annotated[str | None, typer.Option(help=_COLUMN_HELP.format("CANDIDATES"))] = None,
    id_column: Annotated[str | None, typer.Option(help=_ID_HELP)] = None,
    synonym_column: Annotated[list[str] | None, typer.Option(help=_SYNONYM_HELP)] = None,
    composition: CompositionOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Match each of TERMS to its best among CANDIDATES, by meaning and by spelling.

    Each file has one term a line, or is a CSV, TSV or JSON Lines table. CANDIDATES may have ids and synonyms.
    The result is CSV: term, match, similarity (a score from 0 to 1), unknown_words, margin (over the next
    id), and the files' other columns. A term without a match keeps its row.

    \b
    Example:
      phrasemill match models/domain queries.txt topics.csv --threshold 0.6
    """
    if output:
        check_output(output, model, terms, candidates)
    if terms == candidates == Path("-"):
        raise PhrasemillError(
            "-", "standard input can be only one of the two lists", "give the other as a file"
        )
    table = read_term_table(terms, list(input_lines(terms)), term_column, "--term-column")
    note(table.account(terms))
    dictionary = read_dictionary(candidates, candidate_column, id_column, synonym_column)
    note(dictionary.account)
    loaded, others = open_model(model, composition), table.other_places()
    found = loaded.matcher(dictionary).match(table.terms, count, threshold=threshold)
    results = [
        _Result(
            term, {heading: row[at] for heading, at in others.items()}, loaded.unknown_words(term), matches
        )
        for term, row, matches in zip(table.terms, table.rows, found, strict=True)
    ]
    text = _as_json(results) if as_json else _as_csv(results, dictionary)
    data = text.encode(errors="replace")  # JSON can spell half of an emoji
    if output:
        write_text(output, data.decode())
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
    if unmatched := sum(not matches for matches in found):
        note(f"{unmatched:,} of {len(found):,} terms have no match")


def _as_json(results: Sequence[_Result]) -> str:
    def record(match: Match) -> dict[str, object]:
        scores = {"similarity": rounded(match.score), "margin": rounded(match.margin)}
        return {
            "text": match.name,
            **scores,
            "id": match.id,
            "matched": match.matched,
            "columns": match.columns,
        }

    records = [result._asdict() | {"matches": [*map(record, result.matches)]} for result in results]
    return json.dumps(records, ensure_ascii=False) + "\n"


def _as_csv(results: Sequence[_Result], dictionary: Dictionary) -> str:
    own = ["term", "match", "similarity", "unknown_words", "margin"]
    own += ["id"] * dictionary.has_ids + ["matched"] * any(entry.synonyms for entry in dictionary.entries)
    of_entries, headings = dictionary.headings, [*own]
    for prefix, carried in (("match_", of_entries), ("term_", [*results[0].columns])):
        for heading in carried:
            heading = prefix + heading if prefix == "term_" else heading
            while heading.lower() in map(str.lower, headings):
                heading = prefix + heading
            headings.append(heading)
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    for row in (headings, *(row for result in results for row in _rows(result, own, of_entries))):
        writer.writerow(map(guarded, row))
    return output.getvalue()


def _rows(result: _Result, own: Sequence[str], of_entries: Sequence[str]) -> Iterator[list[str]]:
    matches: Sequence[Match | None] = [*result.matches] or [None]
    for match in matches:
        cells = {"term": result.term, "unknown_words": " ".join(result.unknown_words)}
        if match:
            cells |= {"match": match.name, "id": match.id, "matched": match.matched}
            cells |= {"similarity": f"{match.score:.4f}", "margin": f"{match.margin:.4f}"}
        carried = [match.columns[heading] if match else "" for heading in of_entries]
        yield [*(cells.get(heading, "") for heading in own), *carried, *result.columns.values()]
