import bz2
import gzip
import lzma
import random
import tracemalloc
from itertools import chain, repeat

import pytest

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers import read_stream
from phrasemill.pipeline.readers.records import Tally
from phrasemill.pipeline.readers.unpacking import stream_of, zstd
from phrasemill.settings.corpus import CorpusSettings
from tests.pipeline.readers.samples import (
    SAMPLES,
    conllu,
    dump,
    jsonl,
    page,
    read,
    tarred,
    texts,
    zipped,
)

CODECS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd.compress}
PACKERS = CODECS | {
    "zip": lambda data: zipped({"a": data}),
    "tar": lambda data: tarred({"a": data}),
    "tar.gz": lambda data: gzip.compress(tarred({"a": data})),
    "gz in zip in tar": lambda data: tarred({"a.zip": zipped({"a.gz": gzip.compress(data)})}),
}
TEXTS = [f"Line {random.Random(number).random()} is here." for number in range(3000)]
LINES = jsonl(*({"text": text} for text in TEXTS)).encode()


@pytest.mark.parametrize("packer", PACKERS)
def test_packed_file_is_read_whole_or_refused_by_name(packer):
    data = PACKERS[packer](LINES)
    assert texts(data) == TEXTS
    with pytest.raises(PhrasemillError, match=r"^half.*cut short"):
        read(data[: len(data) // 2], "half")


@pytest.mark.parametrize("codec", CODECS)
def test_joined_streams_are_both_read(codec):
    first, second = (CODECS[codec](f"{word} fell.\n".encode()) for word in ("Rain", "Snow"))
    assert texts(first + second) == ["Rain fell.\nSnow fell."]
    with pytest.raises(PhrasemillError, match="damaged"):
        read(first + b"x" + second[1:])


def test_tar_cut_between_members_is_an_error():
    with pytest.raises(PhrasemillError, match="cut short"):
        read(tarred({"a": b"Rain fell.", "b": b"Snow fell."})[:1024])


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_archive_members_are_never_written_out(pack, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    members = {"../up.txt": b"Rain fell.", "__MACOSX/._up.txt": b"\0\5\26\7", "d/.DS_Store": b"\0\0\0\1"}
    documents, tally = read(pack(members | {f"{tmp_path}/README": b"About this corpus."}))
    assert [document.id for document in documents] == ["f/up.txt"]
    assert tally.dropped == {"stray file": 3}
    assert list(tmp_path.rglob("*")) == [tmp_path / "here"]


@pytest.mark.parametrize(
    "kind",
    [
        "json",
        "mediawiki",
        "wikiextractor",
        "gigaword",
        "gigaword annotated",
        "vertical",
        "bnc",
        "wet",
        "penn",
        "conllu",
    ],
)
def test_file_that_stops_inside_a_record_is_an_error(kind):
    with pytest.raises(PhrasemillError, match=r"^short: .*cut short"):
        read(SAMPLES[kind][0][:-22], "short")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n" + random.Random(1).randbytes(2000), "binary"),
        (bytes(5000), "binary"),
        (b"%PDF-1.7\n1 0 obj", "binary"),
        (b"Rain fell.\n" * 9000 + bytes(3000), "binary"),
        (zipped({"[Content_Types].xml": b"<a/>"}), "office document"),
        (b"<!DOCTYPE html>\n<html><body>404</body></html>", "web page"),
        (b'<?xml version="1.0"?><feed><entry/></feed>', "XML of no known format"),
        (b"<mediawiki>" + b"<a>" * 300, "nested more than 200"),
        (b"<mediawiki><page>&nope;</page></mediawiki>", "undefined entity"),
        (
            b'<!DOCTYPE m [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><mediawiki>&b;</mediawiki>',
            "declares the entity",
        ),
        (
            b'<!DOCTYPE b [<!ENTITY a SYSTEM "other.txt">]><bncDoc><s><w>&a;</w></s></bncDoc>',
            "declares the entity",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_file_that_is_no_corpus_is_refused_by_name(data, cause):
    with pytest.raises(PhrasemillError, match=f"^odd.*{cause}"):
        read(data, "odd")


def test_endless_packing_is_refused():
    data = b"Rain fell."
    for _ in range(10):
        data = gzip.compress(data)
    with pytest.raises(PhrasemillError, match="packed more than"):
        read(data)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ('{"text": "One."}\n{"text": "Tw\n{"text": "Three."}\n', "f:2"),
        ('{"text": "One."}\n{"text": 2}\n{"text": "Three."}\n', "f:2"),
        ('{"text": "One."}\n{"text": ' + "[" * 100_000 + '\n{"text": "Three."}\n', "f:2"),
        ('id,text\n1,One.\n2,"Two\n3,Three.\n', "f:3"),
        ("id,text\n1,One.\n2,Two, or so.\n3,Three.\n", "f:3"),
        ("(ROOT (X One.))\n(ROOT (X Two.)\n(ROOT (X Three.))\n", "f:2"),
        (conllu("One.") + "1\tTwo.\n\n" + conllu("Three."), "f:3"),
        (dump(page("A", "One."), page("B", "{{a|" * 99 + "}}" * 99), page("C", "Three.")), "f:B"),
    ],
    ids=range(8),
)
def test_broken_record_is_set_aside_with_its_place(text, place):
    documents, tally = read(text)
    found = " ".join(document.text for document in documents)
    assert ["One" in found, "Tw" in found, "Three" in found] == [True, False, True]
    assert [example.place for example in tally.examples if example.reason == "broken record"] == [place]


def test_wrong_format_is_refused_without_reading_to_the_end():
    endless = stream_of(repeat(b"This is not JSON.\n" * 100))
    with pytest.raises(PhrasemillError, match=r"records are broken.*corpus\.format"):
        list(read_stream(endless, "f", "f", CorpusSettings(format="jsonl"), Tally()))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (conllu(*["word"] * 5001), "sentence too long"),
        (conllu("x" * 2001), "token too long"),
        ("(ROOT (X a))\n" + "(S " * 300 + "(X b)" + ")" * 300, "tree too deep"),
    ],
    ids=range(3),
)
def test_sentence_past_a_limit_is_counted(text, reason):
    assert read(text)[1].dropped[reason] == 1


@pytest.mark.parametrize(
    ("start", "filler", "end"),
    [
        ("Rain fell. ", "QUJD", " Snow fell."),
        ('{"text": "Rain fell."}\n{"text": "', "word ", '"}\n{"text": "Snow fell."}'),
        ("id,text\n1,Rain fell.\n2,", "word ", "\n3,Snow fell."),
        (
            f"<mediawiki>{page('A', 'Rain fell.')}<page><revision><text>",
            "word ",
            f"</text></revision></page>{page('B', 'Snow fell.')}</mediawiki>",
        ),
    ],
    ids=["plain", "jsonl", "csv", "mediawiki"],
)
def test_huge_record_is_passed_over_in_bounded_memory(start, filler, end):
    blocks = chain([start.encode()], repeat(filler.encode() * 20_000, 1000), [end.encode()])
    tally = Tally()
    tracemalloc.start()
    documents = list(read_stream(stream_of(blocks), "f", "f", CorpusSettings(), tally))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert " ".join(document.text for document in documents).split() == ["Rain", "fell.", "Snow", "fell."]
    assert tally.dropped.total() == 1
    assert peak < 50_000_000
