"""Known matches, queries and judgements as users have them."""

import csv
import gzip
import io
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.jobs.judged_queries import read_search
from phrasemill.evaluation.jobs.judgements import read_judgements, read_queries
from phrasemill.evaluation.jobs.known_matches import read_matching
from phrasemill.settings.jobs import MatchingJob, SearchJob
from phrasemill.storage.files import write_text

DICTIONARY = 'id,name\n1,influenza\n1,grippe\n2,common cold\n3,"cancer, lung"\n4,cold\n2,cold\n'
MATCHES = {"the flu": {"1"}, "sniffles": {"2", "4"}, "lung tumour": {"3"}}
QUERIES = {"1": "otter diet", "2": "tea, hot"}
JUDGEMENTS = [("1", "a", 2), ("1", "b", 0), ("2", "c", 1)]


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="file.txt"):
    write_text(Path(name), text)
    return Path(name)


def matching(text, **columns):
    files = {"matches": str(saved(text, "known.csv")), "dictionary": str(saved(DICTIONARY, "names.csv"))}
    job = read_matching(MatchingJob(**files, **columns))
    return dict(zip(job.terms, job.right, strict=True)), job.set_aside


@pytest.mark.parametrize(
    "text",
    [
        "term,id\nthe flu,1\nsniffles,2\nsniffles,4\nlung tumour,3\n",
        "the\xa0flu\t1\nsniffles\t2|4\nlung tumour\t3\n",
        'the flu,Influenza\nsniffles,cold\nlung tumour,"cancer, lung"\n',
        '1,the flu\n"2, 4",sniffles\n3,lung tumour\n',
        "Known matches;;\n;;\nMention;Gold ID;Note\nthe flu;1;sure\n;;\nsniffles;2+4;\nlung tumour;3;ok\n",
        ",vacancyTitle,conceptUri\n1,the flu,1.0\n2,sniffles,2.0\n3,sniffles,4.0\n4,lung tumour,3.0\n",
        'id,query,match\n1,the flu,grippe\n2,sniffles,cold\n3,lung tumour,"cancer, lung"\n',
        'term,name,id\nthe flu,grippe,1\nsniffles,cold,2\nsniffles,cold,4\nlung tumour,"cancer, lung",3\n',
    ],
)
def test_known_matches_give_ids_or_names_in_any_layout(text):
    assert matching(text) == (MATCHES, {})


def test_unusable_matches_are_counted_by_reason():
    found, set_aside = matching("term,id\nflu,1\nflu,1\nflu,9\ngout,9\nmumps,\n,2\nchill,2|77\n")
    assert found == {"flu": {"1"}, "chill": {"2"}}
    assert set_aside == {
        "repeated matches": 1,
        "matches that are not in the dictionary": 3,
        "rows with no match": 1,
        "rows with no term": 1,
    }


def test_columns_that_could_each_be_the_match_must_be_named():
    text = "id_l,title_l,id_r,title_r\n1,influenza,2,the flu\n2,common cold,3,sniffles\n"
    with pytest.raises(PhrasemillError, match=r"not clear which of its columns.*match_column"):
        matching(text)
    assert matching(text, term_column="title_r", match_column=1)[0] == {"the flu": {"1"}, "sniffles": {"2"}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("term,id\nflu,D1\n", "such as 'D1', is an id or a name in names.csv"),
        ("flu\ngout\n", "holds no matches"),
        ("id\n1\n2|4\n3\n", "holds no matches"),
        ("term,id\n", "holds no matches"),
        ("term,id\nflu,1\ntumour, lung,3\n", "known.csv:3: the row has too many cells"),
        ("term,name,label\nflu,grippe,1\nflu,cold,0\n", "marks some rows as false"),
    ],
)
def test_faulty_matches_are_refused(text, message):
    with pytest.raises(PhrasemillError, match=message):
        matching(text)


@given(
    st.lists(st.from_regex(r'x[a-z,;"é]{0,4} ?[a-z,;"]{0,4}x', fullmatch=True), min_size=1, unique=True),
    st.sampled_from(",\t;"),
)
def test_any_terms_that_csv_writes_are_read_back(terms, separator):
    csv.writer(stream := io.StringIO(), delimiter=separator).writerows(
        [("term", "id"), *((t, 3) for t in terms)]
    )
    assert [*matching(stream.getvalue())[0]] == terms


@pytest.mark.parametrize(
    "text",
    [
        '{"_id": "1", "text": "otter diet", "metadata": {}}\n\n{"_id": 2, "text": "tea, hot"}',
        "1\totter diet\n2\ttea, hot\n",
        'query,query_id\notter diet,1\n"tea, hot",2\n',
        "<top>\n<num> Number: 1\n<title> Topic: otter\n diet\n\n<desc> Description:\nFish?\n</top>\n"
        "<TOP><NUM>2</NUM><DESC>tea, hot</DESC></TOP>",
        '<topics><topic number="1"><query>otter diet</query></topic>'
        '<topic number="2"><query>tea&#44; hot</query></topic></topics>',
    ],
)
def test_queries_are_read_in_each_layout(text):
    assert read_queries(saved(text)) == QUERIES


