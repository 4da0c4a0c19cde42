"""Tree-FCT: C-PHRASE's objective at every level of the tree, with learned weights in place of the mean."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor, nn

from phrasemill.datasets.columns import flat_values
from phrasemill.settings.training import TrainingSettings, TreeFctSettings
from phrasemill.text.tree_features import Memberships, TreeFeatures
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.batches.blocks import Block, Blocks
from phrasemill.training.batches.tensor_step import Weighting
from phrasemill.training.kernels.tables import RowAdagrad
from phrasemill.training.kernels.weighted_pooling import Weighing
from phrasemill.training.loop import Outcome, decayed
from phrasemill.training.models.cphrase import Cphrase, Trees

# Keeps a rare feature's first small gradient from moving its weight by the whole rate.
_FIRST_SQUARES = 100.0


class TreeFct(Cphrase):
    """Untrained, every feature's weight is 0 and it equals C-PHRASE."""

    section = "tree_fct"
    columns = (*Cphrase.columns, "tags", "heads")
    settings: TreeFctSettings

    def __init__(
        self,
        vocabulary: Vocabulary,
        settings: TreeFctSettings,
        training: TrainingSettings,
        features: TreeFeatures,
    ) -> None:
        super().__init__(vocabulary, settings, training)
        self.features = features
        self.tree_weights = nn.Parameter(torch.zeros(features.count, device=training.device))
        self._weight_adagrad = RowAdagrad(self.tree_weights[:, None], _FIRST_SQUARES)

    def loss(self, block: Block) -> Tensor:
        """C-PHRASE's Eq. 3, where a node's vector is Σ softmax(Σ θ of a word's features) × word."""
        losses = [torch.zeros(())]
        for start, end, window, _, head in block.nodes:
            here = start + np.flatnonzero(block.words[start:end] >= 0)
            if len(here):
                members = Memberships(here, *(np.full(len(here), place) for place in (start, end, head)))
                rows = self.features.rows(block.words.numpy(), block.tags, members)
                shares = self.tree_weights[torch.from_numpy(rows)].sum(dim=0).softmax(dim=0)
                vector = shares @ self.input[block.words[here]]
                losses.append(self.window_loss(vector, start, end, window, block))
        return torch.stack(losses).sum()

    def trees(self, table: pa.Table) -> Trees:
        phrases, offsets = super().trees(table)
        return np.column_stack([phrases, flat_values(table["heads"]).to_numpy()]), offsets

    def blocks(self, table: pa.Table, rng: np.random.Generator) -> Blocks:
        return replace(super().blocks(table, rng), tags=flat_values(table["tags"]).to_numpy().copy())

    def step(self, examples: Blocks, part: slice, progress: float) -> Outcome:
        """Every sentence uses the same few weights, so they move once a call, by AdaGrad."""
        gradient = torch.zeros_like(self.tree_weights)
        outcome = self.step_words(examples, part, progress, gradient)
        rows = torch.arange(len(gradient), device=gradient.device)
        self._weight_adagrad.ascend(rows, gradient[:, None], decayed(self.settings.weight_rate, progress))
        return outcome

    def step_words(self, examples: Blocks, part: slice, progress: float, gradient: Tensor) -> Outcome:
        """Move the word vectors, and add the features' gradient to `gradient`."""
        features, weights = self.features, self.tree_weights.detach()
        if not self._compiled:
            return self.tensor_step(examples, part, progress, Weighting(features, weights, gradient))
        tables = (features.clusters, features.bands, features.layout, weights.numpy(), gradient.numpy())
        return self.compiled_step(examples, part, progress, Weighing(examples.tags, *tables))
