"""Making an index, and bringing one up to date."""

import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from phrasemill.errors import PhrasemillError
from phrasemill.model.kinds.additive import Composition
from phrasemill.model.model import Model
from phrasemill.model.tensors import Floats
from phrasemill.runtime.code import code_digest
from phrasemill.search import ranking, store
from phrasemill.search.spaces import load_with_space, other_space
from phrasemill.storage.files import value_digest


class Summary(NamedTuple):
    """Counts of documents, and BM25's weight."""

    documents: int
    encoded: int
    removed: int  # texts that the index had, and has no longer
    without_vector: int
    weight: float


def update_index(
    folder: Path,
    model_path: Path,
    documents: Iterable[tuple[str, str]],
    *,
    rebuild: bool = False,
    composition: Composition = None,
) -> Summary:
    """Make the index hold just these ids and texts. With `rebuild`, what it held is not read."""
    started = time.time()
    store.check_folder(folder)
    model, space = load_with_space(model_path, composition)
    old = store.read_index(folder) if (folder / store.INDEX_FILE).exists() and not rebuild else None
    if old and old.source.space != space:
        raise other_space(
            model_path, folder, "add --rebuild to replace the index, or write to another folder"
        )
    source = store.Source(
        path=str(model_path.absolute()),
        relative_path=os.path.relpath(model_path, folder.resolve()),
        space=space,
        encoder=value_digest([model.fingerprint, code_digest(ranking.__name__)]),
    )
    pairs = list(documents)
    if not pairs:
        raise PhrasemillError(folder, "the corpus has no documents to index", "try it with `phrasemill read`")
    ids, texts = [doc_id for doc_id, _ in pairs], [text for _, text in pairs]
    old_texts = [*old.texts] if old else []
    if old and (old.source, [*old.ids], old_texts) == (source, ids, texts):
        index, encoded = old, 0
    else:
        if old and old.source.encoder == source.encoder:
            vectors, encoded = _updated_vectors(model, texts, old_texts, old.vectors)
        else:
            vectors, encoded = ranking.document_vectors(model, texts), len(texts)
        ranker = ranking.Ranker.build(model, texts, vectors)
        index = store.StoredIndex(
            source,
            store.Strings.of(ids),
            store.Strings.of(texts),
            vectors,
            ranker.keyword_index,
            ranker.weight,
        )
        store.write_index(folder, index)
    store.remove_leftovers(folder, before=started)
    without_vector = len(texts) - int(index.vectors.any(axis=0).sum())
    return Summary(len(texts), encoded, len({*old_texts}.difference(texts)), without_vector, index.weight)


def _updated_vectors(model: Model, texts: list[str], old_texts: list[str], old: Floats) -> tuple[Floats, int]:
    """With the number encoded. Documents are known by their text, since an id may be only a line's number."""
    old_columns = {text: column for column, text in enumerate(old_texts)}
    columns = np.array([old_columns.get(text, -1) for text in texts])
    vectors, new = old.take(columns, axis=1), np.flatnonzero(columns < 0)
    vectors[:, new] = ranking.document_vectors(model, [texts[column] for column in new])
    return vectors, len(new)
