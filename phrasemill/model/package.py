"""A model as users get it: one folder with its weights, the phrase inventory, a card and checksums."""

import json
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.model.folder import (
    SETTINGS_FILE,
    VOCABULARY_FILE,
    WEIGHTS_FILE,
    SavedModel,
    read_model,
    read_settings,
    reporting_damage,
)
from phrasemill.model.inventory import (
    ABBREVIATIONS_FILE,
    INVENTORY_FILE,
    Inventory,
    read_inventory,
    save_inventory,
)
from phrasemill.model.relations import RELATIONS_FILE, Relations, save_relations
from phrasemill.storage.files import copy_file, file_digest, write_json, write_text

CARD_FILE = "README.md"
# What a model knows of its corpus beside the vectors. Older models lack some of these.
LISTING_FILES = (INVENTORY_FILE, ABBREVIATIONS_FILE, RELATIONS_FILE)
# The card has no checksum, so that users can add to it.
_CHECKED_FILES = (VOCABULARY_FILE, *LISTING_FILES, WEIGHTS_FILE)
MODEL_FILES = (SETTINGS_FILE, CARD_FILE, *_CHECKED_FILES)
_CHECKSUMS = "sha256"


def package_model(
    weights: Path, folder: Path, inventory: Inventory, card: str, relations: Relations | None = None
) -> None:
    """The trainer's weights are copied unchanged, so users get the very vectors that were scored."""
    (folder / SETTINGS_FILE).unlink(missing_ok=True)
    save_inventory(folder, inventory)
    if relations:
        save_relations(folder, relations)
    write_text(folder / CARD_FILE, card)
    for name in (WEIGHTS_FILE, VOCABULARY_FILE, SETTINGS_FILE):
        copy_file(weights / name, folder / name)
    add_checksums(folder)


def add_checksums(folder: Path) -> None:
    settings = json.loads((folder / SETTINGS_FILE).read_bytes())
    settings[_CHECKSUMS] = {
        name: file_digest(folder / name) for name in _CHECKED_FILES if (folder / name).exists()
    }
    write_json(folder / SETTINGS_FILE, settings)


def read_checksums(folder: Path) -> dict[str, str]:
    """By file name. Empty for a trainer's folder, and for a model from before there were checksums."""
    with reporting_damage(folder / SETTINGS_FILE):
        stored = dict(read_settings(folder).get(_CHECKSUMS, {}))
    return {name: stored[name] for name in _CHECKED_FILES if name in stored}


def read_package(folder: Path, *, mapped: bool) -> tuple[SavedModel, Inventory]:
    """Mapped weights are never read as a whole, so their checksum is not compared."""
    # The checksums are read first and compared last, so a folder that is replaced meanwhile gives an error.
    checksums = read_checksums(folder)
    is_packaged = bool(checksums) or (folder / CARD_FILE).exists()
    inventory = read_inventory(folder) if is_packaged or (folder / INVENTORY_FILE).exists() else Inventory()
    saved = read_model(folder, mapped=mapped)
    if mapped:
        checksums.pop(WEIGHTS_FILE, None)
    for name, checksum in checksums.items():
        with reporting_damage(folder / name) as path:
            if file_digest(path) != checksum:
                cause = f"the model is damaged (this file does not have its checksum in {SETTINGS_FILE})"
                remedy = "copy the model's folder again or, after an edit of your own, delete that checksum"
                raise PhrasemillError(path, cause, remedy)
    return saved, inventory
