"""A listed model that could not be trained leaves the reason in place of its weights."""

import json

from phrasemill.storage.files import write_json
from phrasemill.workspace import layout

_FILE = "not_run.json"


def note_not_run(model: str, reason: str) -> None:
    write_json(layout.WEIGHTS / model / _FILE, {"version": 1, "reason": reason})


def why_not_run(model: str) -> str | None:
    path = layout.WEIGHTS / model / _FILE
    return str(json.loads(path.read_bytes())["reason"]) if path.exists() else None
