"""Stanza, without the `transformers` package, which it imports wherever that is installed.

Only the training of its dependency parser needs that import. Models that have a transformer still load it.
"""

import sys

_HIDDEN = {"transformers"} - sys.modules.keys()

# Importing a name whose entry is None raises ImportError, which Stanza expects.
sys.modules.update(dict.fromkeys(_HIDDEN))  # type: ignore[arg-type]
try:
    import stanza
finally:
    for name in _HIDDEN:
        del sys.modules[name]

__all__ = ["stanza"]
