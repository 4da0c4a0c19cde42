"""An open index, and its hits."""

import os
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from phrasemill.errors import PhrasemillError
from phrasemill.model.kinds.additive import Composition
from phrasemill.model.search import ranked
from phrasemill.search.spaces import load_with_space, other_space

if TYPE_CHECKING:
    from phrasemill.search.ranking import Ranker
    from phrasemill.search.store import Source, Strings

_LOWEST_SCORE = float(np.finfo(np.float32).min)


class Hit(NamedTuple):
    """`score` ranks one query's hits. It fuses `cosine`, `bm25` and a closer look at the best documents."""

    id: str
    score: float
    text: str
    cosine: float
    bm25: float


class SearchIndex:
    """Get one from `phrasemill.open_index`. It is all in memory, and threads may share it."""

    def __init__(self, ids: "Strings", ranker: "Ranker") -> None:
        self.model = ranker.model
        self._ids, self._ranker = ids, ranker

    def __len__(self) -> int:
        return len(self._ids)

    def __repr__(self) -> str:
        return f"<SearchIndex: {len(self):,} documents, model {self.model.name}>"

    def search(self, query: str, count: int = 10) -> list[Hit]:
        """The best documents first, and ties in the corpus's order.

        Empty if no word of the query is in a document or has a vector.
        """
        if not isinstance(query, str):
            raise TypeError(f"expected one query as a string, not {type(query).__name__}")
        if count < 1:
            raise ValueError(f"count must be at least 1, not {count}")
        fused, cosines, bm25 = self._ranker.scores(query)
        fused[(cosines == 0) & (bm25 == 0)] = -np.inf
        return [
            Hit(self._ids[row], fused.item(row), self._ranker.texts[row], cosines.item(row), bm25.item(row))
            for row, _ in islice(ranked(fused, _LOWEST_SCORE), min(count, len(self)))
        ]


def open_index(
    path: str | os.PathLike[str],
    *,
    model: str | os.PathLike[str] | None = None,
    composition: Composition = None,
) -> SearchIndex:
    """Open a folder that `phrasemill index` wrote, with the model that is now where the index found it.

    `model` is another path to load it from, and `composition` is as for `phrasemill.load`.
    Raises PhrasemillError if either is missing or damaged, or if the model is from another space.
    """
    # bm25s imports Numba and SciPy where they are installed, which `import phrasemill` must not wait for.
    from phrasemill.search.ranking import Ranker
    from phrasemill.search.store import REBUILD, read_index

    folder = Path(path).expanduser()
    stored = read_index(folder)
    model_path = _find_model(folder, stored.source) if model is None else Path(model).expanduser()
    loaded, space = load_with_space(model_path, composition)
    if space != stored.source.space:
        raise other_space(
            model_path, folder, f"give the index's own model with --model or model=, or {REBUILD}"
        )
    ranker = Ranker(loaded, stored.texts, stored.vectors, stored.keyword_index, stored.weight)
    return SearchIndex(stored.ids, ranker)


def _find_model(folder: Path, source: "Source") -> Path:
    for path in (Path(os.path.normpath(folder.resolve() / source.relative_path)), Path(source.path)):
        if path.exists():
            return path
    cause = f"the index's model is no longer at {source.path}"
    raise PhrasemillError(folder, cause, "give its new place with --model or model=")
