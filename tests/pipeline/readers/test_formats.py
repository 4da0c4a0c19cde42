import io
import json
import textwrap
from typing import get_args

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers import read_file
from phrasemill.pipeline.readers.formats import FORMATS
from phrasemill.pipeline.readers.records import Tally
from phrasemill.settings.corpus import CorpusSettings, FormatName
from phrasemill.text.brackets import read_trees
from phrasemill.text.tokenizer import tokenize
from tests.pipeline.readers.samples import FIRST, SAMPLES, SECOND, conllu, jsonl, read, texts, warc

SAVINGS = {
    "as it is": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "cp1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\r", "").replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\r", "").replace("\n", "\r").encode(),
    "blank lines round it": lambda text: f"\n\n{text}\n\n".encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("kind", SAMPLES)
def test_format_is_told_from_content_however_it_was_saved(kind, saving):
    text, expected = SAMPLES[kind]
    documents, tally = read(SAVINGS[saving](text))
    assert [(document.form, document.text) for document in documents] == expected
    assert "broken record" not in tally.dropped


@pytest.mark.parametrize("kind", SAMPLES)
def test_format_can_be_named(kind):
    text, expected = SAMPLES[kind]
    assert texts(text, format=kind.split()[0]) == [text for _, text in expected]


def test_setting_names_every_format():
    assert set(get_args(FormatName)) == {"auto", *FORMATS}


def test_named_format_overrides_the_content():
    assert texts('{"text": "Hello."}', format="plain") == ['{"text": "Hello."}']


@pytest.mark.parametrize(
    "text",
    [
        "Rain fell, and we left.\nThe sun rose, so we came back.\nIt was late, but warm.",
        "Dear Ann,\nthe text, as you know, is late.\nYours, Bo",
        "(See the note.) Then go on.",
        "{braces} are rare in prose.",
        "[1] A footnote comes first.",
        "<b> is a tag in HTML.",
        "# Notes\n1\tBuy milk",
        "BZh is how bzip2 files start.",
        "PAR1 is a receptor.",
    ],
)
def test_prose_is_not_taken_for_another_format(text):
    assert [found.split() for found in texts(text)] == [text.split()]


def test_ids_name_the_file_and_the_record():
    ids = {kind: [document.id for document in read(SAMPLES[kind][0])[0]] for kind in SAMPLES}
    assert ids["plain"] == ["f"]
    assert ids["jsonl"] == ids["csv"] == ["f:a", "f:b"]
    assert ids["json"] == ["f:1", "f:2"]
    assert ids["mediawiki"] == ["f:Café", "f:Otter"]
    assert ids["vertical"] == ["f:ukwac:http://a.uk/?x=1&y=2", "f:wikipedia:Otter"]


def test_drops_are_counted_by_reason():
    assert read(SAMPLES["wet"][0])[1].dropped == {
        "not a page": 1,
        "menu or heading": 2,
        "boilerplate": 1,
        "other language": 1,
    }
    assert read(SAMPLES["gigaword"][0])[1].dropped == {"headline": 1, "dateline": 1, "not a story": 1}


def test_gigaword_types_are_a_setting():
    assert texts(SAMPLES["gigaword"][0], gigaword_types=["advis"]) == ["Editors: more follows."]


@pytest.mark.parametrize("kind", ["gigaword", "gigaword annotated"])
def test_stories_across_many_blocks(kind):
    text, ((_, expected),) = SAMPLES[kind]
    assert texts(text * 700) == [expected] * 700


def test_story_is_whole_without_its_last_tag():
    assert texts('<DOC id="a" type="story">\n<TEXT>\n<P>\nRain fell.\n</P>\n</TEXT>\n') == ["Rain fell."]


def test_vertical_file_of_mixed_encodings():
    words = [b"caf\xe9", b"\xa35", b"don\x92t", "naïve".encode()]
    data = b'<text id="a&b">\n<s>\n' + b"".join(word + b"\tX\tx\n" for word in words) + b"</s>\n</text>\n"
    (document,), tally = read(data)
    assert (document.id, document.text) == ("f:a&b", "café £5 do n't naïve")
    assert tally.counts == {"cp1252 lines": 3}


