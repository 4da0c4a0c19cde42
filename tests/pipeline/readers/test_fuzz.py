"""Whatever the bytes, a reader gives storable documents or one of our errors."""

import csv
import gzip
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers.formats import FORMATS
from phrasemill.text.brackets import read_trees
from phrasemill.text.decoding import decode
from phrasemill.text.delimited import parse_number, split_table
from tests.pipeline.readers.samples import SAMPLES, dump, jsonl, page, read, tarred, texts, zipped

SEEDS = {kind: text.encode() for kind, (text, _) in SAMPLES.items()}
SEEDS |= {"zip": zipped({"a": SEEDS["csv"]}), "tar": tarred({"a": SEEDS["csv"]})[:2048]}
SEEDS["gz"] = gzip.compress(SEEDS["jsonl"], mtime=0)
SEEDS |= {
    "mail": b"From a@b Mon May 3 2021\nSubject: b\nContent-Type: multipart/mixed; boundary=x\n\n--x\n"
    b"Content-Type: text/html; charset=cp1250\nContent-Transfer-Encoding: base64\n\nPHA+UmFpbi4=\n--x--\n",
    "subtitles": b"1\n00:00:01,000 --> 00:00:03,000\n<i>Rain</i>\n\n2\n00:03.100 --> 00:05.000\n- fell.\n",
    "html": b"<nav><a href=a>A</a></nav><main><pre><code>x</code></pre><td>Rain<br>fell.</main>",
    "markdown": b"---\na: b\n---\n# A\n\n*Rain* [fell](x).\n\n```\nx\n```\n|a|b|\n|-|-|\n|c|d|\n",
}
SYNTAX = (
    "{{ }} [[ ]] {| |} | = == '' ''' <ref> </ref> <!-- <nowiki> &#0; &#xD800; \\ud800 ( ) \" , ; < > { } [ ] "
    "{{convert| {{date| {{lang| * : 1 ² -LRB- <P> </DOC> </s> \u200b \xa0 \x85 \u2028 \0 é . '"
)
MARKS = [*SYNTAX.split(" "), " ", "\n", "\n\n", "\t", "\r", "Word "]
INSERTS = st.sampled_from([mark.encode() for mark in MARKS]) | st.binary(max_size=3)
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), INSERTS), min_size=1, max_size=5)
WORDS = st.text("abé’\"',;|\t ", min_size=1, max_size=12).map(lambda text: f"x{text}y")


def check(data, **chosen):
    try:
        documents, _ = read(data, **chosen)
    except PhrasemillError:
        return
    for document in documents:
        assert (document.id + document.text).encode()
        assert document.words > 0
        assert all(line and line == " ".join(line.split()) for line in document.text.split("\n"))
        if document.form == "trees":
            assert sum(len(tree.tokens) for tree in read_trees(document.text.split("\n"))) == document.words


@pytest.mark.parametrize("kind", SEEDS)
@settings(max_examples=40)
@given(edits=EDITS, forced=st.booleans())
def test_damaged_sample(kind, edits, forced):
    data = SEEDS[kind]
    for where, removed, inserted in edits:
        at = int(where * len(data))
        data = data[:at] + inserted + data[at + removed :]
    name = kind.split()[0]
    check(data, format=name if forced and name in FORMATS else "auto")


@pytest.mark.parametrize("space", ["\x85", "\xa0", "\x01"])
def test_odd_space_in_a_tree(space):
    assert texts(f"(ROOT (NP (DT a) (NN{space}cat)))", format="penn") == ["(ROOT (NP (DT a) (NN cat)))"]


@given(st.lists(st.sampled_from([mark for mark in MARKS if mark != "\0"]), max_size=40))
def test_any_wikitext(marks):
    (survivor,) = texts(dump(page("A", "".join(marks)), page("B", "Rain fell.")))[-1:]
    assert survivor == "Rain fell."


@given(st.lists(WORDS, min_size=1, max_size=5))
def test_json_text_comes_back(records):
    assert texts(jsonl(*({"text": text} for text in records))) == [" ".join(text.split()) for text in records]


@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_rows_of_the_csv_module_come_back(rows, separator):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator="\n").writerows([("id", "text"), *rows])
    table = split_table(buffer.getvalue().split("\n"), is_header=lambda cells: "text" in cells)
    assert [tuple(row.cells) for row in table.rows] == [("id", "text"), *rows]


@given(st.text("ab é£’“”€\n", max_size=30), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
def test_text_decodes(text, encoding):
    assert decode(text.encode(encoding), "f") == text


def test_cp1252_that_looks_like_utf8():
    assert decode("“CAFÉ” and “café…”".encode("cp1252"), "f") == "“CAFÉ” and “café…”"
    assert decode(b"caf\xe9 \xa35 don\x92t " + "naïve".encode(), "f") == "café £5 don’t naïve"


def test_quotes_in_a_tsv_file_that_no_spreadsheet_wrote():
    rows = split_table(['"Go\t1', 'he said "no"\t2', '"Yes," I said\t3']).rows
    assert [row.cells[0] for row in rows] == ['"Go', 'he said "no"', '"Yes," I said']


def test_numbers():
    assert list(map(parse_number, ["3,5", " -2.50 ", "1e2", "nan", "1,2,3", ""])) == [
        3.5,
        -2.5,
        100,
        None,
        None,
        None,
    ]
