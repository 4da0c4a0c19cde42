"""The `synonyms` command."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from phrasemill import Model, PhrasemillError
from phrasemill.cli.outputs import check_output
from phrasemill.cli.query_options import CompositionOption, note, open_model
from phrasemill.model.relations import RELATIONS_FILE, Relations, read_relations
from phrasemill.storage.files import write_text
from phrasemill.synonyms import COUNT, MIN_COUNT, MIN_SCORE, MIN_SCORE_FOR_GIVEN_TERMS
from phrasemill.workspace import layout

if TYPE_CHECKING:
    from phrasemill.model.export import Entries
    from phrasemill.synonyms.candidates import Candidate
    from phrasemill.synonyms.review import Review

app = typer.Typer()

_MIN_SCORE_HELP = f"The lowest accepted. [default: {MIN_SCORE}, or {MIN_SCORE_FOR_GIVEN_TERMS} with TERMS]"
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


@app.command()
def synonyms(
    model: Annotated[
        Path | None,
        typer.Argument(metavar="MODEL", help="A model's folder or a vector file. Not needed for --rules."),
    ] = None,
    terms: Annotated[
        Path | None,
        typer.Argument(metavar="TERMS", help="Your terms; - is stdin. By default, the corpus's own."),
    ] = None,
    review: Annotated[
        Path | None,
        typer.Option(
            "--review", "--output", "-o", help="The CSV file to start or update, in place of stdout."
        ),
    ] = None,
    rules: Annotated[
        Path | None, typer.Option(help="Write the review's accepted rows here as rules.")
    ] = None,
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="Most candidates for a term.")] = COUNT,
    min_score: Annotated[float | None, typer.Option(min=0, max=1, help=_MIN_SCORE_HELP)] = None,
    min_count: Annotated[int, typer.Option(min=0, help="Leave out what is rarer in the corpus.")] = MIN_COUNT,
    term_column: Annotated[
        str | None, typer.Option(help="The column of TERMS to read: its heading, or its number from 1.")
    ] = None,
    workspace: Annotated[
        Path | None, typer.Option(help="Take example sentences from here. By default, from MODEL's own.")
    ] = None,
    examples: Annotated[bool, typer.Option(help="Quote a sentence of the corpus for each side.")] = True,
    composition: CompositionOption = None,
) -> None:
    """Propose synonyms to review, and turn the accepted ones into a search engine's rules.

    Write accept, one-way or reject in the review's decision column. Running again adds new candidates, and
    keeps every row, column and decision. The rules are in the format of Solr, Elasticsearch and OpenSearch.

    \b
    Examples:
      phrasemill synonyms models/domain --review review.csv
      phrasemill synonyms models/domain queries.txt --review review.csv
      phrasemill synonyms --review review.csv --rules synonyms.txt
    """
    from phrasemill.synonyms.candidates import Proposer
    from phrasemill.synonyms.review import Review, read_review

    _check_files(model, terms, review, rules)
    table = read_review(review) if review else Review()
    if model:
        wanted = _read_terms(terms, term_column) if terms else None
        parsed = _parsed_corpus(model, workspace) if examples else None
        proposer = Proposer(open_model(model, composition), _relations(model), min_count)
        if min_score is None:
            min_score = MIN_SCORE_FOR_GIVEN_TERMS if terms else MIN_SCORE
        candidates = proposer.propose(wanted, count, min_score)
        kinds = Counter(own.kind for own in candidates)
        note(f"{len(candidates):,} candidates{_listed(kinds)}")
        if wanted and (bare := _without_candidates(wanted, candidates)):
            note(f"{len(bare):,} of the terms have no candidate, such as {', '.join(map(repr, bare[:3]))}")
        if proposer.left_out:
            note(f"{proposer.left_out.total():,} close pairs left out{_listed(proposer.left_out)}")
        # It may have been saved meanwhile.
        table = read_review(review) if review else table
        statuses = table.update(candidates)
        if parsed or not examples:
            _set_examples(table, parsed)
        _write(table, review)
        if review:
            note(f"{review}: {statuses.total():,} rows{_listed(statuses)}")
    if rules:
        _write_rules(table, rules)


def export_synonyms(
    output: Path, path: Path, model: Model, entries: "Entries", threshold: float, count: int, overlap: int
) -> int:
    """For `export --format synonyms`. Returns the number of rules."""
    from phrasemill.synonyms.export import neighbour_rules
    from phrasemill.synonyms.filter import Filter
    from phrasemill.synonyms.rules import write_rules
    from phrasemill.synonyms.terms import Terms

    rules = neighbour_rules(Terms(entries), Filter(model, _relations(path)), threshold, count, overlap)
    return write_rules(output, f"up to {count} neighbours with a cosine of {threshold} or more", rules)


def _relations(model: Path) -> Relations | None:
    if (relations := read_relations(model.expanduser())) is None:
        note(
            f"{model}: without {RELATIONS_FILE}, only common opposites and what spelling shows are left out, "
            "so expect siblings such as two drugs; `phrasemill run` packages a workspace's models with it"
        )
    return relations


def _check_files(model: Path | None, terms: Path | None, review: Path | None, rules: Path | None) -> None:
    if not model and not rules:
        raise PhrasemillError("synonyms", "there is nothing to do", "give a MODEL, or --review and --rules")
    if rules and not review:
        raise PhrasemillError(
            "--rules", "rules are made of a review's accepted rows", "name it with --review"
        )
    if not review:
        return
    if review.suffix.lower() in _WORKBOOKS:
        raise PhrasemillError(review, "a review is a CSV file", "save it as CSV, and give that file's name")
    inputs = [path for path in (model, terms) if path]
    if model:
        check_output(review, *inputs)
    elif not review.is_file():
        raise PhrasemillError(review, "there is no such file", "check its name, or give a MODEL to start it")
    if rules:
        if rules.resolve() == review.resolve():
            raise PhrasemillError(rules, "this is also the review", "write the rules to another file")
        check_output(rules, review, *inputs)


def _read_terms(path: Path, column: str | None) -> list[str]:
    from phrasemill.model.term_lists import input_lines, read_term_table

    table = read_term_table(path, list(input_lines(path)), column, "--term-column")
    note(table.account(path))
    return table.terms


def _without_candidates(terms: list[str], candidates: list["Candidate"]) -> list[str]:
    from phrasemill.synonyms.forms import term_key

    paired = {side.key for own in candidates for side in (own.term, own.other)}
    return [term for term in dict.fromkeys(terms) if term_key(term) not in paired]


def _parsed_corpus(model: Path, workspace: Path | None) -> Path | None:
    """A release keeps only the manifest of its corpus, so the sentences are those of today's."""
    for folder in [workspace] if workspace else model.expanduser().resolve().parents:
        if any((folder / layout.PARSED).glob("*.parquet")):
            return folder / layout.PARSED
    if workspace:
        raise PhrasemillError(workspace, f"it has no {layout.PARSED}", "give a workspace that has run")
    note(f"{model}: a model holds no sentences, and this is in no workspace; for examples, give --workspace")
    return None


