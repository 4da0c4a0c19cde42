"""Pairs of rows that differ in one ingredient, so that the report can show what each ingredient adds."""

from phrasemill.records.models import FINISHED, MODELS, SIF, UNFINISHED

_RECORDS = [record for record in MODELS.values() if record.finishing]

FINISHED_ROWS = {one.name: one.name + FINISHED * (one.finishing == FINISHED) for one in _RECORDS}
"""By model, its row with finishing."""
_UNFINISHED_ROWS = {one.name: one.name + UNFINISHED * (one.finishing == UNFINISHED) for one in _RECORDS}


def _before_and_after_finishing(model: str, base: str) -> list[tuple[str, str]]:
    return [(rows[model], rows[base]) for rows in (_UNFINISHED_ROWS, FINISHED_ROWS)]


STEPS = {
    "Spans: those of random trees, beside single words": _before_and_after_finishing(
        "cphrase-random", "skipgram"
    ),
    "Trees: parsed ones in place of random ones": _before_and_after_finishing("cphrase", "cphrase-random"),
    "Spans and trees together": _before_and_after_finishing("cphrase", "skipgram"),
    "Learned weights": _before_and_after_finishing("tree-fct", "cphrase"),
    "Finishing": [(FINISHED_ROWS[name], row) for name, row in _UNFINISHED_ROWS.items()],
    "SIF": [(one.name + SIF, one.name) for one in _RECORDS if one.finishing == FINISHED],
    "SIF, after finishing": [(row + SIF, row) for row in FINISHED_ROWS.values() if row.endswith(FINISHED)],
    "SIF in place of learned weights": [("tree-fct" + SIF, "tree-fct")],
}
"""By ingredient, each row that has it and the row that lacks it."""

CONFOUNDS = {
    "tree-fct": "tree-fct also gives a text's first word a lead, which is set and not learned. No other "
    "row has it, so it counts in each difference with tree-fct."
}
"""By row, what else it has that the rows compared with it lack."""
