import csv
import io
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.pipeline.readers.samples import FIRST, SECOND, conllu, jsonl, read, texts

TAGS, ENTITIES, ESCAPES = "HTML tags removed", "entities decoded", "escapes undone"
MARKS, FORMATTING = "tokeniser marks removed", "formatting marks removed"
TWICE = "twice-encoded lines mended"


def as_csv(text):
    buffer = io.StringIO()
    csv.writer(buffer).writerows([("id", "text"), (1, text), (2, "Rain fell.")])
    return buffer.getvalue()


SAVED_AS = {"jsonl": lambda text: jsonl({"text": text}, {"text": "Rain fell."}), "csv": as_csv, "txt": str}


@pytest.mark.parametrize("suffix", SAVED_AS)
@pytest.mark.parametrize(
    ("dirty", "mended", "counts"),
    [
        (
            "It was thin.<br /><br />I didn&#39;t mind the &quot;twist&quot;",
            'It was thin.\nI didn\'t mind the "twist"',
            {TAGS: 2, ENTITIES: 3},
        ),
        (
            "I didn #39;t mind AT amp;T or the  quot;twist quot;.",
            'I didn\'t mind AT&T or the "twist".',
            {ENTITIES: 4},
        ),
        ("The players #39; union doesn#39;t pay #36;5.", "The players' union doesn't pay $5.", {ENTITIES: 3}),
        ("Fish &amp;amp; chips&nbsp;cost &pound;5.", "Fish & chips cost £5.", {ENTITIES: 4}),
        ("Oil rose.&lt;br&gt;&lt;b&gt;Gold&lt;/b&gt; fell.", "Oil rose.\nGold fell.", {ENTITIES: 6, TAGS: 3}),
        ("It works.<p>Use List<T> if a<b holds.", "It works.\nUse List<T> if a<b holds.", {TAGS: 1}),
        ('See <a href="/x?a=1&b=2" rel=nofollow>the <em>docs</em></a>.', "See the docs.", {TAGS: 4}),
        (
            "Try <code>&lt;br&gt;</code>.<pre><code>x = 1</code></pre>",
            "Try <br>.",
            {TAGS: 6, ENTITIES: 2, "HTML code removed": 1},
        ),
        ("Red.<style>p {a: b}</style><ul><li>Light<li>Strong</ul>", "Red.\nLight\nStrong", {TAGS: 6}),
        ("The cafÃ© doesnâ€™t open", "The café doesn’t open", {TWICE: 1}),
        ("It isnÃ¢â‚¬â„¢t far", "It isn’t far", {TWICE: 1}),
        ("\x1b[32mThe price\x1b[0m rose", "The price rose", {"colour codes removed": 2}),
        (r"Good soup.\n\nThe bread was \"fine\"", 'Good soup.\nThe bread was "fine"', {ESCAPES: 3}),
        (r"good soup\nthe bread\r\nwas\tfine", "good soup\nthe bread\nwas fine", {ESCAPES: 3}),
        (r"It is in D:\new.\nThe rest is lost.", "It is in D:\\new.\nThe rest is lost.", {ESCAPES: 1}),
        (r"It\u2019s a caf\u00e9 \ud83d\ude00", "It’s a café 😀", {ESCAPES: 3}),
        (r"b'It\xe2\x80\x99s late\n'", "It’s late", {ESCAPES: 3}),
        ("The pump failed_x000D_\nIt was old.", "The pump failed\nIt was old.", {ESCAPES: 1}),
        ("It=E2=80=99s a long li=\nne", "It’s a long line", {ESCAPES: 2}),
        ("A well @-@ known 4 @,@ 200 <unk> of 1 @.@ 5 m", "A well-known 4,200 of 1.5 m", {MARKS: 4}),
        ("Oban -LRB- a town -RRB- is wet .<|endoftext|>", "Oban ( a town ) is wet .", {MARKS: 3}),
        ("She was _very_ tired, **so very** *tired*", "She was very tired, so very tired", {FORMATTING: 3}),
        ("Read [the rules](https://a.org/r_(1)) [b]now[/b].", "Read the rules now.", {FORMATTING: 2}),
        ("The govern- ment fell.", "The government fell.", {"broken words joined": 1}),
    ],
)
def test_residue_is_mended_and_counted(dirty, mended, counts, suffix):
    documents, tally = read(SAVED_AS[suffix](dirty), f"f.{suffix}")
    assert documents[0].text == mended
    assert {kind: count for kind, count in tally.counts.items() if "read from" not in kind} == counts


@pytest.mark.parametrize(
    "text",
    [
        "If a < b & c > d, then x<y and y>z.",
        "A List<String> of R&D costs; AT&T; see ?a=1&copy=2.",
        "Calny <CLNY> and Burlington <BR> rose, as did <P> and <A>.",
        "It peaked at #39; the next reached #34; both sold.",
        r"Save it in D:\new or C:\Program Files\new\table, or as docs\notes.txt.",
        r"The share \\nas\team is full.",
        r"With $\nu = 1$, \theta and \nabla f vanish, and \text{so} does \tau.",
        r"Use \n to end a line and '\t' for a tab.",
        "Call __init__ or my_var_name with *args and **kwargs; 2*3*4 is 24, as is 2 * 3 * 4.",
        "The pre- and post-war in- and outflows of second- or third-hand cars.",
        "A naïve café in São Paulo, Ångström’s “CAFÉ” at 20 °C ± 2 µm × 3.",
        "Fill in the ____ and ask @ann-@bo: it is f***ing a**.",
        r"""Write \relative c' or \new Score; it maps "\n" to "\r\n", and "X"\"Y" or '\' divides.""",
        'From Proto-Germanic "*snak-an-" and "*snog-" comes the cluster sk- in words.',
        "So x = 20 and y=3D models.",
        "Peripheral arterial disease [PAD] costs 7%*12% + 35%*8%.",
        "For operators Â and B̂ it holds.",
    ],
)
def test_clean_text_is_unchanged(text):
    documents, tally = read(SAVED_AS["jsonl"](text), keep_private=True)
    assert documents[0].text == text
    assert list(tally.counts) == ["records read from 'text'"]


