"""A model as users get it: one folder with its weights, the phrase inventory and a card."""

import shutil
from pathlib import Path

from phrasemill.model.folder import SETTINGS_FILE, VOCABULARY_FILE, WEIGHTS_FILE
from phrasemill.model.inventory import Inventory, save_inventory
from phrasemill.storage.files import publishing, write_text

CARD_FILE = "README.md"


def package_model(weights: Path, folder: Path, inventory: Inventory, card: str) -> None:
    """The trainer's files are copied unchanged, so users get the very vectors that were scored."""
    (folder / SETTINGS_FILE).unlink(missing_ok=True)
    save_inventory(folder, inventory)
    write_text(folder / CARD_FILE, card)
    for name in (WEIGHTS_FILE, VOCABULARY_FILE, SETTINGS_FILE):
        with publishing(folder / name) as partial:
            shutil.copyfile(weights / name, partial)
