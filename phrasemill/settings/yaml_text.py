"""YAML as DVC reads it, and edits that keep what the user wrote around them."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, SingleQuotedScalarString

from phrasemill.errors import PhrasemillError
from phrasemill.storage.files import write_text
from phrasemill.text.decoding import decode

_COMMENT = re.compile(r"(?:^|(?<=\s))#.*\S", re.MULTILINE)
_INDENT = re.compile(r"^( {2,8})\w", re.MULTILINE)
_PLAIN = re.compile(r"(?!(yes|no|on|off)$)[a-z/][\w./*-]*", re.IGNORECASE)
_REMEDY = "indent with spaces, give each key once, and quote values that hold `:`, `*` or `#`"


class _Representer(RoundTripRepresenter):
    """ruamel would write None as nothing."""


_Representer.add_representer(
    type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
)


def _yaml(indent: int = 2) -> YAML:
    editor = YAML()
    editor.Representer, editor.preserve_quotes, editor.width = _Representer, True, 1 << 30
    editor.indent(mapping=indent, sequence=indent + 2, offset=indent)
    return editor


@lru_cache(maxsize=4)
def _plain_values(text: str) -> Any:
    """A stage reads the same files several times, and ruamel takes a tenth of a second for each."""
    # The C parser, where it is installed, refuses [catalogue:wikipedia].
    return YAML(typ="safe", pure=True).load(text)


def parse_yaml(text: str, place: object, *, editable: bool = False) -> Any:
    try:
        return _yaml().load(text) if editable else deepcopy(_plain_values(text))
    except (YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"not valid YAML ({getattr(error, 'problem', None) or ' '.join(str(error).split())})"
        raise PhrasemillError(f"{place}:{mark.line + 1}" if mark else place, cause, _REMEDY) from error


def read_yaml(path: Path, *, editable: bool = False) -> Any:
    return parse_yaml(decode(path.read_bytes(), path), path, editable=editable)


def as_yaml(document: object, indent: int = 2) -> str:
    _yaml(indent).dump(document, text := io.StringIO())
    return text.getvalue()


def on_one_line(value: object) -> Any:
    """To be put into a document. Text that a reader of YAML 1.1, such as PyYAML, could misread is quoted."""
    if isinstance(value, str) and not _PLAIN.fullmatch(value):
        return (SingleQuotedScalarString if value.isprintable() else DoubleQuotedScalarString)(value)
    if isinstance(value, dict):
        node: Any = CommentedMap({on_one_line(key): on_one_line(item) for key, item in value.items()})
    elif isinstance(value, list):
        node = CommentedSeq(map(on_one_line, value))
    else:
        return value
    node.fa.set_flow_style()
    return node


@contextmanager
def editing(path: Path) -> Iterator[Any]:
    """Yield the file's content, and write it back if it has been changed. No comment is lost."""
    saved = decode(content := path.read_bytes(), path)
    document = parse_yaml(saved, path, editable=True) or CommentedMap()
    indent = min(map(len, _INDENT.findall(saved)), default=2)
    before = as_yaml(document, indent)
    yield document
    if (text := as_yaml(document, indent)) != before:
        # ruamel ties a comment to the item before it, and drops the two together.
        text += "".join(f"{comment}\n" for comment in _COMMENT.findall(saved) if comment not in text)
        write_text(path, text.replace("\n", "\r\n") if b"\r" in content else text)
