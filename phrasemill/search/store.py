"""An index's folder. All of it is in one file, so that one rename replaces it."""

import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from phrasemill.errors import PhrasemillError
from phrasemill.model.tensors import Floats, Tensors, publishing_tensors, read_tensors
from phrasemill.search.keywords import KeywordIndex

# The rules of `keywords` and of `document_vectors` are part of the format.
VERSION = 1
INDEX_FILE = "phrasemill-index.safetensors"
REBUILD = "make the index again with `phrasemill index --rebuild`"

# What a killed writer leaves: our temporary file, and that of safetensors.
_LEFTOVERS = (f".{INDEX_FILE}.*.partial", ".tmp??????")


@dataclass(frozen=True)
class Source:
    """What made an index's vectors."""

    path: str  # the model's: absolute, with its links not followed
    relative_path: str  # from the index, for when the two are moved together
    space: str
    encoder: str  # a digest of the model and of the code that encodes


@dataclass(frozen=True)
class Strings:
    """UTF-8, end to end, so that only the hits are decoded."""

    content: NDArray[np.uint8]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Strings":
        content, offsets = bytearray(), [0]
        for string in strings:
            content += string.encode()
            offsets.append(len(content))
        return cls(np.frombuffer(content, np.uint8), np.array(offsets, np.int64))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> str:
        return self.content[self.offsets[row] : self.offsets[row + 1]].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))


@dataclass(frozen=True)
class StoredIndex:
    source: Source
    ids: Strings
    texts: Strings
    vectors: Floats
    keyword_index: KeywordIndex
    weight: float


def check_folder(folder: Path) -> None:
    """Refuse to write anywhere but to an index, an empty folder or a new one."""
    if not folder.exists() or (folder / INDEX_FILE).is_file():
        return
    if not folder.is_dir() or not all(map(_is_leftover, folder.iterdir())):
        raise PhrasemillError(folder, "this exists and is not an index", "name a new or empty folder")


def remove_leftovers(folder: Path, before: float) -> None:
    """Later ones may be those of a writer that is still at work."""
    for path in filter(_is_leftover, folder.iterdir()):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < before:
                path.unlink()


def _is_leftover(path: Path) -> bool:
    return any(fnmatch(path.name, pattern) for pattern in _LEFTOVERS)


def write_index(folder: Path, index: StoredIndex) -> None:
    settings = {"source": asdict(index.source), "weight": index.weight, "stems": index.keyword_index.stems}
    tensors: dict[str, NDArray[Any]] = {
        "settings": np.frombuffer(json.dumps(settings).encode(), np.uint8),
        "ids": index.ids.content,
        "id_offsets": index.ids.offsets,
        "texts": index.texts.content,
        "text_offsets": index.texts.offsets,
        "vectors": index.vectors,
        **index.keyword_index.arrays,
    }
    tensors = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    tensors["checksum"] = np.array([_checksum(tensors)], np.int64)
    with publishing_tensors(folder / INDEX_FILE) as partial:
        save_file(tensors, partial, metadata={"version": str(VERSION)})


def read_index(folder: Path) -> StoredIndex:
    """Read whole, so nothing that later happens to the file can harm the process."""
    path = folder / INDEX_FILE
    if not path.is_file():
        cause = f"this is not an index: it has no {INDEX_FILE}" if folder.exists() else "no such index"
        if folder.name == INDEX_FILE and folder.is_file():
            raise PhrasemillError(folder, "this is an index's file", "give the folder that holds it")
        raise PhrasemillError(folder, cause, "make one with `phrasemill index MODEL CORPUS -o INDEX`")
    try:
        with safe_open(path, "numpy") as opened:
            version = int((opened.metadata() or {})["version"])
        if version > VERSION:
            cause = f"the index has format {version}, and this phrasemill reads up to {VERSION}"
            raise PhrasemillError(folder, cause, f"upgrade phrasemill, or {REBUILD}")
        tensors = read_tensors(path, lambda _: True)
        if tensors.pop("checksum").tolist() != [_checksum(tensors)]:
            raise ValueError("it does not have its checksum")
    except (SafetensorError, ValueError, KeyError) as error:
        detail = f"it has no {error}" if isinstance(error, KeyError) else error
        raise PhrasemillError(
            path, f"the index is damaged ({detail})", f"copy it again, or {REBUILD}"
        ) from None
    settings = json.loads(tensors["settings"].tobytes())
    ids = Strings(tensors["ids"], tensors["id_offsets"])
    return StoredIndex(
        Source(**settings["source"]),
        ids,
        Strings(tensors["texts"], tensors["text_offsets"]),
        tensors["vectors"],
        KeywordIndex(settings["stems"], tensors, len(ids)),
        settings["weight"],
    )


def _checksum(tensors: Tensors) -> int:
    checksum = 0
    for name, tensor in sorted(tensors.items()):
        checksum = zlib.crc32(f"{name} {tensor.dtype} {tensor.shape}".encode(), checksum)
        checksum = zlib.crc32(tensor.data, checksum)
    return checksum
