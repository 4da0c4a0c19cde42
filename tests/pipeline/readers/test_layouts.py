"""Files that are not running text, and bytes that are not text."""

import pytest

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers.strays import is_stray
from tests.pipeline.readers.samples import FIRST, SECOND, dump, jsonl, page, read, texts

REFUSED = [
    ("a chat", "5/7/21, 6:13 AM - Bo: hello\n5/7/21, 6:14 AM - Ann: are you coming to the mill today?\n"),
    ("a chat", "[07.05.21, 18:13:05] Bo: hello there\n[07.05.21, 18:14:00] Ann: hello to you\n"),
    ("a chat", "[12:01] <bo> is the build green\n[12:02] <ann> not yet\n"),
    ("a chat", "Bo (10:01 AM): is the build green\nAnn (10:02 AM): not yet\n"),
    ("a chat", f"Ann Lee  00:01\n{FIRST}\n\nBo  00:15\n{SECOND}\n"),
    ("a log", "2021-05-07 06:13:01,120 INFO worker started\n2021-05-07 06:13:02,007 WARN disk is full\n"),
    ("a log", "May  7 06:13:01 web sshd[41]: session opened\nMay  7 06:13:09 web sshd[41]: session closed\n"),
    ("a log", '192.0.2.1 - - [07/May/2021:06:13:01 +0000] "GET / HTTP/1.1" 200 5\n' * 3),
    ("MEDLINE", f"PMID- 1\nTI  - Mink.\nAB  - Mink ate voles.\n      {SECOND}\n      {FIRST}\n"),
    ("RIS", "TY  - JOUR\nAB  - Mink ate voles.\nER  -\n"),
    ("marks", f".I 1\n.T\nmink\n.W\n{SECOND}\n{FIRST}\n"),
    ("marks", f"__label__a {SECOND}\n__label__b {FIRST}\n"),
    ("tags", "The DT B-NP O\nmill NN I-NP O\nreopened VBD B-VP O\n. . O O\n"),
    ("tags", "The\tO\nmill\tO\nin\tO\nOban\tB-LOC\n\nIt\tO\n"),
    ("tags", "The/at mill/nn reopened/vbd ./.\nIt/pps was/bedz late/jj ./.\n"),
    ("code", "import os\n\ndef main():\n    path = os.getcwd()\n    print(path)\n"),
    ("code", "function f(a) {\n  const b = a + 1;\n  return g(b);\n}\n"),
    ("code", "[server]\nhost = example\nport = 80\n"),
    ("code", "@article{a,\n  title = {Mink ate voles},\n  year = {2001},\n}\n"),
    ("fields", "name: mill\nversion: 2\nsteps:\n  - run: make\n"),
    ("fields", f"product/id: B001\nreview/user: Ann\nreview/score: 5.0\nreview/text: {SECOND}\n"),
    ("numbers", "the 0.418 0.24968 -0.41242 0.1217\nof 0.70853 0.57088 -0.4716 0.18048\n"),
    ("addresses", "https://a.example/one\nhttps://a.example/two\nhttps://b.example/3\n"),
    ("counts", "the 23135\nof 13151\nand 12997\n"),
    ("a chat", "5/7/21, 6:13 AM - Bo: are you coming to the mill today?"),
    ("tags", "mill NN I-NP O"),
    ("tags", "The AT0\nmill NN1\nfell VVD\n"),
    ("a time", f"00:00:12 {FIRST}\n00:01:40 {SECOND}\n"),
    ("an id", "1272-128104-0000 THE MILL REOPENED\n1272-128104-0001 NOBODY CAME\n"),
    ("marks", f"17 ||| {FIRST}\n18 ||| {SECOND}\n"),
    ("code", "['The', 'mill', 'reopened', '.']\n['Nobody', 'came', '.']\n"),
    ("encoded", "QUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVo0NTY3ODkrLw==\n" * 9),
]


@pytest.mark.parametrize(("kind", "text"), REFUSED, ids=[kind for kind, _ in REFUSED])
def test_other_layout_is_refused_by_name(kind, text):
    with pytest.raises(PhrasemillError, match=rf"^odd\.txt: this is not running text.*{kind}.*format=plain"):
        read(text, "odd.txt")
    assert texts(text, format="plain")


