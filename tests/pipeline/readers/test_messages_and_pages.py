import gzip
from email.message import EmailMessage

import pytest

from phrasemill.errors import PhrasemillError
from tests.pipeline.readers.samples import FIRST, SECOND, jsonl, read, texts, warc

SEPARATOR = b"From ann@example.org Mon May  3 10:00:00 2021\n"


def message(body, subtype="plain", **options):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "Ann <ann@example.org>", "Café"
    mail.set_content(body, subtype, **options)
    return mail


def mbox(*messages):
    return b"".join(SEPARATOR + mail.as_bytes() + b"\n" for mail in messages)


@pytest.mark.parametrize("cte", ["quoted-printable", "base64", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "cp1252", "mac-roman"])
def test_mbox_gives_the_bodies(cte, charset):
    data = mbox(*(message(text, charset=charset, cte=cte) for text in (FIRST, SECOND)))
    assert (
        texts(data)
        == texts(data.replace(b"\n", b"\r\n"))
        == texts(data.replace(b"\n", b"\r"))
        == [FIRST, SECOND]
    )


def test_mail_is_read_once_and_without_attachments():
    both, only_html = message(FIRST), message(f"<p>{SECOND}</p><div class=gmail_quote>Old.</div>", "html")
    both.add_alternative(f"<p>{FIRST}</p>", "html")
    both.add_attachment(b"\0\1", "application", "pdf")
    documents, tally = read(mbox(both, only_html))
    assert [document.text for document in documents] == [FIRST, SECOND]
    assert tally.dropped == {"attachment": 1, "quoted mail or signature": 1}


@pytest.mark.parametrize(
    "tail",
    [
        "On Mon, 3 May 2021 at 10:00, Bo\n<bo@example.org> wrote:\n\n> Old text.\n> > Older.",
        "-- \nAnn, head of sales",
        "-----Original Message-----\nFrom: Bo\n\nOld text.",
        "From: Bo\nSent: Monday\n\nOld text.",
    ],
)
def test_quotations_and_signatures_go(tail):
    mail = message(f"{SECOND}\n\n{tail}\n")
    assert texts(mail.as_bytes()) == [SECOND]
    assert texts(jsonl(*[{"file": "a", "message": mail.as_string()}] * 2)) == [SECOND] * 2


def test_mbox_with_bare_separators():
    data = "".join(f"From {name}\nSubject: x\n\n{SECOND}\n\n" for name in ("MAILER-DAEMON", "bo@example.org"))
    assert texts(data) == [SECOND] * 2


def test_line_that_starts_with_from_stays_in_its_message():
    assert texts(mbox(message("Hello.\n\nFrom here we walk.\n\n>From there we ride."))) == [
        "Hello.\nFrom here we walk.\nFrom there we ride."
    ]


SRT = """1
00:00:01,000 --> 00:00:03,000
<i>The mill reopened,</i>
{\\an8}and Mr.

2
00:00:03,100 --> 00:00:05,000
Ames was glad.

3
00:00:05,100 --> 00:00:06,000
[door slams]
- Was he?
- ANN: In 1998.
"""
VTT = """WEBVTT
Kind: captions

NOTE checked by hand

intro
00:01.000 --> 00:03.000 align:start
<v Ann>The<00:00:01.500><c> mill</c> reopened,

00:03.000 --> 00:05.000
The mill reopened,
and Mr. Ames was glad.

last-cue
00:05.100 --> 00:06.000
&gt;&gt; Was he?
- In 1998.
"""


@pytest.mark.parametrize("text", [SRT, VTT, SRT.replace("\n", "\r\n").encode("utf-16")], ids=range(3))
def test_subtitles_give_sentences(text):
    assert texts(text) == ["The mill reopened, and Mr. Ames was glad.\nWas he?\nIn 1998."]


def test_long_subtitles_lose_no_cue():
    cues = (f"{n}\n00:00:01,000 --> 00:00:02,000\nCue {n} is here.\n\n" for n in range(2500))
    assert texts("".join(cues)) == ["\n".join(f"Cue {n} is here." for n in range(2500))]


WRAPPED = ",\n"
PAGE = f"""<!DOCTYPE html><html><head><title>Site</title><style>p {{}}</style></head><body class="sidebar">
<header><a href="/">Home</a></header><nav class="nav menu"><ul><li>About</ul></nav>
<script>var a = "<p>";</script>
<h1>Oban</h1><p>{FIRST.replace("café", "<b>caf&eacute;</b>").replace(", ", WRAPPED)}</p><!-- note -->
<pre><code>x = 1</code></pre><div>Write &lt;br&gt; or _this_.<br>{SECOND}</div><footer>© Us</footer>
</body></html>"""
MARKDOWN = f"""---
title: Oban
---
# Oban {{#top}}

{FIRST.replace("café", "**[café](../cafe.md)**").replace(", ", WRAPPED)}[^1] ![A pier](pier.png)

```python
x = 1

y = 2
```
{{% include note.html %}}

- Write `<br>` or \\_this\\_.
> {SECOND}

[cafe]: https://a.example/
"""


@pytest.mark.parametrize(("text", "name"), [(PAGE, "a.HTML"), (MARKDOWN, "a.md")], ids=["html", "markdown"])
def test_page_gives_its_prose(text, name):
    documents, tally = read(gzip.compress(text.encode()), f"{name}.gz")
    assert [document.text for document in documents] == [f"Oban\n{FIRST}\nWrite <br> or _this_.\n{SECOND}"]
    assert tally.dropped["code"] == 1


def test_unmarked_menus_and_error_pages_are_counted():
    menu = "<div><a href=a>Home</a> | <a href=b>About us</a> | <a href=c>Shop</a></div>"
    linked = "<div>See <a href=a>Oban</a>, <a href=b>Mull</a> or <a href=c>Skye</a>.</div>"
    documents, tally = read(f"Welcome<main>{menu}{linked}<pre><pre>Rain fell.</pre></pre></main>", "a.html")
    assert [document.text for document in documents] == ["See Oban, Mull or Skye.\nRain fell."]
    assert tally.dropped == {"menu or heading": 2}
    assert read("<title>404 Not Found</title><h1>Not Found</h1>", "a.html")[1].dropped == {"error page": 1}


def test_long_markdown_keeps_its_code_out():
    section = f"{SECOND}\n\n```\ncode\n\nmore code\n```\n\n"
    assert "\n".join(texts(section * 3000, "a.md")).split("\n") == [SECOND] * 3000


def test_page_nested_without_end_is_set_aside():
    assert read("<div>" * 200_000, "a.html")[1].dropped == {"broken record": 1}


def test_crawled_html():
    answer = "HTTP/1.1 {}\r\nContent-Type: text/html\r\n\r\n" + f"<nav>Home</nav><p>{FIRST}</p>"
    data = "".join(
        warc("http://a/", answer.format(status), "", "response") for status in ("200 OK", "404 No")
    )
    assert texts(data) == [FIRST]


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5, 0.7, 0.9])
def test_cut_crawl_is_an_error(share):
    data = "".join(warc(f"http://a/{n}", f"{FIRST} {n**9}.") for n in range(7)).encode()
    for whole in (data, gzip.compress(data)):
        with pytest.raises(PhrasemillError, match="cut short"):
            read(whole[: int(len(whole) * share)])
