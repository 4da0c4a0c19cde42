"""A small file in each format, and the documents that it holds."""

import io
import json
import tarfile
import zipfile
from xml.sax.saxutils import escape

from phrasemill.pipeline.readers import read_stream
from phrasemill.pipeline.readers.records import Tally
from phrasemill.settings.corpus import CorpusSettings

FIRST = "The café by the harbour opened in 1998, and it’s still run by the same family."
SECOND = "Otters eat fish; they hunt at dusk."


def read(data, name="f", **settings):
    tally = Tally()
    stream = io.BytesIO(data.encode() if isinstance(data, str) else data)
    return list(read_stream(stream, name, name, CorpusSettings(**settings), tally)), tally


def texts(data, name="f", **settings):
    return [document.text for document in read(data, name, **settings)[0]]


def page(title, text, namespace=0, extra=""):
    return (
        f"<page>\n<title>{title}</title>\n<ns>{namespace}</ns>{extra}\n"
        f'<revision><text xml:space="preserve">{escape(text)}</text></revision>\n</page>\n'
    )


def dump(*pages):
    return f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">\n{"".join(pages)}</mediawiki>\n'


def warc(uri, text, language="eng", kind="conversion"):
    marked = f"WARC-Identified-Content-Language: {language}\r\n" if language else ""
    return (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {uri}\r\n{marked}"
        f"Content-Length: {len(text.encode())}\r\n\r\n{text}\r\n\r\n"
    )


