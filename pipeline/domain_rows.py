"""The rows of the `domain` model: the corpus's words, and pieces that spell any other word."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa

from phrasemill.model.pieces import BASE_PIECES, CONTINUATION, PieceTokenizer, is_whole_word, split_words
from phrasemill.settings.domain import LessonSettings
from phrasemill.text.vocabulary import Vocabulary

# A multilingual teacher has several times as many, and lists the commonest first.
_MOST_TEACHER_PIECES = 50_000
_MOST_LEARNT_PIECES, _LEARNT_FROM_WORDS, _FEWEST_WORDS = 10_000, 100_000, 3
_LEARNT_LENGTHS = range(2, 7)


def _word_counts(vocabulary: Vocabulary) -> tuple[Counter[str], dict[str, str]]:
    """The words as the model splits them, which is more finely than the parser does, and their tags."""
    counts, tags = Counter[str](), dict[str, str]()
    for words, count, tag in zip(
        split_words(vocabulary.words), vocabulary.counts.tolist(), vocabulary.tags, strict=True
    ):
        for word in words:
            counts[word] += count
            if len(words) == 1:
                tags.setdefault(word, tag)
    return counts, tags


def _commonest(counts: Mapping[str, int], least: int, most: int) -> list[str]:
    return sorted((key for key in counts if counts[key] >= least), key=lambda key: (-counts[key], key))[:most]


def _usable(pieces: Sequence[str]) -> Iterator[str]:
    """A teacher's pieces in lower case, less those that no English word holds, such as `[unused1]`."""
    for piece in pieces:
        if (text := piece.removeprefix(CONTINUATION)).isascii() and text.isalnum():
            yield piece.lower()


def learnt_pieces(words: Iterable[str]) -> list[str]:
    """The stretches of letters that most words share. WordPiece's own trainer breaks ties at random."""
    stretches = Counter(
        CONTINUATION * bool(start) + word[start : start + length]
        for word in words
        for length in _LEARNT_LENGTHS
        for start in range(len(word) - length + 1)
    )
    return _commonest(stretches, _FEWEST_WORDS, _MOST_LEARNT_PIECES)


def choose_rows(
    vocabulary: Vocabulary, teacher_pieces: Sequence[str] | None, settings: LessonSettings
) -> pa.Table:
    """With the columns of `schemas.ROWS`."""
    counts, tags = _word_counts(vocabulary)
    if teacher_pieces is None:
        pieces = learnt_pieces(_commonest(counts, 1, _LEARNT_FROM_WORDS))
    else:
        pieces = [*dict.fromkeys(_usable(teacher_pieces))][:_MOST_TEACHER_PIECES]
    words = _commonest(counts, settings.min_count, settings.max_words)
    rows = sorted(dict.fromkeys([*words, *pieces, *BASE_PIECES]), key=lambda row: -counts[row])
    ids, offsets = PieceTokenizer(rows).rows([*counts])
    uses = np.bincount(ids, np.repeat([*counts.values()], np.diff(offsets)), len(rows))
    ranks = {piece: rank for rank, piece in enumerate(pieces, 1)} if teacher_pieces else {}
    return pa.table(
        {
            "word": rows,
            "count": [counts[row] for row in rows],
            "tag": [tags.get(row, "") for row in rows],
            "uses": uses.astype(np.int64),
            "text": list(map(_own_text, rows)),
            "rank": [ranks.get(row, 0) for row in rows],
        }
    )


def _own_text(row: str) -> str:
    """A row in square brackets stands for no one text."""
    return row if is_whole_word(row) else row.removeprefix(CONTINUATION) * row.startswith(CONTINUATION)
