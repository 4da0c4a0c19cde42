import gzip
import hashlib
import struct
from collections import Counter

import pytest

from phrasemill.datasets import catalogue
from phrasemill.errors import PhrasemillError
from phrasemill.evaluation import prepare
from phrasemill.evaluation.benchmark_store import read_benchmarks
from phrasemill.evaluation.benchmarks import fetch_benchmarks, sentences, words
from phrasemill.evaluation.items import Item, in_split
from phrasemill.records.tasks import TASKS
from phrasemill.settings.evaluation import JobSettings
from phrasemill.workspace import layout

CONTENT = {"rg": b"cup\tmug\t3.5\ncup\towl\t0.2", "wss": b"Rome\tcity\t8\n"}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Two small benchmarks, pinned in place of the real ones. Gives the path of each in the mirror."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PHRASEMILL_DATA", str(tmp_path))
    entries, paths = {}, {}
    for name, content in CONTENT.items():
        (file,) = TASKS[name].source.files
        entries[file] = catalogue.Entry(name=file, sha256=hashlib.sha256(content).hexdigest(), licence="test")
        paths[name] = tmp_path / file
        paths[name].parent.mkdir(parents=True)
        paths[name].write_bytes(content)
    monkeypatch.setattr(catalogue, "entries", lambda: entries)
    return paths


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / hashlib.sha256(content).hexdigest()
        path.write_bytes(content)
        return path

    return save


def test_a_missing_file_is_not_run_until_it_appears(mirror):
    mirror["rg"].unlink()
    prepare.run(CONTENT, {}, JobSettings(), None)
    items, not_run = read_benchmarks(layout.BENCHMARKS)
    assert items == {"wss": [Item(("Rome", "city"), 8)]}
    assert not_run == {"rg": "benchmarks/rg65/EN-RG-65.txt could not be reached"}

    mirror["rg"].write_bytes(CONTENT["rg"])
    prepare.run(CONTENT, {}, JobSettings(), None)
    items, not_run = read_benchmarks(layout.BENCHMARKS)
    assert (items["rg"], not_run) == ([Item(("cup", "mug"), 3.5), Item(("cup", "owl"), 0.2)], {})


def test_an_error_page_in_place_of_a_file_is_a_checksum_error(mirror):
    mirror["wss"].write_text("<html><h1>404 Not Found</h1></html>")
    with pytest.raises(PhrasemillError, match=r"wordsim_similarity.*wrong checksum"):
        prepare.run(CONTENT, {}, JobSettings(), None)
    assert not layout.BENCHMARKS.exists()


def test_a_second_run_writes_the_same_bytes(mirror):
    mirror["rg"].unlink()
    written = []
    for _ in range(2):
        prepare.run(CONTENT, {}, JobSettings(), None)
        written.append({path.name: path.read_bytes() for path in layout.BENCHMARKS.iterdir()})
    assert written[0] == written[1]
    assert set(written[0]) == {"manifest.json", "wss.parquet"}


def test_the_wheels_copies_read_as_the_originals_do(saved):
    original = b"word1\tword2\tPOS\tSimLex999\tSD\r\nhot\twarm\tA\t7.5\t1.1\r\n"
    copy = b"# a comment\nhot\twarm\t7.5\n"
    for content in (original, copy):
        assert list(words.read_simlex(saved(content))) == [Item(("hot", "warm"), 7.5)]
    for end in (b"\n", b"\r\n"):
        content = end.join([b",category,word", b"0,tree,elm", b"1,tree,", b""])
        assert list(words.read_almuhareb_poesio(saved(content))) == [Item(("elm",), label="tree")]


def test_msrvid_is_gathered_from_sts_benchmark_and_kept_out_of_its_development_split(saved):
    dev = b'c\tMSRvid\t2012test\t0002\t1.0\tA "b\tC\nn\tnews\t2013\t0001\t2.0\tD\tE"\tsource\tsource\n'
    test = b"c\tMSRvid\t2012test\t0001\t3.0\tF\tG\nc\tMSRvid\t2012train\t0003\t4.0\tH\tI\n"
    dev, test = saved(dev), saved(test)
    assert list(sentences.read_msrvid(dev, test)) == [Item(("F", "G"), 3), Item(('A "b', "C"), 1)]
    assert in_split(sentences.read_sts_benchmark(dev, test), "dev") == [Item(("D", 'E"'), 2, split="dev")]


def test_no_training_pair_of_msrvid_is_scored_anywhere(saved):
    train = saved(b"c\tMSRvid\t2012train\t1\t1.0\ta dog\tA cat.\nc\tMSRvid\t2012train\t2\t2.0\tA cat\tB\n")
    test = saved(b"c\tMSRvid\t2012test\t1\t3.0\tA cat\tA dog.\nc\tMSRvid\t2012train\t3\t4.0\tH\tI\n")
    assert in_split(sentences.read_msrvid(train, test), "train") == [Item(("A cat", "B"), 2, split="train")]


def test_treebank_escapes_are_undone_in_sentiment_sentences(saved):
    (item,) = sentences.read_sst(saved(b""), saved(b""), saved(b"1 -lrb- a -rrb- `` 3\\/4 '' hit\n"))
    assert item == Item(('( a ) " 3/4 " hit',), label="positive")


def test_nouns_and_classes_are_read_from_an_r_data_frame(saved):
    names = b"".join(struct.pack(">ii", 0x40009, len(name)) + name for name in (b"elm_N", b"saw_N"))
    frame = b"RDX2\nX\n" + names + struct.pack(">4i", 0x30D, 2, 5, 1)
    assert list(words.read_esslli(saved(gzip.compress(frame)))) == [
        Item(("elm",), label="class 5"),
        Item(("saw",), label="class 1"),
    ]


def test_the_real_sets_have_their_published_sizes_and_splits(real_data, monkeypatch):
    monkeypatch.setenv("PHRASEMILL_DATA", str(real_data))
    items, not_run = fetch_benchmarks(TASKS.values())
    assert not not_run
    assert {name: len(in_split(rows, "test")) for name, rows in items.items()} == {
        **{"men": 1000, "wss": 203, "wsr": 252, "rg": 65, "ap": 402, "esslli": 44, "an": 8869, "simlex": 999},
        **{"sick": 4927, "msrvid": 750, "onwn1": 750, "onwn2": 561, "sst": 1821, "stsb": 1379},
        **{"bird": 3345, "turney": 432, "semeval": 7490, "ppdb": 500, "sick-dev": 0, "turney-dev": 0},
    }
    assert [len(in_split(items[name], "dev")) for name in ("sick-dev", "sst", "ppdb")] == [5000, 872, 500]
    assert sorted(Counter(item.label for item in items["esslli"]).values()) == [4, 5, 7, 7, 8, 13]
    assert {item.label for item in items["sick"]} == {"ENTAILMENT", "CONTRADICTION", "NEUTRAL"}

    folder = real_data / "benchmarks"
    official = words.read_word_pairs(folder / "men/natural_form.test")
    assert sorted(in_split(items["men"], "test")) == sorted(official)
    parts = [folder / f"sts2012/STS.{part}.MSRvid.txt" for part in ("input", "gs")]
    assert in_split(items["msrvid"], "test") == list(sentences.read_sts(*parts))
    assert in_split(items["onwn2"], "train") == (training := in_split(items["msrvid"], "train"))
    assert len(training) == 609
