"""Tiny models whose right answers are known: the words of a line below lie close together."""

import numpy as np

from phrasemill.model.folder import save_model
from phrasemill.model.inventory import Inventory, save_inventory
from phrasemill.model.pieces import BASE_PIECES, split_words
from phrasemill.text import features
from phrasemill.text.tree_features import TreeFeatures, frequency_bands
from phrasemill.text.vocabulary import Vocabulary

TOPICS = """
war/NN wars/NNS conflict/NN rebellion/NN battle/NN weapons/NNS warheads/NNS
civil/JJ armed/JJ military/JJ
car/NN cars/NNS automobile/NN truck/NN vehicle/NN
red/JJ blue/JJ sad/JJ
ice/NN cream/NN ice_cream/NN dessert/NN
price/NN prices/NNS cost/NN inflation/NN
oil/NN petroleum/NN fuel/NN energy/NN
health/NN hospital/NN medical/JJ care/NN treatment/NN doctors/NNS
school/NN schools/NNS education/NN teachers/NNS
man/NN
woman/NN women/NNS
rights/NNS
well/RB known/VBN
the/DT a/DT of/IN and/CC 's/POS is/VBZ can/MD not/RB no./NN no/DT
,/, ./. -/HYPH %/NN 5/CD
"""
DIMENSION = 24
TEACHERS_PIECES = ["warfare", "##ing", "##ed", "##ship", "##s", *"ø°⟨и東ש", "##ø", "##и", "##ש"]
PHRASES = [
    *("civil war", "civil wars", "armed conflict", "military rebellion", "civil conflict", "ice cream"),
    *("red car", "blue truck", "women 's rights", "well - known doctors", "cost of fuel", "health care"),
]


def words_and_vectors():
    random = np.random.default_rng(7)
    centres = np.linalg.qr(random.standard_normal((DIMENSION, DIMENSION)))[0]
    vectors, tags = {}, {}
    for centre, line in zip(centres, TOPICS.strip().splitlines(), strict=False):
        for word, tag in (item.rsplit("/", 1) for item in line.split()):
            vectors[word] = (centre + 0.05 * random.standard_normal(DIMENSION)) * random.uniform(0.9, 1.1)
            tags[word] = tag
    for word, base in (("king", "man"), ("queen", "woman")):
        vectors[word], tags[word] = vectors[base] + centres[-1], "NN"
    counts = np.arange(len(vectors), 0, -1) * 10
    return Vocabulary([*vectors], counts, [*tags.values()]), np.array([*vectors.values()], np.float32)


def pieces_and_vectors():
    """The words that WordPiece keeps whole, then a teacher's rows and the base pieces, with no counts."""
    words, vectors = words_and_vectors()
    rows = [row for row, split in enumerate(split_words(words.words)) if len(split) == 1]
    own = [words.words[row] for row in rows]
    others = [piece for piece in dict.fromkeys([*TEACHERS_PIECES, *BASE_PIECES]) if piece not in own]
    small = np.random.default_rng(10).normal(0, 0.02, (len(others), DIMENSION))
    small[others.index("warfare")] += vectors[words.index["war"]]
    counts, tags = np.pad(words.counts[rows], (0, len(others))), [words.tags[row] for row in rows]
    vocabulary = Vocabulary(own + others, counts, tags + [""] * len(others))
    return vocabulary, np.concatenate([vectors[rows], small], dtype=np.float32)


def tensors_of(kind, vocabulary, vectors):
    if kind == "pieces":
        return {"input": vectors}
    tensors = {"input": vectors, "output": -vectors}
    if kind == "additive":
        return tensors
    # Features seen in random phrases, so that queries meet both known and unknown ones.
    random = np.random.default_rng(8)
    clusters = random.integers(0, 6, len(vocabulary)).astype(np.int32)
    if kind == "tree-fct":
        bands = frequency_bands(vocabulary.counts)
        weights = random.normal(0, 0.1, TreeFeatures(clusters, bands, 6).count).astype(np.float32)
        tree = {"clusters": clusters, "cluster_count": np.int32([6]), "frequency_bands": bands}
        return tensors | tree | {"tree_weights": weights}
    lengths = random.integers(2, 5, 60)
    words = random.integers(0, len(vocabulary), lengths.sum())
    tags = features.tag_codes(vocabulary.tags[word] for word in words)
    seen = features.Phrases(words, tags, np.cumsum([0, *lengths]), random.integers(0, lengths))
    keys = np.setdiff1d(features.feature_keys(seen, clusters), [features.ABSENT])
    return tensors | {
        "bias": random.uniform(0.8, 1.2, DIMENSION).astype(np.float32),
        "feature_keys": keys,
        "feature_weights": random.normal(0, 0.03, (len(keys), DIMENSION)).astype(np.float32),
        "clusters": clusters,
    }


def save_toy(folder, kind="additive", phrases=PHRASES, info=None):
    vocabulary, vectors = pieces_and_vectors() if kind == "pieces" else words_and_vectors()
    tensors = tensors_of(kind, vocabulary, vectors)
    save_model(folder, name=folder.name, kind=kind, vocabulary=vocabulary, tensors=tensors, info=info or {})
    if phrases:
        save_inventory(folder, Inventory(phrases, range(5 + len(phrases), 5, -1), [0.5] * len(phrases)))
    return folder


def save_words(folder, words, vectors=None, phrases=()):
    """An additive model of just these words."""
    if vectors is None:
        vectors = np.random.default_rng(9).standard_normal((len(words), 4))
    vocabulary = Vocabulary(words, np.ones(len(words), np.int64), ["NN"] * len(words))
    tensors = {"input": np.array(vectors, np.float32)}
    save_model(folder, name="words", kind="additive", vocabulary=vocabulary, tensors=tensors, info={})
    save_inventory(folder, Inventory(phrases, [1] * len(phrases), [0.5] * len(phrases)))
    return folder
