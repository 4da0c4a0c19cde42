"""Phrase embeddings from raw text. `load` opens a trained model."""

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
