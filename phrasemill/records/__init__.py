"""What there is to train and to score, as plain data that needs no library.

A record names its code as `module:name` within phrasemill, so that the settings can ask it without loading
that code. The code's digest follows such names as it follows imports.
"""

from pkgutil import resolve_name
from typing import Any


def code_of(name: str) -> Any:
    return resolve_name(f"phrasemill.{name}")
