"""CKY over span scores."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phrasemill.runtime.compiled import compiled_exactly


class Prediction(NamedTuple):
    """For a batch of sentences of one length."""

    tags: NDArray[np.int64]  # [sentences, words]
    spans: NDArray[np.int64]  # as `best_spans` gives them
    labels: NDArray[np.int64]  # one for each span


@compiled_exactly
def best_spans(gains: NDArray[np.float32]) -> NDArray[np.int64]:
    """Rows of (sentence, start, end) in pre-order: the nested spans with the greatest total gain.

    `gains` is [sentences, start, end]. The span of the whole sentence is always chosen.
    """
    sentences, words = gains.shape[0], gains.shape[1] - 1
    chosen = np.empty((sentences * 2 * words, 3), np.int64)
    count = 0
    best = np.zeros((words + 1, words + 1), np.float32)
    splits = np.zeros((words + 1, words + 1), np.int64)
    for sentence in range(sentences):
        for width in range(1, words + 1):
            for start in range(words - width + 1):
                end = start + width
                inside = np.float32(0 if width == 1 else -1)
                for split in range(start + 1, end):
                    total = best[start, split] + best[end, split]
                    if total > inside:
                        inside, splits[start, end] = total, split
                # Stored both ways round, so that the loop above reads two rows.
                best[start, end] = best[end, start] = inside + max(gains[sentence, start, end], np.float32(0))
        pending = [(0, words)]
        while pending:
            start, end = pending.pop()
            if gains[sentence, start, end] > 0 or end - start == words:
                chosen[count, 0], chosen[count, 1], chosen[count, 2] = sentence, start, end
                count += 1
            if end - start > 1:
                split = max(splits[start, end], start + 1)
                pending.append((split, end))
                pending.append((start, split))
    return chosen[:count]
