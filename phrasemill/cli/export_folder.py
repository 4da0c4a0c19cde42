"""The formats of `phrasemill export` that are folders."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from phrasemill.errors import PhrasemillError
from phrasemill.model import model2vec_folder, serving_copy
from phrasemill.model.folder import SETTINGS_FILE
from phrasemill.model.kinds.additive import Composition
from phrasemill.model.model import Model
from phrasemill.model.package import CARD_FILE
from phrasemill.model.precision import Precision
from phrasemill.search.spaces import load_with_space


class _Format(NamedTuple):
    write: Callable[[Path, Model, str, str, Precision], None]
    settings_file: str
    is_export: Callable[[Any], bool]  # from the JSON of that file


FOLDER_FORMATS = {
    "model2vec": _Format(
        model2vec_folder.write_model2vec,
        model2vec_folder.CONFIG_FILE,
        lambda config: model2vec_folder.SPACE_KEY in config,
    ),
    "serving": _Format(
        serving_copy.write_serving_copy,
        SETTINGS_FILE,
        lambda settings: serving_copy.INFO_KEY in settings["info"],
    ),
}


def export_folder(path: Path, folder: Path, name: str, precision: Precision, composition: Composition) -> int:
    """Returns the bytes written."""
    chosen, path = FOLDER_FORMATS[name], path.expanduser()
    if path.is_file():
        raise PhrasemillError(path, f"--format {name} needs a trained model", "give a model's folder")
    # A link such as releases/current may be switched at any moment, so it is followed only once.
    source = path.resolve() if path.exists() else path
    if folder.resolve() == source:
        raise PhrasemillError(folder, "this is also the input", "give another folder")
    if folder.exists() and not _is_replaceable(folder, chosen):
        cause = f"this exists, and is not an earlier export with --format {name}"
        raise PhrasemillError(folder, cause, "give a new or empty folder")
    model, space = load_with_space(source, composition)
    card = (source / CARD_FILE).read_text("utf-8", "replace") if (source / CARD_FILE).exists() else ""
    with _drafting(folder) as draft:
        chosen.write(draft, model, space, card, precision)
        files = sorted(draft.iterdir(), key=lambda file: file.name == chosen.settings_file)
        return sum(file.replace(folder / file.name).stat().st_size for file in files)


def _is_replaceable(folder: Path, chosen: _Format) -> bool:
    """Hidden files, such as Git's, do not count, and are kept."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        is_empty = all(path.name.startswith(".") for path in folder.iterdir())
        return is_empty or chosen.is_export(json.loads((folder / chosen.settings_file).read_bytes()))
    return False


@contextmanager
def _drafting(folder: Path) -> Iterator[Path]:
    """A place to write on the folder's own file system. A failure leaves the folder as it was, or absent."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".draft-", dir=folder) as draft:
            yield Path(draft)
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()
