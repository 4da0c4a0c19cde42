"""Safetensors files, mapped into memory: the library's own NumPy loader copies them."""

import json
import mmap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from phrasemill.storage.files import publishing

Floats = NDArray[np.float32]
Tensors = Mapping[str, NDArray[Any]]

_TYPES = {"F32": "<f4", "I32": "<i4", "I64": "<i8"}
_LENGTH_BYTES = 8


def write_tensors(path: Path, tensors: Tensors) -> None:
    with publishing(path) as partial:
        partial.touch()
        usual_mode = partial.stat().st_mode
        save_file({name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}, partial)
        # The library leaves a file that only its owner can read.
        partial.chmod(usual_mode)


def map_tensors(path: Path) -> dict[str, NDArray[Any]]:
    """Read-only views of the file. Raises ValueError if it is damaged."""
    with path.open("rb") as stream:
        try:
            with safe_open(path, "numpy"):
                pass  # Opening checks the header against the file's size.
        except SafetensorError as error:
            raise ValueError(str(error)) from None
        memory = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    data_start = _LENGTH_BYTES + int.from_bytes(memory[:_LENGTH_BYTES], "little")
    header = json.loads(memory[_LENGTH_BYTES:data_start])
    header.pop("__metadata__", None)
    tensors = {}
    for name, entry in header.items():
        if entry["dtype"] not in _TYPES:
            raise ValueError(f"{name} has the unexpected type {entry['dtype']}")
        start = data_start + entry["data_offsets"][0]
        tensors[name] = np.ndarray(entry["shape"], _TYPES[entry["dtype"]], memory, start)
    return tensors
