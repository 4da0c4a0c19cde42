"""The user's code, as `file.Class` from the current folder. Only a setting or an option names it."""

import ast
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any

from phrasemill.errors import PhrasemillError
from phrasemill.storage.files import file_digest

# These are not linked like other inputs, or a queued experiment would run a later edit.
_ONLY_TRACKED = "an experiment with --temp or --queue sees it only after `git add`"


def _files_of(module: str) -> list[Path]:
    """Those in the current folder that importing it runs."""
    parts = module.split(".")
    starts = (Path(*parts[: end + 1]) for end in range(len(parts)))
    return [
        file for start in starts for file in (start / "__init__.py", Path(f"{start}.py")) if file.is_file()
    ]


def _main_file(name: str) -> Path:
    start = Path(*name.split(".")[:-1])
    for file in (start / "__init__.py", Path(f"{start}.py")):
        if file.is_file():
            return file
    remedy = f"put it beside params.yaml; {_ONLY_TRACKED}"
    raise PhrasemillError(name, f"there is no {start}.py in {Path.cwd()}", remedy)


def _imported(file: Path) -> Iterator[str]:
    try:
        tree = ast.parse(file.read_bytes(), file)
    except SyntaxError as error:
        place = f"{file}:{error.lineno or 1}"
        raise PhrasemillError(
            place, f"this is not Python ({error.msg})", "mend it, and save it as UTF-8"
        ) from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = file.parts[: -node.level] if node.level else ()
            yield from (".".join(filter(None, [*package, node.module, alias.name])) for alias in node.names)


def source_digests(name: str) -> dict[str, str]:
    """Of the class's file, and of the files in the current folder that it imports. None of them is run."""
    digests: dict[str, str] = {}
    pending = [_main_file(name), *_files_of(name.rpartition(".")[0])]
    while pending:
        if (file := pending.pop()).as_posix() not in digests:
            digests[file.as_posix()] = file_digest(file)
            pending += [used for module in _imported(file) for used in _files_of(module)]
    return dict(sorted(digests.items()))


@contextmanager
def naming_the_line(name: str) -> Iterator[None]:
    """Report an exception that comes through the user's files with their last line in it."""
    files = {Path(file).resolve(): file for file in source_digests(name)}
    try:
        yield
    except PhrasemillError:
        raise
    except Exception as error:
        for frame in reversed(traceback.extract_tb(error.__traceback__)):
            if file := files.get(Path(frame.filename).resolve()):
                cause = f"`{frame.line}` raised {type(error).__name__}: {error}"
                remedy = "mend it and run again"
                if isinstance(error, ModuleNotFoundError):
                    remedy = f"install it, or put it beside params.yaml; if it is yours, {_ONLY_TRACKED}"
                raise PhrasemillError(f"{file}:{frame.lineno}", cause, remedy) from error
        raise


def import_class(name: str) -> Any:
    file, (module_name, _, class_name) = _main_file(name), name.rpartition(".")
    # Last on the path, so that no file of the user's can stand in for a library.
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    invalidate_caches()
    # Cached bytecode would litter the workspace, and can miss an edit.
    earlier, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with naming_the_line(name):
            module = import_module(module_name)
    finally:
        sys.dont_write_bytecode = earlier
    if Path(getattr(module, "__file__", None) or "").resolve() != file.resolve():
        raise PhrasemillError(file, f"another module is already called {module_name}", "rename the file")
    if not hasattr(module, class_name):
        classes = [
            key for key, value in vars(module).items() if getattr(value, "__module__", "") == module_name
        ]
        raise PhrasemillError(
            file, f"it has no {class_name}", f"name one of {', '.join(classes) or 'its classes'}"
        )
    return getattr(module, class_name)
