"""A Stanza document that makes its per-word objects only when something asks for them."""

from collections.abc import Sequence
from typing import Any

import stanza
from stanza.models.constituency.tree_reader import read_trees as read_stanza_trees

from phrasemill.text.brackets import format_tree
from phrasemill.text.trees import Sentence, Span, with_heads


class LightDocument(stanza.Document):  # type: ignore[misc]
    """Our variants read and write `token_lists` and `trees`. Stanza's own processors use `sentences`."""

    def __init__(self, token_lists: Sequence[Sequence[str]]) -> None:
        super().__init__([])
        self.token_lists = token_lists
        self.trees: list[Sentence] | None = None
        self._filled = False
        self.num_tokens = self.num_words = sum(map(len, token_lists))

    @property
    def sentences(self) -> list[Any]:
        if not getattr(self, "_filled", True):
            self._filled = True
            words = [
                [{"id": (n,), "text": text} for n, text in enumerate(tokens, 1)]
                for tokens in self.token_lists
            ]
            self._process_sentences(words)
            if self.trees is not None:
                annotate(self, self.trees)
        sentences: list[Any] = self._sentences
        return sentences

    @sentences.setter
    def sentences(self, value: list[Any]) -> None:
        self._sentences = value


def token_lists(document: Any) -> Sequence[Sequence[str]]:
    if isinstance(document, LightDocument):
        return document.token_lists
    return [[word.text for word in sentence.words] for sentence in document.sentences]


def annotate(document: Any, trees: Sequence[Sentence]) -> None:
    for sentence, tree in zip(document.sentences, trees, strict=True):
        for word, tag in zip(sentence.words, tree.tags, strict=True):
            word.xpos = tag
        sentence.constituency = read_stanza_trees(format_tree(tree))[0]


def parsed_sentences(document: LightDocument) -> list[Sentence]:
    if document.trees is not None:
        return document.trees
    return [
        with_heads(tokens, [word.xpos or "X" for word in sentence.words], _spans(sentence.constituency))
        for tokens, sentence in zip(document.token_lists, document.sentences, strict=True)
    ]


def _spans(root: Any) -> list[Span]:
    spans: list[Span] = []
    position, pending = 0, list(reversed(root.children))
    while pending:
        node = pending.pop()
        if isinstance(node, int):
            spans[node] = (spans[node][0], position, spans[node][2])
        elif node.is_preterminal():
            position += 1
        else:
            pending += [len(spans), *reversed(node.children)]
            spans.append((position, 0, node.label))
    return spans
