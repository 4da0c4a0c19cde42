"""What a release is made of, and how that differs from an earlier one's."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.parsing.install import models_fingerprint
from phrasemill.pipeline.sources import CorpusFile, list_corpus, short_digest
from phrasemill.pipeline.stages.ingest import corpus_fingerprint
from phrasemill.retraining.record import Release
from phrasemill.settings import Settings
from phrasemill.settings.file import load_settings, render_settings
from phrasemill.settings.retraining import NEW_BASE
from phrasemill.storage.files import file_digest, value_digest, write_json, write_text
from phrasemill.workspace import layout

_FILES = "corpus.json"
# Files of one name are told apart by their content, so this part changes when one grows.
_NAMESAKE_MARK = re.compile("~[0-9a-f]{8}$")
# These change no model, or only through the corpus's fingerprint.
_NEUTRAL = (
    "corpus.sources", "corpus.quarantine", "evaluation", "releases.keep",
    "warm_start.release", "training.workers", "peers", "gensim", "yardsticks", "minilm",
)  # fmt: skip
# These can change only a rejection.
_JUDGING = ("gate", "releases.base", "warm_start")
# A release's weights are a fair start after these have changed.
_WARM = (
    "corpus", "inventory", "supervised", "word_models", "controls", "phrase_models", "tree_models",
    "count_models", "extra_seeds", "extra_dimensions", "finishing", "training.device", "parser.device",
)  # fmt: skip


def _flat(values: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    for section, value in values.items():
        if isinstance(value, Mapping):
            yield from ((f"{section}.{key}", inner) for key, inner in value.items())
        else:
            yield section, value


def _outside_digests(settings: Settings) -> dict[str, str]:
    names = settings.supervised.files | {f"gate.pairs.{name}": name for name in settings.gate.pairs}
    if settings.training.initial_vectors:
        names["training.initial_vectors"] = settings.training.initial_vectors
    digests = {"parser.models": value_digest(models_fingerprint(settings.parser.models))}
    for key, name in names.items():
        if not (path := Path(name).expanduser()).is_file():
            setting = key.removesuffix(f".{name}")
            raise PhrasemillError(setting, f"{path} is not a file", "correct it, or take it out")
        digests[key] = file_digest(path)
    return digests


@dataclass(frozen=True)
class Inputs:
    settings: Settings
    corpus: dict[str, object]
    outside: dict[str, str]

    @classmethod
    def of(cls, settings: Settings) -> "Inputs":
        """Asks servers whether their files have changed."""
        return cls(settings, corpus_fingerprint(settings.corpus), _outside_digests(settings))

    @cached_property
    def files(self) -> dict[CorpusFile, str]:
        """Each corpus file with its digest."""
        return {file: short_digest(file) for file in list_corpus(self.settings.corpus, refresh=False).files}

    def save(self, folder: Path) -> None:
        write_text(folder / layout.PARAMS, render_settings(self.settings))
        write_json(folder / _FILES, {file.name: digest for file, digest in self.files.items()})

    def changed_files(self, release: Release) -> dict[CorpusFile, bool]:
        """The files that differ from a release's, and whether each is new, rather than edited."""
        old = json.loads((release.folder / _FILES).read_bytes())
        names = {_NAMESAKE_MARK.sub("", name) for name in old}
        changed = (file for file, own in self.files.items() if old.get(file.name) != own)
        return {file: _NAMESAKE_MARK.sub("", file.name) not in names for file in changed}

    def _changed_settings(self, release: Release, *ignored: str) -> list[str]:
        old = dict(_flat(load_settings(release.folder / layout.PARAMS).model_dump()))
        keys = {key for key, value in _flat(self.settings.model_dump()) if old[key] != value}
        keys |= {key for key, _ in self.outside.items() ^ release.outside.items()}
        prefixes = tuple(f"{name}." for name in (*_NEUTRAL, *ignored))
        return sorted(key for key in keys if not f"{key}.".startswith(prefixes))

    def changes(self, release: Release) -> list[str]:
        """What would make a new candidate, or its verdict, differ from this one."""
        changed = self._changed_settings(release, *(_JUDGING if release.passed else ()))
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
        return self._changed_settings(release, *_JUDGING, *_WARM)
