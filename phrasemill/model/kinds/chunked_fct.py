"""FCT that has seen base noun phrases only. Given more at once, it would pass over all but the head's."""

from itertools import pairwise

import numpy as np

from phrasemill.model.composition import add_rows, compose
from phrasemill.model.kinds.additive import Parts, along
from phrasemill.model.kinds.fct import Fct, weigher
from phrasemill.model.queries import Batch
from phrasemill.model.tagger import in_chunks
from phrasemill.model.tensors import Floats

_CHUNKS_AT_ONCE = 4096


class ChunkedFct(Fct):
    kind = "chunked-fct"
    description = (
        "A noun phrase's vector is a sum of its words' vectors, with learned weights. "
        "A longer text's is the sum of its chunks, each of which has about one noun phrase."
    )
    version = 2

    def compose(self, batch: Batch, out: Floats) -> None:
        chunks, owners = in_chunks(batch, self._tagger.tag(batch))
        table, weigh = self.tensors["input"], weigher(self.tensors, chunks)
        if len(owners) == len(out):
            compose(table, batch, weigh, out)
            return
        is_whole = np.bincount(owners)[owners] == 1
        for start in range(0, len(owners), _CHUNKS_AT_ONCE):
            end = start + _CHUNKS_AT_ONCE
            part, texts = (
                batch._replace(offsets=chunks.offsets[start : end + 1].astype(np.int64)),
                owners[start:end],
            )
            vectors, sums = np.zeros((2, len(texts), table.shape[1]), np.float32)
            compose(table, part, weigh, vectors)
            compose(table, part, None, sums)
            scales = np.where(is_whole[start:end], np.float32(1), _scales(vectors, sums))
            edges = np.searchsorted(texts, np.arange(texts[0], texts[-1] + 2))
            add_rows(vectors, np.arange(len(texts)), edges, out[texts[0] : texts[-1] + 1], scales)

    def weighted(self, batch: Batch, vectors: Floats) -> Parts:
        chunks, owners = in_chunks(batch, self._tagger.tag(batch))
        found = self._parts_of(chunks, vectors)
        if len(owners) == 1:
            return found
        parts, features = found.vectors, {word: [*own] for word, own in found.features.items()}
        for start, end in pairwise(chunks.offsets.tolist()):
            if end - start == 1:
                parts[start], features[start] = vectors[start], []
                continue
            scale = _scales(parts[start:end].sum(axis=0), vectors[start:end].sum(axis=0))
            for word in features.keys() & range(start, end):
                features[word].append(
                    ("chunk's length", float(scale - 1) * along(parts[word], vectors[word]))
                )
            parts[start:end] *= scale
        return Parts(parts, features, chunks)


def _scales(vectors: Floats, sums: Floats) -> Floats:
    """To the plain sum's length. Training never weighs one phrase's length against another's."""
    lengths = np.linalg.norm(vectors, axis=-1)
    return np.asarray(np.linalg.norm(sums, axis=-1) / np.where(lengths > 0, lengths, 1), np.float32)
