"""Mends what exports and conversions leave in text. Each rule needs evidence, so clean text is unchanged."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterable

import ftfy
from ftfy.badness import is_bad

from phrasemill.pipeline.readers import markup

Replacement = str | Callable[[re.Match[str]], str]

_COLOUR_CODE = re.compile(r"(?:\x1b|\\(?:x1b|033|u001b)|␛)\[[\d;?]{0,30}[A-Za-z]|\^\[\[[\d;]{0,30}m")
# The last byte of a twice-encoded `”` is no character, so it is often lost. ftfy would make a dagger of it.
_CUT_QUOTE = re.compile("â€(?![^ -~])")
_OFFICE_ESCAPE = re.compile(r"_x(00[0-2][0-9A-Fa-f])_")
_QUOTED_PRINTABLE = re.compile(r"(?:=[0-9A-F]{2})+|(?<![=\s])=\n|(?<=\w )=\n")
_IS_QUOTED_PRINTABLE = re.compile(r"=E2=80=[9A][0-9A-F]|=C[23]=[89AB][0-9A-F]|[^\W\d][,.]?=20\n.*=20$", re.M)

_ENTITY = re.compile(r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_UNCLOSED_ENTITY = re.compile(r"&(?:#\d{2,5}+(?!;)|(?:amp|nbsp|quot|[lg]t)\b(?![=;]))")
_LOST_CODES = (
    r"#0?3[4689]|#1[45]\d|#82[0-3]\d|#x27|\b(?:quot|amp|nbsp|apos|[lg]t|[lr][sd]quo|[mn]dash|hellip)"
)
# An `&` that was removed, or replaced by a space. "It peaked at #39; then…" is no evidence.
_LOST_AMPERSAND = re.compile(rf"( ?)(?<!&)({_LOST_CODES});")
_LOST_ENDS = ("#", "quot;", "amp;", "nbsp;", "apos;", "lt;", "gt;", "quo;", "dash;", "hellip;")
_HAS_LOST_AMPERSAND = re.compile(rf"(?<!&)(?:(?:{_LOST_CODES});\w|\b(?:quot|nbsp);|#82[0-3]\d;)")

_BYTES_LITERAL = re.compile(r"""^b(['"])(.*)\1$""", re.M)
_ESCAPED_CHARACTERS = re.compile(r"(?:\\u[0-9a-fA-F]{4}|\\U00[01][0-9a-fA-F]{5})+|(?:\\x[0-9a-f]{2})+")
_ESCAPED_MARK = re.compile(r"""(?<=\w)\\+(')(?!\{)|(?<=[\w:/])\\(/)""")
_ESCAPED_QUOTE = re.compile(r'\\+""?')
_BARE_QUOTE = re.compile(r'(?<![\\"])(?<!^)"(?!$)')
# After a space, `\new` is a command. So is `\relative` anywhere.
_ESCAPED_BREAKS = re.compile(r"(?<!\\)(?!(?<!\S)\\[nt][a-z])(?:\\{1,2}+(?:[nt]|r(?![a-z])))+")
_SURE_BREAKS = re.compile(
    r"""(?<=[a-z0-9)"'][.!?])(?:\\{1,2}[nr])+|(?<![\\"'`])(?>(?:\\[nr]){2,})(?![a-z])"""
)
# Paths and LaTeX, where a backslash stands for itself.
_OWN_BACKSLASH = re.compile(
    r"""\b[A-Za-z]:\\(?![nrt](?![a-z]))|(?<!\S)\\\\\w|[%~]\\|\\[nrt][\w-]{0,60}\.[a-z]{2,4}\b|\\[a-mo-qsu-zA-Z]"""
    r"""|\\(?:nu|neq?|nabla|not|notin|noindent|newline|tau|theta|times|to|tan|tilde|top|rho|right\w*|rm)\b(?!')"""
    r"""(?! [a-z]{2})|\\[a-z]{1,30}[{_^]|\$\\|(?<![^\s(])[`'"]?(?:\\[nrt])+[`'"]?(?=[ ,.)]+[a-z]|[.)]*$)"""
    r"""|(['"`])(?:\\[nrt])+\1"""
)

_SPLIT_MARK = re.compile(r" ?@([-,.])@ ?")
# Alone, `[PAD]` or `[SEP]` is more likely an abbreviation.
_PLACEHOLDER = re.compile(r"<(?:unk|UNK|pad|eos|EOS|bos|/?s)>|<\|\w{2,20}\|>|\[UNK\]")
_BERT_PLACEHOLDER = re.compile(r"\[(?:CLS|SEP|PAD|MASK)\]")
_BRACKET_NAMES = {"LRB": "(", "RRB": ")", "LSB": "[", "RSB": "]", "LCB": "{", "RCB": "}"}
_BRACKET_NAME = re.compile(rf"-({'|'.join(_BRACKET_NAMES)})-", re.I)
_HEADING = re.compile(r"^ *(?:#{2,6} +(?=\w)|(?>(?:= ?){1,6}) ?(\w[^=\n]{0,200}?)(?: ?=){1,6} *$)", re.M)
_LINK = re.compile(
    r"!?\[([^\[\]\n]{0,300})\]\((?:https?:|www\.|[/#])(?:[^\s()]|\([^\s()]{0,100}\)){0,2000}\)"
)
_SLACK_MARK = re.compile(r"<(?:@U[A-Z0-9]{4,12}|(?:https?:|mailto:|#C)[^\s<>|]{1,2000}\|([^<>\n]{0,300}))>")
_FORUM_TAG = re.compile(
    r"\[(b|i|u|url|quote|color|size)(?:=[^\]\n]{0,300})?\](.{0,2000}?)\[/\1\]", re.I | re.S
)
# `__init__` is a name, so two underscores count only round several words.
_EMPHASIS = re.compile(
    r"(?<![^\s(\[\"'“‘—-])(\*{1,3}|_|__(?=[^_ ]{1,40} ))(?=[^\W_])"
    r"([^*_\"\n]{1,300}?)(?<![\s(\[,/-])\1(?![\w*])"
)


class _Text:
    """Text under repair, and the count of repairs."""

    def __init__(self, text: str, counts: Counter[str]) -> None:
        self.text, self._counts = text, counts

    def has(self, marks: Iterable[str]) -> bool:
        return any(mark in self.text for mark in marks)

    def count(self, kind: str, repairs: int) -> None:
        if repairs:
            self._counts[kind] += repairs

    def replaced(self, text: str, kind: str, pattern: re.Pattern[str], new: Replacement) -> str:
        def counted(match: re.Match[str]) -> str:
            mended = match.expand(new) if isinstance(new, str) else new(match)
            self.count(kind, mended != match[0])
            return mended

        return pattern.sub(counted, text)

    def replace(self, kind: str, pattern: re.Pattern[str], new: Replacement) -> None:
        self.text = self.replaced(self.text, kind, pattern, new)


def mend_encoding(text: str, counts: Counter[str]) -> str:
    """UTF-8 that was once read as something else: `cafÃ©`."""
    if text.isascii():
        return text
    lines = text.split("\n")
    for number, line in enumerate(lines):
        # A lone `Â` may be a letter in a formula.
        if (
            not line.isascii()
            and is_bad(line.replace(" Â ", " "))
            and (mended := ftfy.fix_encoding(_CUT_QUOTE.sub("â€\x9d", line))) != line
            and "â€\x9d" not in mended
        ):
            lines[number] = mended
            counts["twice-encoded lines mended"] += 1
    return "\n".join(lines)


def mend_characters(text: str, counts: Counter[str]) -> str:
    """The repairs that leave words where they are."""
    held = _Text(mend_encoding(text, counts), counts)
    _decode_entities(held)
    _remove_tokeniser_marks(held)
    return held.text


def mend_text(text: str, counts: Counter[str], is_rendered: bool = False) -> str:
    """In text that `is_rendered` from markup, the tags and marks that remain are its author's words."""
    held = _Text(text, counts)
    if held.has("\x1b\\␛^"):
        held.replace("colour codes removed", _COLOUR_CODE, "")
    if not is_rendered:
        _undo_escapes(held)
    if "\r" in held.text:
        held.text = held.text.replace("\r\n", "\n").replace("\r", "\n")
    held.text = mend_encoding(held.text, counts)
    if not is_rendered:
        _remove_html(held)
        _remove_tokeniser_marks(held)
        _remove_formatting(held)
    return held.text


def _undo_escapes(held: _Text) -> None:
    kind = "escapes undone"
    if "_x0" in held.text:
        held.replace(kind, _OFFICE_ESCAPE, lambda escape: chr(int(escape[1], 16)))
    if "=" in held.text and _IS_QUOTED_PRINTABLE.search(held.text):
        held.replace(kind, _QUOTED_PRINTABLE, lambda escape: _from_hex(re.sub(r"[=\n]", "", escape[0])))
    if held.text.startswith(("b'", 'b"')):
        held.replace(kind, _BYTES_LITERAL, r"\2")
    if "\\" in held.text:
        lines = held.text.split("\n")
        for number, line in enumerate(lines):
            if "\\" in line:
                line = held.replaced(line, kind, _ESCAPED_CHARACTERS, _characters)
                if _OWN_BACKSLASH.search(line):
                    lines[number] = held.replaced(line, kind, _SURE_BREAKS, _white_space)
                else:
                    line = held.replaced(line, kind, _ESCAPED_MARK, r"\1\2")
                    if not _BARE_QUOTE.search(line):
                        line = held.replaced(line, kind, _ESCAPED_QUOTE, '"')
                    lines[number] = held.replaced(line, kind, _ESCAPED_BREAKS, _white_space)
        held.text = "\n".join(lines)


def _from_hex(digits: str) -> str:
    data = bytes.fromhex(digits)
    # The space keeps ftfy from seeing a byte order mark, and the line end an old Mac file.
    return ftfy.guess_bytes(b" " + data + b"\n")[0][1:-1]


def _characters(escapes: re.Match[str]) -> str:
    if escapes[0][1] == "x":
        return _from_hex(escapes[0].replace("\\x", ""))
    if "\\U001" in escapes[0]:
        return escapes[0]
    return ftfy.fixes.fix_surrogates(escapes[0].encode().decode("unicode-escape"))


def _white_space(escapes: re.Match[str]) -> str:
    return escapes[0].replace("\\", "").replace("rn", "n").translate(str.maketrans("nrt", "\n\n "))


def _remove_html(held: _Text) -> None:
    if not held.has("<;&"):
        return
    if held.has(_LOST_ENDS) and _HAS_LOST_AMPERSAND.search(held.text):
        held.text = _LOST_AMPERSAND.sub(_with_ampersand, held.text)
    # Among real tags, `&lt;br&gt;` is text. Without any, it is a tag that was escaped.
    if not markup.has_tags(held.text):
        _decode_entities(held)
    if markup.has_tags(held.text):
        held.text, tags = markup.without_tags(
            held.text, lambda kind, _: held.count(f"HTML {kind} removed", 1)
        )
        held.count("HTML tags removed", tags)
        _decode_entities(held)


def _with_ampersand(lost: re.Match[str]) -> str:
    before, after = lost.string[lost.start() - 1 : lost.start()], lost.string[lost.end() : lost.end() + 3]
    character = html.unescape(f"&{lost[2]};")
    inside_word = character in "'’&" and before.isalnum() and re.match(r"(?:\w|ll|re|ve)\b", after, re.I)
    closes = character in "'’\"”" and not after[:1].isalnum()
    return f"{'' if inside_word or closes else lost[1]}&{lost[2]};"


def _decode_entities(held: _Text) -> None:
    for _ in range(3):  # as in `&amp;amp;`
        if "&" in held.text:
            held.replace("entities decoded", _ENTITY, lambda entity: ftfy.fixes.unescape_html(entity[0]))
            held.replace("entities decoded", _UNCLOSED_ENTITY, lambda entity: html.unescape(entity[0]))


def _remove_tokeniser_marks(held: _Text) -> None:
    if "@" in held.text:
        held.replace("tokeniser marks removed", _SPLIT_MARK, r"\1")
    if held.has("<["):
        held.replace("tokeniser marks removed", _PLACEHOLDER, " ")
    if "[CLS]" in held.text and "[SEP]" in held.text:
        held.replace("tokeniser marks removed", _BERT_PLACEHOLDER, " ")
    if "B-" in held.text or "b-" in held.text:
        held.replace("tokeniser marks removed", _BRACKET_NAME, lambda name: _BRACKET_NAMES[name[1].upper()])


def _remove_formatting(held: _Text) -> None:
    kind = "formatting marks removed"
    if "](" in held.text:
        held.replace(kind, _LINK, r"\1")
    if "<" in held.text:
        held.replace(kind, _SLACK_MARK, r"\1")
    if "[/" in held.text:
        held.replace(kind, _FORUM_TAG, r"\2")
    if held.has("#="):
        held.replace(kind, _HEADING, lambda heading: heading[1] or "")


def remove_emphasis(text: str, counts: Counter[str]) -> str:
    """`_very_` and `**very**`. They may span wrapped lines, so those must be joined first."""
    held = _Text(text, counts)
    if held.has("*_"):
        held.replace("formatting marks removed", _EMPHASIS, r"\2")
    return held.text
