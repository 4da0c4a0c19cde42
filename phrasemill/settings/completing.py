"""Writing out, in a user's `params.yaml`, the defaults that it leaves out."""

from collections.abc import Iterable
from typing import Any

from ruamel.yaml.comments import CommentedMap

from phrasemill.settings import Settings
from phrasemill.settings.file import render_settings
from phrasemill.settings.keys import value_at
from phrasemill.settings.pinning import is_shared, put, written_value
from phrasemill.settings.yaml_text import parse_yaml


def missing_keys(document: Any, keys: Iterable[str]) -> list[str]:
    return [key for key in keys if written_value(document, key) is ...]


def _fill(document: CommentedMap, section: CommentedMap, defaults: CommentedMap, prefix: str) -> list[str]:
    added = []
    for place, (name, default) in enumerate(defaults.items()):
        if name not in section:
            # Comments that follow a section belong to its last key, which so stays the last.
            section.insert(min(place, len(section) - 1) if prefix else len(section), name, default)
            if comment := defaults.ca.items.get(name):
                section.ca.items[name] = comment
            added.append(prefix + name)
        elif isinstance(inner := section[name], CommentedMap) and isinstance(default, CommentedMap):
            is_plain = bool(inner) and not (
                inner.fa.flow_style() or inner.merge or is_shared(document, inner)
            )
            added += _fill(document, inner, default, f"{prefix}{name}.") if is_plain else []
    return added


def add_missing(document: CommentedMap, needed: Iterable[str], *, everything: bool) -> list[str]:
    """If any of the needed keys is left out, or for `everything`, add the defaults, and say which."""
    needed = list(needed)
    if not (everything or missing_keys(document, needed)):
        return []
    defaults = parse_yaml(render_settings(Settings()), "the defaults", editable=True)
    added = [] if document.fa.flow_style() else _fill(document, document, defaults, "")
    for key in missing_keys(document, needed):
        put(document, key, value_at(Settings().model_dump(mode="json"), key))
        added.append(key)
    return [f"added the defaults of {', '.join(added)}"] if added else []
