"""Weight tables that both PyTorch and compiled steps work on."""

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


def pad_in_place(parameter: nn.Parameter) -> NDArray[np.float32]:
    """Move a module's parameter into padded rows, and give those."""
    parameter.data = padded_parameter(parameter.detach(), "cpu").data
    return padded_rows(parameter)


def padded_rows(parameter: Tensor) -> NDArray[np.float32]:
    """The memory behind a `padded_parameter`, padding included."""
    width = -(-parameter.shape[1] // ROW_MULTIPLE) * ROW_MULTIPLE
    return parameter.detach().as_strided((parameter.shape[0], width), (width, 1)).numpy()
