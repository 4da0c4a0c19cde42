"""What training needs, checked before any work."""

from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.model.vectors import vector_width
from phrasemill.runtime.devices import check_device
from phrasemill.settings.training import TrainingSettings


def check_training_device(device: str) -> None:
    check_device(device, "training.device")


def check_training(settings: TrainingSettings) -> None:
    check_training_device(settings.device)
    path = settings.initial_vectors
    if path and (width := vector_width(Path(path).expanduser())) != settings.dimension:
        cause = f"it is {settings.dimension}, but the vectors in {path} have {width} dimensions"
        raise PhrasemillError("training.dimension", cause, f"set it to {width}")
