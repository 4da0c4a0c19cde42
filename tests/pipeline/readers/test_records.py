"""Finding the text in tables and JSON."""

import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers import json_stream, workbooks
from tests.pipeline.readers.samples import FIRST, SECOND, jsonl, read, texts, zipped

BOTH = [FIRST, SECOND]
RECORDS = [{"id": 7, "text": FIRST}, {"id": 8, "text": SECOND}]


def parquet(**columns):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer)
    return buffer.getvalue()


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


LAYOUTS = {
    "wrapped": {"description": "Local news", "data": RECORDS},
    "wrapped, with a long description": {"description": f"{SECOND} " * 9, "data": RECORDS},
    "wrapped, with a text of its own": {"text": "Local news", "items": RECORDS},
    "wrapped strings": {"description": "Local news", "data": BOTH},
    "strings": BOTH,
    "pandas columns": {"id": {"0": 7, "1": 8}, "text": {"0": FIRST, "1": SECOND}},
    "pandas, one column": {"opinion": {"0": FIRST, "1": SECOND}},
    "pandas, named rows": {"stars": {"a": 1, "b": 2}, "text": {"a": FIRST, "b": SECOND}},
    "pandas series": {"0": FIRST, "1": SECOND},
    "pandas index": {"0": RECORDS[0], "1": RECORDS[1]},
    "pandas split": {"columns": ["id", "text"], "index": [0, 1], "data": [[7, FIRST], [8, SECOND]]},
    "pandas table": {"schema": {"fields": [{"name": "id"}, {"name": "text"}]}, "data": RECORDS},
    "pandas values": [[7, FIRST], [8, SECOND]],
    "lists by column": {"label": ["a", "b"], "text": BOTH},
    "keyed by name": {"cafe": RECORDS[0], "otter": RECORDS[1]},
    "keyed by file": {"cafe.txt": FIRST, "otter.txt": SECOND},
    "years": {"2020": RECORDS[:1], "2021": RECORDS[1:]},
    "pages": [{"data": [record], "meta": {"next": "a"}} for record in RECORDS],
    "splits": {"train": RECORDS[:1], "test": RECORDS[1:]},
    "search hits": {
        "took": 3,
        "hits": {"total": 2, "hits": [{"_id": "a", "_source": {"body": t}} for t in BOTH]},
    },
    "forum listing": {"data": {"children": [{"data": {"title": "A day out", "selftext": t}} for t in BOTH]}},
    "reading comprehension": {
        "version": "v2",
        "data": [{"title": "A", "paragraphs": [{"context": t, "qas": [{"question": "Who?"}]}]} for t in BOTH],
    },
    "rendered fields": [
        {"title": {"rendered": "A day"}, "content": {"rendered": f"<p>{t}</p>"}} for t in BOTH
    ],
    "missing values": [{"text": t, "score": float("nan"), "big": 2**70} for t in BOTH],
}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_record_is_a_document_wherever_it_lies(layout, indent):
    assert texts(json.dumps(LAYOUTS[layout], indent=indent), "f.json") == BOTH


@pytest.mark.parametrize("layout", ["wrapped", "pandas columns", "pandas split", "lists by column", "splits"])
def test_column_can_be_named_in_any_layout(layout):
    assert texts(json.dumps(LAYOUTS[layout]), text_column="text") == BOTH


def test_records_far_into_a_large_object(monkeypatch):
    monkeypatch.setattr(json_stream, "_BLOCK_CHARACTERS", 101)
    lines = [f'Record {number} says "[hi]", \\{{twice\\}}.' for number in range(500)]
    by_column = {name: dict(enumerate(cells)) for name, cells in {"id": range(500), "text": lines}.items()}
    assert texts(json.dumps(by_column)) == lines
    assert texts(json.dumps({"users": list(range(500)), "data": [{"body": line} for line in lines]})) == lines


def test_json_as_people_type_it():
    text = '```json\n// mine\n[{"text": "One\tfell, NaN // ok.",},\n{"text": "Two \\ud83d fell."},\n]\n```'
    assert texts(text) == ["One fell, NaN // ok.", "Two fell."]


def test_objects_one_after_another():
    assert texts("\n".join(json.dumps(record, indent=1) for record in RECORDS)) == BOTH


@pytest.mark.parametrize(
    "record",
    [
        {
            "title": "Oban",
            "text": f"{FIRST}\n{SECOND}",
            "tags": ["sea", "west coast"],
            "replies": [{"text": "Nice one"}],
        },
        {"title": "Oban", "paragraphs": BOTH},
    ],
)
def test_file_that_is_one_record(record):
    assert texts(json.dumps(record, indent=2)) == [f"{FIRST}\n{SECOND}"]


