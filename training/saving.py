"""What a training stage leaves behind: a model that `phrasemill.load` opens, and its loss curve."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from phrasemill.model.folder import save_model
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.checkpoints import discard_checkpoint
from phrasemill.training.loop import LossCurve
from phrasemill.workspace import layout


def as_array(parameter: Tensor) -> NDArray[np.float32]:
    return parameter.detach().cpu().contiguous().numpy()


def save_trained(
    name: str,
    kind: str,
    vocabulary: Vocabulary,
    tensors: Mapping[str, NDArray[Any]],
    info: Mapping[str, object],
    curve: LossCurve,
) -> None:
    save_model(layout.WEIGHTS / name, name=name, kind=kind, vocabulary=vocabulary, tensors=tensors, info=info)
    curve.write(layout.CURVES / f"{name}.csv")
    discard_checkpoint(name)
    points = curve.points()
    print(f"{name}: {len(vocabulary):,} words; mean loss went from {points[0][1]:.3f} to {points[-1][1]:.3f}")
