"""The documents that no model trains on."""

import hashlib

import numpy as np
from numpy.typing import NDArray


def document_hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8, person=b"holdout").digest())


def is_held_out(doc_hashes: NDArray[np.uint64], share: float) -> NDArray[np.bool_]:
    """Decided by a document's text alone, so it stays held out as the corpus grows."""
    return doc_hashes < np.uint64(int(share * 2**64))
