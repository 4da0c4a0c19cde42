"""Made-up jobs, and models whose quality at them is known."""

from pathlib import Path

import numpy as np

import phrasemill
from phrasemill.model.folder import save_model
from phrasemill.text.vocabulary import Vocabulary

RANDOM = np.random.default_rng(0)
# Each term means the same as its name, and shares no letter with it.
TERMS, NAMES = (["".join(RANDOM.choice([*letters], 8)) for _ in range(60)] for letters in ("bcdfg", "klmnp"))
MEANINGS = RANDOM.standard_normal((len(TERMS), 16))
JOBS = {"matching": {"terms": {"matches": "known.csv", "dictionary": "names.csv"}}, "search": {"faq": "faq"}}


def model(folder, noise, seed=0, **info):
    vectors = np.concatenate([MEANINGS, MEANINGS])
    vectors += noise * np.random.default_rng(seed + 1).standard_normal(vectors.shape)
    vocabulary = Vocabulary([*TERMS, *NAMES], np.full(len(vectors), 50), ["NN"] * len(vectors))
    tensors = {"input": vectors.astype("f4")}
    save_model(
        Path(folder),
        name=Path(folder).name,
        kind="additive",
        vocabulary=vocabulary,
        tensors=tensors,
        info=info,
    )
    return phrasemill.load(folder)
