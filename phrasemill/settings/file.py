"""Reading and writing `params.yaml`."""

import difflib
import json
import os
import textwrap
from collections.abc import Iterator, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from phrasemill.errors import PhrasemillError
from phrasemill.settings import Settings
from phrasemill.settings.jobs import MatchingJob, SearchJob
from phrasemill.settings.keys import named_paths, overlaps
from phrasemill.settings.migration import OFF_IN_VERSION_1, RETIRED, drop_retired
from phrasemill.settings.own_models import OwnModelSettings
from phrasemill.settings.section import Mark
from phrasemill.settings.yaml_text import as_yaml, on_one_line, read_yaml
from phrasemill.storage.files import write_text
from phrasemill.text.decoding import decode
from phrasemill.workspace.layout import OWNED, PARAMS

_MAIN = (
    "corpus.sources",
    "corpus.text_column",
    "corpus.max_words",
    "parser.models",
    "word_models",
    "phrase_models",
    "tree_models",
    "vocabulary.min_count",
    "training.dimension",
    "training.workers",
)
_ENTRIES: dict[str, type[BaseModel]] = {
    "own_models": OwnModelSettings,
    "matching": MatchingJob,
    "search": SearchJob,
}
_HEADING = (
    f"Ten settings matter most, and they come first: {', '.join(_MAIN)}. The rest can stay as they are."
)


def load_settings(path: Path) -> Settings:
    if not path.is_file():
        raise PhrasemillError(path, "there is no such file", "make a workspace with `phrasemill init`")
    return validate(read_yaml(path), path)


def released_settings(release: Path) -> Settings:
    """A release cannot be upgraded, so its former settings are passed over, and what it lacked is off."""
    drop_retired(values := read_yaml(release / PARAMS), whatever_their_value=True)
    return validate({**OFF_IN_VERSION_1, **values}, release / PARAMS)


def check_inputs_are_safe(settings: Settings, workspace: Path) -> None:
    """Refuse an input that a stage would delete, or that holds the workspace's own files."""
    root = workspace.resolve()
    for key, name in named_paths(settings, Mark.FILE, Mark.PLACE):
        path = (root / os.path.expanduser(name)).resolve()  # noqa: PTH111 (Path raises for `~x`)
        if path == root or any(path.is_relative_to(root / owned) for owned in OWNED):
            cause = f"{name} is the workspace itself, or among the outputs that its stages overwrite"
            raise PhrasemillError(key, cause, f"keep it in a folder of its own, outside {', '.join(OWNED)}")


def resave_as_utf8(path: Path) -> bool:
    """Rewrite a file that has another encoding, and say whether it had."""
    saved = path.read_bytes()
    if saved.decode(errors="replace").encode() == saved and b"\0" not in saved:
        return False
    write_text(path, decode(saved, path))
    return True


def validate(values: object, place: object) -> Settings:
    if not isinstance(values, Mapping):
        raise PhrasemillError(place, "it holds no settings", "compare it with one from `phrasemill init`")
    drop_retired(values := deepcopy(values), whatever_their_value=False)
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        faults = [_explain(fault) for fault in error.errors()]
        remedy = "docs/settings.md lists every setting"
        raise PhrasemillError(place, "; ".join(faults), remedy) from None


def _explain(fault: Mapping[str, Any]) -> str:
    path = [part for part in fault["loc"] if isinstance(part, str)]
    key = ".".join(path)
    if key in RETIRED:
        return f"{key} is now always {RETIRED[key]}, and `phrasemill upgrade` takes it out"
    if fault["type"] == "extra_forbidden":
        section: Any = Settings()
        for part in path[:-1]:
            section = getattr(section, part, section)
        known = _ENTRIES[path[-3]] if isinstance(section, Mapping) else type(section)
        close = difflib.get_close_matches(path[-1], known.model_fields, n=1) if path else []
        return f"{key} is not a setting" + (f" (did you mean {close[0]}?)" if close else "")
    message = fault["msg"].removeprefix("Value error, ")
    shown = "" if isinstance(fault["input"], Mapping) else f" is {json.dumps(fault['input'], default=str)}"
    return f"{key}{shown}: {message[0].lower()}{message[1:]}".removeprefix(": ")


def render_settings(settings: Settings) -> str:
    heading = textwrap.wrap(_HEADING, 110, initial_indent="# ", subsequent_indent="# ")
    return "\n".join([*heading, *_lines(settings, "")]) + "\n"


def _rank(key: str) -> int:
    return next((rank for rank, main in enumerate(_MAIN) if overlaps(key, [main])), len(_MAIN))


def _lines(section: BaseModel, prefix: str) -> Iterator[str]:
    plain, fields = section.model_dump(mode="json"), type(section).model_fields
    indent, after_section = "  " * prefix.count("."), True
    for name in sorted(fields, key=lambda name: _rank(prefix + name)):
        comment = f"  # {fields[name].description}" if fields[name].description else ""
        is_section = isinstance(value := getattr(section, name), BaseModel)
        if not prefix and (is_section or after_section):
            yield ""
        if after_section := is_section:
            yield f"{indent}{name}:{comment}"
            yield from _lines(value, f"{prefix}{name}.")
        else:
            yield f"{indent}{as_yaml({name: on_one_line(plain[name])}).strip()}{comment}"
