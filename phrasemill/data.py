"""A workspace's parsed text as PyTorch data sets."""

from phrasemill.training.data import Phrases, Sentences

__all__ = ["Phrases", "Sentences"]
