"""Which models can query an index's vectors."""

from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.model.folder import read_settings
from phrasemill.model.kinds.additive import Composition
from phrasemill.model.model import Model, load


def load_with_space(path: Path, composition: Composition) -> tuple[Model, str]:
    # A link such as releases/current may be switched at any moment, so it is followed only once.
    target = path.resolve() if path.is_dir() else path
    model = load(target, composition=composition)
    info = read_settings(target)["info"] if target.is_dir() else {}
    if "base" in info and "space" not in info:
        # Releases of 0.1.0 only name their base, which is in releases/ too.
        base = target.parent.parent.parent / info["base"] / target.parent.name / target.name
        if base.is_dir():
            return model, load(base, mmap=True).space
    return model, model.space


def other_space(model: Path, index: Path, remedy: str) -> PhrasemillError:
    cause = (
        f"its vectors are in another space than those of the index {index} "
        "(only releases of one model that are aligned to one base share a space)"
    )
    return PhrasemillError(model, cause, remedy)
