"""Corpus files in S3-compatible storage. They are listed, never copied: workers read them where they lie."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers.strays import is_stray
from phrasemill.storage.cache_parts import part_of
from phrasemill.storage.s3 import SCHEME, S3Store
from phrasemill.storage.shared_store import shared_store
from phrasemill.storage.stores import StoredFile

_WILDCARD = re.compile(r"[*?[]")


def list_objects(source: str, exclude: Sequence[str]) -> Iterator[tuple[StoredFile | None, str]]:
    """An object, a folder or a glob, named as on a disk. A stray object has no file."""
    bucket_name, _, wanted = source[len(SCHEME) :].rstrip("/").partition("/")
    bucket = S3Store.at(SCHEME + bucket_name)
    lister, folder = bucket.impatient(), f"{wanted}/" * bool(wanted)
    if items := list(lister.items(folder)):
        found = [(item, item.key.removeprefix(folder)) for item in items]
    elif wanted and (item := lister.find(wanted)):
        yield StoredFile(bucket, item, bucket.address(wanted)), wanted.rpartition("/")[2]
        return
    else:
        start = _WILDCARD.split(wanted)[0]
        root = start[: start.rfind("/") + 1]
        pattern = wanted.removeprefix(root).split("/")
        listed = lister.items(start) if start != wanted else ()
        named = ((item, item.key.removeprefix(root)) for item in listed)
        found = [(item, name) for item, name in named if _matches(name.split("/"), pattern)]
    if not found:
        raise PhrasemillError(source, "the bucket has no such object or folder", "check corpus.sources")
    # The pipeline's own storage may lie inside the corpus's folder, and must not be read as text.
    own = shared_store().address()
    for item, name in found:
        address = bucket.address(item.key)
        if not _is_working_file(address, own):
            yield None if is_stray(name, exclude) else StoredFile(bucket, item, address), name


def _is_working_file(address: str, storage: str) -> bool:
    return address.startswith(storage) and part_of(address.removeprefix(storage)) is not None


def _matches(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    """Whether the pattern matches the path, or a folder above it."""
    if not pattern or not parts:
        return not pattern
    if pattern[0] == "**":
        return _matches(parts, pattern[1:]) or _matches(parts[1:], pattern)
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])
