"""The reviewed file, as people and spreadsheets leave it."""

import csv
import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phrasemill import PhrasemillError
from phrasemill.synonyms.candidates import Candidate
from phrasemill.synonyms.forms import term_key
from phrasemill.synonyms.review import Review, read_review
from phrasemill.synonyms.terms import Term
from tests.synonyms.commands import read_rules, rows_of, run


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def candidate(first, second, score=0.5):
    return Candidate(
        Term(first, term_key(first), 7), Term(second, term_key(second), 3), "paraphrase", score, ""
    )


def saved(text, encoding="utf-8"):
    Path("review.csv").write_bytes(text.encode(encoding))
    return read_review(Path("review.csv"))


def rules(text, encoding="utf-8"):
    Path("review.csv").write_bytes(text.encode(encoding))
    run("synonyms", "--review", "review.csv", "--rules", "rules.txt")
    return read_rules("rules.txt")


CLEAN = "term,candidate,decision\ncafé,coffee shop,accept\ntea,coffee,reject\nbun,roll,\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace(",", ";").replace("\n", "\r\n"), "cp1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("Our synonyms,,\n,,\n" + CLEAN.replace("\n", ",,\n\n"), "utf-8"),
        (
            ' Decision ,Note,CANDIDATE,Term\nTRUE,"a\nb",coffee shop, café\nFALSE,,coffee,tea\n?,,roll,bun',
            "utf-8",
        ),
    ],
)
def test_only_accepted_rows_become_rules_however_the_file_was_saved(text, encoding):
    assert rules(text, encoding) == ["café => café, coffee shop", "coffee shop => coffee shop, café"]


def test_two_synonyms_of_a_term_do_not_become_synonyms_of_each_other():
    rows = ["MS,multiple sclerosis,yes", "ms,mass spectrometry,One way", "ms,Multiple Sclerosis,y"]
    assert rules("\n".join(["term,candidate,decision", *rows])) == [
        "MS => MS, multiple sclerosis, mass spectrometry",
        "multiple sclerosis => multiple sclerosis, MS",
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("tea,chai,acept", "review.csv:5: 'acept' is not a decision"),
        ("Coffee,tea,accept", "review.csv:5: this row and line 3 both accept and reject"),
        ("plus,++,accept", "review.csv:5: the candidate '\\+\\+' has no letter or digit"),
        ("plus,,accept", "review.csv:5: the candidate '' has no letter"),
        ('"tea,chai,accept', "review.csv:5: its quotes do not pair up"),
    ],
)
def test_a_doubtful_row_stops_the_rules_and_keeps_the_old_ones(rows, message):
    before = rules(CLEAN)
    with pytest.raises(PhrasemillError, match=message):
        rules(CLEAN + rows)
    assert read_rules("rules.txt") == before


def test_an_update_keeps_every_row_column_and_decision():
    review = saved(
        "Checked in May\n"
        "owner;term;candidate;decision;status;score\n"
        "Sales;Automobile;car;accept;new;0,9;beyond the headings\n"
        ";oil;fuel;reject;still proposed;0,4\n"
        "Support;telly;television;accept\n"
    )
    review.update([candidate("war", "conflict"), candidate("car", "automobile", 0.25)])
    title, _, table = review.as_text().partition("\n")
    names = ("owner", "term", "candidate", "decision", "status", "score", "term_count", "")
    assert title == "Checked in May"
    assert [[row[name] for name in names] for row in rows_of(table, ";")] == [
        ["Sales", "Automobile", "car", "accept", "still proposed", "0.250", "3", "beyond the headings"],
        ["", "oil", "fuel", "reject", "no longer proposed", "0,4", "", ""],
        ["Support", "telly", "television", "accept", "", "", "", ""],
        ["", "war", "conflict", "", "new", "0.500", "7", ""],
    ]


def test_no_cell_is_a_formula_or_a_date_and_the_rules_have_the_real_terms():
    review = Review()
    review.update([candidate("=cmd|x", "@sum"), candidate("sept2", "-itis"), candidate("+ve", "1e5")])
    review.set_examples({term_key("sept2"): "- Sept2 binds."})
    rows = rows_of(text := review.as_text())
    assert [row["term"] + row["candidate"] for row in rows] == ["'=cmd|x'@sum", "'sept2'-itis", "'+ve'1e5"]
    assert rows[1]["term_example"] == "'- Sept2 binds."
    assert rules(text.replace(",,paraphrase", ",accept,paraphrase"))[2] == "sept2 => sept2, -itis"


CELLS = st.text(st.sampled_from("ab1'\"=+-@,;\t\n é"), max_size=8).map(str.strip)


@given(rows=st.lists(st.tuples(CELLS, CELLS, CELLS), max_size=5), separator=st.sampled_from(",;"))
def test_writing_and_reading_again_changes_no_cell(rows, separator):
    stream = io.StringIO()
    table = [("term", "candidate", "note", "decision"), *((*row, "no") for row in rows)]
    csv.writer(stream, delimiter=separator, quoting=csv.QUOTE_ALL).writerows(table)
    first = saved(stream.getvalue())
    assert [row.cells for row in saved(first.as_text()).rows] == [row.cells for row in first.rows]
    assert len(first.rows) == len(rows)
    assert not any(
        cell.startswith(("=", "@")) for row in rows_of(first.as_text(), separator) for cell in row.values()
    )


@pytest.mark.parametrize("text", ["", "term,candidate,decision\n", "term,candidate,decision\nbun,roll,\n"])
def test_an_emptied_review_does_not_empty_the_rules(text):
    before = rules(CLEAN)
    with pytest.raises(PhrasemillError, match="no rows"):
        rules(text)
    assert read_rules("rules.txt") == before
