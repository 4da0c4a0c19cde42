import gzip
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.benchmarks import bigram_files, ppdb
from phrasemill.evaluation.benchmarks.own_pairs import read_own_pairs
from phrasemill.evaluation.benchmarks.wordnet import PAIRS_FILE, read_wordnet
from phrasemill.evaluation.benchmarks.wordnet.__main__ import generate
from phrasemill.evaluation.rated_pairs import read_pairs_to_learn
from phrasemill.records import code_of
from phrasemill.records.tasks import TUNED_TASKS
from phrasemill.training.supervised.pairs import Pairs, Record, Tagged, read_pairs, write_pairs
from tests.supervised.toy import parse

BIGRAM = "Red\tJJ\ncar\tNN\n"
RED_CAR = Tagged("red car", "JJ NN", 1)
WORDNET = Path("/usr/share/wordnet")


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "task").write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / "task"

    return write


def test_the_authors_formats(file):
    assert bigram_files.read_ppdb_bigrams(file(f"{BIGRAM}auto\n\n".replace("\n", "\r\n"))) == [
        Record((RED_CAR, Tagged("auto")))
    ]
    assert bigram_files.read_semeval(file(f"{BIGRAM}sky\n0")) == [Record((RED_CAR, Tagged("sky")), 0)]
    (question,) = bigram_files.read_turney(file(BIGRAM + "auto\nred\ncar\na\nb\nc\nd\n"))
    assert [phrase.text for phrase in question.phrases] == ["red car", "auto", "a", "b", "c", "d"]


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (bigram_files.read_ppdb_bigrams, f"{BIGRAM}auto\nred JJ\n", "task:4: 'red JJ' is not word<TAB>tag"),
        (bigram_files.read_ppdb_bigrams, BIGRAM + BIGRAM, "task:3: .* is not one word"),
        (bigram_files.read_turney, f"{BIGRAM}auto\n", "task:3: the file ends inside a record"),
        (bigram_files.read_semeval, f"{BIGRAM}auto\nmaybe\n", "task:4: the label is 'maybe'"),
        (bigram_files.read_semeval, "\n", "holds no records"),
        (
            lambda path: ppdb.read_pack(path, parse),
            "[NP] ||| a b ||| c d ||| x=1\na\tb\n",
            "task:2: this is not a paraphrase",
        ),
        (
            lambda path: ppdb.read_pack(path, parse),
            "[NP] ||| a b ||| c d ||| PPDB2.0Score=NA",
            "task:1: PPDB2.0Score",
        ),
        (
            lambda path: ppdb.read_pack(path, parse),
            gzip.compress(b"[X] ||| a ||| b ||| c\n" * 99, mtime=0)[:-9],
            "task: ",
        ),
        (
            lambda path: ppdb.read_samples(parse, [path], []),
            "good\t[NP]\ta\tb\t1\n",
            "task:1: this is not a rated",
        ),
        (read_pairs_to_learn, "a b,c\nd,e\nf\ng,h\n", "task:3: a text is missing"),
        (read_pairs_to_learn, "a b,c\nd,e\nf,g,h\ni,j\n", "task:3: the row has too many cells"),
        (read_pairs_to_learn, "a,b c,yes\nd,e,no\nf,g,maybe\n", "task:3: the rating 'maybe'"),
        (read_pairs_to_learn, "a,b c,no\nd,e,no\n", "every pair is labelled false"),
        (read_pairs_to_learn, "source,target\n", "holds no pairs"),
        (read_pairs_to_learn, "a b,yes\nc,no\n", "holds no pairs of texts"),
        (read_pairs_to_learn, "", "holds no pairs"),
        (lambda path: read_own_pairs(path, parse), "red car,bus\nold town,city\n", "2 different first texts"),
    ],
)
def test_a_malformed_file_is_an_error_with_its_line(file, read, text, message):
    with pytest.raises(PhrasemillError, match=message):
        read(file(text))


@given(*[st.lists(st.sampled_from("abc"), max_size=4)] * 2)
def test_one_word_of_difference_is_one_edit(first, second):
    def edits(a, b):
        if not a or not b:
            return len(a) + len(b)
        return min(edits(a[1:], b) + 1, edits(a, b[1:]) + 1, edits(a[1:], b[1:]) + (a[0] != b[0]))

    assert ppdb.differ_by_one_word(first, second) == (edits(first, second) <= 1)


