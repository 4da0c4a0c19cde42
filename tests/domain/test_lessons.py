from functools import partial, reduce

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phrasemill.pipeline import lessons
from phrasemill.pipeline.domain_rows import choose_rows
from phrasemill.pipeline.stages.lessons import choose_texts
from phrasemill.pipeline.teacher_cache import TeacherCache
from phrasemill.settings.domain import LessonSettings
from phrasemill.teacher import TeacherTokenizer
from phrasemill.text.sentence_kinds import detokenize
from phrasemill.text.tokenizer import tokenize
from phrasemill.text.vocabulary import Vocabulary
from tests.samples import topic_documents, tree, write_parsed
from tests.teacher import write_teacher


@pytest.fixture
def tokenizer(tmp_path):
    return TeacherTokenizer(write_teacher(tmp_path / "teacher"))


def test_the_texts_are_constituents_sentences_and_whole_names(tmp_path, tokenizer):
    document = [tree("(S (NP (DT The) (NN car)) (VP (VBD did) (RB n't)) (. .))"), tree("(NP (NN Zyloprim))")]
    assert choose_texts(write_parsed(tmp_path, [document]), 0, 1000, tokenizer) == {
        "the car": "constituent",
        "didn't": "constituent",
        "the car didn't.": "sentence",
        "zyloprim": "name",
    }


def test_the_budget_holds_and_a_grown_corpus_keeps_most_texts(tmp_path, tokenizer):
    old, new = (
        choose_texts(write_parsed(tmp_path / str(size), topic_documents(size), 3), 0, 2000, tokenizer)
        for size in (100, 110)
    )
    assert 1990 < tokenizer.lengths([*new]).sum() <= 2000
    assert 0.85 * len(old) < len(old.keys() & new.keys()) < len(old)


def test_held_out_documents_are_not_read(tmp_path, tokenizer):
    parsed = write_parsed(tmp_path, [[tree(f"(NP (NN part) (CD {number}))")] for number in range(40)])
    kept = [f"part {row['doc_id']}" for row in parsed.read().to_pylist() if row["doc_hash"] >= 2**63]
    assert sorted(choose_texts(parsed, 0.5, 1000, tokenizer)) == sorted(kept)


@given(st.lists(st.lists(st.integers(1, 12), min_size=1), min_size=1), st.integers(0, 40))
def test_the_choice_does_not_depend_on_how_shards_are_merged(shards, budget):
    def table(numbers):
        rows = [{"text": str(n), "kind": "name", "lot": n * 7 % 13, "cost": n} for n in numbers]
        return pa.Table.from_pylist(rows, lessons.CANDIDATES)

    first, tables = partial(lessons.first_lots, budget), list(map(table, shards))
    in_turn = reduce(lambda a, b: first(pa.concat_tables([a, b])), map(first, tables))
    assert in_turn.to_pylist() == first(pa.concat_tables(tables)).to_pylist()


@pytest.mark.parametrize(
    "text", ["I don't know (yet), but it's well-known.", "Crohn's disease: 5% and/or $3"]
)
def test_tokens_are_joined_as_they_were_written(text):
    assert detokenize(" ".join(tokenize(text))) == text


def test_rows_are_the_common_words_and_the_pieces_that_spell_the_rest():
    vocabulary = Vocabulary(
        ["mill", "non-profit", "café", "milling"], np.array([9, 4, 2, 1]), ["NN", "JJ", "NN", "VBG"]
    )
    rows = choose_rows(vocabulary, ["Mill", "##ing", "[unused1]", "hat"], LessonSettings()).to_pylist()
    assert [row["word"] for row in rows[:5]] == ["mill", "-", "non", "profit", "cafe"]
    found = {row.pop("word"): tuple(row.values()) for row in rows}
    assert (found["mill"], found["##ing"]) == ((9, "NN", 10, "mill", 1), (0, "", 1, "ing", 2))
    assert (found["hat"], found["[UNK]"][-2:]) == ((0, "", 0, "hat", 3), ("", 0))
    assert not {"milling", "[unused1]"} & found.keys()


def test_a_damaged_file_of_the_cache_is_encoded_again(tmp_path):
    def lengths(texts):
        return np.array([[len(text)] for text in texts], np.float16)

    cache = TeacherCache(tmp_path)
    assert cache.vectors(["a", "secret"], lengths)[1] == 2
    (file,) = tmp_path.iterdir()
    assert b"secret" not in file.read_bytes()
    vectors, encoded = cache.vectors(["abc", "secret"], lengths)
    assert (vectors.tolist(), encoded) == ([[3], [6]], 1)
    file.write_bytes(file.read_bytes()[:-1] + b"\1")
    vectors, encoded = cache.vectors(["a", "secret", "abc"], lengths)
    assert (vectors.tolist(), encoded) == ([[1], [6], [3]], 2)
