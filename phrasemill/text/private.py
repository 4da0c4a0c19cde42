"""Finding and masking e-mail addresses, phone and card numbers, and links with a query or a password.

The patterns also allow for the spaces of tokenised text, as in `( 555 ) 010 - 4477`. Names are not found.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from phrasemill.text.brackets import format_tree, read_trees

MASK = "***"
"""One token, and no word, so that the words on its two sides never form a phrase."""

EMAIL, PHONE, CARD = "e-mail address", "phone number", "card number"
LINK = "link with a query or a password"


class Found(NamedTuple):
    start: int
    end: int
    kind: str


# Addresses and links. Only the stretches without a space around these marks are looked at.
_MARK = re.compile(r"[@?#;%](?:(?<=@)|(?<=%)40|(?<=[?#;])[\w%\[&=]|(?<= \?) [\w.%-]{1,64} ?=)")
_REST_OF_STRETCH = re.compile(r"\S*")
_ADDRESS = re.compile(
    r"""(?<![\w.+-]) (?:mailto:)? [\w.+-][\w.+'’=&-]{0,127}
    (?: (?:@|%40) (?!\dx\.) (?:[\w-]{1,63}\.){1,8} [^\W\d_]{2,24}
      | [ ]@[ ] (?:[\w-]{1,63}[ ]?[.-][ ]?){0,8}? [\w-]{1,63}
        (?:[ ]?\.[ ]?(?:com?|org|net|edu|gov|info|io|ac|uk|eu|ca|au|nz|ie|de|fr|nl|ch|jp|cn)\b){1,2} )""",
    re.VERBOSE,
)
_LINK_START = re.compile(r"\b[a-zA-Z][a-zA-Z0-9]{1,15}(?:\+[a-z]+)?://|\bwww\.")
_BARE_LINK_START = re.compile(r"[\w/?]")
_HOST = re.compile(r"\w\.[a-z]{2,24}/")
_SECRET = re.compile(r"[?#;&][\w.%\[\]-]{1,64}=|://[^/@]{1,256}@|://[^/:@]{1,64}:[^\d/][^@]{0,128}@")
_SPACED_QUERY = re.compile(r"(?: [?&] [\w.%-]{1,64} ?= ?\S+)+")
_AFTER_LINK = ".,;:!?\"'’”)]}>"

# Numbers. Only the surroundings of seven digits or more are looked at.
_DASH = r"[-‐‑‒–−]"
_GAP = rf"(?:\s?{_DASH}\s?|[\s.])"
_DIGITS = re.compile(r"[0-9](?:[-‐‑‒–−\s./()]{0,5}[0-9]){6,}")
# A broken JSON record is shown with its escapes, such as \n. A comma after four digits ends a number.
_START = rf"(?:(?<=\\[nrt])|(?<=[0-9]{{4}},)|(?<!\w)(?<![0-9][.,:])(?<![0-9A-Z]{_DASH})(?<![$£€]))"
_END = rf"(?:\s?(?:x|ext\.?\s?)[0-9]{{1,5}})?(?![\w%]|\.[0-9]|(?<![0-9]{{4}}),[0-9]|{_DASH}[0-9])"
_CARD = re.compile(
    rf"""(?: {_START} | (?<=[A-Z]{{2}}) | (?<=[A-Za-z][-_]) )  # as in VISA4111… or card_4111…
    (?P<number> [0-9]{{13,19}}
      | [0-9]{{4}} {_GAP} (?: [0-9]{{6}} {_GAP} [0-9]{{4,5}} | [0-9]{{4}} (?:{_GAP}[0-9]{{4}}){{2}} )
    ) {_END}""",
    re.VERBOSE,
)
_ISSUED = re.compile(r"(?:[456].|2[2-7]|35).{14}|3[47].{13}|3[068].{12}|[46].{18}")
_AMERICAN = rf"""(?:\+\s?)? (?:1{_GAP}?)?
    (?: \(\s?[1-9][0-9]{{2}}\s?\){_GAP}? [0-9]{{3}} {_GAP}?
      | 1[0-9]{{2}} {_DASH} [0-9]{{3}} {_DASH}
      | [2-9][0-9]{{2}} (?:{_GAP}|/\s?) [0-9]{{3}} {_GAP} ) [0-9]{{4}}"""
_NEXT_DIGIT = rf"(?:(?:{_GAP}|/\s?|\s?[()]\s?{_DASH}?)?[0-9])"
_INTERNATIONAL = rf"""(?:\(\s?(?=[+0-9\s]{{2,7}}\)))?
    (?: \+\s? | 00(?=[0-9]{{1,3}}\s[0-9]{{1,4}}\s) ) [1-9](?!/) {_NEXT_DIGIT}{{8,14}}"""
_NATIONAL = rf"""(?<![0-9]/) (?:
    (?: \(\s?0[1-9][0-9]{{0,3}}\s?\)\s? | 0[1-9][0-9]{{0,3}}(?:{_GAP}|/) )
    (?:[0-9]{{3,4}}{_GAP})? [0-9]{{3,8}}
    | 0[1-9](?:{_GAP}[0-9]{{2}}){{4}} | 07[0-9]{{9}} )"""
_PHONE = re.compile(
    rf"{_START} (?P<number> {_AMERICAN} | {_INTERNATIONAL} | (?P<national>{_NATIONAL}) ) {_END}", re.VERBOSE
)
_ANY_NUMBER = re.compile(
    rf"{_START} (?P<number> (?:\(\s?(?=[0-9\s]{{1,6}}\))|\+)? [0-9] {_NEXT_DIGIT}{{6,30}} ) {_END}",
    re.VERBOSE,
)
_FILLER = "me|us|him|her|them|back|on|at|to|is|was|my|number|no|num"
_FILLERS = rf"(?:\W{{1,4}}(?:{_FILLER})\b){{0,4}}[\s:.#=\"')-]{{0,6}}$"
_PHONE_CUE = re.compile(
    rf"""\b(?: (?:tele|cell)?phone[ds]? | tel | tty | fax | mobile | whatsapp | sms | hotline | helpline
      | dial | (?<!so-)(?<!so[ ]-[ ])call(?:ed|ing|back)? | my[ ]number | ph(?=[.:]) | cell(?=[ ]is|:)
      | (?:ring|text|reach)(?=[ ](?:me|us)) | contact(?=[ ](?:me|us|n)) ) {_FILLERS}""",
    re.IGNORECASE | re.VERBOSE,
)
_ALTERNATIVE = re.compile(r",? or |\s?/\s?")
_CARD_CUE = re.compile(rf"\b(?:card|visa|mastercard|amex){_FILLERS}", re.IGNORECASE)
_CODE_CUE = re.compile(
    r"\b(?:is[bs]n(?:-?1[03])?|doi|ndc|sku|p/n|part|model|serial|patent|catalog(?:ue)?|cat|item|oclc|lccn)"
    r"\W{0,3}(?:(?:number|no|code)\W{0,3})?$",
    re.IGNORECASE,
)
_YEAR = r"(?:1[5-9]|20)[0-9]{2}"
_IN_DATE = r"(?:[-./]|[ ]-[ ])"
_ORDINARY = re.compile(
    rf"""{_YEAR} (?:{_GAP}|/) {_YEAR} (?![0-9])
    | {_YEAR} {_IN_DATE} [01]?[0-9] {_IN_DATE} [0-3]?[0-9] (?![0-9])
    | (?:[0-3]?[0-9]{_IN_DATE}){{1,2}} {_YEAR} (?![0-9])
    | \W* [0-9]+ \. [0-9]{{1,8}} (?![0-9.])                             # a decimal
    | [01]{{4}} \s [01]{{4}} \b                                         # bits
    | [0-9]+00 (?: {_GAP}[0-9]+00 | (?:\s[0-9]+00)+ | 0+ ) $            # round figures
    """,
    re.VERBOSE,
)
_INVISIBLE = re.compile("[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff]")
_CUE_REACH = 48
_OVERHANG = 400
# A broken tree cannot be read, so its example shows no numbers at all.
_NUMBER_LEAF = re.compile(r"(?<=\(CD )[^ ()]+")
_MAY_BE_PRIVATE = re.compile(r"[@?#;=]|[0-9]{2}")


def _links_and_addresses(text: str) -> Iterator[Found]:
    done = 0
    for mark in _MARK.finditer(text):
        if (at := mark.start()) < done:
            continue
        is_spaced = text[at - 1 : at + 2 : 2] == "  "
        start = max(text.rfind(" ", done, at - is_spaced), done - 1) + 1
        start = max(text.rfind("\n", start, at) + 1, start)
        done = next(_REST_OF_STRETCH.finditer(text, at)).end()
        if is_spaced and mark[0] != "@":
            if "/" in text[start:at] and (query := _SPACED_QUERY.match(text, at - 1)):
                yield Found(start, done := query.end(), LINK)
            continue
        link = _secret_link(text, start, done)
        for address in _ADDRESS.finditer(text, start, link.start if link else done + 100 * is_spaced):
            if address.start() < done:
                yield Found(*address.span(), EMAIL)
        if link:
            yield link


def _secret_link(text: str, start: int, end: int) -> Found | None:
    end = start + len(text[start:end].rstrip(_AFTER_LINK))
    named = _LINK_START.search(text, start, end)
    if not (first := named or _BARE_LINK_START.search(text, start, end)):
        return None
    link = text[first.start() : end]
    if named or _HOST.search(link.partition("?")[0]):
        is_secret = "?" in link or bool(_SECRET.search(link))
    else:
        is_secret = "?" in link and bool(_SECRET.match(link, link.index("?")))
    return Found(first.start(), end, LINK) if is_secret else None


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(doubled) + sum(map(int, digits[::-2]))) % 10 == 0


def _follows(cue: re.Pattern[str], match: re.Match[str]) -> bool:
    return cue.search(match.string, max(match.start() - _CUE_REACH, 0), match.start()) is not None


def _digits(match: re.Match[str]) -> str:
    return re.sub("[^0-9]", "", match["number"])


def _is_card(match: re.Match[str]) -> bool:
    digits = _digits(match)
    is_valid = _ISSUED.fullmatch(digits) and _passes_luhn(digits) and not _follows(_CODE_CUE, match)
    return bool(is_valid) or _follows(_CARD_CUE, match)


def _is_phone(match: re.Match[str]) -> bool:
    if match["national"] and len(_digits(match)) not in (10, 11):
        return False
    return not _ORDINARY.match(match["number"]) and not _follows(_CODE_CUE, match)


def _matches(pattern: re.Pattern[str], run: re.Match[str]) -> Iterator[re.Match[str]]:
    """Those that start in the run or just before it. They may overlap."""
    at = max(run.start() - len("( + "), 0)
    while (match := pattern.search(run.string, at, run.end() + 16)) and match.start() < run.end():
        yield match
        at = match.start() + 1


def _numbers(text: str) -> Iterator[Found]:
    phone_end = None
    for run in _DIGITS.finditer(text):
        yield from (Found(*match.span(), CARD) for match in _matches(_CARD, run) if _is_card(match))
        for match in filter(_is_phone, _matches(_PHONE, run)):
            yield Found(match.start(), phone_end := match.end(), PHONE)
        # The words before a number of any other shape must say that it is one.
        for match in _matches(_ANY_NUMBER, run):
            is_second = phone_end and _ALTERNATIVE.fullmatch(text, phone_end, match.start())
            if (is_second or _follows(_PHONE_CUE, match)) and not _ORDINARY.match(match["number"]):
                yield Found(match.start(), phone_end := match.end(), PHONE)


def find_private(text: str) -> list[Found]:
    """In order. Finds that overlap become one."""
    found: list[Found] = []
    for item in sorted([*_links_and_addresses(text), *_numbers(text)], key=lambda item: item.start):
        if found and item.start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(item.end, found[-1].end))
        else:
            found.append(item)
    return found


def _masked(text: str, found: Iterable[Found]) -> str:
    pieces, done = [], 0
    for start, end, _ in found:
        if start < len(text):
            pieces += [text[done:start], MASK]
            done = end
    return "".join(pieces) + text[done:]


def may_be_private(text: str) -> bool:
    """For terms without their context, where `4477` may be the end of a phone number."""
    return _MAY_BE_PRIVATE.search(text) is not None


def redact(text: str) -> str:
    return mask_text(text)[0]


def excerpt(text: str, length: int) -> str:
    """The text's start, masked. Cutting first could leave a piece that is no longer recognised."""
    text = _NUMBER_LEAF.sub(MASK, _INVISIBLE.sub("", text[: length + _OVERHANG]))
    return _masked(text[:length], find_private(text))


def mask_text(text: str) -> tuple[str, list[str]]:
    """Raw or tokenised text, masked, and the kind of each thing that it held."""
    # The tokenizer removes invisible characters, so they must not hide anything here.
    visible = text if text.isascii() else _INVISIBLE.sub("", text)
    found = find_private(visible)
    return _masked(visible, found) if found else text, [item.kind for item in found]


def mask_trees(text: str) -> tuple[str, list[str]]:
    """As `mask_text`, for a bracketed tree a line. Each token of a find is masked, so the shape stays."""
    lines, kinds = text.split("\n"), []
    for number, line in enumerate(lines):
        for tree in read_trees([line]) if may_be_private(line) else ():
            if found := find_private(" ".join(tree.tokens)):
                ends = accumulate(len(token) + 1 for token in tree.tokens)
                tokens = [
                    MASK
                    if any(item.start < end - 1 and item.end >= end - len(token) for item in found)
                    else token
                    for token, end in zip(tree.tokens, ends, strict=True)
                ]
                lines[number] = format_tree(tree._replace(tokens=tokens))
                kinds += [item.kind for item in found]
    return "\n".join(lines), kinds
