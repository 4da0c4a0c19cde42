"""All that answers requests, loaded whole from one release. Nothing here reads a file once it is made."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.model.folder import read_settings
from phrasemill.model.kinds.additive import Composition
from phrasemill.model.kinds.own import Own
from phrasemill.model.matching.dictionary import Dictionary
from phrasemill.model.matching.matcher import Matcher
from phrasemill.model.model import Model
from phrasemill.model.variants import is_content
from phrasemill.records.models import MODELS, TAUGHT
from phrasemill.search.spaces import load_with_space
from phrasemill.serving.releases import Changes, Target

# A request that names no model gets the first of these that the release has.
_PREFERRED = sorted(
    (record for record in MODELS.values() if record.family == TAUGHT or record.is_headline),
    key=lambda record: (record.family != TAUGHT, bool(record.gives_way_to)),
)
_EXAMPLES = 6


class Served:
    """One model of one release."""

    def __init__(self, model: Model, space: str, release: str | None, dictionary: Dictionary | None) -> None:
        self.model, self.space, self.release = model, space, release
        self._dictionary = dictionary
        self._matcher: Matcher | None = None
        self._building = threading.Lock()

    def matcher(self) -> Matcher | None:
        """Over the server's dictionary, if it has one. It is built once."""
        with self._building:
            if self._dictionary is not None and self._matcher is None:
                self._matcher = self.model.matcher(self._dictionary)
        return self._matcher

    @cached_property
    def examples(self) -> list[str]:
        """The commonest phrases that have only content words, for the page to offer."""
        plain = (phrase for phrase in self.model.inventory.phrases if all(map(is_content, phrase.split(" "))))
        return [*islice(plain, _EXAMPLES)]

    def warm_up(self) -> None:
        """Build now what the first request would otherwise wait for."""
        self.model.most_similar(self.model.vocabulary.words[0], 1)
        self.matcher()


@dataclass(frozen=True)
class Edition:
    models: Mapping[str, Served]  # the default comes first
    changes: Changes | None
    takes_any_name: bool
    """If the server began with one model. No release changes this, so none changes what a name gets."""

    @property
    def default(self) -> Served:
        return next(iter(self.models.values()))

    def __str__(self) -> str:
        return ", ".join(self.models) + (f" of release {self.changes.release}" if self.changes else "")


def load_edition(
    target: Target, earlier: Edition | None, dictionary: Dictionary | None, composition: Composition
) -> Edition:
    """It keeps the `earlier` one's default, since another model's vectors would be in another space."""
    changes, models = target.read_changes(), {}
    for path in target.model_paths():
        if not (target.is_whole_release and composition is None and _needs_code(path)):
            model, space = load_with_space(path, composition)
            models[model.name] = Served(model, space, changes.release if changes else None, dictionary)
    first = [record.name for record in _PREFERRED if record.name in models]
    if earlier:
        if earlier.changes and not changes:
            raise PhrasemillError(target.path, "the release's record is missing", "restore it, or roll back")
        if target.is_whole_release:
            first = [earlier.default.model.name]
            promised = [name for name in earlier.models if changes and name in changes.scores]
            if lacking := [name for name in first + promised if name not in models]:
                remedy = "restore it, roll back, or start the server again to serve the others"
                raise PhrasemillError(target.path, f"the release has no model {lacking[0]}", remedy)
    if not models:
        raise PhrasemillError(target.path, "the release has no models", "give one that was promoted")
    takes_any_name = earlier.takes_any_name if earlier else len(models) == 1
    edition = Edition({name: models[name] for name in (*first[:1], *models)}, changes, takes_any_name)
    edition.default.warm_up()
    return edition


def _needs_code(path: Path) -> bool:
    return bool(read_settings(path)["kind"] == Own.kind)
