"""Why a phrase has the vector that it has."""

from collections.abc import Iterable
from dataclasses import dataclass

from phrasemill.model.kinds.additive import Additive, along
from phrasemill.model.queries import UNKNOWN, Text
from phrasemill.text.features import TAGS


@dataclass(frozen=True)
class WordWeight:
    """One token's part in a phrase's vector."""

    token: str
    known: bool
    weight: float
    """How many times its own vector the word adds: 1 in a plain sum, 0 if it has no vector."""
    share: float
    """How much of the phrase's vector comes from the word. Shares sum to 1."""
    tag: str | None
    is_head: bool | None
    features: dict[str, float]
    """Largest first: each one's part of `weight` in FCT, and of its logarithm in Tree-FCT."""


def explain(composer: Additive, text: Text) -> list[WordWeight]:
    vectors, (parts, features, tagged) = composer.parts(text)
    whole = parts.sum(axis=0)
    return [
        WordWeight(
            token=token,
            known=composer.coder.code(token) != UNKNOWN,
            weight=along(parts[word], vectors[word]),
            share=along(parts[word], whole),
            tag=TAGS[tagged.tags[word]] if tagged else None,
            is_head=word in tagged.offsets[:-1] + tagged.heads if tagged else None,
            features=_largest_first(features.get(word, ())),
        )
        for word, token in enumerate(composer.coder.tokens(text))
    ]


def _largest_first(effects: Iterable[tuple[str, float]]) -> dict[str, float]:
    return dict(sorted(effects, key=lambda effect: -abs(effect[1])))
