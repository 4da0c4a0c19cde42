"""Keeping up with promotions, rollbacks and new indexes, away from the requests."""

import ctypes
import gc
import logging
import platform
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from phrasemill.errors import PhrasemillError
from phrasemill.model.kinds.additive import Composition
from phrasemill.model.matching.dictionary import Dictionary
from phrasemill.search.index import SearchIndex
from phrasemill.search.ranking import Ranker
from phrasemill.search.spaces import other_space
from phrasemill.search.store import INDEX_FILE, REBUILD, StoredIndex, read_index
from phrasemill.serving.editions import Edition, Served, load_edition
from phrasemill.serving.releases import Target, stamp
from phrasemill.storage.files import os_fault

LOOK_SECONDS = 0.5
# A fault such as a lack of memory can pass with no change to the files.
_RETRY_SECONDS = 60

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_log = logging.getLogger(__name__)
_Loaded = TypeVar("_Loaded")


@dataclass(frozen=True)
class Searcher:
    """An index with the model that encodes its queries, which may be an earlier release's."""

    stored: StoredIndex
    served: Served
    index: SearchIndex


@dataclass(frozen=True)
class State:
    """A request takes it once, so that no answer mixes two releases."""

    edition: Edition
    searcher: Searcher | None
    problems: Sequence[str] = ()


class _Watched(Generic[_Loaded]):
    """The last value that could be loaded, and what is wrong with any later one."""

    def __init__(self, identity: object, value: _Loaded) -> None:
        self.value, self.problem = value, ""
        self._identity = identity
        self._failed: object = None
        self._retry_at = 0.0

    def update(self, identity: object, contents: Callable[[], object], load: Callable[[], _Loaded]) -> None:
        if identity == self._identity:
            self.problem, self._failed = "", None
        elif (attempt := (identity, contents())) != self._failed or time.monotonic() > self._retry_at:
            try:
                self.value, self._identity, self.problem = load(), identity, ""
            except Exception as error:
                self.problem = _described(error)
                self._failed, self._retry_at = attempt, time.monotonic() + _RETRY_SECONDS


def _described(error: Exception) -> str:
    if isinstance(error, OSError):
        return str(os_fault(error))
    return str(error) if isinstance(error, PhrasemillError) else repr(error)


class Follower:
    """Raises PhrasemillError for what is wrong at the start. Later faults leave what is loaded serving."""

    def __init__(
        self,
        model: Path,
        index: Path | None = None,
        dictionary: Dictionary | None = None,
        composition: Composition = None,
    ) -> None:
        self.dictionary = dictionary
        # Never resolved: these may lead through links that are switched.
        self._model_path, self._index_path = model.absolute(), index and index.absolute()
        self._composition = composition
        target = Target.of(model)
        target.check_is_no_workspace()
        self._edition = _Watched(target.identity(), load_edition(target, None, dictionary, composition))
        self._stored = index and _Watched(stamp(index / INDEX_FILE), read_index(index))
        searcher = self._searcher(None)
        if index and not searcher:
            raise other_space(model, index, f"serve the index's own model, or {REBUILD}")
        self.state = State(self._edition.value, searcher)

    @contextmanager
    def following(self) -> Iterator[None]:
        stopped = threading.Event()

        def follow() -> None:
            has_switched = False
            while not stopped.wait(LOOK_SECONDS):
                # Only now have the requests that held the old release ended.
                if has_switched:
                    gc.collect()
                _return_free_memory()
                try:
                    has_switched = self.look()
                except Exception as error:
                    self._publish(State(self.state.edition, self.state.searcher, [_described(error)]))

        threading.Thread(target=follow, name="follower", daemon=True).start()
        try:
            yield
        finally:
            stopped.set()

    def look(self) -> bool:
        """Load whatever has changed, then switch to it in one step. False if nothing was replaced."""
        target = Target.of(self._model_path)
        self._edition.update(
            target.identity(),
            target.contents,
            lambda: load_edition(target, self._edition.value, self.dictionary, self._composition),
        )
        problems = [self._edition.problem]
        if self._stored and (folder := self._index_path):
            self._stored.update(stamp(folder / INDEX_FILE), tuple, lambda: read_index(folder))
            problems.append(self._stored.problem)
        edition, searcher = self._edition.value, self._searcher(self.state.searcher)
        if searcher and self._stored:
            if searcher.stored is not self._stored.value:
                cause = "the new index is in the space of no served model, so search keeps the earlier index"
                problems.append(f"{self._index_path}: {cause}; index again with {self._model_path}")
            elif searcher.served not in edition.models.values():
                cause = f"the index is in another space, so search stays with {_name(searcher.served)}"
                problems.append(f"{self._index_path}: {cause}; {REBUILD}")
        return self._publish(State(edition, searcher, [*filter(None, problems)]))

    def _searcher(self, earlier: Searcher | None) -> Searcher | None:
        """The newest index that a model fits, with the newest such model. Any other's cosines are noise."""
        if not self._stored:
            return None
        models = [*self._edition.value.models.values(), *([earlier.served] if earlier else [])]
        for stored in (self._stored.value, *([earlier.stored] if earlier else [])):
            if served := next((served for served in models if served.space == stored.source.space), None):
                if earlier and earlier.stored is stored and earlier.served is served:
                    return earlier
                ranker = Ranker(
                    served.model, stored.texts, stored.vectors, stored.keyword_index, stored.weight
                )
                return Searcher(stored, served, SearchIndex(stored.ids, ranker))
        return None

    def _publish(self, state: State) -> bool:
        old, self.state = self.state, state
        if state.edition is not old.edition:
            is_new_space = state.edition.default.space != old.edition.default.space
            space = ", in another space: stored vectors no longer fit" if is_new_space else ""
            _log.info("now serving %s%s", _name(state.edition.default), space)
        if state.searcher and old.searcher and state.searcher.stored is not old.searcher.stored:
            _log.info("now searching %s documents", f"{len(state.searcher.index):,}")
        for problem in state.problems:
            if problem not in old.problems:
                _log.warning("warning: %s", problem)
        return state.edition is not old.edition or state.searcher is not old.searcher


def _return_free_memory() -> None:
    """glibc would keep a replaced release's, and the process would grow by half over two promotions."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def _name(served: Served) -> str:
    return f"release {served.release}" if served.release else f"the model {served.model.name}"