def test_article_is_not_lost_to_its_comments():
    documents, tally = read(
        json.dumps({"text": f"{FIRST} " * 9, "comments": [{"text": f"{n} {FIRST}"} for n in range(99)]})
    )
    assert [document.text for document in documents] == [" ".join([FIRST] * 9)]
    assert "without 'comments.text'" in next(iter(tally.counts))


def test_unclear_list_is_an_error_that_names_the_candidates():
    data = json.dumps({"questions": [{"q": FIRST}], "answers": [{"a": FIRST}, {"a": SECOND}]})
    with pytest.raises(PhrasemillError, match=r"'questions', 'answers'.*corpus\.text_column"):
        read(data)
    assert texts(data, text_column="answers.a") == texts(data, text_column="answers[].a") == BOTH


@pytest.mark.parametrize(
    "record",
    [
        {"system": "Be helpful.", "turns": [{"from": "a", "value": FIRST}, {"from": "b", "value": SECOND}]},
        {"messages": [{"role": "user", "content": FIRST}, {"role": "bot", "content": [{"text": SECOND}]}]},
        {"id": 1, "sections": [{"heading": "One", "paragraphs": [FIRST]}, {"paragraphs": [SECOND]}]},
        {"id": 1, "pages": {"1": FIRST, "2": SECOND}},
        {"id": 1, "turns": repr(BOTH)},
    ],
)
def test_prose_inside_lists(record):
    assert texts(jsonl(record, record)) == [f"{FIRST}\n{SECOND}"] * 2
    assert "\n".join(texts(jsonl(record))) == f"{FIRST}\n{SECOND}"


def test_cut_text_gives_way_to_the_whole():
    whole = {"full_text": FIRST}
    documents, tally = read(
        jsonl(
            {"text": SECOND},
            {"text": f"{FIRST[:50]}… https://t.example/a", "extended_tweet": whole},
            {"text": f"RT @ann: {FIRST[:60]}…", "retweeted_status": {"extended_tweet": whole}},
            {"text": FIRST[:30], "extended_tweet": whole},
            {"text": "Well...", "reply": "Well..."},
        )
    )
    assert [document.text for document in documents] == [SECOND, FIRST, FIRST, FIRST, "Well..."]
    assert tally.counts["cut texts taken whole from 'extended_tweet.full_text'"] == 2


@pytest.mark.parametrize(
    "data",
    [
        jsonl({"title": "Oban", "text": FIRST}, {"title": None, "text": SECOND}),
        f'title,text\nOban,"{FIRST}"\n,{SECOND}\n',
        json.dumps({"title": {"0": "Oban", "1": None}, "text": {"0": FIRST, "1": SECOND}}),
        parquet(title=["Oban", None], text=BOTH),
        workbook(Notes=[["Title", "text"], ["Oban", FIRST], [None, SECOND]]),
    ],
    ids=["jsonl", "csv", "json", "parquet", "xlsx"],
)
def test_choice_is_reported_and_columns_can_be_joined(data):
    documents, tally = read(data)
    assert [document.text for document in documents] == BOTH
    note = "records read from 'text' without 'title' (corpus.text_column=title+text joins them)"
    assert {name.lower(): count for name, count in tally.counts.items()} == {note: 2}
    assert texts(data, text_column="title+text") == [f"Oban\n{FIRST}", SECOND]


def test_text_that_every_record_repeats_is_not_the_prose():
    assert texts(jsonl(*({"text": "Be helpful.", "turns": [{"value": text}]} for text in BOTH))) == BOTH


def test_each_record_takes_the_first_column_that_it_has():
    assert texts(jsonl({"a": FIRST, "b": "No."}, {"b": SECOND}), text_column=["a", "b"]) == BOTH


TOKENS, TAGS = (
    ["The", "well-known", "mill", "did", "n't", "reopen", "."],
    ["DT", "JJ", "NN", "VB", "RB", "VB", "."],
)


@pytest.mark.parametrize(
    "data",
    [
        parquet(tokens=[TOKENS]),
        parquet(id=["a"], tags=[TAGS], tokens=[TOKENS]),
        parquet(sentences=[[TOKENS]]),
        jsonl(TOKENS, TOKENS),
        jsonl({"toks": TOKENS, "labels": [0] * 7}),
        jsonl(*[{"words": [{"text": token, "start": 1} for token in TOKENS]}] * 2),
        f'id,tokens\n1,"{TOKENS}"\n'.replace('"n\'t"', '""n\'t""'),
        "id,tokens\n1,['The' 'well-known' 'mill' 'didn’t' 'reopen' '.']\n",
    ],
    ids=range(8),
)
def test_list_of_tokens_is_one_sentence(data):
    assert read(data)[0][0][1:3] == ("The well - known mill did n't reopen .", "tokens")