def _set_examples(table: "Review", parsed: Path | None) -> None:
    if not parsed:
        table.set_examples({})
        return
    try:
        from phrasemill.synonyms.examples import find_examples
    except ModuleNotFoundError:
        note(f"{parsed}: example sentences need phrasemill's `train` extra, so there are none")
    else:
        table.set_examples(find_examples(parsed, table.term_keys()))


def _write(table: "Review", path: Path | None) -> None:
    if path:
        # Without the mark, Excel reads UTF-8 as another encoding, and saves the damage.
        write_text(path, "\ufeff" + table.as_text())
    else:
        sys.stdout.buffer.write(table.as_text().encode())
        sys.stdout.flush()


def _write_rules(table: "Review", path: Path) -> None:
    from phrasemill.synonyms.rules import has_rules, write_rules

    # A mistyped name starts a new review, which must not undo the real one's rules.
    if table.is_undecided() and has_rules(path):
        cause = f"it has no rows with a decision, so {path} would be emptied"
        raise PhrasemillError(table.path, cause, "check the review's name, or accept or reject some rows")
    written = write_rules(path, "the accepted rows of a review", table.accepted().items())
    note(f"{path}: {written:,} rules, from {len(table.rows):,} rows{_listed(table.decisions())}")


def _listed(counts: Counter[str]) -> str:
    return f" ({', '.join(f'{name}: {count:,}' for name, count in counts.most_common())})" if counts else ""
