"""Tasks with their items, from the names of ours and from the user's files."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.items import Benchmarks, Item
from phrasemill.evaluation.rated_pairs import read_rated_pairs
from phrasemill.records.tasks import TASKS, Task, rated_pairs_task


def named_tasks(names: Iterable[str], pair_names: Iterable[str] = ()) -> dict[str, Task]:
    tasks = {}
    for name in names:
        if name not in TASKS:
            raise PhrasemillError("tasks", f"there is no task {name!r}", f"use one of {', '.join(TASKS)}")
        tasks[name] = TASKS[name]
    return tasks | {name: rated_pairs_task(name) for name in pair_names}


def load_tasks(
    names: Iterable[str], pair_files: Mapping[str, str | Path]
) -> tuple[dict[str, Task], Benchmarks]:
    """A benchmark that cannot be reached is not run. A fault in a file of pairs is an error."""
    tasks = named_tasks(names, pair_files)
    own = {name: _own_items(Path(path).expanduser(), tasks[name]) for name, path in pair_files.items()}
    benchmarks = Benchmarks({}, {})
    if ours := [task for name, task in tasks.items() if name not in own]:
        # The catalogue needs more than the base install.
        from phrasemill.evaluation.benchmarks import fetch_benchmarks

        benchmarks = fetch_benchmarks(ours)
    return tasks, Benchmarks(benchmarks.items | own, benchmarks.not_run)


def _own_items(path: Path, task: Task) -> list[Item]:
    if not path.exists():
        raise PhrasemillError(path, "there is no such file", "check the path")
    return [item._replace(split=task.split) for item in read_rated_pairs(path)]


def check_reached(benchmarks: Benchmarks) -> None:
    if not benchmarks.items:
        cause = "no benchmark could be reached"
        raise PhrasemillError("evaluate", cause, "check the network or PHRASEMILL_DATA")
