"""Plans the shards from the spools' indexes: which documents stay, in which order, and where shards end."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phrasemill.pipeline.sharding.spool import Run, Spool

KEPT, RENAMED, DUPLICATE, PAST_LIMIT = range(4)

# Up to this many small files have a shard each.
FEW_FILES = 32

_HASHES_IN_MEMORY = 2_000_000
_CANDIDATES_IN_REACH = 20

Marks = dict[Spool, NDArray[np.uint8]]


class Plan(NamedTuple):
    runs: list[tuple[Run, bytes]]  # each with its documents' marks
    words: int


def _chunks(runs: Sequence[Run]) -> Iterator[Run]:
    return (chunk for run in runs for chunk in run.chunks())


def in_content_order(files: Sequence[list[Run]]) -> list[list[Run]]:
    """By each file's first document, which an append leaves alone, and then by all of them."""

    def key(runs: list[Run]) -> tuple[int, int, bytes]:
        digest = hashlib.sha256()
        first = None
        for chunk in _chunks(runs):
            hashes = chunk.entries()["text"]
            # The low bits, because the high ones draw the lots for boundaries.
            first = int(hashes[0]) % 2**32 if first is None else first
            digest.update(hashes.tobytes())
        return first or 0, sum(run.stop - run.start for run in runs), digest.digest()

    return sorted((runs for runs in files if any(run.stop > run.start for run in runs)), key=key)


def mark_documents(files: Sequence[list[Run]], max_words: int | None) -> Marks:
    """Decide each document's fate. Of equal texts, the first is kept."""
    chunks = [chunk for runs in files for chunk in _chunks(runs)]
    sizes: dict[Spool, int] = {}
    for chunk in chunks:
        sizes[chunk.spool] = max(sizes.get(chunk.spool, 0), chunk.stop)
    marks = {spool: np.full(size, KEPT, np.uint8) for spool, size in sizes.items()}
    _mark_repeats(chunks, marks, "text", DUPLICATE)
    if max_words:
        before = 0
        for chunk in chunks:
            own = _marks_of(chunk, marks)
            words = chunk.entries()["words"].astype(np.int64) * (own == KEPT)
            own[(before + np.cumsum(words) - words >= max_words) & (own == KEPT)] = PAST_LIMIT
            before += int(words.sum())
    _mark_repeats(chunks, marks, "id", RENAMED)
    return marks


def _marks_of(run: Run, marks: Marks) -> NDArray[np.uint8]:
    return marks[run.spool][run.start : run.stop]


def _mark_repeats(chunks: Sequence[Run], marks: Marks, field: str, mark: int) -> None:
    """One partition of the hashes at a time, so that memory does not grow with the corpus."""
    partitions = 1 + sum(chunk.stop - chunk.start for chunk in chunks) // _HASHES_IN_MEMORY
    for partition in range(partitions if chunks else 0):
        rows, hashes = [], []
        for chunk in chunks:
            values = chunk.entries()[field]
            chosen = np.flatnonzero((values % partitions == partition) & (_marks_of(chunk, marks) == KEPT))
            # Repeats within a chunk go at once, or one much repeated text would fill its partition.
            distinct, first = np.unique(values[chosen], return_index=True)
            _marks_of(chunk, marks)[np.delete(chosen, first)] = mark
            rows.append(chosen[first].astype(np.uint32))
            hashes.append(distinct)
        repeated = np.ones(sum(map(len, rows)), bool)
        repeated[np.unique(np.concatenate(hashes), return_index=True)[1]] = False
        at = 0
        for chunk, own_rows in zip(chunks, rows, strict=True):
            _marks_of(chunk, marks)[own_rows[repeated[at : at + len(own_rows)]]] = mark
            at += len(own_rows)


def _kept_words(chunk: Run, marks: Marks) -> NDArray[np.int64]:
    words: NDArray[np.int64] = chunk.entries()["words"].astype(np.int64) * (
        _marks_of(chunk, marks) <= RENAMED
    )
    return words


def plan_shards(files: Sequence[list[Run]], marks: Marks, shard_words: int) -> list[Plan]:
    sizes = [sum(int(_kept_words(chunk, marks).sum()) for chunk in _chunks(runs)) for runs in files]
    small = [0 < size < shard_words / 2 for size in sizes]
    grouped = sum(small) > FEW_FILES
    sequences = [
        runs for runs, size, tiny in zip(files, sizes, small, strict=True) if size and not (tiny and grouped)
    ]
    if grouped:
        sequences.append([run for runs, tiny in zip(files, small, strict=True) if tiny for run in runs])
    return [plan for runs in sequences for plan in _cut(list(_chunks(runs)), marks, shard_words)]


def _cut(chunks: list[Run], marks: Marks, shard_words: int) -> Iterator[Plan]:
    """Each document draws a lot from its hash, and a shard ends where the lot is the lowest within reach.

    So shards are at least `reach` words long and twice that on average, and a boundary depends only on the
    documents near it.
    """
    reach = shard_words / 2
    candidates: list[tuple[int, float, int, int]] = []  # words so far, lot, chunk, row after the document
    total = 0
    for number, chunk in enumerate(chunks):
        words = _kept_words(chunk, marks)
        ends = total + np.cumsum(words)
        total = int(ends[-1])
        # An exponential draw at a rate of the document's length gives every word the same chance.
        lots = -np.log((chunk.entries()["text"] + 1.0) / 2**64) / np.maximum(words, 1)
        for row in np.flatnonzero((words > 0) & (lots < _CANDIDATES_IN_REACH / reach)).tolist():
            candidates.append((int(ends[row]), float(lots[row]), number, chunk.start + row + 1))

    positions = np.array([candidate[0] for candidate in candidates], np.int64)
    lots = np.array([candidate[1] for candidate in candidates])
    lows, highs = (
        np.searchsorted(positions, positions - reach, "right"),
        np.searchsorted(positions, positions + reach),
    )
    cuts = [
        (position, number, row)
        for (position, lot, number, row), low, high in zip(candidates, lows, highs, strict=True)
        if reach <= position <= total - reach and lot <= lots[low:high].min()
    ]
    done, first, start = 0, 0, chunks[0].start
    for position, last, stop in [*cuts, (total, len(chunks) - 1, chunks[-1].stop)]:
        runs = chunks[first : last + 1]
        runs[0] = runs[0]._replace(start=start)
        runs[-1] = runs[-1]._replace(stop=stop)
        marked = [(run, _marks_of(run, marks).tobytes()) for run in runs if run.stop > run.start]
        yield Plan(marked, position - done)
        done, first, start = position, last, stop
