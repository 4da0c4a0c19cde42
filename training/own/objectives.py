"""Training a user's composition module under the C-PHRASE or the FCT objective."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from numpy.typing import NDArray
from torch import nn

from phrasemill.datasets.manifests import Dataset
from phrasemill.model.folder import SavedModel
from phrasemill.settings.training import CphraseSettings, FctSettings, TrainingSettings
from phrasemill.settings.warm_start import WarmStartSettings
from phrasemill.text.features import Integers
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.loop import LossCurve
from phrasemill.training.models.base import Objective
from phrasemill.training.models.cphrase import ComposedCphrase
from phrasemill.training.models.phrase_model import PhraseModel
from phrasemill.training.phrase_stage import fit_phrase_model, read_clusters
from phrasemill.training.saving import as_array
from phrasemill.training.word_stage import fit_word_model


class Trained(NamedTuple):
    vocabulary: Vocabulary
    tensors: dict[str, NDArray[Any]]
    """input, output, clusters, and each of the module's after "composition."."""
    info: dict[str, object]
    curve: LossCurve


def _tensors(model: Objective) -> dict[str, NDArray[Any]]:
    return {name: as_array(_storable(tensor)) for name, tensor in model.state_dict().items()}


def _storable(tensor: torch.Tensor) -> torch.Tensor:
    """A model's folder has few types. Loading a state converts each back."""
    if tensor.is_floating_point():
        return tensor.float()
    return tensor if tensor.dtype == torch.int32 else tensor.long()


def train_under_cphrase(
    make: Callable[[], nn.Module],
    name: str,
    own: CphraseSettings,
    training: TrainingSettings,
    rate: float = 0.01,
    identity: str = "",
    start: WarmStartSettings | None = None,
) -> Trained:
    """`rate` is AdaGrad's for the module's parameters. `identity` changes with its source and settings."""

    def build(vocabulary: Vocabulary, own: CphraseSettings, training: TrainingSettings) -> ComposedCphrase:
        torch.manual_seed(training.seed)
        model = ComposedCphrase(vocabulary, own, training, make(), read_clusters(), rate)
        model.identity = f"{rate} {identity}"
        return model

    model, vocabulary, info, curve = fit_word_model(build, own, name, training, start)
    return Trained(vocabulary, _tensors(model), info, curve)


def train_under_fct(
    make: Callable[[], nn.Module],
    name: str,
    own: FctSettings,
    training: TrainingSettings,
    rate: float = 0.01,
    identity: str = "",
    start: WarmStartSettings | None = None,
) -> Trained:
    """As `train_under_cphrase`, going on from the word model `own.start`."""

    def build(
        words: SavedModel, clusters: Integers, _: Dataset, own: FctSettings, training: TrainingSettings
    ) -> PhraseModel:
        torch.manual_seed(training.seed)
        model = PhraseModel(words, own, make(), clusters, rate)
        model.identity = f"{rate} {identity}"
        return model

    model, info, curve = fit_phrase_model(build, own, name, training, start)
    return Trained(model.vocabulary, _tensors(model), info, curve)
