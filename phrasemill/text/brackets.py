"""Penn Treebank brackets, read and written without recursion."""

import re
from collections.abc import Iterable, Iterator

from phrasemill.text.normalization import normalize
from phrasemill.text.trees import Sentence, Span, with_heads

_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPE = re.compile("|".join(_ESCAPES) + r"|\\[/*]")
_ITEM = re.compile(r"[()]|[^() \t\r\n]+")
_BRACKET_TAGS = {**dict.fromkeys("([{", "-LRB-"), **dict.fromkeys(")]}", "-RRB-")}
# Empty elements, and the markup and speech-unit marks of MASC.
_NOT_WORDS = frozenset(["-NONE-", "CODE", "SU"])
_WRAPPERS = frozenset(["", "ROOT", "TOP", "S1"])


def unescape(token: str) -> str:
    """A treebank's token as the text had it: real brackets and slashes, one kind of quote."""
    return normalize(_ESCAPE.sub(lambda match: _ESCAPES.get(match[0], match[0][1:]), token)).replace(" ", "")


def _bare(label: str) -> str:
    """Without function tags and indices."""
    return label if label.startswith("-") else re.split(r"[-=|]", label)[0]


def read_trees(lines: Iterable[str]) -> Iterator[Sentence]:
    """Each tree that has words. Unbalanced brackets raise ValueError, which names the line."""
    tokens: list[str] = []
    tags: list[str] = []
    spans: list[Span] = []
    open_nodes: list[int] = []
    previous, number = "", 0
    for number, line in enumerate(lines, start=1):
        for item in _ITEM.findall(line):
            if item == "(":
                open_nodes.append(len(spans))
                spans.append((len(tokens), 0, ""))
            elif not open_nodes:
                raise ValueError(f"line {number} has {item[:20]!r} outside any tree")
            elif item == ")":
                start, _, label = spans[open_nodes[-1]]
                spans[open_nodes.pop()] = (start, len(tokens), label)
            elif previous == "(":
                spans[-1] = (len(tokens), 0, _bare(item))
            else:
                start, _, tag = spans[open_nodes[-1]]
                spans[open_nodes[-1]] = (start, 0, "")
                token = unescape(item)
                if token and (tag not in _NOT_WORDS or (tag == "CODE" and token in _BRACKET_TAGS)):
                    tokens.append(token)
                    tags.append(_BRACKET_TAGS.get(token, tag or "X"))
            previous = item
            if not open_nodes:
                if tokens:
                    yield with_heads(
                        tokens, tags, (s for s in spans if s[1] > s[0] and s[2] not in _WRAPPERS)
                    )
                tokens, tags, spans = [], [], []
    if open_nodes:
        raise ValueError(f"a tree is still open at the end, on line {number}")


def format_tree(sentence: Sentence) -> str:
    """One line that `read_trees` reads back."""
    opening = [""] * len(sentence.tokens)
    closing = [0] * len(sentence.tokens)
    for start, end, label, _ in sentence.constituents:
        opening[start] += f"({label} "
        closing[end - 1] += 1
    leaves = (
        f"{before}({tag} {token.replace('(', '-LRB-').replace(')', '-RRB-')}){')' * after}"
        for before, tag, token, after in zip(opening, sentence.tags, sentence.tokens, closing, strict=True)
    )
    return f"(ROOT {' '.join(leaves)})"