@pytest.mark.parametrize("saving", ["utf-16", "crlf", "cr"])
def test_wet_file_that_was_saved_again_and_cut_is_an_error(saving):
    with pytest.raises(PhrasemillError, match="cut short"):
        read(SAVINGS[saving](SAMPLES["wet"][0][:-22]))


@pytest.mark.parametrize(
    ("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8"), ("\r\n", "utf-16"), ("\n", "gb18030")]
)
def test_real_wet_file_reads_the_same_when_saved_again(real_data, line_end, encoding):
    data = (real_data / "formats/commoncrawl-wet/CC-MAIN-2026-12-excerpt.warc.wet").read_bytes()
    saved = data.decode().replace("\r\n", "\n").replace("\n", line_end).encode(encoding)
    assert texts(saved, encoding=encoding if encoding == "gb18030" else "auto") == texts(data) != []


def test_page_may_quote_a_warc_header():
    assert texts(warc("http://a/", f"{FIRST}\nWARC/1.0\nWARC-Type: response\n{SECOND}")) == [
        f"{FIRST}\n{SECOND}"
    ]


def test_unmarked_foreign_paragraph_is_dropped():
    foreign = "Les loutres mangent du poisson le soir et elles dorment pendant toute la journée."
    assert texts(warc("http://a/", f"{foreign}\n{FIRST}", language="")) == [FIRST]


def test_wikiextractor_leftovers():
    lines = [
        "Oban (; born 1794) is a town () in the west.",
        "The area is formula_1 in all. It lies at a depth of . Boats call daily.",
        "History.",
        'It has a <a href="pier">pier</a> &amp; a bay.<br>',
    ]
    block = '<doc id="1" url="u" title="Oban">\nOban\n' + "\n".join(lines) + "\n</doc>"
    assert texts(block) == [
        "Oban (born 1794) is a town in the west.\nBoats call daily.\nIt has a pier & a bay."
    ]


def test_given_tokens_trees_and_raw_text_share_one_spelling():
    raw = "“The well-known non-profit (UK) doesn’t and/or cannot,” it’s said"
    given = "`` The well-known non-profit -LRB- UK -RRB- does n't and\\/or cannot , '' it’s said"
    cut = "\" The well - known non-profit ( UK ) doesn ' t and / or can not , \" it ' s said"
    given, cut = given.split(), cut.split()
    (tree,) = read_trees(texts("(ROOT (S " + " ".join(f"(X {token})" for token in given) + "))"))
    assert texts(conllu(*given)) == texts(conllu(*cut)) == [" ".join(tokenize(raw))]
    assert tree.tokens == tokenize(raw)


def test_split_word_stays_one_phrase_of_its_tree():
    assert texts("(ROOT (NP (DT a) (JJ well-known) (NN otter)))") == [
        "(ROOT (NP (DT a) (ADJP (JJ well) (HYPH -) (JJ known)) (NN otter)))"
    ]


def test_plain_document_is_a_file_a_line_or_a_paragraph():
    text = "One fell.\nTwo fell.\n\n\nThree fell.\n"
    assert texts(text) == ["One fell.\nTwo fell.\nThree fell."]
    assert texts(text, plain_document="line") == ["One fell.", "Two fell.", "Three fell."]
    assert texts(text, plain_document="paragraph") == ["One fell.\nTwo fell.", "Three fell."]


@pytest.mark.parametrize("width", [30, 45, 60, 72, 80, 100, 120])
def test_hard_wrapped_text_gives_the_same_paragraphs(width):
    paragraphs = [
        f"{FIRST} {SECOND} Mr. Ames, a well-known guide from New York, agrees." * n for n in (1, 2, 3)
    ]
    paragraphs = [paragraph.replace("agrees.The", "agrees. The") for paragraph in paragraphs]
    wrapped = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in paragraphs)
    assert texts(wrapped, plain_document="paragraph") == paragraphs
    assert texts(jsonl({"text": wrapped})) == ["\n".join(paragraphs)]
    assert texts(wrapped, line_breaks="keep") == [wrapped.replace("\n\n", "\n")]


