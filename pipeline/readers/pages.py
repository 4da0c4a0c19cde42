"""HTML and Markdown pages: a file is a document."""

import re
from collections.abc import Iterator
from functools import cache
from http import HTTPStatus
from itertools import chain

from markdown_it import MarkdownIt

from phrasemill.pipeline.readers import markup
from phrasemill.pipeline.readers.parts import in_parts
from phrasemill.pipeline.readers.records import MAX_DOCUMENT_CHARACTERS, TOO_LARGE, Document, Input

_CHUNK_CHARACTERS = 1 << 16
_TOO_MANY_TAGS = f"more than {markup.MAX_TAGS:,} tags, or {markup.MAX_UNCLOSED_TAGS:,} that are not closed"
_CHARSET = re.compile(r"""<meta[^<>]*charset=["']?([\w-]+)""", re.I)
_ERROR_TITLE = re.compile(
    "<title>(" + "|".join(f"{status.value} {status.phrase}" for status in HTTPStatus if status >= 400) + ")<"
)
_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+) *\n[\w\"#].*?\n(?:\1|\.\.\.) *\n", re.S)
# What site generators add to Markdown: templates, callouts, imports, footnotes, anchors and formulas.
_EXTENSIONS = re.compile(
    r"\{%.{0,300}?%\}|\{\{.{0,300}?\}\}|^(?::::|!!!|\?\?\?).*|^import .* from ['\"].*|\[\^\w{1,30}\]:?"
    r"|\[![A-Z]+\]|\{[#:][^{}\n]{1,100}\}|^\$\$[^$]{0,2000}\$\$",
    re.M,
)
_WIKI_LINK = re.compile(r"\[\[(?:[^\[\]|\n]{1,200}\|)?([^\[\]|\n]{1,200})\]\]")
_FENCE = re.compile(r"^ *(?:```|~~~)[^`\n]*$", re.M)


def read_html(source: Input) -> Iterator[Document]:
    page = ""
    for block in source.text.blocks(1 << 20, 1 << 20):
        if len(page := page + block) > MAX_DOCUMENT_CHARACTERS:
            source.broken(1, TOO_LARGE)
            return
    if declared := _CHARSET.search(page, 0, 4096):
        source.check_declared(declared[1])
    if error := _ERROR_TITLE.search(page, 0, 4096):
        source.skip(1, "error page", error[1])
    elif markup.is_within_limits(page):
        yield from in_parts(source.name, markup.page_text(page, source.dropper(1)).split("\n"), "raw")
    else:
        source.broken(1, _TOO_MANY_TAGS)


def read_markdown(source: Input) -> Iterator[Document]:
    lines = chain.from_iterable(_rendered(chunk, source) for chunk in _chunks(source))
    return in_parts(source.name, lines, "raw")


def _chunks(source: Input) -> Iterator[str]:
    """Stretches that end at a blank line outside any fenced code, or else when they grow too long."""
    held = ""
    for number, block in enumerate(source.text.blocks(_CHUNK_CHARACTERS, _CHUNK_CHARACTERS)):
        if not number and (front := _FRONT_MATTER.match(block)):
            source.dropper(1)("front matter", front[0])
            block = block[front.end() :]
        done, _, rest = held.rpartition("\n\n")
        if len(held) > 8 * _CHUNK_CHARACTERS:
            done, rest = held, ""
        if done and (done is held or len(_FENCE.findall(done)) % 2 == 0):
            yield done
            held = rest
        held += block
    yield held


@cache
def _renderer() -> MarkdownIt:
    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def _rendered(text: str, source: Input) -> list[str]:
    page = _renderer().render(_WIKI_LINK.sub(r"\1", _EXTENSIONS.sub("", text.replace("\0", ""))))
    if not markup.is_within_limits(page):
        source.broken(1, _TOO_MANY_TAGS)
        return []
    return markup.page_text(page, source.dropper(1)).split("\n")
