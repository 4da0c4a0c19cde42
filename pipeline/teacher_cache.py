"""The teacher's vectors, by a digest of their text. The cache holds no text.

A run adds one file to a shard's folder, with the vectors that the folder lacked.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from phrasemill.storage import locations
from phrasemill.storage.locations import Location

Halves = NDArray[np.float16]

_VERSION = 1
_KEY_BYTES = 16


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=_KEY_BYTES).digest()


@dataclass(frozen=True)
class TeacherCache:
    folder: Location

    def vectors(self, texts: Sequence[str], encode: Callable[[list[str]], Halves]) -> tuple[Halves, int]:
        """And how many had to be encoded."""
        keys = list(map(_key, texts))
        found = self._look_up(set(keys))
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in found}:
            vectors = encode([*new.values()])
            self._add([*new], vectors)
            found.update(zip(new, vectors, strict=True))
        return np.stack([found[key] for key in keys]), len(new)

    def _look_up(self, wanted: set[bytes]) -> dict[bytes, Halves]:
        """A file's name is its digest. A damaged one counts as none."""
        found: dict[bytes, Halves] = {}
        for path in sorted((file.path for file in locations.files_under(self.folder)), key=str):
            try:
                data = locations.read_bytes(path)
            except FileNotFoundError:  # pruned meanwhile
                continue
            if path.name != _file_name(data):
                continue
            stored = load(data)
            rows = {key: row for row, key in enumerate(map(bytes, stored["keys"])) if key in wanted}
            if rows:
                found.update(zip(rows, stored["vectors"][[*rows.values()]], strict=True))
                wanted = wanted - rows.keys()
                locations.touch(path)
        return found

    def _add(self, keys: Sequence[bytes], vectors: Halves) -> None:
        digests = np.frombuffer(b"".join(keys), np.uint8).reshape(len(keys), -1)
        data = save({"keys": digests, "vectors": vectors}, {"version": str(_VERSION)})
        locations.write_bytes(self.folder / _file_name(data), data)


def _file_name(data: bytes) -> str:
    return f"{hashlib.sha256(data).hexdigest()}.safetensors"
