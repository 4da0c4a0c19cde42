"""A table as terminal text, Markdown, CSV and LaTeX. Words from a corpus stay text in each."""

import csv
import io
import textwrap
from collections.abc import Callable, Iterator, Sequence

from phrasemill.evaluation.report.table import Cell, Table, cells
from phrasemill.text.spreadsheets import guarded

TERMINAL_COLUMNS = 100

_GAP = "  "
_MARKDOWN = {"&": "&amp;", "<": "&lt;", ">": "&gt;", **{mark: "\\" + mark for mark in "\\`*_[]|~$"}}
_LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    # A bracket or star that starts a row would be read as an option of the line break before it.
    **{mark: "{" + mark + "}" for mark in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "×": r"$\times$",
    "±": r"$\pm$",
}


def wrap(text: str, most_lines: int | None = None) -> str:
    text = text.replace("×", "x")  # not every terminal has it
    return textwrap.fill(
        text, TERMINAL_COLUMNS, subsequent_indent=_GAP, break_on_hyphens=False, max_lines=most_lines
    )


def as_text(table: Table) -> str:
    """Columns that do not fit continue in a second block."""
    header = cells(*table.columns)
    widths = [max(len(cell.text) for cell in column) for column in zip(header, *table.rows, strict=True)]

    def line(row: Sequence[Cell], columns: list[int]) -> str:
        padded = (f"{row[i].text:{'<' if i < table.text_columns else '>'}{widths[i]}}" for i in columns)
        return _GAP.join(padded).rstrip()

    lines = [*map(wrap, filter(None, [table.title, table.lead]))]
    for columns in _blocks(widths):
        rule = "-" * len(_GAP.join(" " * widths[i] for i in columns))
        lines += [rule, line(header, columns)]
        for group in table.groups:
            lines.append(f"-- {group.title} ".ljust(len(rule), "-").rstrip() if group.title else rule)
            lines += (line(row, columns) for row in group.rows)
        lines.append(rule)
    return "\n".join([*lines, *map(wrap, table.notes)]) + "\n"


def _blocks(widths: Sequence[int]) -> Iterator[list[int]]:
    block = [0]
    for column in range(1, len(widths)):
        if len(block) > 1 and sum(widths[i] + len(_GAP) for i in block) + widths[column] > TERMINAL_COLUMNS:
            yield block
            block = [0]
        block.append(column)
    yield block


def as_csv(table: Table) -> str:
    """Numbers keep their digits. Text that a spreadsheet would run as a formula gets an apostrophe."""

    def value(cell: Cell) -> float | str:
        return guarded(cell.text) if cell.number is None else cell.number

    grouped = any(group.title for group in table.groups)
    rows = [cells(*table.columns, "group")]
    rows += ([*row, Cell(group.title)] for group in table.groups for row in group.rows)
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows(
        map(value, row if grouped else row[:-1]) for row in rows
    )
    return stream.getvalue()


def as_markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return text.translate(str.maketrans(_MARKDOWN))

    def line(row: Sequence[Cell]) -> str:
        return f"| {' | '.join(f'**{escape(c.text)}**' if c.strong else escape(c.text) for c in row)} |"

    alignment = (":--" if i < table.text_columns else "--:" for i in range(len(table.columns)))
    above = filter(None, [f"### {escape(table.title)}", escape(table.lead)])
    lines = [line(cells(*table.columns)), f"|{'|'.join(alignment)}|"]
    for group in table.groups:
        if group.title:
            lines.append(f"| *{escape(group.title)}* |" + " |" * (len(table.columns) - 1))
        lines += map(line, group.rows)
    return "\n\n".join([*above, "\n".join(lines), *map(escape, table.notes)]) + "\n"


def as_latex(table: Table) -> str:
    """A `table` environment that needs no package."""

    def escape(text: str) -> str:
        return text.translate(str.maketrans(_LATEX))

    def line(row: Sequence[Cell]) -> str:
        return (
            " & ".join(rf"\textbf{{{escape(c.text)}}}" if c.strong else escape(c.text) for c in row) + r" \\"
        )

    count = len(table.columns)
    alignment = ("l" * table.text_columns).ljust(count, "r")
    lines = [r"\begin{table}", r"\centering\small", rf"\begin{{tabular}}{{{alignment}}}", r"\hline"]
    lines.append(line(cells(*table.columns)))
    for group in table.groups:
        lines.append(r"\hline")
        if group.title:
            lines.append(rf"\multicolumn{{{count}}}{{l}}{{\emph{{{escape(group.title)}}}}} \\")
        lines += map(line, group.rows)
    caption = escape(" ".join(filter(None, [f"{table.title}.", table.lead, *table.notes])))
    return "\n".join([*lines, r"\hline", r"\end{tabular}", rf"\caption{{{caption}}}", r"\end{table}"]) + "\n"


FILE_FORMATS: dict[str, Callable[[Table], str]] = {"csv": as_csv, "md": as_markdown, "tex": as_latex}
