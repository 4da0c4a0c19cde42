"""The text of HTML, through selectolax: whole pages, and the fragments that turn up in cells."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from phrasemill.pipeline.readers.records import Drop

MAX_TAGS = 300_000
MAX_UNCLOSED_TAGS = 10_000

_BLOCKS = (
    "address|article|aside|blockquote|body|caption|center|dd|details|div|dl|dt|figcaption|figure|footer|form|"
    "h1|h2|h3|h4|h5|h6|header|hr|li|main|nav|ol|p|pre|section|summary|table|tbody|td|tfoot|th|thead|tr|ul"
)
_OTHERS = (
    "a|abbr|b|big|br|button|cite|code|col|colgroup|del|em|font|head|html|i|iframe|img|input|ins|kbd|label|"
    "link|mark|meta|noscript|o:p|q|s|script|small|span|strike|strong|style|sub|sup|time|title|tt|u|wbr"
)
_NAME = f"(?:{_BLOCKS}|{_OTHERS})"
# After a `<`. `<T>`, `<bo@example.com>` and `a<b and c>d` are text.
_TAG = rf"""(?:/?{_NAME}\s*/?>|{_NAME}\s[^<>=]{{0,50}}=[^<>]*+>|!--|!doctype\b)"""
_KNOWN_TAG = re.compile(f"<{_TAG}", re.I)
_NOT_A_TAG = re.compile(f"<(?!{_TAG})", re.I)
# `<b> is a tag` and the ticker `<BR>` are no evidence.
_SURE_TAG = re.compile(
    rf"""(?i: </(?!s>){_NAME}\s*> | <(?:br|hr)\s?/> | <{_NAME}\s+[\w:-]+=[^<>]*+> ) | <!--[^<>]*?-->
    | (?<=\S)<(?:p|li|BR|P)> | <(?:p|li|BR|P)>[^\s.,] | <br>(?!\stag|\selement)""",
    re.VERBOSE,
)
_PAGE = re.compile(r"\s*<(?:!doctype html|html|body)[\s>]", re.I)
# Left open, as in prose about HTML, these would swallow all that follows.
_ENCLOSING = {f"<{name}": f"</{name}" for name in ("script", "style", "title", "iframe", "noscript", "pre")}
_ENCLOSING["<!--"] = "-->"
_OPENING = re.compile(
    r"<(?!(?:area|br|col|dd|dt|hr|img|input|li|link|meta|option|p|td|th|tr|wbr)\b)[a-z]", re.I
)

_INVISIBLE = (
    "head, script, style, template, noscript, svg, iframe, object, select, [hidden], [aria-hidden=true]"
)
_FURNITURE = (
    "nav, aside, footer, body > header, button, dialog, [role=navigation], [role=banner], [role=contentinfo],"
    "[role=search], .nav, .navbar, .menu, .sidebar, .footer, .breadcrumb, .breadcrumbs, .headerlink, .toc,"
    "#nav, #menu, #sidebar, #header, #footer, #toc, sup.reference, .mw-editsection"
)
_SPACES = re.compile(r"\s{2,}|[^\S ]")
_MAY_BE_MENU = "ul:has(> li > a), div:has(> a + a + a), td:has(> a + a + a)"
_MENU, _MENU_LINKS = "menu or heading", 3
_WORD = re.compile(r"\w+")
_CODE = "pre:has(code), .highlight pre"
# Noncharacters, which stand for line breaks while white space is collapsed.
_LINE, _PARAGRAPH = "\ufdd0", "\ufdd1"


def has_tags(text: str) -> bool:
    return "<" in text and _SURE_TAG.search(text) is not None and is_within_limits(text)


def is_within_limits(page: str) -> bool:
    """The parser's memory grows with the tags, and its time with the square of their depth."""
    if (tags := page.count("<")) <= MAX_UNCLOSED_TAGS:
        return True
    return tags <= MAX_TAGS and len(_OPENING.findall(page)) - page.count("</") <= MAX_UNCLOSED_TAGS


def without_tags(text: str, drop: Drop) -> tuple[str, int]:
    """The text, with its own line breaks and entities as they were, and the number of tags removed."""
    tags = len(_KNOWN_TAG.findall(text))
    if _PAGE.match(text):
        return page_text(text, drop), tags
    lowered, text = text.lower(), _NOT_A_TAG.sub("&lt;", text.replace("&", "&amp;"))
    for start, end in _ENCLOSING.items():
        if lowered.count(start) > lowered.count(end):
            text = re.sub(f"<(?={start[1:]})", "&lt;", text, flags=re.I)
    tree = LexborHTMLParser(text)
    _remove(tree.css(_INVISIBLE))
    _remove(tree.css(_CODE), drop, "code")
    _mark_breaks(tree)
    return _with_breaks(tree.body.text() if tree.body else ""), tags


def page_text(page: str, drop: Drop) -> str:
    """A paragraph a line, without the menus and code that surround them."""
    tree = LexborHTMLParser(page)
    _remove(tree.css(_INVISIBLE))
    _remove(tree.css(_CODE), drop, "code")
    _remove(tree.css(_FURNITURE), drop, _MENU)
    _remove([*filter(_is_only_links, tree.css(_MAY_BE_MENU))], drop, _MENU)
    for node in reversed(tree.css("pre")):
        node.replace_with(_PARAGRAPH + node.text().replace("\n", _LINE) + _PARAGRAPH)
    _mark_breaks(tree)
    text = ""
    if len(main := tree.css("main") or tree.css("[role=main]")) == 1 and main[0].tag not in ("html", "body"):
        text = main[0].text()
        main[0].decompose()
    rest = tree.body.text() if tree.body else ""
    if text and (outside := _SPACES.sub(" ", _with_breaks(rest)).strip()):
        drop(_MENU, outside)
    return _with_breaks(_SPACES.sub(" ", text or rest))


def _remove(nodes: list[LexborNode], drop: Drop | None = None, reason: str = "") -> None:
    # Inner nodes go first. A class such as `sidebar` on a wrapper describes the layout, not its content.
    for node in reversed({node.mem_id: node for node in nodes}.values()):
        if node.tag not in ("html", "body") and not (drop and node.css_first("main, article, [role=main]")):
            if drop and (text := " ".join(node.text(separator=" ").split())):
                drop(reason, text)
            node.decompose()


def _is_only_links(node: LexborNode) -> bool:
    links = node.css("a[href]")
    linked = sum(len(_WORD.findall(link.text())) for link in links)
    return len(links) >= _MENU_LINKS and linked >= 0.9 * len(_WORD.findall(node.text()))


def _mark_breaks(tree: LexborHTMLParser) -> None:
    for node in tree.css("br"):
        node.insert_after(_LINE)
    for node in tree.css(_BLOCKS.replace("|body|", "|").replace("|", ",")):
        node.insert_before(_PARAGRAPH)
        node.insert_after(_PARAGRAPH)


def _with_breaks(text: str) -> str:
    return text.replace(f"{_LINE}\n", "\n").replace(_LINE, "\n").replace(_PARAGRAPH, "\n\n")
