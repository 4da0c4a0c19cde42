"""From `corpus.sources` to files, each with the name that its documents' ids start with."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers.strays import is_clutter, is_stray, printable
from phrasemill.pipeline.sources import objects, quick_start, remote, wikimedia
from phrasemill.pipeline.sources.digests import content_digest, object_digest
from phrasemill.pipeline.sources.objects import WILDCARD
from phrasemill.pipeline.sources.remote import Asking
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.storage.buckets import is_bucket_address
from phrasemill.storage.credentials import masked
from phrasemill.storage.locations import FileInfo, Location
from phrasemill.workspace import layout


@dataclass(frozen=True)
class CorpusFile:
    path: Location  # absolute
    name: str  # never absolute
    listed: FileInfo | None = None  # what a bucket's listing says, which saves a request for each object

    def size(self) -> int:
        return self.listed.size if self.listed else self.path.stat().st_size

    def digest(self) -> str:
        return object_digest(self.listed) if self.listed else content_digest(self.path)


@dataclass(frozen=True)
class Listing:
    files: list[CorpusFile]  # by name
    strays: list[str]


def list_corpus(settings: CorpusSettings, refresh: bool, must_answer: bool = False) -> Listing:
    """Find or download every file. With `refresh`, servers are asked whether their files have changed."""
    asking = (Asking.ALWAYS if must_answer else Asking.IF_IT_ANSWERS) if refresh else Asking.NEVER
    names: dict[str, CorpusFile] = {}
    strays: set[str] = set()
    for source in settings.sources:
        found = list(_expand(source, settings, asking))
        strays.update(name for path, name in found if path is None)
        files = [_corpus_file(path, printable(name)) for path, name in found if path]
        if not files and not Path(source).is_file():
            skipped = f" but {len(found)} hidden or excluded" if found else ""
            raise PhrasemillError(
                source, f"it holds no files{skipped}", "check corpus.sources and corpus.exclude"
            )
        for file in files:
            # A file that two sources name is read once.
            real = str(file.path.resolve() if isinstance(file.path, Path) else file.path)
            names[real] = min(file, names.get(real, file), key=lambda file: file.name)
    files, held = _named_apart(list(names.values())), settings.quarantine
    aside = {file.name for file in files if file.name in held and held[file.name] == short_digest(file)}
    return Listing([f for f in files if f.name not in aside], sorted([*map(printable, strays), *aside]))


def short_digest(file: CorpusFile) -> str:
    """As `corpus.quarantine` gives it. The prefix keeps YAML from taking it for a number."""
    return f"sha256-{file.digest()[:16]}"


def _corpus_file(found: Path | FileInfo, name: str) -> CorpusFile:
    return (
        CorpusFile(found.absolute(), name) if isinstance(found, Path) else CorpusFile(found.path, name, found)
    )


def _named_apart(files: list[CorpusFile]) -> list[CorpusFile]:
    """Namesakes are told apart by their content, so the order of the sources does not matter."""
    uses = Counter(file.name for file in files)
    copies: Counter[str] = Counter()
    named = []
    for file in files:
        name = file.name if uses[file.name] == 1 else f"{file.name}~{file.digest()[:8]}"
        copies[name] += 1
        named.append(replace(file, name=name if copies[name] == 1 else f"{name}~{copies[name]}"))
    return sorted(named, key=lambda file: file.name)


def _expand(
    source: str, settings: CorpusSettings, asking: Asking
) -> Iterator[tuple[Path | FileInfo | None, str]]:
    """Each file with its name. A stray file has no path."""
    if source == "catalogue:quick-start":
        yield from ((path, path.name) for path in quick_start.fetch_files())
    elif source == "catalogue:wikipedia":
        dump = wikimedia.fetch_dump(settings.wikipedia, asking)
        yield dump, settings.wikipedia.wiki
    elif source.startswith("catalogue:"):
        remedy = "use catalogue:quick-start or catalogue:wikipedia"
        raise PhrasemillError(source, "the catalogue has no such corpus", remedy)
    elif source.lower().startswith(("http://", "https://")):
        copy = remote.local_copy(source, asking)
        yield copy, copy.name
    elif is_bucket_address(source):
        yield from objects.list_objects(source, settings.exclude)
    elif re.match(r"\w{2,}://", source):
        raise PhrasemillError(
            masked(source), "only http, https, s3 and gs addresses can be read", "copy the files to a folder"
        )
    else:
        yield from _local(Path(os.path.expanduser(source)), settings)  # noqa: PTH111 (Path's raises for `~x`)


def _local(path: Path, settings: CorpusSettings) -> Iterator[tuple[Path | None, str]]:
    if path.is_dir():
        yield from _walk(path, path, settings, frozenset())
    elif path.is_file():
        yield None if is_clutter(path.name) else path, path.name
    elif path.exists():
        raise PhrasemillError(path, "this is a pipe or a device", "save its content as a file")
    elif WILDCARD.search(str(path)):
        root = next(parent for parent in path.parents if not WILDCARD.search(str(parent)) or parent.is_dir())
        pattern = str(path.relative_to(root))
        matches = sorted(glob.glob(pattern, root_dir=root, recursive=True))  # noqa: PTH207 (hides dot files)
        if not matches:
            raise PhrasemillError(path, "no file matches this pattern", "check corpus.sources")
        for match in matches:
            yield from _entry(root / match, root, settings, frozenset())
    else:
        remedy = "check the path (in corpus.sources, a relative one starts in the workspace)"
        raise PhrasemillError(path, "there is no such file or folder", remedy)


def _entry(
    path: Path, root: Path, settings: CorpusSettings, above: frozenset[Path]
) -> Iterator[tuple[Path | None, str]]:
    name = path.relative_to(root).as_posix()
    if is_stray(name, settings.exclude) or _is_workspaces_own(path, root):
        yield None, name
    elif path.is_file():
        yield path, name
    elif not path.exists():
        raise PhrasemillError(path, "this link leads nowhere", "mend it, or add its name to corpus.exclude")
    elif not path.is_dir():
        yield None, name
    else:
        yield from _walk(path, root, settings, above)


def _is_workspaces_own(path: Path, root: Path) -> bool:
    """A workspace must not read its outputs: one inside the corpus is skipped whole, one round it in part."""
    parts = path.relative_to(root).parts
    own = (*layout.OWNED, layout.RELEASES.name, layout.PARAMS.name, layout.DVC_FILE.name, "dvc.lock")
    folders = [root.joinpath(*parts[:depth]) for depth in range(0 if parts[0] in own else 1, len(parts) + 1)]
    return any(
        (folder / layout.DVC_FILE).exists() and (folder / layout.PARAMS).exists() for folder in folders
    )


def _walk(
    folder: Path, root: Path, settings: CorpusSettings, above: frozenset[Path]
) -> Iterator[tuple[Path | None, str]]:
    if (real := folder.resolve()) not in above:
        for path in sorted(folder.iterdir()):
            yield from _entry(path, root, settings, above | {real})
