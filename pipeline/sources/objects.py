"""Corpus files in a bucket. They are listed, never copied: workers read them where they lie."""

import re
from collections.abc import Iterator, Sequence

from fsspec.utils import glob_translate

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers.strays import is_stray
from phrasemill.storage.cache_parts import part_of
from phrasemill.storage.locations import FileInfo, file_info, files_under, locate, name_below, shared_storage

WILDCARD = re.compile(r"[*?[]")


def list_objects(source: str, exclude: Sequence[str]) -> Iterator[tuple[FileInfo | None, str]]:
    """An object, a folder or a glob, named as on a disk. A stray object has no file."""
    source = source.rstrip("/")
    if not (found := _below(source)):
        if file := file_info(locate(source, fail_fast=True)):
            yield file._replace(path=locate(source)), file.path.name
            return
        found = _matching(source)
    if not found:
        raise PhrasemillError(source, "the bucket has no such object or folder", "check corpus.sources")
    # The pipeline's own storage may lie inside the corpus's folder, and must not be read as text.
    own = f"{str(shared_storage()).rstrip('/')}/"
    for name, file in found.items():
        address = str(file.path)
        if not (address.startswith(own) and part_of(address.removeprefix(own))):
            yield None if is_stray(name, exclude) else file._replace(path=locate(address)), name


def _below(address: str) -> dict[str, FileInfo]:
    folder = locate(address, fail_fast=True)
    return {name_below(folder, file.path): file for file in files_under(folder)}


def _matching(source: str) -> dict[str, FileInfo]:
    """What the pattern matches, or lies in a folder that it matches."""
    root = WILDCARD.split(source)[0].rpartition("/")[0]
    if not WILDCARD.search(source) or root.endswith("/"):
        return {}
    pattern = source.removeprefix(f"{root}/")
    matches = re.compile(f"{glob_translate(pattern)}|{glob_translate(f'{pattern}/**')}").match
    return {name: file for name, file in _below(root).items() if matches(name)}
