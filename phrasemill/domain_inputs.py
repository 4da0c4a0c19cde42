"""The `domain-inputs` stage. It notes a teacher that could not be fetched, and runs again once it can be."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import publish_dataset, write_shard
from phrasemill.datasets.teacher_note import TeacherNote, write_teacher_note
from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.rated_pairs import read_pairs_to_learn
from phrasemill.model.matching.dictionary_files import read_dictionary
from phrasemill.settings.domain import DomainInputSettings
from phrasemill.teacher import HubUnreachableError, find_teacher
from phrasemill.workspace import layout

# Of a scale of ratings, the part that means the same.
_TOP_OF_SCALE = 0.25
_ID = re.compile(r"[A-Za-z:_-]{0,12}\d[\d.-]*|https?://\S+")


def _paired(path: Path, dropped: Counter[str]) -> Iterator[Sequence[str]]:
    pairs = read_pairs_to_learn(path)
    for side in zip(*(pair.texts for pair in pairs), strict=True):
        if 2 * len(ids := [*filter(_ID.fullmatch, side)]) > len(side):
            cause = f"one of its columns holds ids, such as {ids[0]}, and not texts"
            raise PhrasemillError(
                path, cause, "pair each term with a name, or list the file in domain.synonyms"
            )
    ratings = [pair.rating or 0.0 for pair in pairs]
    least = max(ratings) - _TOP_OF_SCALE * (max(ratings) - min(ratings))
    dropped["pairs rated as different"] += sum(rating < least for rating in ratings)
    return (pair.texts for pair, rating in zip(pairs, ratings, strict=True) if rating >= least)


def _named_alike(path: Path, _: Counter[str]) -> Iterator[Sequence[str]]:
    dictionary = read_dictionary(path)
    print(dictionary.account, file=sys.stderr)
    return iter(dictionary.names_by_id().values())


def read_synonyms(pairs: Sequence[str], dictionaries: Sequence[str]) -> tuple[list[list[str]], Counter[str]]:
    """Groups of two or more texts that mean the same, and what was dropped."""
    groups, dropped = [], Counter[str]()
    for read, names in ((_paired, pairs), (_named_alike, dictionaries)):
        for name in names:
            found = [
                list({text.casefold(): text for text in group}.values())
                for group in read(Path(name).expanduser(), dropped)
            ]
            if not (usable := [group for group in found if len(group) > 1]):
                remedy = "give pairs of different texts in domain.pairs, or ids and names in domain.synonyms"
                raise PhrasemillError(name, "no two of its texts are said to mean the same", remedy)
            dropped["texts without a synonym"] += len(found) - len(usable)
            groups += usable
    return groups, dropped


def check(inputs: DomainInputSettings, models: Sequence[str], own_models: Sequence[str]) -> None:
    """A fault in a file should not wait for the parse, and nor should a run that could make no model."""
    read_synonyms(inputs.pairs, inputs.synonyms)
    if inputs.teacher and list(models) == list(own_models):
        find_teacher(inputs.teacher)


def run(name: str, *, inputs: DomainInputSettings) -> None:
    note = TeacherNote(source=inputs.teacher)
    try:
        if inputs.teacher:
            note = TeacherNote(source=inputs.teacher, identity=find_teacher(inputs.teacher).identity)
    except HubUnreachableError as error:
        note = TeacherNote(source=inputs.teacher, not_run=f"its teacher {error.cause}")
        print(f"warning: {name} is not run: {note.not_run}; the next run tries again", file=sys.stderr)
    write_teacher_note(note)
    groups, dropped = read_synonyms(inputs.pairs, inputs.synonyms)
    shard = write_shard(
        layout.DOMAIN_SYNONYMS / "groups.parquet", pa.table({"texts": groups}), schemas.SYNONYMS
    )
    synonyms = publish_dataset(layout.DOMAIN_SYNONYMS, schemas.SYNONYMS, [shard], dropped)
    if groups:
        print(synonyms.summary())
