"""Changing values in `params.yaml`, and nothing else that the user wrote there."""

from pathlib import Path
from typing import Any

from ruamel.yaml.comments import CommentedMap

from phrasemill.settings.yaml_text import as_yaml, editing, on_one_line


def is_shared(document: CommentedMap, section: CommentedMap) -> bool:
    """Whether a change to this section would reach another, through an anchor."""
    return bool(section.anchor.value) and f"*{section.anchor.value}" in as_yaml(document)


def put(document: CommentedMap, key: str, value: object) -> None:
    *names, name = key.split(".")
    section = document
    for part in names:
        if not isinstance(inner := section.get(part), CommentedMap):
            section[part] = CommentedMap()
        elif is_shared(document, inner):
            section[part] = CommentedMap(inner.items())
        section = section[part]
    section[name] = on_one_line(value)


def written_value(document: Any, key: str) -> Any:
    """`...` if the key is left out."""
    for part in key.split("."):
        document = document.get(part, ...) if isinstance(document, dict) else ...
    return document


def pin(path: Path, key: str, value: object) -> None:
    """Set one setting, even if others in the file are wrong."""
    with editing(path) as document:
        if written_value(document, key) != value:
            put(document, key, value)
