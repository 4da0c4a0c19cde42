"""The gate's check that the corpus has not lost text, as it does in a copy that is half done."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.retraining.documents import Documents
from phrasemill.retraining.inputs import files_of, plain_name
from phrasemill.retraining.record import Release
from phrasemill.settings.retraining import GateSettings
from phrasemill.workspace import layout

_NAMED = 20


def _by_file(documents: Documents, names: Mapping[str, str], chosen: NDArray[np.bool_]) -> Counter[str]:
    """The chosen documents' tokens."""
    totals = Counter[str]()
    if documents.files is not None and documents.tokens is not None:
        sums = np.bincount(documents.files[chosen], documents.tokens[chosen], len(names))
        for name, total in zip(sorted(names), sums, strict=False):
            totals[plain_name(name)] += int(total)
    return +totals


def check_shrinkage(
    release: Release, documents: Documents, files: Mapping[str, str], gate: GateSettings
) -> list[str]:
    """`files` has each file's digest. Text that has only moved to another file or name is not lost."""
    if gate.allow_shrink_from == release.name:
        return []
    old, old_files = Documents.of(release), files_of(release)
    before = open_dataset(release.folder / layout.PARSED, schemas.PARSED).manifest.counts["tokens"]
    after = open_dataset(layout.PARSED, schemas.PARSED).manifest.counts["tokens"]
    lost = _by_file(old, old_files, ~documents.include(old.hashes))
    lost -= _by_file(documents, files, ~old.include(documents.hashes))
    listed = set(map(plain_name, files))
    empty = listed - _by_file(documents, files, np.ones(len(documents.hashes), bool)).keys()

    if (share := 1 - after / before) > gate.max_shrink:
        finding = f"the corpus is {share:.1%} smaller than {release.name}'s"
        names = [name for name, _ in lost.most_common()]
        if old.files is None:
            digests = set(files.values())
            names = [plain_name(name) for name, digest in old_files.items() if digest not in digests]
    # New text makes up for old files that a rolling window drops, but not for files that arrive empty.
    elif (share := sum(lost[name] for name in empty) / before) > gate.max_shrink:
        finding = f"files that held {share:.1%} of {release.name}'s corpus have no text now"
        names = [name for name, _ in lost.most_common() if name in empty]
    else:
        return []

    def fate(name: str) -> str:
        if name in listed and name not in empty:
            return f"{name} has lost {lost[name]:,} tokens" if name in lost else f"{name} has changed"
        return f"{name} is {'empty' if name in empty else 'missing'}"

    fates = [*map(fate, names[:_NAMED])]
    if len(names) > _NAMED:
        fates.append(f"and {len(names) - _NAMED:,} more files")
    remedy = f"gate.max_shrink; if you meant it, set gate.allow_shrink_from to {release.name}"
    return [f"{finding}: {', '.join(fates) or 'its files are read differently'} ({remedy})"]
