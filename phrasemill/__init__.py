"""Phrase embeddings from raw text. `load` opens a trained model."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from phrasemill.errors import PhrasemillError
    from phrasemill.evaluation.functions import evaluate
    from phrasemill.model.explanation import WordWeight
    from phrasemill.model.matching.dictionary import Dictionary
    from phrasemill.model.matching.matcher import Match, Matcher
    from phrasemill.model.model import Model, load
    from phrasemill.model.queries import Phrase
    from phrasemill.model.search import Neighbour
    from phrasemill.phrases import parse_phrases
    from phrasemill.search.index import Hit, SearchIndex, open_index

__all__ = [
    "Dictionary",
    "Hit",
    "Match",
    "Matcher",
    "Model",
    "Neighbour",
    "Phrase",
    "PhrasemillError",
    "SearchIndex",
    "WordWeight",
    "evaluate",
    "load",
    "open_index",
    "parse_phrases",
]

# Each is imported on first use, because every stage and worker passes through this file.
_MODULES = {
    "PhrasemillError": "errors",
    "evaluate": "evaluation.functions",
    "WordWeight": "model.explanation",
    "Dictionary": "model.matching.dictionary",
    "Match": "model.matching.matcher",
    "Matcher": "model.matching.matcher",
    "Model": "model.model",
    "load": "model.model",
    "Phrase": "model.queries",
    "Neighbour": "model.search",
    "parse_phrases": "phrases",
    "Hit": "search.index",
    "SearchIndex": "search.index",
    "open_index": "search.index",
}

if not TYPE_CHECKING:  # which would accept any name

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return value

    def __dir__():
        return sorted({*globals(), *__all__})
