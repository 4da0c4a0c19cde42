"""The benchmarks' readers, and the fetching of their files."""

import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from phrasemill.datasets import catalogue
from phrasemill.evaluation.items import Benchmarks
from phrasemill.records import code_of
from phrasemill.records.tasks import Source, Task
from phrasemill.storage.downloads import UnreachableError


def fetch_benchmarks(tasks: Iterable[Task]) -> Benchmarks:
    sources = {task.benchmark: task.source for task in tasks}
    paths, not_run = fetch_sources(sources.values())
    return Benchmarks({name: list(code_of(sources[name].reader)(*paths[name])) for name in paths}, not_run)


def fetch_sources(sources: Collection[Source]) -> tuple[dict[str, list[Path]], dict[str, str]]:
    """The paths of those that were reached, and why the others were not. A wrong checksum is an error."""
    fetched = _fetch_files({file for source in sources for file in source.files})
    paths, not_run = {}, {}
    for source in sources:
        outcomes = [fetched[file] for file in source.files]
        if failure := next((outcome for outcome in outcomes if isinstance(outcome, UnreachableError)), None):
            print(f"{source.name} is not run: {failure}", file=sys.stderr)
            # A network's message varies from run to run. Stored, it would make later stages run again.
            not_run[source.name] = f"{failure.place} could not be reached"
        else:
            paths[source.name] = [path for path in outcomes if isinstance(path, Path)]
    return paths, not_run


def _fetch_files(names: set[str]) -> dict[str, Path | UnreachableError]:
    """Side by side, so that a silent network costs one timeout. One wheel's files go in turn, to share it."""
    groups = defaultdict(list)
    for entry in (catalogue.entries()[name] for name in sorted(names)):
        groups[entry.wheel or entry.name].append(entry)
    with ThreadPoolExecutor(max(len(groups), 1)) as pool:
        return {
            name: outcome
            for group in pool.map(_fetch_each, groups.values())
            for name, outcome in group.items()
        }


def _fetch_each(entries: Sequence[catalogue.Entry]) -> dict[str, Path | UnreachableError]:
    outcomes: dict[str, Path | UnreachableError] = {}
    for entry in entries:
        try:
            outcomes[entry.name] = catalogue.fetch(entry)
        except UnreachableError as error:
            outcomes[entry.name] = error
    return outcomes
