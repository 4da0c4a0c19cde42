"""A new workspace's settings: the defaults, then a profile's overrides, then the user's."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from phrasemill.errors import PhrasemillError
from phrasemill.settings import Settings
from phrasemill.settings.file import validate
from phrasemill.settings.yaml_text import parse_yaml

PROFILES = Path(__file__).parents[1] / "profiles"


def profile_names() -> list[str]:
    return sorted(path.stem for path in PROFILES.glob("*.yaml"))


def _merged(base: Any, overrides: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(overrides, Mapping)):
        return overrides
    return {**base, **{key: _merged(base.get(key), value) for key, value in overrides.items()}}


def _nested(assignment: str) -> Any:
    key, equals, text = assignment.partition("=")
    if not equals or not key:
        raise PhrasemillError(
            f"--set {assignment}", "this is not KEY=VALUE", "write it like --set cphrase.epochs=3"
        )
    value = parse_yaml(text, f"--set {key}")
    for part in reversed(key.strip().split(".")):
        value = {part: value}
    return value


def profile_settings(profile: str, sources: list[str], assignments: Iterable[str]) -> Settings:
    if profile not in profile_names():
        raise PhrasemillError(
            "--profile", f"there is no profile {profile!r}", f"use {', '.join(profile_names())}"
        )
    path = PROFILES / f"{profile}.yaml"
    values = _merged({}, parse_yaml(path.read_text(encoding="utf-8"), path) or {})
    if sources:
        values = _merged(values, {"corpus": {"sources": sources}})
    for assignment in assignments:
        values = _merged(values, _nested(assignment))
    return validate(values, "settings")
