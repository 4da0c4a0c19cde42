"""The `fast` parser, from raw text to Parquet, against Stanza's published English architecture."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from perf.harness import Bench, Figure, cpu_seconds
from perf.stanza_models import stanza_trees, write_random_models
from perf.workspaces import forget_parses, make_workspace, manifest_counts, run_stage
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.parsing.install import BUNDLED
from phrasemill.parsing.parser import load_parser
from phrasemill.settings.parsing import ParserSettings
from phrasemill.workspace import layout

_WORDS = 6_000_000
_STANZA_PARAGRAPHS = 80


def _other_speeds(bench: Bench, workspace: Path) -> tuple[float, float]:
    """Tokens a CPU-second of Stanza's models and of `bundled`, without loading, reading or writing."""
    torch.set_num_threads(1)
    texts = next(open_dataset(workspace / layout.DOCUMENTS, schemas.DOCUMENTS).tables())["text"].to_pylist()
    bundled = load_parser(BUNDLED, ParserSettings())
    sample = [line for text in texts for line in text.split("\n")][:_STANZA_PARAGRAPHS]
    expected = bundled.parse_documents(sample, ["raw"] * len(sample))
    sentences = [sentence for document in expected.documents for sentence in document]
    tokens: list[int] = []
    seconds = cpu_seconds(
        lambda: tokens.append(bundled.parse_documents(texts, ["raw"] * len(texts)).counts["tokens"])
    )

    shutil.rmtree(folder := bench.scratch / "stanza", ignore_errors=True)
    write_random_models(folder, sentences)
    parser = load_parser(folder, ParserSettings(models=str(folder)))
    model = parser.pipeline.processors["constituency"]._model
    trees = {tuple(s.tokens): tree for s, tree in zip(sentences, stanza_trees(sentences), strict=True)}

    def follow_real_trees(tagged: Sequence[Sequence[tuple[str, str]]], batch_size: int) -> list[Any]:
        """Random weights would wander, so the network scores every step but takes those of a real parse."""
        wanted = [trees[tuple(word for word, _ in sentence)] for sentence in tagged]
        with torch.no_grad():
            results = model.analyze_trees(wanted, batch_size, keep_constituents=False, keep_scores=False)
        return [result.predictions[0].tree for result in results]

    model.parse_tagged_words = follow_real_trees
    stanza_seconds = cpu_seconds(lambda: parser.parse_documents(sample, ["raw"] * len(sample)))
    return expected.counts["tokens"] / stanza_seconds, tokens[0] / seconds


def measure(bench: Bench) -> list[Figure]:
    workspace = make_workspace(bench, bench.scratch / "parsing", _WORDS)
    ingest = [run_stage(bench, workspace, stage, 1) for stage in ("parser", "ingest")][1]
    usages = []
    for workers in (1, 2):
        forget_parses(bench)
        usages.append(run_stage(bench, workspace, "parse", workers))
    one, two = usages
    tokens, words = (
        manifest_counts(workspace / layout.PARSED)["tokens"],
        manifest_counts(workspace / layout.DOCUMENTS)["words"],
    )
    fast = tokens / (ingest.cpu_seconds + one.cpu_seconds)
    bench.parser_words_per_second = words / one.cpu_seconds
    stanza, bundled = _other_speeds(bench, workspace)
    return [
        Figure(
            "fast parser over Stanza's architecture",
            fast / stanza,
            80,
            details={"ours": fast, "Stanza": stanza},
        ),
        Figure("bundled parser over Stanza's architecture", bundled / stanza, details={"ours": bundled}),
        Figure("core-hours to parse 2.8B words", 2.8e9 * tokens / words / fast / 3600, at_most=100),
        Figure(
            "parsing, two workers over one",
            one.seconds / two.seconds,
            1.7,
            details={"one": one.seconds, "two": two.seconds},
        ),
    ]
