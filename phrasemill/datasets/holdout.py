"""The documents that no model trains on."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from phrasemill.datasets.manifests import Dataset

_FEW_SHARDS = 16


def document_hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8, person=b"holdout").digest())


def is_held_out(doc_hashes: NDArray[np.uint64], share: float) -> NDArray[np.bool_]:
    """Decided by a document's text alone, so it stays held out as the corpus grows."""
    return doc_hashes < np.uint64(int(share * 2**64))


def usable_share(parsed: Dataset, share: float) -> float:
    """`share`, or 0 if by chance it would hold out most of a corpus of a few documents."""
    if not share or len(parsed.paths) > _FEW_SHARDS:
        return share
    held = [is_held_out(table["doc_hash"].to_numpy(), share) for table in parsed.tables(["doc_hash"])]
    return 0.0 if sum(map(np.sum, held)) > (1 + share) / 2 * sum(map(len, held)) else share
