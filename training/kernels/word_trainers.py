"""The word models' compiled steps, as the training loop takes them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from phrasemill.training.batches.blocks import Blocks
from phrasemill.training.kernels.tables import pad_in_place
from phrasemill.training.kernels.weighted_pooling import TreeWeightArrays
from phrasemill.training.kernels.word_step import train_blocks
from phrasemill.training.loop import Outcome, decayed
from phrasemill.training.trainers import Trainer

if TYPE_CHECKING:
    from phrasemill.training.models.tree_fct import TreeFct
    from phrasemill.training.models.word_model import WordModel

# An ordinary word has about this much error. Clipping below it would only hide a rate that is too high.
_UNCLIPPED_ERRORS = 8.0


class CompiledWordTrainer(Trainer):
    model: "WordModel"
    largest_step = 0.8
    """A word's update is clipped where the rate times its errors in one block would come to more."""

    def __init__(self, model: "WordModel") -> None:
        super().__init__(model)
        self.rate_setting = f"{model.section}.learning_rate"
        self._inputs, self._outputs = pad_in_place(model.input), pad_in_place(model.output)

    def step(
        self, examples: Blocks, part: slice, progress: float, tree: TreeWeightArrays | None = None
    ) -> Outcome:
        model = self.model
        rate = decayed(model.settings.learning_rate, progress)
        return Outcome(
            *train_blocks(
                self._inputs,
                self._outputs,
                examples.words,
                examples.contexts,
                examples.positions,
                examples.negatives,
                examples.nodes,
                examples.ranges[part],
                model.settings.negatives,
                rate * (progress >= model.inputs_frozen_until),
                rate,
                max(self.largest_step / rate, _UNCLIPPED_ERRORS),
                tree,
            )
        )


class CompiledTreeFctTrainer(Trainer):
    """Every sentence uses the same few feature weights, so they move once a call, by AdaGrad."""

    model: "TreeFct"

    def __init__(self, model: "TreeFct") -> None:
        super().__init__(model)
        self.words = CompiledWordTrainer(model)
        self.rate_setting, self._weights = self.words.rate_setting, model.composition.tree_weights.detach()
        self._squares = torch.full_like(self._weights, model.composition_accumulator)

    def step(self, examples: Blocks, part: slice, progress: float) -> Outcome:
        outcome, gradient = self.step_words(examples, part, progress)
        # Threads step at once, each with its own gradient, which `torch.optim` has no place for.
        self._squares += gradient.square()
        rate = decayed(self.model.composition_rate, progress)
        self._weights.add_(gradient * self._squares.rsqrt(), alpha=rate)
        return outcome

    def step_words(self, examples: Blocks, part: slice, progress: float) -> tuple[Outcome, Tensor]:
        """Move the word vectors, and give the log-likelihood's gradient by the feature weights."""
        features, gradient = self.model.features, torch.zeros_like(self._weights)
        tables = features.clusters, features.bands, features.layout, self._weights.numpy(), gradient.numpy()
        return self.words.step(examples, part, progress, TreeWeightArrays(examples.tags, *tables)), gradient

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"squares": self._squares}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self._squares.copy_(state["squares"])