@pytest.mark.parametrize("tag", ["<script>", "<title>", "<!--", "<style>"])
def test_tag_named_in_prose_swallows_nothing(tag):
    text = f"Use <b>one</b> {tag} a page.\nRain fell."
    assert texts(SAVED_AS["jsonl"](text))[0] == f"Use one {tag} a page.\nRain fell."


def test_given_tokens_and_trees_are_mended_too():
    assert texts(conllu("cafÃ©", "doesnâ€™t", "&amp;")) == ["café does n't &"]
    assert texts("(ROOT (NP (DT a) (NN cafÃ©)))") == ["(ROOT (NP (DT a) (NN café)))"]


@pytest.mark.parametrize(
    ("broken", "whole"),
    [
        ("govern-\nment", "government"),
        ("well-\nknown", "well-known"),
        ("with-\nout", "without"),
        ("long-\nterm", "long-term"),
        ("phospho-\nrylation", "phosphorylation"),
        ("govern\xad\nment", "government"),
        ("anti-\nEuropean", "anti-European"),
        ("pre-\nand post-war", "pre- and post-war"),
        ("19-\nyear", "19-year"),
    ],
)
def test_word_broken_at_a_line_end(broken, whole):
    text = "The people of the town had not heard of the {} plan, and so\nthey did nothing about it."
    assert texts(text.format(broken)) == [text.format(whole).replace("\n", " ")]


LISTS = {
    "products": [
        "Acme Steel Flask 32 oz. with straw lid",
        "Dr. Alder Leather Ankle Boots, Black",
        "Birch Oak Desk 48 in. with two drawers",
        "iFold Travel Umbrella, Windproof, Navy",
        "St. Elm Apricot Face Scrub, Pack of 2",
        "Norwood Cast Iron Pan 12 in. No. 8",
        "eSpark USB-C Cable 6 ft. braided nylon",
        "Fenn & Co. Wool Scarf for Men and Women",
        "Harbour Tea Earl Grey, 100 ct. Tin",
        "Mr. Moss Garden Kneeler with Tool Bag",
    ],
    "headlines": [
        "U.S. stocks fall as oil prices climb again",
        "Is the housing market about to turn?",
        "Gov. Ames signs the water bill into law",
        "Storm closes the harbour road for a week",
        "Rovers vs. United: what to watch for",
        "Minister resigns after the budget vote",
    ],
    "queries": [
        "cheap flights to St. Louis in May",
        "how do I reset my router password?",
        "best running shoes for flat feet",
        "Dr. Alder boots size guide for men",
        "weather in Oban this coming weekend",
    ],
    "posts": [
        "Just got home. What a long day that was",
        "anyone else watching the match tonight",
        "Love this song!",
        "ugh. monday again and the bus is late",
        "New blog post is up. Tell me what you think",
    ],
}


@pytest.mark.parametrize("kind", LISTS)
@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_list_keeps_one_item_a_line(kind, case):
    text = case("\n".join(LISTS[kind]))
    documents, tally = read(text)
    assert ([document.text for document in documents], tally.counts) == ([text], {})


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
@pytest.mark.parametrize("width", [40, 55, 72])
def test_wrapped_prose_is_joined_and_counted(case, width):
    paragraph = case(
        f"{FIRST} {SECOND} It is one of the few in the town that has a view of the bay. " * 4
    ).strip()
    lines = textwrap.wrap(paragraph, width)
    (document,), tally = read("\n".join(lines))
    assert (document.text, tally.counts) == (paragraph, {"wrapped lines joined": len(lines) - 1})


def test_short_wrapped_text_in_lower_case():
    assert texts("otters eat fish every day near\nsmall rivers beside old stone\nmills.") == [
        "otters eat fish every day near small rivers beside old stone mills."
    ]


def test_list_after_wrapped_prose_keeps_its_lines():
    prose = textwrap.fill(f"{FIRST} {SECOND}", 45) + "\n\n"
    assert texts(prose * 100 + "\n".join(LISTS["products"] * 100))[0].split("\n")[-10:] == LISTS["products"]


@given(
    st.lists(
        st.sampled_from([*"<>&;\\\n*_[]()=#@-'\" ", "<br>", "</b>", "&#", "n", "u", "x", "d8", "Ã", "a"])
    )
)
def test_any_text_survives_cleaning(pieces):
    assert texts(SAVED_AS["jsonl"]("".join(pieces)))[-1] == "Rain fell."


@pytest.mark.parametrize(
    "filler",
    [
        "<div>",
        "<a x=1 ",
        "<!--",
        "[b]",
        "[",
        "*a ",
        "_a",
        "\\n",
        "\\",
        "&#",
        "= ",
        "a-\n",
        "> a\n",
        " ",
        "A: b\n",
    ],
)
def test_long_run_of_one_mark_is_read(filler):
    text = f"Rain</b> [/i]]( fell;{filler * 12_000}x"
    assert texts(SAVED_AS["jsonl"](text))[0].startswith("Rain")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He said â€œhelloâ€ and then â€œbye.â€", "He said “hello” and then “bye.”"),
        ("^[[32mThe rate^[[0m fell.", "The rate fell."),
    ],
)
def test_damage_that_was_copied_from_a_screen(text, expected):
    assert texts(text) == [expected]