@pytest.mark.parametrize(
    ("version", "best"), [(1, [0, 1, 2, 3, 4, 5, 6, 7]), (2, [39, 38, 37, 36, 35, 34, 33, 32])]
)
@pytest.mark.parametrize("pack", [str, lambda text: gzip.compress(text.encode(), mtime=0)])
def test_a_raw_pack_is_split_by_accuracy(file, version, best, pack):
    def rule(source, target, score=0, label="NP"):
        features = f"PPDB2.0Score={score} -logp(LHS|e1)=0" if version == 2 else "Abstract=0 p(e|f)=1.5"
        return (
            " ||| ".join([f"[{label}]", source, target, features, "0-0", "Equivalence"][: 4 + version]) + "\n"
        )

    rules = [rule(f"the town {number}", "old city", number / 8) for number in range(40)]
    rules += [
        rule("old city", "the town 1"),
        rule("red car", "red bus"),
        rule("red car", "bus"),
        rule("[NP/NN,1] red car", "[NP/NN,1] old bus"),
        rule("runs red", "old bus", label="VP"),
    ]
    pairs = ppdb.read_pack(file(pack("".join(rules))), parse)
    assert [len(pairs.splits[split]) for split in ("train", "dev", "test")] == [32, 4, 4]
    assert [int(record.phrases[0].tokens[2]) for record in pairs.splits["dev"] + pairs.splits["test"]] == best
    assert list(pairs.dropped.values()) == [1] * 5


def test_the_samples_keep_noun_phrases_that_are_paraphrases(file, tmp_path):
    rated = file("4.0\t[NP]\tit runs\told bus\t4\n2.0\t[NP]\ta b\tc d\t2\n5.0\t[VP]\te f\tg h\t5\n")
    listed = tmp_path / "listed"
    listed.write_text(
        '[["red car", "old bus", "pos"], ["car runs", "old bus", "pos"], ["i j", "k l", "neg"]]'
    )
    pairs = ppdb.read_samples(parse, [rated], [listed])
    assert {record.phrases[0].text for split in pairs.splits.values() for record in split} == {
        "it runs",
        "red car",
    }
    assert pairs.dropped == {"pairs that are not paraphrases": 2, "pairs of other categories": 2}


@pytest.mark.parametrize(
    ("header", "line", "third", "kind", "labels"),
    [
        ("", "red car{n}\tbus", [""], "words", {1}),
        ("phrase,paraphrase\n", "red Car{n},old bus", [""], "phrases", {1}),
        ("target,note,source\n", "bus,checked,red car{n}", [""], "words", {1}),
        ("id,source,target\n", "{n},red car{n},bus", [""], "words", {1}),
        ("", "red car{n},bus,{third}", ["1"], "words", {1}),
        ("", "red car{n},gold bus,{third}", ["yes", "No"], "binary", {0, 1}),
        ("label;text1;text2\n", "{third};red car{n};bus", ["1", "-1"], "binary", {0, 1}),
        ("a\tb\tscore\n", "red car{n}\tbus\t{third}", ["1", "2.0", "5"], "rated", {0, 0.25, 1}),
    ],
)
def test_the_users_columns_choose_the_objective(file, header, line, third, kind, labels):
    lines = [line.format(n=n, third=third[n % len(third)]) + "\n" for n in range(20)]
    pairs = read_own_pairs(file(header + "".join([*lines, lines[0]])), parse)
    records = [record for split in pairs.splits.values() for record in split]
    assert (pairs.kind, {record.label for record in records}) == (kind, labels)
    assert {record.phrases[0] for record in records} == {Tagged(f"red car{n}", "JJ NN", 1) for n in range(20)}
    assert [len(split) for split in pairs.splits.values()] == [14, 3, 3]
    assert pairs.dropped == {"repeated or reversed pairs": 1}


@given(
    st.lists(
        st.builds(
            Record,
            st.tuples(*[st.builds(Tagged, st.text(), st.text(), st.integers(0, 9))] * 2),
            st.floats(0, 1),
        )
    )
)
def test_a_stored_task_reads_back(tmp_path_factory, records):
    pairs = Pairs("rated", {"train": records, "test": records[:1]}, notes=["a note"])
    assert read_pairs(write_pairs(tmp_path_factory.mktemp("pairs"), pairs)) == pairs


def test_a_pair_that_looks_like_a_header_hides_none_above_it(file):
    assert len(read_pairs_to_learn(file("red car,bus\nterm,word\nold town,city\n"))) == 3


def test_wordnets_wrong_choices_are_other_answers_of_the_split():
    for records in read_wordnet(parse).splits.values():
        answers = {record.phrases[1] for record in records}
        assert all(len(answers.intersection(record.phrases[1:])) == 5 for record in records)


def test_no_wordnet_synset_or_phrase_is_in_two_splits():
    rows = [line.split("\t") for line in PAIRS_FILE.read_text().splitlines()[1:]]
    for column in (1, 2):
        assert len({(row[0], row[column]) for row in rows}) == len({row[column] for row in rows}) > 1000
    assert ["entrance fee", "admission"] in [row[2:] for row in rows]


@pytest.mark.skipif(not WORDNET.is_dir(), reason="wordnet-base is not installed")
def test_the_generator_gives_the_kept_file():
    assert generate(WORDNET) == PAIRS_FILE.read_text()


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("ppdb", [24_300, 500, 500]),
        ("semeval", [11_175, 7490]),
        ("turney", [1500, 432]),
        ("bird", [2403, 480, 459]),
    ],
)
def test_the_real_files_are_read_whole(real_data, name, sizes):
    source = TUNED_TASKS[name].source
    pairs = code_of(source.reader)(parse, *(real_data / file for file in source.files))
    assert list(map(len, pairs.splits.values())) == sizes
