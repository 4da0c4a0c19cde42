"""Corpus files tied to their digests, so that text is never kept under the digest of other text."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline import readers
from phrasemill.pipeline.readers import multistream
from phrasemill.pipeline.readers.records import Document, Tally
from phrasemill.pipeline.sources import CorpusFile
from phrasemill.pipeline.sources.digests import content_digest
from phrasemill.pipeline.transfers import SharedFile, share_file
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.storage.locations import Location, file_info

_IN_MEMORY_BYTES = 32 << 20


def _changed(path: Location) -> PhrasemillError:
    return PhrasemillError(path, "it changed while it was being read", "run again once it is complete")


def _last_change(path: Location) -> object:
    """Putting the old content back does not undo this."""
    if isinstance(path, Path):
        status = path.stat()
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
    return file_info(path)


@contextmanager
def _unchanged(path: Location, digest: str) -> Iterator[None]:
    before = _last_change(path)
    if content_digest(path) != digest:
        raise _changed(path)
    try:
        yield
    except PhrasemillError:
        # A file that was cut for a moment is not damaged.
        if _last_change(path) == before:
            raise
    if _last_change(path) != before:
        raise _changed(path)


@dataclass(frozen=True)
class PinnedFile:
    name: str
    path: Location
    size: int
    digest: str
    shared: SharedFile | None  # None for an object in a bucket, which workers read where it lies

    @classmethod
    def of(cls, file: CorpusFile) -> "PinnedFile":
        digest = file.digest()
        shared = share_file(file.path, digest) if isinstance(file.path, Path) else None
        return cls(file.name, file.path, file.size(), digest, shared)

    def ranges(self) -> list[multistream.Range]:
        if parts := multistream.ranges(self.path):
            with _unchanged(self.path, self.digest):
                if not (info := file_info(self.path)) or parts[-1].end != info.size:
                    raise _changed(self.path)
        return parts

    @contextmanager
    def documents(
        self, part: multistream.Range | None, settings: CorpusSettings, tally: Tally
    ) -> Iterator[Iterator[Document]]:
        """The block fails unless these were the documents of the content with this digest."""

        def read(path: Location) -> Iterator[Document]:
            if part:
                return multistream.read_range(path, part, self.name, settings, tally)
            return readers.read_file(path, self.name, settings, tally)

        if self.shared and self.shared.copy and part:
            with self.shared.named_in_errors(self.shared.copy):
                yield read(self.shared.copy)
        elif self.shared and self.shared.copy:
            with self.shared.local_path() as path:
                yield read(path)
        elif self.shared and not part and self.size <= _IN_MEMORY_BYTES:
            # A small file can be cut and restored within one tick of a file system's clock.
            if hashlib.sha256(data := self.shared.path.read_bytes()).hexdigest() != self.digest:
                raise _changed(self.path)
            stream = io.BufferedReader(io.BytesIO(data))
            yield readers.read_stream(stream, self.name, str(self.path), settings, tally)
        else:
            with _unchanged(self.path, self.digest):
                yield read(self.path)
