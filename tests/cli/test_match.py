import csv
import io
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

import phrasemill
from phrasemill import PhrasemillError
from phrasemill.cli import query
from tests.model.toy import save_toy


@pytest.fixture(autouse=True)
def _models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_toy(Path("sum"))


def run(*arguments, stdin=None, status=0):
    result = CliRunner().invoke(query.app, arguments, input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def matched(*arguments, **options):
    return list(csv.reader(io.StringIO(run("match", "sum", *arguments, **options).stdout)))[1:]


def write(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def test_match_keeps_a_row_for_every_term():
    write("topics.txt", "Dessert\n\nWar, armed\nPetroleum cost\n")
    rows = matched("-", "topics.txt", "--threshold=0.2", stdin="civil war\n oil zzqx prices \nred\nqqq\n")
    assert [[term, match, unknown] for term, match, _, unknown, _ in rows] == [
        ["civil war", "War, armed", ""],
        ["oil zzqx prices", "Petroleum cost", "zzqx"],
        ["red", "", ""],
        ["qqq", "", "qqq"],
    ]
    assert float(rows[0][2]) == pytest.approx(
        phrasemill.load("sum")
        .match(["civil war"], ["Dessert", "War, armed", "Petroleum cost"])[0][0]
        .similarity,
        abs=1e-4,
    )


def test_match_writes_json_and_files():
    write("terms.txt", "war\nice\n")
    run("match", "sum", "terms.txt", "terms.txt", "-n", "2", "--json", "-o", "out.json")
    answer = json.loads(Path("out.json").read_text())
    assert [(row["term"], row["unknown_words"]) for row in answer] == [("war", []), ("ice", [])]
    assert [(row["matches"][0]["text"], row["matches"][0]["similarity"]) for row in answer] == [
        ("war", 1),
        ("ice", 1),
    ]


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ('id,Topic name\n1,"war, civil"\n2,ice\n3,\n', "topic_name"),
        ("Our topics\r\n\r\nid;name\r\n1;war, civil\r\n2;ice\r\n", "name"),
        ("1\twar, civil\n2\tice\n", "2"),
        ("name\nwar, civil\nice\n", "name"),
        ("war, civil\nice\n", None),
        ('"war, civil",,\nice,,\n', None),
    ],
)
def test_terms_come_from_a_tables_column(table, column):
    option = ["--term-column", column] if column else []
    rows = matched(write("terms.csv", table, "utf-8-sig"), write("topics.txt", "war"), *option)
    assert [row[0] for row in rows] == ["war, civil", "ice"]


@pytest.mark.parametrize("table", ["D1\twar\nD2\tice\n", "1,war\n2,ice\n", "name;category\nwar;a\nice;b\n"])
def test_a_table_is_not_taken_for_a_list_whatever_its_name(table):
    write("topics.txt", "war")
    with pytest.raises(PhrasemillError, match="several columns"):
        matched(write("terms.txt", table), "topics.txt")
    with pytest.raises(PhrasemillError, match="several columns"):
        matched("-", "topics.txt", stdin=table)


def test_a_lists_terms_may_hold_commas():
    terms = ["war, civil", "1,000 cars", "2,4-D", "ice, cream"]
    assert [row[0] for row in matched(write("terms.txt", "\n".join(terms)), "terms.txt")] == terms


def test_match_says_what_it_read():
    write("terms.csv", "Query\nwar\n")
    write("topics.csv", "id,Topic\n1,ice\n2,oil\n")
    notes = run("match", "sum", "terms.csv", "topics.csv", "--candidate-column=topic").stderr
    assert "2 terms from whole lines, starting with 'Query'; if that is a heading" in notes
    assert "2 terms from the column 'Topic', ids from 'id', starting with 'ice'\n" in notes


@pytest.mark.parametrize(
    ("table", "option", "cause"),
    [
        ("id,name\n1,war\n", [], r"several columns \(id \| name\); choose one with --term-column"),
        ("id,name\n1,war\n", ["--term-column=title"], "no column 'title'"),
        ("id,name\n1,war\n", ["--term-column=3"], "no column '3'"),
        ("id,name\n1,war, civil\n2,ice\n3,oil\n", ["--term-column=name"], "terms.csv:2"),
        ('id,name\n1,"war\n2,ice\n', ["--term-column=name"], "terms.csv:2"),
        ("name,checked\nwar,\nice,\noil,\ntea,yes\n", [], "several columns"),
        ('"name"\n"1","war"\n"2","ice"\n', ["--term-column=name"], "terms.csv:2"),
        ("1,war,x\n2,war, civil,y\n3,oil,z\n", ["--term-column=3"], "terms.csv:2"),
        (",0\n0,war\n1,ice\n", ["--term-column=1"], "holds only numbers"),
        ("\n \n", [], "no terms"),
    ],
)
def test_an_unclear_table_is_refused(table, option, cause):
    with pytest.raises(PhrasemillError, match=cause):
        matched(write("terms.csv", table), write("topics.txt", "war"), *option)


def test_no_cell_of_a_match_is_a_formula():
    terms = ["=1+1", "+war", "-war", "@war", 'a "war", civil']
    rows = matched(write("terms.txt", "\n".join(terms)), "terms.txt")
    assert [row[0] for row in rows] == [row[1] for row in rows] == [*(f"'{t}" for t in terms[:4]), terms[4]]
    assert rows[0][3] == "'= 1 + 1"


def test_each_id_comes_once_with_its_columns():
    write("terms.csv", "id,query\n007,red car\n008,qqq\n")
    rows = [
        "id,name,margin,note",
        "1,red car,5%,=A1",
        "1,red cars,6%,",
        "2,red car,-7.5,b",
        "3,red truck,8%,c",
        "4,blue truck,9%,d",
    ]
    printed = run(
        "match", "sum", "terms.csv", write("cars.csv", "\n".join(rows)), "-n3", "--term-column=query"
    ).stdout
    assert printed.startswith("term,match,similarity,unknown_words,margin,id,match_margin,note,term_id\n")
    *found, missing = csv.DictReader(io.StringIO(printed))
    assert {(row["id"], row["match"], row["match_margin"], row["note"], row["term_id"]) for row in found} == {
        ("1", "red car", "5%", "'=A1", "007"),
        ("2", "red car", "-7.5", "b", "007"),
        ("3", "red truck", "8%", "c", "007"),
    }
    assert (found[0]["similarity"], found[0]["margin"]) == ("1.0000", "0.0000")
    assert [*filter(None, missing.values())] == ["qqq", "qqq", "008"]


def test_a_match_by_a_synonym_gives_the_name_and_the_synonym():
    write("drinks.csv", "name,synonyms\ntea,chai|cha\ncoffee,java\n")
    [[_, name, score, _, _, synonym]] = matched("-", "drinks.csv", stdin="Java")
    assert (name, score, synonym) == ("coffee", "1.0000", "java")


def test_both_lists_cannot_be_standard_input():
    with pytest.raises(PhrasemillError, match="only one of the two"):
        matched("-", "-", stdin="war")


def test_half_of_an_emoji_in_json_does_not_stop_the_output():
    run("match", "sum", "-", write("names.jsonl", '{"name": "war \\ud83d"}'), "-o", "out.csv", stdin="war")
    assert "war,war ?,1.0000" in Path("out.csv").read_text()
