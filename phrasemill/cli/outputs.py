"""What a command checks before it writes to a path of the user's."""

import os
import stat
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.model.folder import SETTINGS_FILE, WEIGHTS_FILE
from phrasemill.model.package import MODEL_FILES

_REMEDY = "write to another file"


def check_output(output: Path, *inputs: Path) -> None:
    """Refuse to replace an input, a file of any model, or a read-only file. The input `-` is stdin."""
    target = Path(os.path.realpath(output))
    if output.is_file() and any(_is_read(target, path.expanduser()) for path in inputs):
        raise PhrasemillError(output, "this is also an input", _REMEDY)
    if any(
        path.name.lower() in map(str.lower, MODEL_FILES) and _is_model(path.parent)
        for path in (output, target)
    ):
        raise PhrasemillError(output, "this is one of a model's own files", _REMEDY)
    if not output.exists():
        return
    # The file is written beside its place and then renamed, which would replace a device or a pipe.
    if not output.is_file():
        raise PhrasemillError(output, "this is not a regular file", "give the name of a file to write")
    if not output.stat().st_mode & stat.S_IWUSR:
        raise PhrasemillError(output, "this file is read-only", f"make it writable, or {_REMEDY}")


def _is_model(folder: Path) -> bool:
    return (folder / SETTINGS_FILE).exists() and (folder / WEIGHTS_FILE).exists()


def _is_read(target: Path, source: Path) -> bool:
    if str(source) == "-":
        return os.path.samestat(target.stat(), os.fstat(0))
    if source.is_dir() and not _is_model(source):
        return target.is_relative_to(source.resolve())
    files = [source / name for name in MODEL_FILES] if source.is_dir() else [source]
    return any(file.exists() and target.samefile(file) for file in files)
