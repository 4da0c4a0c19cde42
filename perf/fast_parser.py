"""`fast` from raw text to Parquet, start-up included, against release 0.1.0 in the same run."""

import json
import shutil
from pathlib import Path

from perf.harness import Bench, Figure
from perf.release import COMMAND, TODAY, released_code, variables_for
from perf.workspaces import corpus_files, manifest_counts, measured
from phrasemill.storage.files import write_text
from phrasemill.workspace import layout

_WORDS = 1_000_000
_FEWER_WORDS = 300_000
# As on a laptop without AVX-512, for Numba, oneDNN, MKL and PyTorch's own kernels.
_AVX2_ONLY = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
}


def _speed(bench: Bench, code: Path, words: int, parser: dict[str, bool], limits: dict[str, str]) -> float:
    """Words a CPU-second, with one worker and an empty cache."""
    shutil.rmtree(folder := bench.scratch / "fast-parser", ignore_errors=True)
    corpus = {"sources": list(map(str, corpus_files(bench, _WORDS))), "max_words": words}
    write_text(folder / layout.PARAMS, json.dumps({"corpus": corpus, "parser": {"models": "fast", **parser}}))
    variables = variables_for(code, folder / "cache", 1) | limits
    write_text(folder / "first.txt", "Numba compiles on first use.")
    measured([*COMMAND, "parse", "--models=fast", "first.txt"], folder, variables)
    usages = [
        measured([*COMMAND, "stage", name], folder, variables) for name in ("parser", "ingest", "parse")
    ]
    return manifest_counts(folder / layout.DOCUMENTS)["words"] / sum(usage.cpu_seconds for usage in usages)


def measure(bench: Bench) -> list[Figure]:
    released, floats, figures = released_code(bench), {"bfloat16": False}, []
    for title, words, theirs, ours, limits, target in (
        ("", _WORDS, {}, {}, {}, 1.5),
        (", AVX2 only", _FEWER_WORDS, floats, {}, _AVX2_ONLY, None),
        (", both in float32", _FEWER_WORDS, floats, {"int8": False}, {}, None),
    ):
        before, now = (
            _speed(bench, released, words, theirs, limits),
            _speed(bench, TODAY, words, ours, limits),
        )
        details: dict[str, float | str] = {"words": words, "ours": now, "0.1.0": before}
        figures.append(Figure(f"fast parser over 0.1.0's{title}", now / before, target, details=details))
    return figures
