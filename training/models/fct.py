"""FCT (Yu & Dredze, 2015): a phrase is the sum of its words, each weighted by its features."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from phrasemill.datasets.manifests import Dataset
from phrasemill.datasets.phrase_table import table_phrases
from phrasemill.model.folder import SavedModel
from phrasemill.settings.training import FctSettings, TrainingSettings
from phrasemill.text.features import ABSENT, Integers, feature_keys, feature_rows
from phrasemill.training.batches.phrases import PHRASE_COLUMNS, PaddedPhraseBatch, training_rows
from phrasemill.training.kernels.phrase_trainers import CompiledFctTrainer, CompiledHierarchicalTrainer
from phrasemill.training.models.base import Loss, look_up
from phrasemill.training.models.composition import PaddedPhrases
from phrasemill.training.models.huffman import huffman_tree
from phrasemill.training.models.phrase_model import ADAGRAD_GAIN, PhraseModel


class FeatureWeightedSum(nn.Module):
    """Untrained, every weight is 1 and it is the plain sum."""

    has_one_scale = False

    def __init__(self, dimension: int, clusters: Integers, phrases: Dataset) -> None:
        super().__init__()
        self._clusters = clusters
        self.keys = self.features_of(phrases)
        self.feature_weights = nn.Parameter(torch.zeros(len(self.keys), dimension))
        self.bias = nn.Parameter(torch.ones(1, dimension))

    def forward(self, vectors: Tensor, phrases: PaddedPhrases) -> Tensor:
        """Eq. 1: e_p = Σ λ_i ⊙ e_i. [phrases, length, dimension] -> [phrases, dimension]"""
        return (self.word_weights(phrases) * vectors).sum(dim=1)

    def word_weights(self, phrases: PaddedPhrases) -> Tensor:
        """Eq. 2: λ_i = b + Σ α_f over word i's active features. [phrases, length, dimension]"""
        rows = feature_rows(feature_keys(phrases.unpadded(), self._clusters), self.keys)
        features = torch.from_numpy(rows).to(self.bias.device)  # [words, templates]
        # Many words share a feature. With one look-up for each, the sparse gradient stays small.
        distinct, places = features.unique(return_inverse=True)
        alphas = functional.embedding_bag(places, look_up(self.feature_weights, distinct), mode="sum")
        return self.bias + phrases.pad(alphas)

    def features_of(self, phrases: Dataset) -> NDArray[np.int64]:
        """The sorted keys of every feature in the training phrases."""
        seen = np.empty(0, np.int64)
        for table in phrases.tables(PHRASE_COLUMNS):
            keys = feature_keys(table_phrases(training_rows(table)), self._clusters)
            seen = np.union1d(seen, pa.array(keys.ravel(order="K")).unique().to_numpy())
        return seen.compress(seen != ABSENT)


class OneScaleSum(FeatureWeightedSum):
    """One learned scale in place of the features. It is stored as FCT's bias, whose entries stay equal."""

    has_one_scale = True

    def word_weights(self, phrases: PaddedPhrases) -> Tensor:
        return self.bias.mean()

    def features_of(self, phrases: Dataset) -> NDArray[np.int64]:
        return np.empty(0, np.int64)


class Fct(PhraseModel):
    composition: FeatureWeightedSum
    composition_class = FeatureWeightedSum
    compiled_trainer: Callable[[Any], Any] = CompiledFctTrainer

    def __init__(
        self,
        start: SavedModel,
        clusters: Integers,
        phrases: Dataset,
        settings: FctSettings,
        training: TrainingSettings,
    ) -> None:
        composition = self.composition_class(start.tensors["input"].shape[1], clusters, phrases)
        super().__init__(start, settings, composition, clusters, ADAGRAD_GAIN * settings.learning_rate)
        self.feature_keys = composition.keys


class ScaledSum(Fct):
    """FCT's baseline, under the same training."""

    composition_class = OneScaleSum


class HierarchicalFct(Fct):
    """The hierarchical softmax in place of NCE. `output` holds the tree's inner nodes, which start at 0."""

    compiled_trainer = CompiledHierarchicalTrainer
    output_name = "tree_nodes"

    def __init__(
        self,
        start: SavedModel,
        clusters: Integers,
        phrases: Dataset,
        settings: FctSettings,
        training: TrainingSettings,
    ) -> None:
        super().__init__(start, clusters, phrases, settings, training)
        self.tree, self.negatives = huffman_tree(start.vocabulary.counts), 0
        self.output = nn.Parameter(torch.zeros(len(self.tree.offsets) - 2, self.input.shape[1]))

    def forward(self, batch: PaddedPhraseBatch) -> Loss:
        """Σ -log of each context word's chance: a product of σ(±e_p · u) over the nodes u on its path."""
        contexts = batch.candidates[..., 0]  # [phrases, contexts]
        is_context, device = contexts >= 0, contexts.device
        nodes, labels, offsets = (
            torch.from_numpy(part).to(device) for part in self.tree.paths(contexts[is_context].cpu().numpy())
        )
        owners = is_context.nonzero()[:, 0].repeat_interleave(offsets.diff())  # each node's phrase
        scores = (look_up(self.output, nodes) * self.phrase_vectors(batch).index_select(0, owners)).sum(dim=1)
        total = functional.binary_cross_entropy_with_logits(scores, labels, reduction="sum")
        return Loss(total, is_context.sum())


class HierarchicalSum(HierarchicalFct):
    """The baseline under the hierarchical softmax."""

    composition_class = OneScaleSum
