"""A workspace's parsed text as PyTorch data sets."""

from phrasemill.text.features import TAGS
from phrasemill.training.data import Phrases, Sentences

__all__ = ["TAGS", "Phrases", "Sentences"]
