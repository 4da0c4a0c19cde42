"""What a release is made of, and how that differs from an earlier one's."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from phrasemill.pipeline.sources import CorpusFile, list_corpus, short_digest
from phrasemill.pipeline.sources.fingerprint import corpus_fingerprint
from phrasemill.retraining.record import Release
from phrasemill.settings import Settings
from phrasemill.settings.file import render_settings
from phrasemill.settings.keys import overlaps
from phrasemill.settings.retraining import NEW_BASE
from phrasemill.storage.files import write_json, write_text
from phrasemill.workspace import layout
from phrasemill.workspace.changes import (
    RETRAIN_SECTIONS,
    changed_settings,
    outside_digests,
    reasons_for_fresh_start,
)

_FILES = "corpus.json"
# Files of one name are told apart by their content, so this part changes when one grows.
_NAMESAKE_MARK = re.compile("~[0-9a-f]{8}$")


def plain_name(name: str) -> str:
    return _NAMESAKE_MARK.sub("", name)


def files_of(release: Release) -> dict[str, str]:
    """Each corpus file's digest, by name."""
    return dict(json.loads((release.folder / _FILES).read_bytes()))


@dataclass(frozen=True)
class Inputs:
    settings: Settings
    corpus: dict[str, object]
    outside: dict[str, str]

    @classmethod
    def of(cls, settings: Settings) -> "Inputs":
        """Remote files are taken as they were last fetched."""
        return cls(settings, corpus_fingerprint(settings.corpus), outside_digests(settings))

    @cached_property
    def files(self) -> dict[CorpusFile, str]:
        """Each corpus file with its digest."""
        return {file: short_digest(file) for file in list_corpus(self.settings.corpus, refresh=False).files}

    @property
    def digests(self) -> dict[str, str]:
        return {file.name: digest for file, digest in self.files.items()}

    def save(self, folder: Path) -> None:
        write_text(folder / layout.PARAMS, render_settings(self.settings))
        write_json(folder / _FILES, self.digests)

    def changed_files(self, release: Release) -> dict[CorpusFile, bool]:
        """The files that differ from a release's, and whether each is new, rather than edited."""
        old = files_of(release)
        names = set(map(plain_name, old))
        changed = (file for file, own in self.files.items() if old.get(file.name) != own)
        return {file: plain_name(file.name) not in names for file in changed}

    def changes(self, release: Release) -> list[str]:
        """What would make a new candidate, or its verdict, differ from this one."""
        changed = changed_settings(self.settings, self.outside, release.folder)
        changed = [key for key in changed if not (release.passed and overlaps(key, RETRAIN_SECTIONS))]
        if release.passed and release.start and not self.settings.warm_start.enabled:
            changed.append("warm_start.enabled")
        return ["the corpus"] * (self.corpus != release.corpus) + changed

    def settled_by(self, current: Release | None, releases: list[Release]) -> Release | None:
        """The release that already answers this input: the current one, or one rejected or undone since."""
        base = self.settings.releases.base
        for release in reversed(releases):
            is_current = release == current
            if release.passed and (not current or base == NEW_BASE):
                continue
            if is_current and base not in (None, release.base):
                continue
            is_later = not current or release.number > current.number
            if (is_current or is_later) and release.is_final and not self.changes(release):
                return release
        return None

    def needs_fresh_start(self, release: Release) -> list[str]:
        """The changed settings that a release's weights would not follow."""
        return reasons_for_fresh_start(self.settings, self.outside, release.folder)
