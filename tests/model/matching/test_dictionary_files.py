import csv
import io
import lzma

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phrasemill import PhrasemillError
from phrasemill.model.matching.dictionary import Entry
from phrasemill.model.matching.dictionary_files import read_dictionary

DRINKS = {"07": ["tea", "chai", "cha"], "08": ["coffee"]}


@pytest.fixture
def read(tmp_path):
    def read(name, content, *columns):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_dictionary(tmp_path / name, *columns)

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rows.csv", "id,name\n07,tea\n08,coffee\n07,chai\n07,cha\n07,tea\n"),
        ("bars.csv", "Our drinks\r\n\r\nName;ID;Synonyms\r\ntea;07;chai | cha\r\ncoffee;08;\r\n"),
        ("semicolons.tsv", "DrinkName\tDrinkID\tAliases\ntea\t07\tchai; cha\ncoffee\t08\n"),
        ("esco.csv", 'conceptType,conceptUri,preferredLabel,altLabels\nx,07,tea,"chai\ncha"\nx,08,coffee,\n'),
        ("pandas.csv", ",code,title,synonyms\n0,07,tea,\"['chai', 'cha']\"\n1,08,coffee,[]\n"),
        ("numpy.csv", "id,name,synonyms\n07,tea,['chai' 'cha']\n08,coffee,[None]\n"),
        ("nulls.csv", 'id,name,synonyms\n07,tea,"[ ""chai"", null, ""cha"" ]"\n08,coffee,NULL\n'),
        ("wide.csv", "product_id,title,synonym 1,synonym 2\n07,tea,chai,cha\n08,coffee,,\n"),
        ("joined.csv", "id,name,synonyms\n07,tea,chai|cha\nid,name,synonyms\n08,coffee,\n"),
        ("a.jsonl", '{"id":"07","name":"tea","synonyms":["chai","cha"]}\n\n{"id":"08","name":"coffee"}\n'),
        ("a.json", '[{"id":"07","name":"tea","aliases":["chai","cha"]},\n{"id":"08","name":"coffee"}]'),
        ("medic.txt", "07|70||tea|chai|cha\n\n08||coffee\n"),
        ("rows.csv.xz", lzma.compress(b"id,name\n07,tea\n08,coffee\n07,chai\n07,cha\n")),
    ],
)
def test_each_layout_gives_the_same_names_by_id(read, name, content):
    assert read(name, content).names_by_id() == DRINKS


def test_a_lists_names_are_their_own_ids(read):
    dictionary = read("list.txt", "tea\n\nname, first\ntea\n")
    assert dictionary.names_by_id() == {"tea": ["tea"], "name, first": ["name, first"]}
    assert (dictionary.has_ids, dictionary.headings) == (False, [])


def test_other_columns_and_other_ids_are_kept(read):
    assert read("medic.txt", "D1|600|601||Gout\n").entries == [Entry("D1", "Gout", (), ("600", "601"))]
    [entry] = read("a.csv", "name,parent_id,,note,note\ntea,3,x,hot,green\n").entries
    assert entry == Entry(
        "tea", "tea", (), (), {"parent_id": "3", "column_3": "x", "note": "hot", "column_5": "green"}
    )


def test_columns_can_be_chosen_or_turned_off(read):
    assert read("a.tsv", "tea\t07\tchai|cha\ncoffee\t08\n", "1", "2", ["3"]).names_by_id() == DRINKS
    [entry] = read("a.csv", "id,name,synonyms\n1,tea,chai\n", "name", "none", ["none"]).entries
    assert entry == Entry("tea", "tea", columns={"id": "1", "synonyms": "chai"})


def test_the_account_gives_the_columns_and_the_gaps(read):
    account = read("a.csv", "id,name,aliases\n1,tea,chai\n2,,java\n,milk,\n").account
    assert account.endswith(
        "3 terms of 2 ids from the column 'name', ids from 'id', synonyms from 'aliases', "
        "starting with 'tea'; 1 rows without a name were skipped; 1 rows without an id have their name as one"
    )


def test_a_placeholder_for_an_id_joins_no_entries(read):
    assert [*read("a.csv", "id,name\n#N/A,tea\n#N/A,milk\nNA,Namibia\n").names_by_id()] == [
        "tea",
        "milk",
        "NA",
    ]


def test_synonyms_that_commas_may_separate_are_counted(read):
    account = read("a.csv", 'name,synonyms\ntea,"chai, cha"\ncoffee,"java|bean, roast"\n').account
    assert "1 cells of synonyms were not split at their commas" in account


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,name,title\n1,Ann,Dr\n", "several columns .*--candidate-column"),
        ("a.csv", "1,brand name\n2,tea\n", "several columns"),
        ("a.csv", "x,tea\ny,title\nz,milk\n", "several columns"),
        ("a.csv", "sku,code,name\n1,2,tea\n", r"may hold the ids \(sku \| code\)"),
        ("a.jsonl", '{"name": "tea"}\n{"name": \n', r"a\.jsonl:2: not JSON"),
        ("a.jsonl", '{"name": "tea"}\n3\n', "not every record is an object"),
        ("a.jsonl", '{"a": "tea", "b": "x"}\n', "several fields"),
        ("medic.txt", "D1||Gout\nD2||Acne\nD3\n", r"medic\.txt:3: this line is unlike"),
        ("a.csv.xz", lzma.compress(b"tea\n" * 99)[:-9], "cannot be read"),
        ("a.csv", "id,name\n", "no terms"),
        ("a.csv", "sku,name\n4.00638E+12,tea\n4.00638E+12,coffee\n", "has rounded long ids"),
        ("a.csv", "store_id,item_id,name\n1,7,tea\n1,8,coffee\n", r"the ids \(store_id \| item_id\)"),
        ("a.csv", "sku,description,brand_name\n1,tea,Acme\n2,coffee,Acme\n", "1 different names for 2 ids"),
        ("a.json", '{"id":{"0":1,"1":2},"name":{"0":"tea","1":"coffee"}}', 'orient="records"'),
    ],
)
def test_an_unclear_dictionary_is_refused(read, name, content, cause):
    with pytest.raises(PhrasemillError, match=cause):
        read(name, content)


NAMES = st.text('ab,;"é =', min_size=1, max_size=6).map(str.strip).filter(bool)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["1", "01", "x"]), NAMES), min_size=1, max_size=6))
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, pairs):
    csv.writer(text := io.StringIO()).writerows([("id", "name"), *pairs])
    (path := tmp_path_factory.getbasetemp() / "written.csv").write_bytes(text.getvalue().encode())
    assert [(entry.id, entry.name) for entry in read_dictionary(path).entries] == pairs
