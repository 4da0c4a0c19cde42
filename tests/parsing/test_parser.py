from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from phrasemill import Phrase, parse_phrases
from phrasemill.errors import PhrasemillError
from phrasemill.parsing.install import BUNDLED
from phrasemill.parsing.limits import paragraph_pieces, sentence_pieces
from phrasemill.parsing.parser import SPAN_MODEL, load_parser
from phrasemill.parsing.spans.chart import best_spans
from phrasemill.parsing.spans.model import SpanModel
from phrasemill.settings.parsing import ParserSettings
from phrasemill.text.brackets import format_tree
from phrasemill.text.tokenizer import tokenize
from tests.samples import tree


@pytest.fixture(scope="module", params=["bundled", "fast"])
def parser(request):
    return load_parser(BUNDLED, ParserSettings(models=request.param))


def parse(parser, *texts):
    return parser.parse_documents(texts, ["raw"] * len(texts))


def test_a_plain_sentence(parser):
    (sentence,) = parse(parser, "The old dog slept in the garden.").documents[0]
    expected = (
        "(S (NP (DT The) (JJ old) (NN dog)) (VP (VBD slept) (PP (IN in) (NP (DT the) (NN garden)))) (. .))"
    )
    assert sentence == tree(expected)


def test_a_huge_sentence_is_split_and_its_neighbours_parse(parser):
    huge = "We packed " + "a red cup, " * 300 + "and left."
    parsed = parse(parser, huge + " The cat sleeps." * 50)
    sentences = parsed.documents[0]
    assert [sentence.tokens for sentence in sentences[-50:]] == [["The", "cat", "sleeps", "."]] * 50
    assert "".join(token for s in sentences[:-50] for token in s.tokens) == huge.replace(" ", "")
    assert max(len(sentence.tokens) for sentence in sentences) <= 120
    assert parsed.counts["sentences split for length"] >= 1


def test_empty_documents_are_counted(parser):
    parsed = parse(parser, "", " \t\n", "Rain fell.")
    assert [len(document) for document in parsed.documents] == [0, 0, 1]
    assert +parsed.dropped == {"documents without words": 2}


def test_a_blob_is_dropped_and_counted(parser):
    parsed = parse(parser, "See data:image/png;base64," + "QUJD" * 20000 + " here.\n\nCats sleep.")
    assert [sentence.tokens for sentence in parsed.documents[0]] == [
        ["See", "here", "."],
        ["Cats", "sleep", "."],
    ]
    assert +parsed.dropped == {"overlong tokens": 1}


def test_brackets_stay_real_and_printed_trees_read_back(parser):
    text = "Acme(r) prints f(x) (twice) :)"
    sentences = parse(parser, text).documents[0]
    assert "".join(token for sentence in sentences for token in sentence.tokens) == text.replace(" ", "")
    for sentence in sentences:
        printed = tree(format_tree(sentence))
        assert (printed.tokens, [c[:3] for c in printed.constituents]) == (
            sentence.tokens,
            [c[:3] for c in sentence.constituents],
        )


@pytest.mark.parametrize("text", ["Why?\n", "Done  ", "It weighs 5\u00a0kg.", "tea\u200bpot"])
def test_odd_spaces_give_the_tokens_of_a_query(parser, text):
    assert [token for sentence in parse(parser, text).documents[0] for token in sentence.tokens] == tokenize(
        text
    )


@pytest.mark.parametrize(
    "sentences",
    [
        [
            "We use C++ , C# , F# and .NET at 20 ° C , the so - called limit :",
            "We use C++, C#, F# and .NET at 20 °C, the so-called limit:",
        ],
        ["THE TENANT DID N'T PAY .", "WE LEFT .", "THE TENANT DIDN'T PAY. WE LEFT."],
        ["It was late .", "The bus had gone .", "It was late.The bus had gone."],
        ["the wing stalls .", "the flow separates .", "the wing stalls . the flow separates ."],
        [
            "Flask 32 oz . Blue",
            "Dr. Alder Boots : The Return Of The King",
            "Flask 32 oz. Blue\nDr. Alder Boots: The Return Of The King",
        ],
    ],
)
def test_every_parser_has_the_same_tokens_and_the_sentences_that_a_reader_sees(parser, sentences):
    *expected, text = sentences
    assert [" ".join(sentence.tokens) for sentence in parse(parser, text).documents[0]] == expected


