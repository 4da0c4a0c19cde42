"""Tree-FCT's features: what a word's weight in a phrase depends on.

Each template has a block of rows in one table, with a row for every pair of its parts' values. Saved models
hold that table, so PARTS, TEMPLATES and the bands are part of the model format.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phrasemill.text.features import BEGIN, END, TAGS, Integers, Phrases

MAX_DISTANCE = 3
FREQUENCY_BANDS = 24
LENGTH_BANDS = 6

PARTS = ("tag", "cluster", "frequency", "tag[-1]", "tag[+1]", "tag[head]", "distance", "length")
TEMPLATES = (
    ("frequency", "length"),
    ("tag", "length"),
    ("cluster", "length"),
    ("tag[-1]", "tag"),
    ("tag", "tag[+1]"),
    ("tag", "distance"),
    ("cluster", "distance"),
    ("tag[head]", "tag"),
)


class Memberships(NamedTuple):
    """For each word of each phrase, positions in the text: its own, its phrase's edges and its head."""

    here: Integers
    start: Integers
    end: Integers
    head: Integers

    @classmethod
    def of(cls, phrases: Phrases) -> "Memberships":
        lengths = np.diff(phrases.offsets)
        start, end = np.repeat(phrases.offsets[:-1], lengths), np.repeat(phrases.offsets[1:], lengths)
        return cls(np.arange(len(start)), start, end, start + np.repeat(phrases.heads, lengths))


def frequency_bands(counts: Integers) -> NDArray[np.int32]:
    """Band b holds the words that make up about one token in 2 to the power b."""
    rarity = np.log2(max(counts.sum(), 1) / np.maximum(counts, 1))
    return np.minimum(rarity, FREQUENCY_BANDS - 1).astype(np.int32)


class TreeFeatures:
    def __init__(self, clusters: Integers, bands: Integers, cluster_count: int) -> None:
        """`clusters` and `bands` have one entry a word."""
        self.clusters, self.bands = clusters.astype(np.int32), bands.astype(np.int32)
        self.cluster_count = cluster_count
        sizes = dict.fromkeys(PARTS, len(TAGS)) | {
            "cluster": cluster_count,
            "frequency": FREQUENCY_BANDS,
            "distance": 2 * MAX_DISTANCE + 1,
            "length": LENGTH_BANDS,
        }
        ends = np.cumsum([0, *(sizes[first] * sizes[second] for first, second in TEMPLATES)])
        self.count = int(ends[-1])
        self.layout = np.array(
            [
                (offset, PARTS.index(first), sizes[second], PARTS.index(second))
                for offset, (first, second) in zip(ends, TEMPLATES, strict=False)
            ],
            np.int32,
        )
        """A template's row is `offset + parts[first] * width + parts[second]`."""

    def rows(self, words: Integers, tags: Integers, members: Memberships) -> NDArray[np.int32]:
        """[templates, memberships] rows of the table. Those of an unknown word mean nothing."""
        here, start, end, head = members
        own = words[here]
        parts = np.empty((len(PARTS), len(here)), np.int32)
        parts[:3] = tags[here], self.clusters[own], self.bands[own]
        # Neighbours stop at the phrase's edges, which is also how a word's position is known.
        parts[3] = np.where(here == start, BEGIN, tags[here - 1])
        parts[4] = np.where(here == end - 1, END, tags.take(here + 1, mode="clip"))
        parts[5] = tags[head]
        parts[6] = np.clip(head - here, -MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE
        parts[7] = np.clip(np.frexp(end - start - 1)[1] - 1, 0, LENGTH_BANDS - 1)
        offsets, first, widths, second = self.layout.T
        rows: NDArray[np.int32] = offsets[:, None] + parts[first] * widths[:, None] + parts[second]
        return rows

    def describe(self, template: int, row: int) -> str:
        """For example `tag=JJ & distance=1`."""
        offset, _, width, _ = self.layout[template].tolist()
        values = zip(TEMPLATES[template], divmod(row - offset, width), strict=True)
        return " & ".join(f"{part}={_show(part, value)}" for part, value in values)


def _show(part: str, value: int) -> str:
    if part.startswith("tag"):
        return TAGS[value]
    if part == "length":
        low, high = 2**value + 1, 2 ** (value + 1)
        return f"{low}+" if value == LENGTH_BANDS - 1 else f"{low}-{high}" if value else "2"
    if part == "frequency":
        return f"1/{2**value:,}"
    return str(value - MAX_DISTANCE if part == "distance" else value)
