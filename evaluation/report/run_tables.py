"""The tables of perplexity, the analyses and the corpus."""

from itertools import zip_longest

from phrasemill.evaluation.findings import LengthChange
from phrasemill.evaluation.report.run import Run
from phrasemill.evaluation.report.table import Cell, Group, Table, cells, figure
from phrasemill.records.models import LENGTHS_COMPARED

_ROW_NAMES = {"documents": "documents", "parsed": "sentences", "vocabulary": "distinct words"}
_LENGTH_COLUMNS = [*reversed(LENGTHS_COMPARED), "change"]


def perplexity_table(run: Run) -> Table | None:
    if not (found := run.perplexity):
        return None
    best = min((row.perplexity for row in found.rows.values()), default=None)
    rows = [
        [
            *cells(
                name, run.records[name].predicts_from if name in run.records else "word frequencies alone"
            ),
            figure(row.perplexity, ",.1f", strong=row.perplexity == best),
            figure(row.nce_loss, ".3f"),
        ]
        for name, row in found.rows.items()
    ]
    if found.not_run:
        rows, note = [cells("every model", "", "not run", "not run")], f"Not run: {found.not_run}."
    else:
        note = (
            f"Exact, over {found.contexts:,} context words of {found.phrases:,} base noun phrases from "
            f"documents held out of all training. Coverage: {found.coverage:.1%} of those documents' phrases."
        )
        if found.near_duplicates is not None:
            note += (
                f" Left out as near-duplicates of training text: {found.near_duplicates:,} of the "
                f"{found.documents:,} held-out documents."
            )
    title = "Predicting a phrase's context (lower is better)"
    columns = ["model", "predicts from", "perplexity", "NCE loss"]
    return Table("perplexity", title, columns, [Group("", rows)], [note], text_columns=2)


def _length_cells(length: LengthChange) -> list[Cell]:
    return [figure(length.cbow, ".2f"), figure(length.cphrase, ".2f"), figure(length.change, "+.2f")]


def lengths_by_word(run: Run) -> Table | None:
    if not (lengths := run.findings.lengths) or not lengths.extremes:
        return None
    lists = (
        [Cell(word.name, detail=f"{word.change:+.2f}") for word in words]
        for words in lengths.extremes.values()
    )
    rows = list(zip_longest(*lists, fillvalue=Cell()))
    note = f"Lengths are relative to each model's mean, over words seen at least {lengths.min_count:,} times."
    title = "Words that C-PHRASE shortens or lengthens most, against C-BOW"
    columns = list(lengths.extremes)
    return Table("lengths-by-word", title, columns, [Group("", rows)], [note], text_columns=len(columns))


def lengths_by_tag(run: Run) -> Table | None:
    if not (lengths := run.findings.lengths) or not lengths.by_tag:
        return None
    rows = [[Cell(tag.name), figure(tag.words, ",d"), *_length_cells(tag)] for tag in lengths.by_tag]
    title = "Mean relative vector length, by each word's commonest tag"
    return Table("lengths-by-tag", title, ["tag", "words", *_LENGTH_COLUMNS], [Group("", rows)])


def neighbour_table(run: Run) -> Table | None:
    if not (neighbours := run.findings.neighbours):
        return None
    models = list(next(iter(neighbours.values())))
    rows = [
        cells(query, *(", ".join(words) or "n/a: has an unknown word" for words in by_model.values()))
        for query, by_model in neighbours.items()
    ]
    columns = ["query", *models]
    return Table(
        "neighbours", "Nearest words by cosine", columns, [Group("", rows)], text_columns=len(columns)
    )


def corpus_table(run: Run) -> Table:
    groups = []
    for manifest in run.manifests:
        counts = {_ROW_NAMES[manifest.format] if k == "rows" else k: n for k, n in manifest.counts.items()}
        counts |= {f"dropped: {reason}": count for reason, count in manifest.dropped.items()}
        rows = [[Cell(name), figure(count, ",d")] for name, count in counts.items()]
        groups.append(Group(f"data/{manifest.format}", rows))
    return Table("corpus", "What each stage kept and dropped", ["item", "count"], groups)
