"""The `benchmarks` stage. It always runs, so that what could not be reached is tried again."""

from collections.abc import Sequence

from phrasemill.evaluation.benchmark_store import write_benchmarks
from phrasemill.evaluation.benchmarks import fetch_benchmarks
from phrasemill.evaluation.tasks import benchmarks_of
from phrasemill.workspace import layout


def run(tasks: Sequence[str]) -> None:
    benchmarks = fetch_benchmarks(benchmarks_of(tasks))
    write_benchmarks(layout.BENCHMARKS, benchmarks)
    print(f"benchmarks: {len(benchmarks.items)} ready, {len(benchmarks.not_run)} not reached")
