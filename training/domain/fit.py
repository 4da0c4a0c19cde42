"""Step 2: the sum of a text's rows should point where the teacher's vector for it does.

This is C-PHRASE's objective (Pham et al. 2015), with the teacher in place of the context.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from phrasemill.model.tensors import Floats
from phrasemill.training.domain.table import Bags, Integers, Table, batches, descend

_FIRST_ACCUMULATOR = 0.001


def fit_to_teacher(
    rows: Floats,
    texts: Bags,
    vectors: NDArray[np.float16],
    centre: Floats,
    *,
    epochs: int,
    rate: float,
    rng: np.random.Generator,
    device: str = "cpu",
) -> tuple[Floats, list[float]]:
    """The new rows, and each step's loss. `centre` is taken from the teacher's `vectors`."""
    table = Table(rows, device)

    def losses(batch: Integers) -> Tensor:
        targets = torch.from_numpy(vectors[batch] - centre).to(device)
        return 1 - functional.cosine_similarity(table(texts.take(batch)), targets)

    optimizer = torch.optim.Adagrad(table.parameters(), rate, initial_accumulator_value=_FIRST_ACCUMULATOR)
    with torch.sparse.check_sparse_tensor_invariants(enable=False):
        curve = descend("domain: fit", optimizer, losses, batches(len(texts), epochs, rng))
    return table.array(), curve