def jsonl(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def conllu(*words):
    rows = (f"{number}\t{word}\t_\tX\t_\t_\t0\tdep\t_\t_\n" for number, word in enumerate(words, start=1))
    return "".join(rows) + "\n"


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def tarred(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


_BOTH = [("raw", FIRST), ("raw", SECOND)]
_TREE = "(ROOT (S (NP (NNS Otters)) (VP (VBP swim)) (. .)))"

SAMPLES = {
    "plain": (f"{FIRST}\n\n{SECOND}\n", [("raw", f"{FIRST}\n{SECOND}")]),
    "jsonl": (jsonl({"id": "a", "text": FIRST}, {"id": "b", "text": SECOND}), _BOTH),
    "json": (json.dumps([{"body": FIRST}, {"body": SECOND}], indent=2, ensure_ascii=False), _BOTH),
    "csv": (f'id,text\na,"{FIRST}"\nb,{SECOND}\n', _BOTH),
    "tsv": (f"id\ttext\na\t{FIRST}\nb\t{SECOND}\n", _BOTH),
    "mediawiki": (
        dump(
            page("Café", "{{Infobox|a=[[b]]}}\n" + FIRST.replace("café", "'''[[coffee house|café]]'''")),
            page("Lutra", "#REDIRECT [[Otter]]", extra='<redirect title="Otter"/>'),
            page("Talk:Otter", "I think that this is wrong.", namespace=1),
            page("Otter", f"{SECOND}<ref>Smith</ref>\n== Notes ==\n* [[Mink]]"),
        ),
        _BOTH,
    ),
    "wikiextractor": (
        f'<doc id="1" url="http://w/?curid=1" title="Café & bar">\nCafé & bar\n\n{FIRST}\n\n</doc>\n'
        f'<doc id="2" url="http://w/?curid=2" title="Otter">\nOtter\n\n{SECOND}\n\n</doc>\n',
        _BOTH,
    ),
    "wikiextractor json": (
        jsonl(
            {"id": "1", "url": "http://w/?curid=1", "title": "Café", "text": f"Café\n\n{FIRST}"},
            {"id": "2", "url": "http://w/?curid=2", "title": "Otter", "text": f"Otter\n\n{SECOND}"},
        ),
        _BOTH,
    ),
    "cirrussearch": (
        jsonl(
            {"index": {"_type": "page", "_id": "1"}},
            {"namespace": 0, "title": "Café", "source_text": FIRST + "<ref>x</ref>", "text": "x"},
            {"index": {"_id": 2}},
            {"namespace": 4, "title": "Rules", "text": "Be kind to all."},
            {"index": {"_id": 3}},
            {"namespace": 0, "title": "Otter", "text": SECOND},
        ),
        _BOTH,
    ),
    "trec": (
        f"<DOC>\n<DOCNO> FT1-1 </DOCNO>\n<DATE>910514</DATE>\n<TEXT>\n{FIRST}\n</TEXT>\n</DOC>\n"
        "<doc><docno>2</docno><title>Fish &amp; chips</title>"
        "<text><P>Hot.</P><P>Or <F P=1>not.</P></text></doc>\n",
        [("raw", FIRST), ("raw", "Fish & chips\nHot.\nOr not.")],
    ),
    "gigaword": (
        '<DOC id="N_1" type="story" >\n<HEADLINE>\nCafé opens\n</HEADLINE>\n<DATELINE>\nOBAN\n</DATELINE>\n'
        f"<TEXT>\n<P>\n{FIRST[:30]}\n{FIRST[31:]}\n</P>\n"
        "<P>\nFish &AMP; chips &lt;hot&gt;.\n</P>\n</TEXT>\n</DOC>\n"
        '<DOC id="N_2" type="advis" >\n<TEXT>\nEditors: more follows.\n</TEXT>\n</DOC>\n',
        [("raw", f"{FIRST}\nFish & chips <hot>.")],
    ),
    "gigaword annotated": (
        '<FILE id="N">\n<DOC id="N_1" type="story" >\n<HEADLINE>\n( (NP (NN News)))\n</HEADLINE>\n'
        "<TEXT>\n<P>\n"
        "( (S (NP (NNS Otters)) (VP (VBP swim)) (. .)))\n( (NP (NNP AT&amp;T)))\n</P>\n</TEXT>\n"
        "<sentences>\n"
        '<sentence id="1">\n<word>DOC</word>\n<parse>(ROOT (NN x))</parse>\n</sentence>\n</sentences>\n'
        "</DOC>\n</FILE>\n",
        [("trees", f"{_TREE}\n(ROOT (NP (NNP AT&T)))")],
    ),
    "vertical": (
        '<text id="ukwac:http://a.uk/?x=1&y=2">\n<s>\n'
        "Cafés\tNNS\tcafé\nopen\tVVP\topen\n<\tSYM\t<\n</s>\n</text>\n"
        '<text id="wikipedia:Otter">\n<s>\nOtters\totter\tNNS\t1\t2\tSBJ\nswim\tswim\tVVP\t2\t0\tROOT\n'
        "</text>\n</s>\n",
        [("tokens", "Cafés open <"), ("tokens", "Otters swim")],
    ),
    "ukwac-text": (
        f"CURRENT URL http://a.uk/\n{FIRST} Click here to book.\nCURRENT URL http://b.uk/\n{SECOND}\n",
        _BOTH,
    ),
    "bnc": (
        '<bncDoc xml:id="A00"><teiHeader><title>Not text</title></teiHeader>\n'
        '<wtext type="NEWS"><div level="1">\n'
        '<p><s n="1"><hi><w c5="NN2">Cafés </w></hi>'
        '<w>do</w><w>n\'t </w><gap desc="x"/><w>close</w><c>.</c></s>\n'
        '<s n="2"><mw><w>Of </w><w>course</w></mw><c>!</c></s></p></div></wtext></bncDoc>\n',
        [("tokens", "Cafés do n't close .\nOf course !")],
    ),
    "wet": (
        warc("", "publisher: none", "", "warcinfo")
        + warc("http://a/", f"Home\nAbout us\n{FIRST}\nWe use cookies to make this site better.")
        + warc("http://b/", "Les loutres mangent du poisson le soir.", "fra,eng")
        + warc("http://c/", SECOND, language=""),
        _BOTH,
    ),
    "conllu": (
        "# newdoc id = one\n# text = Cafés don't\n1\tCafés\t_\tX\t_\t_\t0\troot\t_\t_\n"
        "2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\t_\n"
        "2\tdo\t_\tX\t_\t_\t1\tdep\t_\t_\n3\tn't\t_\tX\t_\t_\t1\tdep\t_\t_\n"
        "3.1\tclose\t_\tX\t_\t_\t_\t_\t1:dep\t_\n\n# newdoc id = two\n"
        + conllu("Otters", "swim")
        + conllu("#", "1"),
        [("tokens", "Cafés do n't"), ("tokens", "Otters swim\n# 1")],
    ),
    "penn": (
        "( (S\n    (NP-SBJ-1 (NNS Otters) )\n    (VP (VBP swim)\n      (NP (-NONE- *-1) ))\n    (. .) ))\n"
        "(ROOT\n  (NP (NN café) (-LRB- -LRB-) (CD 1\\/2) (-RRB- -RRB-)))\n",
        [("trees", f"{_TREE}\n(ROOT (NP (NN café) (-LRB- -LRB-) (CD 1/2) (-RRB- -RRB-)))")],
    ),
}