@pytest.mark.parametrize(
    "text",
    [
        "ANN: Are you coming?\nBO: No.\nCY: I am, if it stays dry.",
        "oil filter 1234567\nbolt M8x40 zinc\nUSB-C cable 2m\n" * 3,
        "BRCA1 BRCA2 TP53 p21 IL-6 CD4 CD8 HER2 and COVID-19 new_york hong_kong\n" * 2,
        "aspirin\nibuprofen\nparacetamol",
        "1:1 In the beginning was the mill.\n1:12 And the mill was old.\n2:10 It fell.",
        "In 1998, 4,200 of 5,100 (82%) left; by 2004, 12% had.",
        "Note: the mill is shut.\nUpdate: it has reopened.\nReview: a fine day out",
        "Vitamin B-12 tablets\nJack O Lantern mask\nMade IN Britain mug\nRed wool hat\n"
        + "Blue wool scarf\n" * 5,
        "Traffic on I-95 stopped.",
        "The E-mail system failed on Monday.\nVitamin B-12 is found in meat.",
        "ER visits rose sharply last year.",
        "The patient was seen today (10:30) and is doing well.",
        "E = mc2 is the best known equation in physics.",
        "Lunch is served in the main hall at 12:30",
        f"Name: Ann Lee\nWard: 7\nAge: 54\n{FIRST} {SECOND}",
        "Posted 10:30\nUpdated 11:45\n" + f"{FIRST} {SECOND} " * 5,
        "May 3, 2021 was wet.\nAt 10:30 we left.\n10:45 was too late.",
    ],
)
def test_odd_text_is_still_text(text):
    assert texts(text) == [text.strip()]


def test_source_file_is_refused_however_much_prose_it_has():
    with pytest.raises(PhrasemillError, match=r"^a\.py: this is not running text"):
        read(f'"""{FIRST}"""', "a.py")


def test_book_is_read_between_its_marks():
    book = "Title: Mill\nLicence text.\n*** START OF MILL ***\n\n{}\n*** END OF MILL ***\nGive.\n"
    documents, tally = read(book.format(FIRST) + book.format(SECOND))
    assert [document.text for document in documents] == [f"{FIRST}\n{SECOND}"]
    assert tally.dropped == {"outside the book's marks": 10}


@pytest.mark.parametrize(
    ("line", "encoding"),
    [("He wrote Привет.", "cp1251"), ("He wrote 「東京」.", "shift-jis"), ("He doesn’t go.", "mac-roman")],
)
def test_other_encoding_is_an_error_until_it_is_named(line, encoding):
    for text in ("Rain fell.\n" * 20_000 + line, jsonl(*[{"text": "Rain fell."}] * 20_000, {"text": line})):
        with pytest.raises(PhrasemillError, match=r"^f:20001: .*corpus\.encoding"):
            read(text.encode(encoding))
    assert texts(line.encode(encoding), encoding=encoding) == [line]


def test_declared_encoding_is_not_read_as_another():
    for text, name in (
        ('<meta charset="iso-8859-2"><p>He saw Łódź today.</p>', "a.html"),
        ('<?xml version="1.0" encoding="iso-8859-2"?>' + dump(page("A", "He saw Łódź today.")), "a.xml"),
    ):
        with pytest.raises(PhrasemillError, match=r"'iso-8859-2'.*corpus\.encoding"):
            read(text.encode("iso-8859-2"), name)
        assert texts(text.encode("iso-8859-2"), name, encoding="iso-8859-2") == ["He saw Łódź today."]


def test_named_encoding_is_strict():
    with pytest.raises(PhrasemillError, match=r"^f:3: .*not utf-8.*corpus\.encoding"):
        read(b"One.\nTwo.\nA caf\xe9.\n", encoding="utf-8")
    with pytest.raises(PhrasemillError, match=r"^f:2: .*not utf-16"):
        read("One.\nTwo.".encode("utf-16")[:-1])


def test_windows_bytes_late_in_a_file_and_old_mac_files():
    assert texts(b"Rain fell.\n" * 9000 + FIRST.encode("cp1252"))[0].endswith(FIRST)
    assert texts(f"{FIRST}\r{SECOND}\r".encode("mac-roman")) == [f"{FIRST}\n{SECOND}"]


@pytest.mark.parametrize(
    "name", ["dataset_info.json", "train/state.json", "news.txt.part", "a.crdownload", "a.TMP", "img/a.png"]
)
def test_stray_file(name):
    assert is_stray(name, [])
    assert not is_stray("three.js/part-0.txt", [])