@pytest.mark.parametrize(
    "text",
    [
        "query-id\tcorpus-id\tscore\n1\ta\t2\n1\tb\t0\n2\tc\t1\n",
        "1 0 a 2\n1  0 b\t0\n\n2 0 c 1 \n",
        "1\tQ0\ta\t2\n1\tQ0\tb\t0\n2\tQ0\tc\t1\n",
        "1 a 2\n1 b 0\n2 c 1\n",
        "qid iter docno rel\n1 0 a 2\n1 0 b 0\n2 0 c 1\n",
        "doc_id;relevance;query_id\na;2,0;1\nb;0,0;1\nc;1,0;2\n",
    ],
)
def test_judgements_are_read_in_each_layout(text):
    assert read_judgements(saved(text)) == JUDGEMENTS
    Path("qrels.gz").write_bytes(gzip.compress(text.encode("utf-16")))
    assert read_judgements(Path("qrels.gz")) == JUDGEMENTS


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_queries, "1\ttea\n1\tmilk\n", ":2: two queries have the id '1'"),
        (read_queries, '{"_id": "1", "text": "tea"}\n{"_id": "2", "te', ":2: this is not an object"),
        (read_queries, '{"_id": "1"}', ":1: this is not an object"),
        (read_queries, "<top><num>1<title>tea</top>\n<top><num>2<title>mi", ":2: this topic has no </top>"),
        (read_queries, "\ttea\n2\tmilk\n3\tsoup\n", ":1: this query has no id"),
        (read_queries, "hot tea\nold milk\n", ":1: the row is not an id and a query"),
        (read_judgements, "1 Q0 a 1 13.2 bm25\n", "looks like a run"),
        (read_judgements, "1 0 a 1\n1 0 b 1\n1 0 c\n", ":3: the row has 3 cells"),
        (read_judgements, "1 0 a 1\n1 0 b high\n", ":2: the grade 'high' is not a number"),
        (read_judgements, "query-id\tcorpus-id\tscore\n", "holds no judgements"),
    ],
)
def test_faulty_queries_and_judgements_name_their_line(read, text, message):
    with pytest.raises(PhrasemillError, match=message):
        read(saved(text))


def write_beir(folder, **splits):
    texts = {"a": "Otters eat fish.", "b": "Tea is hot.", "twin": "Tea is hot.", "empty": ""}
    records = [{"_id": key, "title": "Otters" * (key == "a"), "text": text} for key, text in texts.items()]
    saved("\n".join(map(json.dumps, records)), f"{folder}/corpus.jsonl")
    queries = QUERIES | {"3": "", "4": "milk", "5": "never judged"}
    saved("\n".join(json.dumps({"_id": k, "text": t}) for k, t in queries.items()), f"{folder}/queries.jsonl")
    for split, rows in splits.items():
        saved("query-id\tcorpus-id\tscore\n" + rows.replace(" ", "\t"), f"{folder}/qrels/{split}.tsv")


def test_a_beir_folder_joins_titles_and_counts_every_judgement_that_it_cannot_use():
    rows = "1 a 2\n1 a 2\n1 b 0\n1 gone 1\n2 b 1\n2 twin 3\n3 a 1\n4 empty 1\n9 a 1\n"
    write_beir("unzipped/set", test=rows, train="2 a 1\n")
    job = read_search(SearchJob(beir="unzipped"))
    assert job.documents == ["Otters\nOtters eat fish.", "Tea is hot."]
    assert (job.queries, job.gains) == ([*QUERIES.values()], [{0: 2}, {1: 3}])
    assert job.set_aside == {
        "repeated judgements": 1,
        "lower grades of a text judged twice": 1,
        "judgements of a document that is missing or empty": 2,
        "judgements of an empty query": 1,
        "judgements of an unknown query": 1,
        "queries with no relevant document": 1,
    }
    assert read_search(SearchJob(beir="unzipped", split="train")).gains == [{0: 1}]


def test_a_split_or_ids_that_do_not_fit_are_explained():
    write_beir("set", dev="1 A-1 1\n", train="2 a 1\n")
    with pytest.raises(PhrasemillError, match=r"no test.tsv.*dev, train"):
        read_search(SearchJob(beir="set"))
    with pytest.raises(PhrasemillError, match=r"no query is left.*'A-1'.*the first document 'a'"):
        read_search(SearchJob(beir="set", split="dev"))


def test_documents_go_by_their_own_id_their_files_name_or_the_id_that_read_prints():
    saved("<DOC>\n<DOCNO> FT-1 </DOCNO>\n<TEXT>\nOtters eat fish.\n</TEXT>\n</DOC>\n", "docs/a.sgml")
    saved("Tea is hot.", "docs/b.txt")
    saved("id,text\n007,Milk is white.\nFT-1,Rain is wet.\n", "docs/c.csv")
    saved("<top>\n<num> Number: 051\n<title> drinks\n</top>\n", "topics")
    saved("51 0 a.sgml:FT-1 1\n51 0 b 2\n51.0 0 7.0 3\n51 0 FT-1 4\n", "qrels")
    job = read_search(SearchJob(documents="docs", queries="topics", qrels="qrels"))
    assert job.gains == [{0: 1, 1: 2, 2: 3}]
    assert job.set_aside == {"judgements of an id that several documents have": 1}
