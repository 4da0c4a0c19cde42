"""Given tokens and trees, respelt as the tokenizer would have them, so that a corpus has one vocabulary."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from phrasemill.pipeline.readers.records import MAX_NESTING, MAX_SENTENCE_TOKENS, MAX_TOKEN_CHARACTERS, Drop
from phrasemill.text.brackets import format_tree, read_trees, unescape
from phrasemill.text.tokenizer import split_token
from phrasemill.text.trees import Constituent, Sentence

# Entities and twice-encoded characters must reach the cleaning step whole. The parser splits what is left.
_MAY_SPLIT = re.compile(r"^[!-%'-~]+$|.[-–—/']|[-–—/'\"].|.\"")
_CLITICS = frozenset(["s", "m", "d", "ll", "re", "ve"])
_PART_TAGS = {"-": "HYPH", "–": "SYM", "—": ":", "/": "SYM", "'": "''", '"': "''", "n't": "RB", "not": "RB"}
_PART_TAGS |= {
    "'s": "POS",
    "'m": "VBP",
    "'re": "VBP",
    "'ve": "VBP",
    "'ll": "MD",
    "'d": "MD",
    "na": "TO",
    "ta": "TO",
}
_COMPOUND_LABELS = {"JJ": "ADJP", "NN": "NML", "RB": "ADVP", "CD": "QP"}
_ODD_SPACE = re.compile(r"[^\S ]|[\x00-\x1f]")
_BRACKET = re.compile(r"[()]")
_OPENS_SENTENCE = re.compile(r"\w|``|[“(]")
_LONGEST_CACHED = 40


def _respelt(token: str) -> tuple[str, ...]:
    words = filter(None, map(unescape, token.split()))
    return tuple(
        part for word in words for part in (split_token(word) if _MAY_SPLIT.search(word) else [word])
    )


_respelt_cached = lru_cache(maxsize=1 << 16)(_respelt)


def _parts(token: str) -> tuple[str, ...]:
    return _respelt_cached(token) if len(token) <= _LONGEST_CACHED else _respelt(token)


def _within_limits(tokens: list[str], drop: Drop) -> bool:
    if len(tokens) > MAX_SENTENCE_TOKENS:
        drop("sentence too long", " ".join(tokens[:50]))
    elif len(longest := max(tokens, key=len, default="")) > MAX_TOKEN_CHARACTERS:
        drop("token too long", longest)
    else:
        return True
    return False


def _with_clitics_joined(tokens: Iterable[str]) -> list[str]:
    """Some corpora cut at every apostrophe, as in `don ' t` and `it ' s`."""
    joined: list[str] = []
    for token in tokens:
        if len(joined) > 1 and joined[-1] == "'" and joined[-2][-1].isalnum():
            if token.lower() in _CLITICS:
                joined[-1] += token
                continue
            if token.lower() == "t" and joined[-2][-1] in "nN":
                joined[-2:] = _parts(f"{joined[-2]}'{token}")
                continue
        if token.lower() == "'t" and joined and joined[-1][-1] in "nN":
            joined[-1:] = _parts(joined[-1] + token)
        else:
            joined.append(token)
    return joined


def token_line(tokens: list[str], drop: Drop) -> str:
    """A sentence in the form "tokens". Empty if it is past a limit."""
    if not _within_limits(tokens, drop):
        return ""
    parts = [part for token in tokens for part in _parts(token)]
    if "'" in parts or "'t" in parts:
        parts = _with_clitics_joined(parts)
    return " ".join(parts) if len(parts) == len(tokens) or _within_limits(parts, drop) else ""


def _split_leaves(tree: Sentence) -> Sentence:
    """A split word becomes a phrase, as in the newer treebanks. Heads are not kept: brackets have none."""
    parts = [_parts(token) or (token,) for token in tree.tokens]
    if all(len(split) == 1 for split in parts):
        return tree
    tokens: list[str] = []
    tags: list[str] = []
    starts, compounds = [], []
    whole = {(start, end) for start, end, _, _ in tree.constituents}
    for position, (split, tag) in enumerate(zip(parts, tree.tags, strict=True)):
        starts.append(len(tokens))
        tokens += split
        tags += [tag] if len(split) == 1 else [_PART_TAGS.get(part.lower(), tag) for part in split]
        if "-" in split[1:-1] and tag[:2] in _COMPOUND_LABELS and (position, position + 1) not in whole:
            compounds.append(Constituent(starts[-1], len(tokens), _COMPOUND_LABELS[tag[:2]], 0))
    starts.append(len(tokens))
    moved = [Constituent(starts[start], starts[end], label, 0) for start, end, label, _ in tree.constituents]
    return Sentence(tokens, tags, sorted(moved + compounds, key=lambda span: (span.start, -span.end)))


def _too_deep(text: str) -> bool:
    depth = 0
    for bracket in _BRACKET.finditer(text):
        depth += 1 if bracket[0] == "(" else -1
        if depth > MAX_NESTING:
            return True
    return False


def tree_lines(text: str, drop: Drop) -> list[str]:
    """The trees of `text` in the form "trees". Unbalanced brackets raise ValueError."""
    text = _ODD_SPACE.sub(" ", text)
    brackets = text.count("(")
    if brackets > MAX_NESTING and _too_deep(text):
        drop("tree too deep", text)
        return []
    if brackets > 10 * MAX_SENTENCE_TOKENS:
        drop("sentence too long", text)
        return []
    trees = [_split_leaves(tree) for tree in read_trees([text]) if _within_limits(tree.tokens, drop)]
    return [format_tree(tree) for tree in trees if _within_limits(tree.tokens, drop)]


def sentence_lines(tokens: list[str], drop: Drop) -> list[str]:
    """As `token_line`, for a list that may hold a whole document."""
    starts = [
        number
        for number in range(1, len(tokens))
        if tokens[number - 1].strip() in (".", "!", "?") and _OPENS_SENTENCE.match(tokens[number].strip())
    ]
    return [token_line(tokens[start:end], drop) for start, end in pairwise([0, *starts, len(tokens)])]
