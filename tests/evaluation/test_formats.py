import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from phrasemill.evaluation.report.formats import as_csv, as_latex, as_markdown, as_text
from phrasemill.evaluation.report.table import Cell, Group, Table, figure
from phrasemill.text.delimited import parse_number
from phrasemill.text.spreadsheets import unguarded


def table_with(word):
    return Table("t", "Title", ["word", "change"], [Group("", [[Cell(word), figure(-1.25, "+.1f")]])])


@given(st.one_of(st.text(), st.sampled_from(["=SUM(A1)", "+1+1", "-2+3", "@cmd", " =1", "\t=1", "a\r=1"])))
def test_no_word_becomes_a_formula_and_numbers_stay_numbers(word):
    _, (cell, number) = csv.reader(io.StringIO(as_csv(table_with(word)), newline=""))
    assert unguarded(cell) == word.replace("\r", " ")
    assert not cell.lstrip().startswith(("=", "+", "-", "@")) or parse_number(cell) is not None
    assert number == "-1.25"


def test_markup_in_a_word_is_escaped():
    assert "| &lt;b&gt;a\\|b\\_ | -1.2 |" in as_markdown(table_with("<b>a|b_"))
    assert r"\textbackslash{}input\{x\} 5\% \& PRP\$ & -1.2 \\" in as_latex(
        table_with("\\input{x} 5% & PRP$")
    )


def test_a_wide_table_continues_below_with_its_row_names():
    columns = [f"column-{number:02}" for number in range(15)]
    text = as_text(
        Table("t", "Title", ["model", *columns], [Group("", [[Cell("ours"), *map(figure, range(15))]])])
    )
    assert max(map(len, text.splitlines())) <= 100
    rows = [line.split()[1:] for line in text.splitlines() if line.startswith("ours")]
    assert [float(value) for row in rows for value in row] == list(range(15))
