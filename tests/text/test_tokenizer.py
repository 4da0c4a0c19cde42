import pytest
from hypothesis import given
from hypothesis import strategies as st

from phrasemill.text.normalization import normalize
from phrasemill.text.tokenizer import split_sentences, tokenize


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("She can't, and I’m sure it's Jo’s.", "She ca n't , and I 'm sure it 's Jo 's ."),
        ("a well-known non-profit", "a well - known non-profit"),
        ("Mr. O'Neil paid $3.50 (1,200%) at 10:30", "Mr. O'Neil paid $ 3.50 ( 1,200 % ) at 10:30"),
        (
            "See https://example.org/a?b=1, or jo@example.org.",
            "See https://example.org/a?b=1 , or jo@example.org .",
        ),
        ("“We cannot…” -- the U.S. said", '" We can not ... " -- the U.S. said'),
        ("It weighs 5\u00a0kg or 9km.", "It weighs 5 kg or 9 km ."),
        ("tea\u200bpot cafe\u0301 ﬁsh", "teapot café fish"),
        ("the dogs' bowls of the 1990s", "the dogs ' bowls of the 1990s"),
    ],
)
def test_worked_examples(text, tokens):
    assert tokenize(text) == tokens.split()


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Dr. Lee met J. Smith in the U.S. Army.", 1),
        ("They left the U.S. The others stayed.", 2),
        ('He said "no." Why? "Because!"', 3),
        ("It was No. 5, e.g. The Best.", 1),
        ('"Why?" she asked.', 1),
    ],
)
def test_sentence_boundaries(text, count):
    assert len(split_sentences(text)) == count


@given(st.text(st.characters(codec="utf-8") | st.sampled_from(" .'-n't`\"1"), max_size=60))
def test_tokens_hold_every_visible_character_once(text):
    tokens = tokenize(text)
    assert "".join(tokens) == normalize(text).replace(" ", "")
    assert all(token.split() == [token] for token in tokens)


@given(st.text(st.sampled_from("a '’‘`\"\u200b\u0301\u00a0"), max_size=12))
def test_normalising_twice_changes_nothing(text):
    assert normalize(normalize(text)) == normalize(text)
