"""The teacher as a baseline. Its vectors are cached by their text's digest, so each text is paid for once."""

import hashlib
import sqlite3
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
from tqdm import tqdm

from phrasemill.datasets.teacher_note import TeacherNote
from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.jobs.credits import Encode, Job
from phrasemill.evaluation.jobs.known_matches import Matching
from phrasemill.model.tensors import Floats
from phrasemill.runtime import environment
from phrasemill.storage.files import value_digest
from phrasemill.teacher import Teacher, find_teacher, precision

_CACHE_VERSION = 1
_TEXTS_AT_ONCE = 2048  # what an interrupted run may lose


class NotRunError(Exception):
    """Its message is the reason."""


@dataclass(frozen=True)
class JobTeacher:
    note: TeacherNote
    most_words: int | None = None
    device: str = "cpu"
    bfloat16: bool = True

    @property
    def name(self) -> str:
        """It goes in models' cards, so it is never a path."""
        path = Path(source := str(self.note.source)).expanduser()
        return path.resolve().name if path.is_absolute() or path.is_dir() else source.partition("@")[0]

    def encoder_for(self, job: Job) -> Encode:
        """Both this and the encoder may raise NotRunError."""
        if self.note.not_run:
            raise self._not_run(self.note.not_run)
        if isinstance(job, Matching):
            texts = chain(job.terms, *job.dictionary.names_by_id().values())
        else:
            texts = chain(job.queries, job.documents)
        if self.most_words is not None and (words := sum(len(t.split()) for t in texts)) > self.most_words:
            raise NotRunError(f"the job has {words:,} words, which is more than evaluation.teacher_words")
        return self.encode

    def _not_run(self, cause: str) -> NotRunError:
        source = str(self.note.source)
        return NotRunError(cause.replace(str(Path(source).absolute()), self.name).replace(source, self.name))

    @cached_property
    def _network(self) -> Teacher:
        try:
            return Teacher(find_teacher(str(self.note.source)).folder, self.device, self.bfloat16)
        except PhrasemillError as error:
            raise self._not_run(error.cause) from error

    @cached_property
    def _cache(self) -> Path:
        digest = value_digest([_CACHE_VERSION, self.note.identity, precision(self.device, self.bfloat16)])
        path = environment.cache_folder() / "taught" / f"{digest}.sqlite"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()  # so that pruning sees its use
        return path

    def encode(self, texts: Sequence[str]) -> Floats:
        keys = {
            text: hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest() for text in texts
        }
        try:
            # A search asks for one query at a time, which the files of `teacher_cache` would make slow.
            with closing(sqlite3.connect(self._cache, timeout=600)) as cache:
                found = self._vectors(cache, keys)
        except sqlite3.DatabaseError as error:
            remedy = "check the free space, or delete this file of the cache"
            raise PhrasemillError(self._cache, str(error), remedy) from error
        return np.array([np.frombuffer(found[text], np.float16) for text in texts], np.float32)

    def _vectors(self, cache: sqlite3.Connection, keys: dict[str, bytes]) -> dict[str, bytes]:
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        select = "SELECT vector FROM vectors WHERE key = ?"
        found = {text: row[0] for text, key in keys.items() for row in cache.execute(select, [key])}
        # Texts of like length make full batches.
        new = sorted((text for text in keys if text not in found), key=len)
        if is_long := len(new) > _TEXTS_AT_ONCE // 2:
            print(f"{self.name}: encoding {len(new):,} new texts", file=sys.stderr, flush=True)
        for start in tqdm(range(0, len(new), _TEXTS_AT_ONCE), disable=None if is_long else True, leave=False):
            batch = new[start : start + _TEXTS_AT_ONCE]
            vectors = self._network.encode(batch, normalize=True).astype(np.float16)
            found.update(zip(batch, map(np.ndarray.tobytes, vectors), strict=True))
            with cache:
                cache.executemany("REPLACE INTO vectors VALUES (?, ?)", [(keys[t], found[t]) for t in batch])
        return found
