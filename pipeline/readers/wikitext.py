"""The prose of a page of wikitext.

Patterns do the work, from the innermost markup outwards. A full parse would cost several times as much, and
most of what it builds (references, tables, infoboxes) is thrown away.
"""

import html
import re
from collections.abc import Iterator

from phrasemill.pipeline.readers import prose
from phrasemill.pipeline.readers.prose import HOLE
from phrasemill.pipeline.readers.records import Drop
from phrasemill.pipeline.readers.templates import ASIDE, render

MAX_TEMPLATE_NESTING = 40

# What becomes of an element whose content is not wikitext prose, and the reason under which it is counted.
_OPAQUE = {
    **dict.fromkeys(["ref", "references"], ("", "reference")),
    **dict.fromkeys(["gallery", "imagemap", "timeline", "graph", "mapframe"], ("\n", "image or caption")),
    **dict.fromkeys(
        ["includeonly", "templatedata", "inputbox", "categorytree", "indicator"], ("", "template")
    ),
    **dict.fromkeys(["math", "chem", "ce", "hiero", "score", "source", "syntaxhighlight", "pre"], (HOLE, "")),
    **dict.fromkeys(["table"], ("\n", "table")),
    **dict.fromkeys(["poem", "center", "ol", "ul"], ("\n", "list or verse")),
    "nowiki": ("", ""),
}
_OPAQUE_START = re.compile(rf"<(?:!--|({'|'.join(_OPAQUE)})(?:[\s/][^<>]{{0,1000}})?>)", re.I)
_CLOSING = {tag: re.compile(rf"</{tag}\s*>", re.I) for tag in _OPAQUE}
_PLAIN_LINK = re.compile(r"\[\[(?:[^\[\]{}|:\n]++\|)?([^\[\]{}|:\n]++)\]\]")
_EXTERNAL_LINK = re.compile(r"\[(?:https?:|ftp:|mailto:)?//[^\s\[\]]*+ ?([^\[\]\n]*+)\]")
_INSIDE = r"(?>(?:[^{}\[\]]++|\{(?!\{)|\}(?!\})|\[(?!\[)|\](?!\]))*)"
_INNERMOST = re.compile(rf"\{{\{{(?!\{{)({_INSIDE})\}}\}}|\[\[(?!\[)({_INSIDE})\]\]")
_MEDIA = frozenset(["file", "image", "media", "category"])
_LANGUAGE = re.compile(r"[a-z]{2,3}(?:-[a-z]+)*|simple")
_EMPHASIS = re.compile(r"'{2,}")
_POWER = re.compile(r"(?<=\d)<sup>[^<>]{1,20}(?<!st|nd|rd|th)</sup>")
_BLOCK_TAG = re.compile(r"</?(?:blockquote|div|p|hr|li|dl|dd|dt|center|h[1-6])\b[^<>]{0,1000}>", re.I)
_INLINE_TAG = re.compile(
    r"</?(?:(br)|a|abbr|b|bdi|big|cite|code|del|dfn|em|font|i|ins|kbd|mark|noinclude|onlyinclude|q|s|samp|"
    r"section|small|span|strike|strong|sub|sup|templatestyles|time|tt|u|var|wbr)\b[^<>]{0,1000}>|__[A-Z]+__",
    re.I,
)
_ENTITY = re.compile(r"&(?:\w{2,30}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
_APPENDIX = re.compile(
    r"see also|related pages|other websites|external links?|further reading|bibliography|sources|citations|"
    r"(?:foot|end)?notes(?: and references)?|references(?: and notes)?|works cited|gallery"
)
_NOTE_AFTER_SENTENCE = re.compile(rf"""(?:(?<=[a-z)][.!?])|(?<=[.!?]["”]))[{HOLE}]+(?= [A-Z"“]|$)""")
_BRACKETS = re.compile(r" ?\(((?>(?:[^()]{1,1000}+|\([^()]{0,1000}+\)){0,20}))\)")
_LOOSE_PUNCTUATION = re.compile(r" (?=[,.;:](?: |$))")
_SHORTEST_ITEM = 8


class TooDeepError(ValueError):
    pass


def prose_of(wikitext: str, drop: Drop, media: frozenset[str] = frozenset()) -> str:
    """A paragraph a line. `media` holds the wiki's own names for the namespaces of files and categories."""
    text = "".join(_without_opaque(wikitext.replace(HOLE, "").replace(ASIDE, ""), drop))
    text = _expanded(text, drop, _MEDIA | media)
    text = _BLOCK_TAG.sub("\n\n", _POWER.sub(HOLE, text))
    text = _INLINE_TAG.sub(lambda tag: " " if tag[1] else "", text)
    return "\n".join(filter(None, (_cleaned(*block, drop) for block in _blocks(text, drop))))


def _without_opaque(text: str, drop: Drop) -> Iterator[str]:
    at, unclosed = 0, set()
    while start := _OPAQUE_START.search(text, at):
        yield text[at : start.start()]
        at = start.end()
        if not start[1]:
            at = end + 3 if (end := text.find("-->", at)) >= 0 else len(text)
            continue
        tag = start[1].casefold()
        replacement, reason = _OPAQUE.get(tag, (HOLE, ""))
        if not start[0].endswith("/>"):
            # Remembering that a tag is never closed keeps the search linear.
            closing = _CLOSING[tag].search(text, at) if tag in _CLOSING and tag not in unclosed else None
            if closing is None:
                unclosed.add(tag)
                yield HOLE
                continue
            if tag == "nowiki":
                replacement = re.sub(
                    r"[\[\]{}|'<*#:;=]", lambda mark: f"&#{ord(mark[0])};", text[at : closing.start()]
                )
            at = closing.end()
        if reason:
            drop(reason, text[start.start() : at])
        # Authors often leave out the space after a reference.
        yield replacement or (" " if reason == "reference" and text[at : at + 1].isupper() else "")
    yield text[at:]


def _expanded(text: str, drop: Drop, media: frozenset[str]) -> str:
    def expand(match: re.Match[str]) -> str:
        return render(match[1], drop) if match[2] is None else _link(match[2], drop, media)

    text = _PLAIN_LINK.sub(lambda link: link[1], text)
    text = _EXTERNAL_LINK.sub(lambda link: link[1], text)
    for _ in range(MAX_TEMPLATE_NESTING + 1):
        text, found = _INNERMOST.subn(expand, text)
        if not found:
            return text
    raise TooDeepError(f"templates or links are nested more than {MAX_TEMPLATE_NESTING} deep")


def _link(inside: str, drop: Drop, media: frozenset[str]) -> str:
    target, pipe, label = inside.partition("|")
    prefix, colon, rest = target.partition(":")
    if colon and prefix.strip().lower() in media:
        drop("image or caption" if pipe and "." in rest else "category or language link", inside)
        return ""
    if colon and not pipe and _LANGUAGE.fullmatch(prefix):
        drop("category or language link", inside)
        return ""
    return label or (target.rpartition(":")[2].partition(" (")[0] if pipe else target.lstrip(":"))


def _blocks(text: str, drop: Drop) -> Iterator[tuple[str, bool]]:
    """Paragraphs and list items, each with whether it is an item."""
    held: list[str] = []
    tables, appendix_level = 0, 0
    for line in [*text.split("\n"), ""]:
        bare = line.strip()
        first = bare[:1]
        heading = first == "=" and bare.rstrip(HOLE + " ").endswith("=")
        opens_table = "{|" in bare and bare.lstrip(": " + HOLE).startswith("{|")
        if not bare.strip(HOLE + " ") and bare and held and not prose.ends_like_prose(held[-1]):
            # A template on a line of its own, in the middle of a sentence.
            held.append(bare)
            continue
        is_text = bare.strip(HOLE + " .,") and first not in "*#:;|!" and not bare.startswith("----")
        if is_text and not (heading or opens_table or tables or appendix_level):
            held.append(bare)
            continue
        if held:
            yield " ".join(held), False
            held = []
        if heading:
            level, tables = len(bare) - len(bare.lstrip("=")), 0
            if not appendix_level or level <= appendix_level:
                appendix_level = level if _APPENDIX.fullmatch(bare.strip("= ").lower()) else 0
            drop("heading", bare)
        elif opens_table:
            tables += 1
            drop("table", bare)
        elif tables:
            tables -= bare.startswith("|}")
        elif bare and first in "|!":
            drop("table", bare)
        elif is_text or (bare and appendix_level and first in "*#:;"):
            drop("list of links or sources", bare)
        elif bare and first in "*#:;":
            yield bare.lstrip("*#:; "), True
        elif HOLE in bare:
            drop("template", "")


def _tidy_brackets(match: re.Match[str]) -> str:
    """Without pronunciations and foreign spellings, and without the brackets if nothing else is in them."""
    inside = tidy_brackets(match[1])
    if ASIDE in inside:
        inside = ";".join(re.sub(rf"^.*{ASIDE}[^,]*", "", part) for part in inside.split(";"))
    inside = re.sub(r"([;,])(?: ?[;,])+", r"\1", inside).strip(" ;,")
    return f"{match[0].partition('(')[0]}({inside})" if inside else "" if match[0][0] == " " else match[0]


def tidy_brackets(text: str) -> str:
    return _BRACKETS.sub(_tidy_brackets, text) if "(" in text else text


def _cleaned(block: str, is_item: bool, drop: Drop) -> str:
    all_bold = block.startswith("'''") and block.endswith("'''") and block.count("'''") == 2
    # Four marks are an apostrophe and bold; three before `s` are usually an apostrophe and italics.
    text = re.sub(r"(?<=\w)'''(?=s\b)", "'", block) if block.count("'''") % 2 else block
    text = _EMPHASIS.sub(lambda marks: "'" if len(marks[0]) == 4 else "", text)
    text = " ".join(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text).split())
    text = tidy_brackets(text).replace(ASIDE, HOLE)
    if HOLE in text:
        text = _NOTE_AFTER_SENTENCE.sub("", text)
    text = _LOOSE_PUNCTUATION.sub("", text).strip()
    if not text:
        return ""
    if is_item and not prose.is_running_text(text, _SHORTEST_ITEM):
        drop("list or verse", text.replace(HOLE, "[…]"))
    elif all_bold or not (prose.ends_like_prose(text) or prose.is_running_text(f"{text}.", 3)):
        drop("heading", text.replace(HOLE, "[…]"))
    else:
        return prose.without_faults(text, prose.wiki_fault, drop)
    return ""
