"""Cells of a CSV file that a spreadsheet must take as text."""

import re

# Leading apostrophes count, so that taking one off again gives back every cell.
_FORMULA = re.compile(r"'*(?:\t|\s*[-+=@＝＋－＠])")
_NEGATIVE_NUMBER = re.compile(r"-(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,2})?")


def guarded(cell: str) -> str:
    """With an apostrophe, if a spreadsheet would run it as a formula. A negative number stays one."""
    cell = cell.replace("\r", " ")  # csv.writer would not quote it
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
