"""From the settings of a version 1 workspace to today's."""

from typing import Any

from phrasemill.settings import Settings
from phrasemill.settings.keys import value_at
from phrasemill.settings.pinning import put, written_value

RETIRED = {"clusters.seed": 1, "gensim.fasttext.min_ngram": 3, "gensim.fasttext.max_ngram": 6}
"""Former settings, and the value that each now always has."""

_RENAMED = {"parser.bfloat16": "int8"}

# `init` writes out every default, so a value that still equals its old default was not the user's choice.
_OLD_DEFAULTS: dict[str, object] = {"gate.max_unknown_rise": 0.15}

OFF_IN_VERSION_1: dict[str, list[str]] = {"domain_models": []}
"""What version 1 lacked stays off, so that an upgrade brings no download and no new model to the gate."""


def drop_retired(document: Any, *, whatever_their_value: bool) -> dict[str, Any]:
    """Take former settings out, and give the values that they had."""
    dropped = {}
    for key, fixed in RETIRED.items():
        value = written_value(document, key)
        if value is not ... and (whatever_their_value or value == fixed):
            section, _, name = key.rpartition(".")
            dropped[key] = value
            del value_at(document, section)[name]
    return dropped


def migrate(document: Any, is_older: bool) -> list[str]:
    """Change the content of a `params.yaml` in place, and say how."""
    changes = [
        f"took out {key}, which is now always {RETIRED[key]}"
        + (f" (it was {value})" * (value != RETIRED[key]))
        for key, value in drop_retired(document, whatever_their_value=True).items()
    ]
    for key, name in _RENAMED.items():
        if written_value(document, key) is not ...:
            section, _, old_name = key.rpartition(".")
            values = value_at(document, section)
            values.insert(list(values).index(old_name), name, values.get(name, values.pop(old_name)))
            changes.append(f"{key} is now {section}.{name}")
    for key, old in _OLD_DEFAULTS.items() if is_older else ():
        if written_value(document, key) == old:
            put(document, key, new := value_at(Settings().model_dump(mode="json"), key))
            changes.append(f"{key} had the old default, {old}, and now has the new one, {new}")
    for key, off in OFF_IN_VERSION_1.items() if is_older else ():
        if key not in document:
            put(document, key, off)
            changes.append(
                f"added {key}: {off}; a new workspace has [{', '.join(value_at(Settings(), key))}]"
            )
    return changes
