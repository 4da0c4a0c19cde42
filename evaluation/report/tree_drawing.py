"""Where the labels and edges of a parse go on the page."""

from dataclasses import dataclass, field
from itertools import accumulate

from phrasemill.text.trees import Sentence

_CHARACTER_WIDTH = 8.5
_PADDING = 22
_LEVEL_HEIGHT = 58
_TOP = 18


@dataclass(frozen=True)
class Node:
    x: float
    y: float
    label: str
    word: str  # a token, or a phrase's head word
    is_token: bool


@dataclass(frozen=True)
class Edge:
    parent: Node
    child: Node
    to_head: bool


@dataclass
class Drawing:
    width: float
    height: float
    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)


def draw_tree(sentence: Sentence) -> Drawing:
    """Each phrase stands straight above its head word, one level higher than its tallest child."""
    tokens, tags, constituents = sentence
    widths = [
        _PADDING + _CHARACTER_WIDTH * max(len(token), len(tag), 3)
        for token, tag in zip(tokens, tags, strict=True)
    ]
    centres = [right - width / 2 for right, width in zip(accumulate(widths), widths, strict=True)]

    # Backwards, children come before their parents. `tallest` is the latest node over each head word.
    nodes = [(position, 0, tag) for position, tag in enumerate(tags)]
    tallest = {position: position for position in range(len(tokens))}
    links = []
    for start, end, label, head in reversed(constituents):
        children = [tallest.pop(position) for position in range(start, end) if position in tallest]
        links += [(len(nodes), child) for child in children]
        tallest[head] = len(nodes)
        nodes.append((head, 1 + max(nodes[child][1] for child in children), label))

    levels = max(level for _, level, _ in nodes)
    placed = [
        Node(centres[head], _TOP + (levels - level) * _LEVEL_HEIGHT, label, tokens[head], level == 0)
        for head, level, label in nodes
    ]
    edges = [
        Edge(placed[parent], placed[child], nodes[parent][0] == nodes[child][0]) for parent, child in links
    ]
    return Drawing(sum(widths), _TOP + levels * _LEVEL_HEIGHT + 26, placed, edges)
