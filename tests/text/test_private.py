import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phrasemill.text.brackets import format_tree, read_trees
from phrasemill.text.private import CARD, EMAIL, LINK, PHONE, excerpt, mask_text, mask_trees, redact
from phrasemill.text.tokenizer import tokenize
from phrasemill.text.trees import with_heads

PRIVATE = {
    EMAIL: [
        *("ann@example.com", "Ann.O'Neil+tickets@mail.example.co.uk", "mailto:ann@example.org"),
        *("zoë@bücher.example", "ann%40example.com", "ann @ example.com", "ann @ my - shop . co . uk"),
        "ann@\u200bexample.com",
    ],
    PHONE: [
        *("(555) 010-4477", "555-010-4477", "555.010.4477", "555 010 4477", "1-800-555-0199", "(555)0104477"),
        *(
            "+1 555 010 4477",
            "+1-555-010-4477",
            "+15550104477",
            "+1 (555) 010-4477 x12",
            "555\u2011010\u20114477",
        ),
        *(
            "+44 20 7946 0958",
            "+44 (0)20 7946 0958",
            "(+49) 30 901820",
            "0044 20 7946 0958",
            "+91 98765 43210",
        ),
        *("020 7946 0958", "07700 900123", "07700900123", "(02) 5550 1234", "01 99 00 12 34", "0491 570 156"),
    ],
    CARD: [
        *("4111 1111 1111 1111", "4111-1111-1111-1111", "4111111111111111", "4111\xa01111\xa01111\xa01111"),
        *(
            "5555 5555 5555 4444",
            "3782 822463 10005",
            "378282246310005",
            "6011111111111117",
            "2223003122003222",
        ),
    ],
    LINK: [
        *("https://example.com/reset?token=s3cret", "www.example.com/a?s3cret", "example.com/a?b=c&d[]=e"),
        *(
            "/reset?token=s3cret",
            "https://example.com/cb#access_token=s3cret",
            "postgres://ann:pw@localhost/db",
        ),
        *(
            "https://example.com/a_(b)?mail=ann@example.com",
            "https://example.com/reset ? token = s3cret & a = b",
        ),
    ],
}
EVERY = [(kind, text) for kind, texts in PRIVATE.items() for text in texts]


@pytest.mark.parametrize(("kind", "text"), EVERY)
@pytest.mark.parametrize(
    "frame", ["{}", "Use {}.", "One\n{}\nTwo", 'Both ("{}", too)', "Was it {}? In 2019, yes."]
)
def test_each_is_masked_whole_and_nothing_else(kind, text, frame):
    if " ? " in text and frame.count('"') + frame.count("}.") + frame.count("?"):
        frame = frame.replace("{}", " {} ")  # in tokenised text, punctuation stands apart
    assert mask_text(frame.format(text)) == (frame.format("***"), [kind])


@pytest.mark.parametrize("text", [*PRIVATE[PHONE], *PRIVATE[CARD]])
def test_no_piece_of_a_number_is_left_in_tokens_or_trees(text):
    tokens = tokenize(f"Use {text} by May")
    assert redact(" ".join(tokens)) == "Use *** by May"
    tree = with_heads(tokens, ["NN"] * len(tokens), [(0, len(tokens), "S"), (1, len(tokens) - 2, "NP")])
    masked, kinds = mask_trees(f"(S (NN Hello))\n{format_tree(tree)}")
    hello, found = read_trees(masked.split("\n"))
    assert (hello.tokens, len(kinds)) == (["Hello"], 1)
    assert found.tokens == ["Use", *["***"] * (len(tokens) - 3), "by", "May"]
    assert found.constituents == tree.constituents


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Call me on 5550104477 or 555-0147.", "Call me on *** or ***."),
        ("Tel. 925/22 18 50; fax 51 66 123", "Tel. ***; fax ***"),
        ('{"phone": "5550104477", "text": "Hi\\n555-010-4477', '{"phone": "***", "text": "Hi\\n***'),
        ("card number: 1234 5678 9012 3456", "card number: ***"),
        ("AB-555-010-4477 from 555-010-4477", "AB-555-010-4477 from ***"),
        ("Paid 2 with 4111 1111 1111 1111 12/26", "Paid 2 with *** 12/26"),
        ("(123) 456-7890, 123-456-7890,415-555-0132,415-555-0133", "***, ***,***,***"),
        ("4111111111111111,12/26 CC-4111111111111111 VISA4111111111111111", "***,12/26 CC-*** VISA***"),
        ("s3://key:secret@bucket/a and https://ann:p/w@example.com/a", "*** and ***"),
        ("with 4111 1111\n1111 1111 today", "with *** today"),
        ("555-010-4477 555-010-4478,ann@example.com;bo@example.com", "*** ***,***;***"),
        ("[reset](https://example.com/r?t=1), <ann@example.com>", "[reset](***), <***>"),
    ],
)
def test_context_is_used_and_kept(text, masked):
    assert redact(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "1,234,567 people, 12 345 678 sheep, 3.14159265358979, $5550104477 and 5550104477 bytes",
        "In 1990 1991 1992 1993, in 1914-1918 and 2019-2020, pages 555-1020, 200 400 1200 mg",
        "On 2021-03-04 10:30:15, 04.03.2021 1030, 01-02-2020, 03/2019 at 1614853815000",
        "We called on 12/03/2020, called 2020-03-12, call 0900-1700 and called 1000000 times",
        "ISBN 0-306-40615-2, 0306406152, 978-0-306-40615-7, 9780306406157, ISSN 0378-5955",
        "EAN 4006381333931",
        "Part 555-010-4477, 04152-YZZA1, 90915-10003, oil filter 1234567, 1234-5678-9012-3456",
        "Give 500-1000 mg, 0.125-0.250 mg/kg, 120/80, 10 @ 3.50",
        "NDC 0777-3105-02, NCT01357278, CAS 7732-18-5",
        "At 192.168.100.1000 or 10.0.19041.1237, doi:10.1016/j.cell.2009.01.042, ZIP 02139-4307",
        "Up +0.12 0.34 0.55 0.61, at +40.6892 -74.0445, a cell count of 1500000, +1 000 000",
        "See https://example.com/a/b#part, www.example.com and icon@2x.png",
        "Is it example.com? Ask @ann, Vital@Work",
        "The so-called 135/1920, and the bits 0001 0010 0111 1100",
        "Really?Yes. Seen https://example.com/a? If a ? b : c, meet @ noon . we said",
    ],
)
def test_ordinary_text_stays(text):
    assert mask_text(text) == (text, [])
    assert mask_text(spaced := " ".join(tokenize(text))) == (spaced, [])


@pytest.mark.parametrize("text", [texts[0] for texts in PRIVATE.values()])
def test_an_excerpt_never_ends_in_a_piece(text):
    excerpts = {excerpt(f"Use {text} now", length) for length in range(5, len(text) + 5)}
    assert excerpts == {"Use ***"}


@given(st.lists(st.sampled_from([*"@?#;%=/.+-() \n\\", "40", "0104", "555", "a", "com", "://"])).map("".join))
def test_masking_only_takes_away(text):
    pieces = map(re.escape, redact(text).split("***"))
    assert re.fullmatch(".+".join(pieces), text, re.DOTALL)
