"""A model's folder without what only training needs."""

from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.model.folder import ROTATION, save_model
from phrasemill.model.inventory import save_inventory
from phrasemill.model.kinds import KINDS
from phrasemill.model.model import Model
from phrasemill.model.package import CARD_FILE, add_checksums
from phrasemill.model.precision import Precision
from phrasemill.storage.files import write_text

INFO_KEY = "serving_copy"


def write_serving_copy(folder: Path, model: Model, space: str, card: str, precision: Precision) -> None:
    """`model` is not mapped, so it holds only the tensors that encoding needs."""
    saved, kind, tensors = model.saved, KINDS[model.kind], dict(model.saved.tensors)
    if precision != "float32" and kind.loading(saved.info):
        cause = "its module is checked against vectors from the exact weights"
        raise PhrasemillError(model.name, cause, "leave --precision out")
    if ROTATION in tensors and not kind.weighs_dimensions:
        # Turning the rows once spares turning each text's vector.
        rotation = tensors.pop(ROTATION)
        tensors |= {name: tensors[name] @ rotation for name in tensors.keys() & {"input", "spelling_vectors"}}
    save_model(
        folder,
        name=saved.name,
        kind=saved.kind,
        vocabulary=saved.vocabulary,
        tensors=tensors,
        info={**saved.info, "space": space, INFO_KEY: precision},
        precision=precision,
    )
    save_inventory(folder, model.inventory)
    remark = f"This is a serving copy. It has no training state, and its tables are stored as {precision}."
    write_text(folder / CARD_FILE, f"{card}\n{remark}\n")
    add_checksums(folder)