def test_sentences_end_with_their_paragraph_and_document(parser):
    documents = parse(parser, "First part.\n\nSecond part", "another story.").documents
    assert [[" ".join(s.tokens) for s in document] for document in documents] == [
        ["First part .", "Second part"],
        ["another story ."],
    ]


def test_given_sentences_and_trees_are_kept(parser):
    given_tree = "(ROOT (X (FW odd) (X (FW tree))))"
    tokens, trees = parser.parse_documents(
        ["It 's £5 . No. 2\nTwo", given_tree], ["tokens", "trees"]
    ).documents
    assert [sentence.tokens for sentence in tokens] == [["It", "'s", "£", "5", ".", "No.", "2"], ["Two"]]
    assert trees == [tree(given_tree)]


def test_a_long_given_sentence_still_gets_one_tree(parser):
    tokens = ["the", "red", "cup", ","] * 100
    (sentence,) = parser.parse_tokens([tokens])
    assert tree(format_tree(sentence)) == sentence
    assert sentence.tokens == tokens


def test_queries_can_have_the_parsers_tags_and_heads():
    expected = Phrase(["the", "cost", "of", "tea"], ["DT", "NN", "IN", "NN"], head=1)
    assert parse_phrases([" ", "the cost of tea"]) == [Phrase([]), expected]


def test_the_pipeline_serves_stanzas_own_objects(parser):
    (sentence,) = parser.pipeline("Dogs eat meat.").sentences
    assert [word.xpos for word in sentence.words] == ["NNS", "VBP", "NN", "."]
    assert sentence.constituency.leaf_labels() == ["Dogs", "eat", "meat", "."]


@given(st.lists(st.sampled_from(["a", ",", ";"]), min_size=1, max_size=60), st.integers(2, 12))
def test_sentence_pieces_lose_nothing(tokens, longest):
    pieces = list(sentence_pieces(tokens, longest))
    assert [token for piece in pieces for token in piece] == tokens
    assert all(0 < len(piece) <= longest for piece in pieces)


@pytest.mark.parametrize("unit", ["word ", "A short one. "])
def test_paragraph_pieces_lose_nothing(unit):
    paragraph = (unit * 12_000).strip()
    pieces = list(paragraph_pieces(paragraph))
    assert " ".join(pieces) == paragraph
    assert max(map(len, pieces)) <= 20_000


@given(st.integers(1, 4), st.integers(0, 1000))
def test_the_chart_finds_what_trying_everything_finds(words, seed):
    gains = np.random.default_rng(seed).normal(size=(1, words + 1, words + 1)).astype(np.float32)
    others = [span for span in combinations(range(words + 1), 2) if span != (0, words)]
    nested = (
        chosen
        for size in range(len(others) + 1)
        for chosen in combinations(others, size)
        if not any(a < c < b < d for (a, b), (c, d) in combinations(chosen, 2))
    )
    best = max(nested, key=lambda chosen: sum(gains[0][span] for span in chosen))
    expected = sorted([(0, words), *best], key=lambda span: (span[0], -span[1]))
    assert [tuple(row[1:]) for row in best_spans(gains).tolist()] == expected


def test_a_damaged_span_model_is_named(tmp_path):
    (tmp_path / "model").write_bytes((BUNDLED / SPAN_MODEL).read_bytes()[:1000])
    with pytest.raises(PhrasemillError, match="not a whole span model"):
        SpanModel.load(tmp_path / "model")


def test_the_bundled_models_fit_in_15_megabytes():
    assert sum(path.stat().st_size for path in BUNDLED.rglob("*")) <= 15_000_000


def test_a_missing_gpu_is_an_error():
    with pytest.raises(PhrasemillError, match=r"parser\.device"):
        load_parser(BUNDLED, ParserSettings(device="cuda:99"))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_a_gpu_gives_the_same_tree(parser):
    on_gpu = load_parser(BUNDLED, ParserSettings(device="cuda"))
    assert parse(on_gpu, "The old dog slept.").documents == parse(parser, "The old dog slept.").documents
