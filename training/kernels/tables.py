"""Weight tables that both PyTorch and compiled steps work on, and AdaGrad by row."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

# Compiled steps take two 16-lane vectors at a time.
ROW_MULTIPLE = 32


def padded_parameter(values: Tensor, device: str) -> nn.Parameter:
    """A parameter that is a view of rows padded with zeros, which training leaves at zero."""
    rows, width = values.shape
    storage = torch.zeros(rows, -(-width // ROW_MULTIPLE) * ROW_MULTIPLE, device=device)
    storage[:, :width] = values
    return nn.Parameter(storage[:, :width])


def padded_rows(parameter: Tensor) -> NDArray[np.float32]:
    """The memory behind a `padded_parameter`, padding included."""
    width = -(-parameter.shape[1] // ROW_MULTIPLE) * ROW_MULTIPLE
    return parameter.detach().as_strided((parameter.shape[0], width), (width, 1)).numpy()


class RowAdagrad:
    """One accumulator a row. A large step sums many updates to a frequent word, and plain SGD diverges."""

    def __init__(self, table: Tensor, initial: float) -> None:
        self._table = table.detach()
        self._squares = torch.full((len(table),), initial, device=table.device)

    def ascend(self, rows: Tensor, gradients: Tensor, rate: float) -> bool:
        """`gradients` [len(rows), width]; a row may be named many times. Says whether all stayed finite."""
        distinct, places = rows.unique(return_inverse=True)
        summed = gradients.new_zeros(len(distinct), gradients.shape[1]).index_add_(0, places, gradients)
        squares = self._squares[distinct] + summed.square().mean(dim=1)
        self._squares[distinct] = squares
        self._table.index_add_(0, distinct, summed.mul_(squares.rsqrt()[:, None]), alpha=rate)
        return bool(squares.isfinite().all())