@pytest.mark.parametrize(
    "text",
    [
        "the cat sat on the mat all day long\nthe dog lay by the door all night\nthe hen ran off to the barn",
        "Prices rise again in the north\nMinister resigns after the vote\nStorm closes the harbour road",
        f"{FIRST}\n{SECOND}\n{FIRST[:-1]} today.",
    ],
)
def test_lines_that_are_not_wrapped_stay_apart(text):
    assert texts(text) == [text]
    assert texts(text, line_breaks="join") == [text.replace("\n", " ")]


@pytest.mark.parametrize("separator", ["\n", " "])
def test_long_text_file_comes_in_parts_and_loses_nothing(separator):
    sentences = [f"Sentence number {number} is here." for number in range(20_000)]
    documents, _ = read(separator.join(sentences))
    assert len(documents) > 4
    assert len({document.id for document in documents}) == len(documents)
    assert [word for document in documents for word in document.text.split()] == " ".join(sentences).split()


@pytest.mark.parametrize(
    "table",
    [
        f'Reviews of 2024\n\nID;Text\n1;{FIRST}\n;\n2;"{SECOND}"\n',
        f'sep=;\nid;text\n1;{FIRST}\nid;text\n2;"{SECOND}"\n',
        f"text\n{FIRST}\n{SECOND}\n",
        f'7,"{FIRST}"\n8,{SECOND}\n',
        f',stars,opinion\n0,5,"{FIRST}"\n1,4,{SECOND}\n',
        f'title,description,body\nA,Short,"{FIRST}"\nB,Brief,{SECOND}\n',
    ],
)
def test_tables_as_people_save_them(table):
    assert texts(table, "REVIEWS.CSV") == [FIRST, SECOND]


def test_unclear_text_column_names_the_setting():
    table = f"question,answer\n{SECOND},{SECOND[:-1]} too.\n"
    with pytest.raises(PhrasemillError, match=r"'question', 'answer'.*corpus\.text_column"):
        texts(table, "qa.csv")
    with pytest.raises(PhrasemillError, match=r"no column 'anser'.*corpus\.text_column"):
        texts(table, "qa.csv", text_column="anser")
    assert texts(table, "qa.csv", text_column="Question") == texts(table, "qa.csv", text_column=1) == [SECOND]


def test_nested_key_and_list_of_paragraphs():
    records = jsonl({"page": {"parts": [FIRST, SECOND]}, "text": "no"})
    assert texts(records, text_column=["absent", "page.parts"]) == [f"{FIRST}\n{SECOND}"]


def test_json_array_larger_than_one_block():
    records = [{"text": f"Record {number} says [hello], {{twice}}."} for number in range(15_000)]
    assert texts(json.dumps(records)) == [record["text"] for record in records]


def test_parquet():
    buffer = io.BytesIO()
    pq.write_table(pa.table({"id": [7, 8, 9], "content": [FIRST, None, SECOND]}), buffer, row_group_size=2)
    documents, tally = read(buffer.getvalue())
    assert [document[:2] for document in documents] == [("f:7", FIRST), ("f:9", SECOND)]
    assert tally.dropped == {"empty document": 1}
    with pytest.raises(PhrasemillError, match=r"^f: the Parquet file is cut short"):
        read(buffer.getvalue()[:-50])


def test_uncompressed_parquet_is_not_taken_for_text():
    buffer = io.BytesIO()
    pq.write_table(pa.table({"text": [SECOND * 500]}), buffer, compression="none")
    assert texts(buffer.getvalue()) == [SECOND * 500]


def test_real_samples_have_nothing_broken(real_data):
    settings = CorpusSettings(gigaword_types=["story", "multi"])
    found = {}
    for path in (real_data / "formats").glob("*/**/*"):
        if path.is_file() and "index" not in path.name:
            tally = Tally()
            found[path.name] = list(read_file(path, path.name, settings, tally))
            assert found[path.name] or "other language" in tally.dropped, path
            assert "broken record" not in tally.dropped, path
    # One article, annotated in two formats.
    (trees,), (tokens,) = found["GUM_news_crane.ptb"], found["GUM_news_crane.conllu"]
    assert [" ".join(tree.tokens) for tree in read_trees([trees.text])] == tokens.text.split("\n")
