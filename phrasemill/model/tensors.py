"""Safetensors files as read-only arrays, mapped into memory or read into it."""

import json
import math
import mmap
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from phrasemill.storage.files import publishing

Floats = NDArray[np.float32]
Tensors = Mapping[str, NDArray[Any]]

_TYPES = {"F32": "<f4", "F16": "<f2", "I8": "i1", "I32": "<i4", "I64": "<i8", "U8": "u1"}
_LENGTH_BYTES = 8


class _Entry(NamedTuple):
    dtype: str
    shape: list[int]
    start: int


@contextmanager
def publishing_tensors(path: Path) -> Iterator[Path]:
    """`publishing`, for the library's `save_file`."""
    with publishing(path) as partial:
        partial.touch()
        usual_mode = partial.stat().st_mode
        try:
            yield partial
        except SafetensorError as error:
            if code := re.search(r"os error (\d+)", str(error)):
                raise OSError(int(code[1]), os.strerror(int(code[1]))) from error
            raise
        # The library leaves a file that only its owner can read.
        partial.chmod(usual_mode)


def write_tensors(path: Path, tensors: Tensors) -> None:
    with publishing_tensors(path) as partial:
        save_file({name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}, partial)


def map_tensors(path: Path) -> dict[str, NDArray[Any]]:
    """Views of the file, which nobody may then overwrite in place. Raises ValueError if it is damaged."""
    with path.open("rb") as stream:
        entries = _read_header(path, stream)
        memory = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    return {name: np.ndarray(shape, dtype, memory, start) for name, (dtype, shape, start) in entries.items()}


def read_tensors(path: Path, wanted: Callable[[str], bool]) -> dict[str, NDArray[Any]]:
    """Copies that outlive the file. Raises ValueError if it is damaged.

    The library's loader copies from a map, so a file that is overwritten meanwhile would kill the process.
    """
    tensors = {}
    with path.open("rb") as stream:
        modified = os.fstat(stream.fileno()).st_mtime_ns
        for name, (dtype, shape, start) in _read_header(path, stream).items():
            if wanted(name):
                stream.seek(start)
                # model2vec's engine shares an array over bytes, and copies any other.
                size = math.prod(shape) * np.dtype(dtype).itemsize
                tensors[name] = np.frombuffer(stream.read(size), dtype).reshape(shape)
        if os.fstat(stream.fileno()).st_mtime_ns != modified:
            raise ValueError("it changed while it was read")
    return tensors


def _read_header(path: Path, stream: BinaryIO) -> dict[str, _Entry]:
    try:
        with safe_open(path, "numpy"):
            pass  # Opening checks the header against the file's size.
    except SafetensorError as error:
        raise ValueError(str(error)) from None
    length = int.from_bytes(stream.read(_LENGTH_BYTES), "little")
    header = json.loads(stream.read(length))
    header.pop("__metadata__", None)
    entries = {}
    for name, entry in header.items():
        if entry["dtype"] not in _TYPES:
            raise ValueError(f"{name} has the unexpected type {entry['dtype']}")
        start = _LENGTH_BYTES + length + entry["data_offsets"][0]
        entries[name] = _Entry(_TYPES[entry["dtype"]], entry["shape"], start)
    return entries
