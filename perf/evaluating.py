"""`phrasemill evaluate` on every task, for a model with the C-PHRASE paper's vocabulary size."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import phrasemill
from perf.harness import Bench, Figure
from phrasemill.evaluation.benchmarks import fetch_benchmarks
from phrasemill.model.folder import save_model
from phrasemill.records.tasks import TASKS
from phrasemill.text.vocabulary import Vocabulary
from phrasemill.workspace import layout

WORDS = 180_000


def measure(bench: Bench) -> list[Figure]:
    folder = bench.scratch / "evaluating"
    _save_padded(phrasemill.load(bench.workspace / layout.WEIGHTS / "cphrase"), folder)
    peak = bench.scratch / "evaluating.peak"
    program = (
        "import atexit, pathlib; from phrasemill.cli.estimating.trial import peak_bytes; "
        f"atexit.register(lambda: pathlib.Path({str(peak)!r}).write_text(str(peak_bytes()))); "
        "from phrasemill.cli.main import main; main()"
    )
    command = [sys.executable, "-c", program, "evaluate", str(folder), "--json"]
    started = time.perf_counter()
    with (bench.scratch / "evaluating.json").open("w+b") as output:
        environment = os.environ | {"PHRASEMILL_DATA": str(bench.data)}
        with subprocess.Popen(command, stdout=output, env=environment) as process:
            usage = os.wait4(process.pid, 0)[2]
        seconds = time.perf_counter() - started
        output.seek(0)
        tasks = json.load(output)["tasks"]
    if unscored := [task["name"] for task in tasks if not task["scored"]]:
        raise RuntimeError(f"{', '.join(unscored)} could not be scored, so the timing would flatter")
    details: dict[str, float | str] = {"tasks": len(tasks), "CPU seconds": usage.ru_utime + usage.ru_stime}
    return [
        Figure(f"evaluating {WORDS:,} words, seconds", seconds, at_most=120, details=details),
        Figure(f"evaluating {WORDS:,} words, peak GB", int(peak.read_text()) / 1e9, at_most=4),
    ]


def _save_padded(model: phrasemill.Model, folder: Path) -> None:
    """Random vectors fill the vocabulary up. They cover every analogy, so that no question is left out."""
    asked = (word.lower() for item in fetch_benchmarks([TASKS["an"]]).items["an"] for word in item.texts)
    words = list(dict.fromkeys([*asked, *model.vocabulary.words, *(f"filler{n}" for n in range(WORDS))]))[
        :WORDS
    ]
    vectors = np.random.default_rng(0).standard_normal((WORDS, model.dimension), np.float32)
    vectors *= model.word_vectors.std()
    rows = np.array([model.vocabulary.index.get(word, -1) for word in words])
    vectors[rows >= 0] = model.word_vectors[rows[rows >= 0]]
    vocabulary = Vocabulary(words, np.ones(WORDS, np.int64), ["NN"] * WORDS)
    save_model(
        folder, name="padded", kind="additive", vocabulary=vocabulary, tensors={"input": vectors}, info={}
    )
