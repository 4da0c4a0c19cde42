"""Starting from another tool's word vectors."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from phrasemill.model.vectors import read_vectors
from phrasemill.text.vocabulary import Vocabulary


def extend_vocabulary(
    vocabulary: Vocabulary, path: Path
) -> tuple[Vocabulary, NDArray[np.int64], NDArray[np.float32]]:
    """The corpus's words, then the file's others with count 0; the file's rows there; their vectors."""
    given = read_vectors(path).lower_cased()
    added = [word for word in given.words if word not in vocabulary.index]
    counts = np.concatenate([vocabulary.counts, np.zeros(len(added), np.int64)])
    extended = Vocabulary([*vocabulary.words, *added], counts, [*vocabulary.tags, *[""] * len(added)])
    return extended, np.array([extended.index[word] for word in given.words], np.int64), given.vectors
