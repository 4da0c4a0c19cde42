"""Tree-FCT: C-PHRASE's objective at every level of the tree, with learned weights in place of the mean."""

import torch
from torch import Tensor, nn

from phrasemill.settings.training import TrainingSettings, TreeFctSettings
from phrasemill.text.tree_features import Memberships, TreeFeatures
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.training.kernels.word_trainers import CompiledTreeFctTrainer
from phrasemill.training.models.composition import PaddedPhrases
from phrasemill.training.models.cphrase import ComposedCphrase


class SoftmaxMean(nn.Module):
    """Untrained, every feature's weight is 0 and it is the plain mean."""

    def __init__(self, features: TreeFeatures) -> None:
        super().__init__()
        self.features, self.tree_weights = features, nn.Parameter(torch.zeros(features.count))

    def forward(self, vectors: Tensor, phrases: PaddedPhrases) -> Tensor:
        """Σ softmax(Σ θ of a word's features) × word, over a phrase's known words."""
        flat = phrases.unpadded()
        rows = self.features.rows(flat.words, flat.tags, Memberships.of(flat))  # [templates, words]
        thetas = self.tree_weights.index_select(0, torch.from_numpy(rows).to(vectors.device).flatten())
        logits = phrases.pad(thetas.view(rows.shape).sum(dim=0))  # [phrases, length]
        shares = logits.masked_fill(~phrases.known, -torch.inf).softmax(dim=1)
        return (shares[..., None] * vectors).sum(dim=1)


class TreeFct(ComposedCphrase):
    section = "tree_fct"
    settings: TreeFctSettings
    composition: SoftmaxMean
    compiled_trainer = CompiledTreeFctTrainer
    # Keeps a rare feature's first small gradient from moving its weight by the whole rate.
    composition_accumulator = 100.0

    def __init__(
        self,
        vocabulary: Vocabulary,
        settings: TreeFctSettings,
        training: TrainingSettings,
        features: TreeFeatures,
    ) -> None:
        composition = SoftmaxMean(features)
        super().__init__(vocabulary, settings, training, composition, features.clusters, settings.weight_rate)
        self.features = features
