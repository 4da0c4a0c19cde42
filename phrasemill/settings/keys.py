"""Settings by their dotted keys, such as `training.seed`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel

from phrasemill.settings.section import Mark

Sectioned = TypeVar("Sectioned", bound=BaseModel)


class Setting(NamedTuple):
    key: str
    value: Any
    marks: frozenset[Mark]


def value_at(settings: BaseModel | Mapping[str, Any], key: str) -> Any:
    value: Any = settings
    for part in filter(None, key.split(".")):
        value = value[part] if isinstance(value, Mapping) else getattr(value, part)
    return value


def every_setting(
    section: BaseModel, prefix: str = "", marks: frozenset[Mark] = frozenset()
) -> Iterator[Setting]:
    for name, field in type(section).model_fields.items():
        own = marks.union(mark for mark in field.metadata if isinstance(mark, Mark))
        if isinstance(value := getattr(section, name), BaseModel):
            yield from every_setting(value, f"{prefix}{name}.", own)
        else:
            yield Setting(prefix + name, value, own)


def overlaps(key: str, others: Iterable[str]) -> bool:
    """Whether the key is one of the others, lies within one, or holds one."""
    return any(f"{key}.".startswith(f"{other}.") or other.startswith(f"{key}.") for other in others)


def _with_entries(section: BaseModel, prefix: str = "") -> Iterator[Setting]:
    """Every setting, and those of the sections that a mapping holds."""
    for setting in every_setting(section, prefix):
        yield setting
        for name, entry in setting.value.items() if isinstance(setting.value, Mapping) else ():
            if isinstance(entry, BaseModel):
                yield from _with_entries(entry, f"{setting.key}.{name}.")


def named_paths(settings: BaseModel, *marks: Mark) -> Iterator[tuple[str, str]]:
    """What the settings with one of these marks name, each with its key."""
    for key, value, own in _with_entries(settings):
        if not (value and own.intersection(marks)):
            continue
        if isinstance(value, Mapping):
            yield from ((f"{key}.{name}", path) for name, path in value.items())
        else:
            yield from ((key, path) for path in (value if isinstance(value, list) else [value]))


def with_paths(settings: Sectioned, rewrite: Callable[[str, str], str]) -> Sectioned:
    """A copy in which each value that may be a path has been through `rewrite`, which also gets its key."""
    values = settings.model_dump()
    for key, value, marks in _with_entries(settings):
        if not (value and marks & {Mark.FILE, Mark.PLACE}):
            continue
        section, _, name = key.rpartition(".")
        if isinstance(value, Mapping):
            value = {label: rewrite(f"{key}.{label}", path) for label, path in value.items()}
        else:
            value = [rewrite(key, path) for path in value] if isinstance(value, list) else rewrite(key, value)
        value_at(values, section)[name] = value
    return settings.model_validate(values)
