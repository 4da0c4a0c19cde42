"""The treebanks' files, from the mirror's archives or from their repositories at a pinned commit."""

import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from phrasemill.datasets import catalogue
from phrasemill.runtime import environment
from phrasemill.storage.downloads import UnreachableError

Files = dict[str, str]
"""Text by path. Of two files with one name, the later counts."""


@dataclass(frozen=True)
class Repository:
    url: str
    commit: str
    patterns: tuple[str, ...]


REPOSITORIES = {
    "masc": Repository(
        "https://github.com/oanc/masc",
        "d0363fe147fab21147c1ab40aa7e20aa3fd14aaa",
        (
            "masc/annotations/Penn_Treebank/**/*.mrg",
            "masc/MASC-3.0.1-working-copy/original-annotations/Penn_Treebank/**/*.mrg",
            # The 3.0.1 copy of this one has an unbalanced bracket.
            "masc/annotations/Penn_Treebank/**/ch5.mrg",
        ),
    ),
    "gum": Repository(
        "https://github.com/amir-zeldes/gum",
        "72ce5ac14978a324c2fd18d49484e65292cbe316",
        ("splits.md", "const/*.ptb", "dep/*.conllu"),
    ),
    "craft": Repository(
        "https://github.com/UCDenver-ccp/CRAFT",
        "2abe82b8bb8089448b84937d5f61d8c218011322",
        ("**/craft-ids-train.txt", "**/penn/*.tree"),
    ),
    "ewt": Repository(
        "https://github.com/UniversalDependencies/UD_English-EWT",
        "15d613d8447b3478787d4c278730a1e48a945efb",
        ("en_ewt-ud-train.conllu",),
    ),
}


def treebank_files(name: str) -> Files:
    try:
        archive = catalogue.fetch(catalogue.entries()[f"treebanks/{name}.tar.xz"])
    except UnreachableError:
        if environment.offline():
            raise
        return repository_files(REPOSITORIES[name])
    with tarfile.open(archive) as members:
        streams = ((member.name, members.extractfile(member)) for member in members)
        return {path: stream.read().decode(errors="replace") for path, stream in streams if stream}


def repository_files(repository: Repository) -> Files:
    with tempfile.TemporaryDirectory() as folder:
        for command in (
            ["init"],
            ["fetch", "--depth=1", repository.url, repository.commit],
            ["checkout", "FETCH_HEAD"],
        ):
            done = subprocess.run(
                ["git", "-C", folder, *command], capture_output=True, text=True, check=False
            )
            if done.returncode:
                raise UnreachableError(repository.url, done.stderr.strip(), "check git and the network")
        paths = (path for pattern in repository.patterns for path in sorted(Path(folder).glob(pattern)))
        return {path.name: path.read_text(encoding="utf-8", errors="replace") for path in paths}
