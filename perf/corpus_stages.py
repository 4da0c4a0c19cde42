"""From raw text to training shards, against release 0.1.0 in the same run.

`python -m perf.corpus_stages WORDS` does the same on another amount of text, and records nothing.
"""

import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from perf.harness import Bench, Figure
from perf.release import COMMAND, TODAY, released_code, variables_for
from perf.workspaces import Usage, corpus_files, manifest_counts, measured
from phrasemill.runtime import environment
from phrasemill.storage.files import write_text
from phrasemill.workspace import layout

_WORDS = 10_000_000
_STAGES = ("ingest", "parse", "vocabulary", "shards")


def _run(code: Path, folder: Path, corpus: dict[str, object], workers: int) -> dict[str, Usage]:
    """In a new workspace, with an empty cache."""
    shutil.rmtree(folder, ignore_errors=True)
    write_text(folder / layout.PARAMS, json.dumps({"corpus": corpus, "parser": {"models": "fast"}}))
    variables = variables_for(code, folder / "cache", workers)
    measured([*COMMAND, "stage", "parser"], folder, variables)
    return {stage: measured([*COMMAND, "stage", stage], folder, variables) for stage in _STAGES}


def measure(bench: Bench, words: int = _WORDS) -> list[Figure]:
    sources = list(map(str, corpus_files(bench, words)))
    with TemporaryDirectory(dir=bench.scratch) as scratch:
        released, workspace = released_code(bench), Path(scratch, "workspace")
        for code in (released, TODAY):  # Python and Numba compile on first use.
            _run(code, workspace, {"sources": sources[:1], "max_words": 10_000}, 1)
        before, two, one = (
            _run(code, workspace, {"sources": sources}, workers)
            for code, workers in ((released, 2), (TODAY, 2), (TODAY, 1))
        )
        details: dict[str, float | str] = {"words": manifest_counts(workspace / layout.DOCUMENTS)["words"]}
    for stage in _STAGES:
        details |= {f"{stage} in 0.1.0": before[stage].cpu_seconds, stage: two[stage].cpu_seconds}
    cpu_before, cpu_now = (sum(usage.cpu_seconds for usage in run.values()) for run in (before, two))
    with_one, with_two = (sum(usage.seconds for usage in run.values()) for run in (one, two))
    times: dict[str, float | str] = {"one": with_one, "two": with_two}
    times["two in 0.1.0"] = sum(usage.seconds for usage in before.values())
    return [
        Figure("raw text to shards, CPU time over 0.1.0's", cpu_now / cpu_before, None, 1.1, details),
        Figure("raw text to shards, two workers over one", with_one / with_two, 1.7, details=times),
    ]


if __name__ == "__main__":
    if not (data := environment.data_mirror()):
        sys.exit("error: PHRASEMILL_DATA is not set; docs/performance.md says what it must hold")
    with TemporaryDirectory() as own:
        print(*measure(Bench(data, Path(own), Path(own)), int(sys.argv[1])), sep="\n")
