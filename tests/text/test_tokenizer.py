import pytest
from hypothesis import given
from hypothesis import strategies as st

from phrasemill.text import tokenizer
from phrasemill.text.normalization import normalize
from phrasemill.text.tokenizer import Segmented, split_sentences, split_token, tokenize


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
        (
            "We use C++, C#, F# and .NET at 20 °C, the so-called limit.",
            "We use C++ , C# , F# and .NET at 20 ° C , the so - called limit .",
        ),
        (
            "(C/C++11, g++, ASP.NET, Node.js) CD4+ a+b I/O",
            "( C / C++11 , g++ , ASP.NET , Node.js ) CD4+ a + b I/O",
        ),
        ("#topic by @name, v1.2.3 at p < .05", "#topic by @name , v1.2.3 at p < .05"),
        ("THE TENANT DIDN'T PAY ACME INC.", "THE TENANT DID N'T PAY ACME INC."),
        ("mr. lee of at&t met gen. cole and e. coli", "mr. lee of at&t met gen. cole and e. coli"),
        ("Patients with MS. Others ate a fig.", "Patients with MS . Others ate a fig ."),
        ("from 500-3000 or 867-1945", "from 500 - 3000 or 867 - 1945"),
    ],
)
def test_worked_examples(text, tokens):
    assert tokenize(text) == tokens.split()


# A bar marks each end.
IN_ANY_CASE = [
    "Dr. Lee met J. Smith in the U.S. Army.",
    "They left the U.S. |The others stayed.",
    'He said "no." |Why? |"Because!"',
    "It was No. 5, e.g. The Best.",
    '"Why?" she asked. |"Stop!" Ann shouted.',
    "The tenant didn't pay. |Mr. Cole called at 5 p.m. on Monday. |Nobody came.",
    "The wing stalls . |Flow separates at 3 . |Results follow .",
    "It was late.|The bus had gone.|We walked!|Did you?|No.",
    "The pump failed.|Water leaked.|Would not buy again.",
    "It was late .|The bus had gone .",
    "It ended in 1990.|They left (for good).|Nobody knew.",
    "See fig. 3 and ref. 12 for the 32 oz. flask. |It leaks.",
    "It fell in 1805. [6] [7] |Few knew.[8] |None cared.",
    "1. Open the lid. |2. Pour.",
    "Well . . . we waited.",
    "Ask Mr . Cole of the U . S . Army . |He knows .",
    'He said , " go home . " |We went .',
    "Use java.util.List, ASP.NET or Amazon.com, at https://example.org/a.The?x=it today.",
    "Acme Steel Flask 32 oz. With Straw Lid",
    "Skillet 12 in. Cast Iron",
]
CASED = [
    "It was late.|Buses had gone.",
    "Mr.Lee has a Ph.D. in Console.WriteLine and St.Louis.",
    "Yahoo! is sold. |eBay is not. |it was a pity.",
    "It was shown before.12 |Others agree.",
    "Shake for 5 min. |Cells were counted.",
    "In the U.S. the rate is low.",
    "I met Bob in Paris. |then we ate.",
]


@pytest.mark.parametrize(
    "marked", [*CASED, *(case(text) for text in IN_ANY_CASE for case in (str, str.lower, str.upper))]
)
def test_sentences_are_those_that_a_reader_sees(marked):
    found = split_sentences(marked.replace("|", ""))
    assert ["".join(tokens) for tokens in found] == marked.replace(" ", "").split("|")


def test_a_model_decides_only_the_doubtful_ends():
    paragraph = Segmented("It is in the U.S. Sales fell. Mr. Lee left.")
    assert paragraph.has_doubts
    assert [len(tokens) for tokens in paragraph.sentences()] == [8, 4]
    assert [
        len(t) for t in paragraph.sentences(["It is", "in the U.S.", "Sales fell. Mr.", "Lee left."])
    ] == [5, 3, 4]


@pytest.mark.parametrize(
    ("given", "ours"),
    [("No.", "No."), ("gen.", "gen."), ("n't", "n't"), ("C++", "C++"), ("10%", "10 %"), ("x-ray", "x - ray")],
)
def test_given_tokens_are_split_as_text_is(given, ours):
    assert split_token(given) == ours.split()


PIECES = [*" .,'\"!?)(-+#@/&$[]15aA", "n't", "The", "the", "Mr", "no", "etc", "can", "not", "NET", " ", " "]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join).map(normalize)


@given(TEXTS)
def test_sentences_hold_the_tokens_of_a_query(text):
    sentences = split_sentences(text)
    assert all(sentences)
    assert [token for tokens in sentences for token in tokens] == tokenize(text)


@given(TEXTS)
def test_the_shortcuts_for_plain_words_agree_with_the_rules(text):
    for chunk in text.split():
        assert list(tokenizer._split(chunk)) == tokenizer._TOKEN.findall(chunk)


@given(st.text(st.characters(codec="utf-8") | st.sampled_from(" .'-n't`\"1"), max_size=60))
def test_tokens_hold_every_visible_character_once(text):
    tokens = tokenize(text)
    assert "".join(tokens) == normalize(text).replace(" ", "")
    assert all(token.split() == [token] for token in tokens)


@given(st.text(st.sampled_from("a '’‘`\"\u200b\u0301\u00a0"), max_size=12))
def test_normalising_twice_changes_nothing(text):
    assert normalize(normalize(text)) == normalize(text)