def test_tokens_of_a_whole_document_are_cut_into_sentences():
    tokens = ["It", "fell", ".", "We", "said", '"', "oh", "!", '"']
    assert texts(parquet(tokens=[tokens])) == ['It fell .\nWe said " oh ! "']


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("red running shoes\nwireless headphones\n", ["red running shoes", "wireless headphones"]),
        ("shoes\nwireless headphones\n", ["shoes", "wireless headphones"]),
        ("red shoes\nboots, black\nhat, wool, blue\n", ["red shoes", "boots, black", "hat, wool, blue"]),
        ('"boots, black"\nred shoes\n', ["boots, black", "red shoes"]),
        ("boots, black\nhat, blue\n", ["boots, black", "hat, blue"]),
        ("Product name\nred shoes\nblue hat\n", ["red shoes", "blue hat"]),
        (
            "red running shoes,footwear\nwireless headphones,audio\n",
            ["red running shoes", "wireless headphones"],
        ),
        ("item,price\nred running shoes,40\nblue wool hat,12\n", ["red running shoes", "blue wool hat"]),
        ("red shoes\nreview\nblue hat\n", ["red shoes", "review", "blue hat"]),
        (f"Feedback\n{FIRST}\n", [FIRST]),
        (f"When,What did you think of the tour?\n1/2/2021,{SECOND}\n", [SECOND]),
        (f"Great story\n{SECOND}\n", ["Great story", SECOND]),
    ],
)
def test_first_row_is_a_header_only_on_evidence(table, expected):
    assert texts(table, "f.csv") == expected


def test_table_of_numbers_is_refused():
    for table in ("a,b\n1,2\n3,4\n", "1.5\n2.5\n"):
        with pytest.raises(PhrasemillError, match=r"^f\.csv: no column holds running text"):
            read(table, "f.csv")


def test_workbook():
    data = workbook(
        About=[["Exported from the shop"]],
        Totals=[["year", "sum"], [2024, 3]],
        Spring=[["Reviews of spring"], [], ["stars", "opinion"], [5, f"{FIRST}_x000D_"], [1, "#N/A"]],
        Autumn=[["id", "Comment"], [9, SECOND]],
    )
    documents, tally = read(zipped({"a.xlsx": data}))
    assert [document[:2] for document in documents] == [("f/a.xlsx:Spring!4", FIRST), ("f/a.xlsx:9", SECOND)]
    assert tally.dropped == {
        "note beside a table": 1,
        "sheet without text": 1,
        "title above a table": 1,
        "empty document": 1,
    }
    with pytest.raises(PhrasemillError, match="cut short"):
        read(data[:-100])


def test_workbook_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_STRINGS_BYTES", 10)
    data = zipped({"xl/workbook.xml": "<a/>", "xl/sharedStrings.xml": "<sst>" + "<si/>" * 9 + "</sst>"})
    with pytest.raises(PhrasemillError, match="save its sheets as CSV"):
        read(data)


KEYS = st.sampled_from(["text", "data", "columns", "id", "0", "1", "item", "a.b", "", "*"])
VALUES = st.recursive(
    st.sampled_from([None, 1, 2.5, True, "", "word", SECOND, "['a', 1]"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=12,
)


@given(VALUES, st.sampled_from([[], ["text"], ["data.text+id", "1"]]))
def test_any_json_gives_documents_or_one_of_our_errors(value, chosen):
    for data, name in ((json.dumps(value), "f.json"), (jsonl(value, value), "f.jsonl")):
        try:
            assert all(texts(data, name, text_column=chosen))
        except PhrasemillError as error:
            assert error.place.startswith(name)  # noqa: PT017


def test_system_turn_is_dropped_only_where_it_is_repeated():
    turns = [("Be helpful.", FIRST), ("Be helpful.", SECOND), (FIRST, SECOND)]
    chats = [
        {"messages": [{"role": "system", "content": a}, {"role": "user", "content": b}]} for a, b in turns
    ]
    documents, tally = read(jsonl(*chats))
    assert [document.text for document in documents] == [FIRST, SECOND, f"{FIRST}\n{SECOND}"]
    assert tally.dropped == {"repeated system prompt": 2}


def test_styled_pieces_of_a_message_are_one_text():
    pieces = ["The mill re", {"type": "bold", "text": "opened"}, " in March."]
    assert texts(jsonl({"text": FIRST}, {"text": pieces})) == [FIRST, "The mill reopened in March."]
