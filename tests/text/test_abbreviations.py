import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phrasemill.text.abbreviations import find_definitions
from phrasemill.text.tokenizer import tokenize


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("We study the heat shock transcription factor (HSF).", [("HSF", "heat shock transcription factor")]),
        ("It needs Gcn5-related N-acetyltransferase (GNAT).", [("GNAT", "gcn5-related n-acetyltransferase")]),
        ("In ataxia-telangiectasia (A-T; see below) it fails.", [("A-T", "ataxia-telangiectasia")]),
        ("She has Huntington's disease (HD).", [("HD", "huntington's disease")]),
        ("Ask the WHO (World Health Organization).", [("WHO", "world health organization")]),
        ("Type 2 diabetes (T2D) and body mass (BM) rose.", [("T2D", "type 2 diabetes"), ("BM", "body mass")]),
        ("it gives revolutions per minute (rpm) .", [("rpm", "revolutions per minute")]),
        ("Alzheimer and related dementia (AD) is common.", [("AD", "alzheimer and related dementia")]),
        ("Most of the patients (men) left in 1990 (1991).", []),
        ("It was made in a factory near Perth (Paris).", []),
        ("Galatasaray SK (women's basketball) won.", []),
        ("The risk rose (P < 0.05) and fell (XYZ).", []),
        ("Mail *** today (MT) or not (", []),
        ("The APC protein complex (APC) binds.", []),
    ],
)
def test_definitions_are_found_and_other_brackets_are_not(sentence, expected):
    assert list(find_definitions(tokenize(sentence))) == expected


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(["(", ")", "AB", "A", "-", "alpha", "beta", "İ", ",", "", "'s", "ab"])))
def test_a_long_form_holds_its_short_forms_letters_in_order(tokens):
    for short, long in find_definitions(tokens):
        remaining = iter(long)
        assert all(letter in remaining for letter in filter(str.isalnum, short.lower()))


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("AAA", "American Automobile Association"),
        ("SSS", "Society for Social Studies"),
        ("CC", "Creative Commons"),
    ],
)
def test_a_long_form_keeps_every_word_that_gives_an_initial(short, long):
    assert list(find_definitions(f"She joined the {long} ( {short} ) .".split())) == [(short, long.lower())]
