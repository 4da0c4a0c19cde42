"""Digests of our own code, so that nothing stored outlives the code that made it."""

import ast
import hashlib
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from phrasemill.storage.files import write_json

_PACKAGE = Path(__file__).parents[1]
_OWN_SOURCE = Path(__file__).read_bytes()
_RESOURCE_SUFFIXES = (".toml", ".css", ".html", ".tsv")
_NAMED_CODE = re.compile(r"(\w+(?:\.\w+)+):\w+")  # as in `records`


class _Summary(NamedTuple):
    digest: str
    uses: frozenset[Path]


@cache
def _module_file(module: str) -> Path | None:
    package, *parts = module.split(".")
    path = _PACKAGE.joinpath(*parts)
    files = (path.with_suffix(".py"), path / "__init__.py") if package == _PACKAGE.name else ()
    return next((file for file in files if file.is_file()), None)


def _mentions(node: ast.AST) -> Iterator[str]:
    """Patterns of data files, and dotted names of modules or of something in one."""
    match node:
        case ast.Import(names=names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module=str(module), names=names):
            yield from (f"{module}.{alias.name}" for alias in names)
        case ast.Constant(value=str(name)) if name.endswith(_RESOURCE_SUFFIXES):
            yield name
        case ast.Constant(value=str(name)) if named := _NAMED_CODE.fullmatch(name):
            yield f"{_PACKAGE.name}.{named[1]}"


def _could_be_ours(mention: str) -> bool:
    return mention.startswith(_PACKAGE.name) or mention.endswith(_RESOURCE_SUFFIXES)


def _files_meant(mention: str, folder: Path) -> Iterator[Path]:
    if mention.endswith(_RESOURCE_SUFFIXES):
        yield from (path for path in folder.iterdir() if path.match(mention))
    if file := _module_file(mention) or _module_file(mention.rpartition(".")[0]):
        yield file


def _is_remark(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _analyze(source: bytes) -> tuple[str, list[str]]:
    """Comments, docstrings and layout are left out, and so are empty fields, which newer Pythons add."""
    mentions: set[str] = set()

    def meaning(node: object) -> object:
        if isinstance(node, list):
            return [meaning(item) for item in node if not _is_remark(item)]
        if not isinstance(node, ast.AST):
            return node
        if isinstance(node, ast.Import | ast.ImportFrom | ast.Constant):
            mentions.update(filter(_could_be_ours, _mentions(node)))
        fields = ((name, value) for name, value in ast.iter_fields(node) if value not in (None, []))
        return [type(node).__name__, *((name, meaning(value)) for name, value in fields)]

    return hashlib.sha256(ascii(meaning(ast.parse(source))).encode()).hexdigest(), sorted(mentions)


def _kept_analysis(file: Path) -> tuple[str, list[str]]:
    """Parsing all our code takes a second, so the results are kept beside Python's compiled files."""
    source, kept = file.read_bytes(), file.parent / "__pycache__" / f"{file.stem}.digest"
    key = hashlib.sha256(_OWN_SOURCE + source).hexdigest()
    with suppress(OSError, ValueError, KeyError):
        digest, mentions = json.loads(kept.read_bytes())[key]
        return digest, mentions
    analysis = _analyze(source)
    with suppress(OSError):
        write_json(kept, {key: analysis})
    return analysis


@cache
def _summary(file: Path) -> _Summary:
    if file.suffix != ".py":
        return _Summary(hashlib.sha256(file.read_bytes()).hexdigest(), frozenset())
    digest, mentions = _kept_analysis(file)
    return _Summary(digest, frozenset(path for name in mentions for path in _files_meant(name, file.parent)))


def code_files(*modules: str, without: Collection[str] = ()) -> set[Path]:
    """The modules, everything of ours that they import, and the data files that those name.

    Imports of what `without` names within phrasemill, such as `text.heads` or `storage`, are not followed.
    """
    found: set[Path] = set()
    skipped = [_PACKAGE.joinpath(*name.split(".")) for name in without]
    pending = set(filter(None, map(_module_file, modules)))
    while pending:
        found.add(file := pending.pop())
        used = _summary(file).uses - found
        pending |= {
            path for path in used if not any(path.with_suffix("").is_relative_to(one) for one in skipped)
        }
    return found


@cache
def _listing(file: Path) -> str:
    return f"{file.relative_to(_PACKAGE).as_posix()} {_summary(file).digest}\n"


@cache
def code_digest(*modules: str, without: tuple[str, ...] = ()) -> str:
    listed = "".join(map(_listing, sorted(code_files(*modules, without=without))))
    return hashlib.sha256(listed.encode()).hexdigest()
