"""Each stage's time per word and peak memory on 2M and on 20M words."""

from typing import NamedTuple

from perf.harness import Bench, Figure
from perf.workspaces import Usage, forget_parses, make_workspace, manifest_counts, run_stage
from phrasemill.runtime import environment
from phrasemill.workspace import layout

# The kilobytes that each added vocabulary word may cost a stage. A vector takes 1.2.
STAGES = {
    "ingest": 0,
    "parse": 0,
    "vocabulary": 1,
    "shards": 1,
    "train skipgram": 6,
    "train cphrase": 6,
    "clusters": 6,
    "phrases": 1,
    "train-phrases fct-lm": 12,
    "inventory": 1,
}
_SLACK = 1.15


class _Run(NamedTuple):
    usages: dict[str, Usage]
    words: int
    vocabulary: int

    def microseconds(self, stages: list[str], less: "_Run | None" = None) -> float:
        """CPU time a word; with `less`, of the words beyond that run's, which leaves start-up out."""
        seconds = sum(
            self.usages[s].cpu_seconds - (less.usages[s].cpu_seconds if less else 0) for s in stages
        )
        return 1e6 * seconds / (self.words - (less.words if less else 0))


def _run(bench: Bench, name: str, words: int, *changes: str) -> _Run:
    workers = environment.available_cores()
    fixed = ["skipgram.epochs=1", "cphrase.epochs=1", f"training.workers={workers}"]
    workspace = make_workspace(bench, bench.scratch / name, words, [*fixed, *changes])
    forget_parses(bench)
    usages = {stage: run_stage(bench, workspace, stage, workers) for stage in ("parser", *STAGES)}
    documents, vocabulary = (
        manifest_counts(workspace / part) for part in (layout.DOCUMENTS, layout.VOCABULARY)
    )
    return _Run(usages, documents["words"], vocabulary["rows"])


def measure(bench: Bench) -> list[Figure]:
    # The first of these compiles whatever has not been compiled yet.
    tiny = [_run(bench, "tiny", 1, "corpus.max_words=40000", "corpus.shard_words=8000") for _ in range(2)][1]
    small, large = _run(bench, "2M", 2_000_000), _run(bench, "20M", 20_000_000)
    sizes: dict[str, float | str] = {"2M": small.vocabulary, "20M": large.vocabulary}
    figures = [Figure("vocabulary, 20M over 2M", large.vocabulary / small.vocabulary, details=sizes)]
    for stage, kilobytes in STAGES.items():
        before, after = small.microseconds([stage]), large.microseconds([stage])
        times: dict[str, float | str] = {
            "2M µs": before,
            "20M µs": after,
            "2M µs without start-up": small.microseconds([stage], tiny),
            "20M µs without start-up": large.microseconds([stage], tiny),
            "20M seconds": large.usages[stage].seconds,
        }
        figures.append(
            Figure(f"{stage}, time a word, 20M over 2M", after / before, at_most=_SLACK, details=times)
        )
        before, after = small.usages[stage].peak_megabytes, large.usages[stage].peak_megabytes
        allowed = _SLACK * before + kilobytes * (large.vocabulary - small.vocabulary) / 1000
        figures.append(Figure(f"{stage}, peak MB on 20M", after, at_most=allowed, details={"2M": before}))
    ratio = large.microseconds(list(STAGES), tiny) / small.microseconds(list(STAGES), tiny)
    return [*figures, Figure("all stages without start-up, time a word, 20M over 2M", ratio, at_most=_SLACK)]
