"""Digests of our own code, so that nothing stored outlives the code that made it."""

import ast
import hashlib
import re
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

_PACKAGE = Path(__file__).parents[1]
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


def _mentions(node: ast.AST, folder: Path) -> Iterator[Path | None]:
    match node:
        case ast.Import(names=names):
            yield from (_module_file(alias.name) for alias in names)
        case ast.ImportFrom(module=str(module), names=names):
            yield from (_module_file(f"{module}.{alias.name}") or _module_file(module) for alias in names)
        case ast.Constant(value=str(name)) if name.endswith(_RESOURCE_SUFFIXES):
            yield from (path for path in folder.iterdir() if path.match(name))
        case ast.Constant(value=str(name)) if named := _NAMED_CODE.fullmatch(name):
            yield _module_file(f"{_PACKAGE.name}.{named[1]}")


def _is_remark(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


@cache
def _summary(file: Path) -> _Summary:
    """Comments, docstrings and layout are left out, and so are empty fields, which newer Pythons add."""
    content = file.read_bytes()
    if file.suffix != ".py":
        return _Summary(hashlib.sha256(content).hexdigest(), frozenset())
    uses: set[Path | None] = set()

    def meaning(node: object) -> object:
        if isinstance(node, list):
            return [meaning(item) for item in node if not _is_remark(item)]
        if not isinstance(node, ast.AST):
            return node
        if isinstance(node, ast.Import | ast.ImportFrom | ast.Constant):
            uses.update(_mentions(node, file.parent))
        fields = ((name, value) for name, value in ast.iter_fields(node) if value not in (None, []))
        return [type(node).__name__, *((name, meaning(value)) for name, value in fields)]

    digest = hashlib.sha256(ascii(meaning(ast.parse(content))).encode()).hexdigest()
    return _Summary(digest, frozenset(filter(None, uses)))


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
        pending |= {path for path in used if not any(map(path.with_suffix("").is_relative_to, skipped))}
    return found


@cache
def code_digest(*modules: str, without: tuple[str, ...] = ()) -> str:
    files = sorted(code_files(*modules, without=without))
    listed = "".join(f"{file.relative_to(_PACKAGE).as_posix()} {_summary(file).digest}\n" for file in files)
    return hashlib.sha256(listed.encode()).hexdigest()
