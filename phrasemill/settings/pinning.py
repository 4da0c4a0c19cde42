"""Changing one value in `params.yaml`, and nothing else that the user wrote there."""

import shutil
from pathlib import Path

import yaml

from phrasemill.errors import PhrasemillError
from phrasemill.settings import Settings
from phrasemill.settings.file import load_settings, parse_yaml, render_settings, resave_as_utf8, validate
from phrasemill.storage.files import publishing


def pin(path: Path, section: str, key: str, value: object) -> Settings:
    """Set `section.key`, and give the settings as they now are."""
    before = load_settings(path)
    values = before.model_dump()
    values[section][key] = value
    if (wanted := validate(values, path)) == before:
        return before
    resave_as_utf8(path)
    text = _spliced(path.read_bytes().decode("utf-8-sig"), section, key, value)
    if not _holds(text, wanted):  # anchors, say, or a section that is left out
        text = render_settings(wanted)
    with publishing(path.resolve()) as partial:
        partial.write_text(text, encoding="utf-8", newline="")
        shutil.copymode(path, partial)
    return wanted


def _holds(text: str, settings: Settings) -> bool:
    try:
        return validate(parse_yaml(text, ""), "") == settings
    except PhrasemillError:
        return False


def _entry(node: yaml.Node | None, key: str) -> tuple[yaml.Node, yaml.Node] | None:
    entries = node.value if isinstance(node, yaml.MappingNode) else []
    return next((entry for entry in entries if entry[0].value == key), None)


def _spliced(text: str, section: str, key: str, value: object) -> str:
    outer = _entry(yaml.compose(text, yaml.SafeLoader), section)
    if not (outer and (entry := _entry(outer[1], key))):
        return text
    name, last = entry
    # A block's own end lies past the comments that follow it.
    if isinstance(last, yaml.MappingNode) and not last.flow_style:
        last = last.value[-1][1]
    flow = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=1 << 30).strip()[1:-1]
    return f"{text[: name.end_mark.index]}: {flow}{text[last.end_mark.index :]}"
