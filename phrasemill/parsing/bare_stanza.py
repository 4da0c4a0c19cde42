"""Stanza, without the `transformers` package, which it imports wherever that is installed.

Only the training of its dependency parser needs that import. Models that have a transformer still load it.
"""

from phrasemill.runtime.loading import hidden_modules

with hidden_modules(["transformers"]):
    import stanza

__all__ = ["stanza"]
