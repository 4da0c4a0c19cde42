"""From trial runs on two small samples to the whole corpus."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import networkx
from dvc.repo import Repo

from phrasemill.cli.estimating.sample import Sample
from phrasemill.cli.estimating.trial import peak_bytes
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.errors import PhrasemillError
from phrasemill.runtime import environment
from phrasemill.settings import Settings
from phrasemill.settings.file import render_settings
from phrasemill.storage.files import write_text
from phrasemill.workspace import layout

_BEAM_STAGES = ("parse", "vocabulary", "shards", "phrases", "inventory")
_TRAINING_STAGES = ("train", "train-dimension", "train-phrases", "train-tree", "train-peer")
# Tables of vocabulary size that a stage holds at its peak, copies included.
_TABLES_HELD = {
    "train": 4,
    "train-phrases": 8,
    "train-tree": 12,
    "clusters": 1,
    "perplexity": 3,
    "evaluate": 5,
    "supervised": 8,
    "package": 2,
}
# Heaps' law, fitted to Wikipedia: types grow as tokens ** 0.62, and a share of them reaches min_count.
_HEAPS_EXPONENT, _HEAPS_SHARE = 0.62, 0.6


@dataclass(frozen=True)
class Cost:
    stage: str
    seconds: float
    disk_bytes: float
    memory_bytes: float


def _planned_stages(workspace: Path) -> list[tuple[str, list[str], list[Path]]]:
    """Each stage's name, arguments and outputs, in an order that can run."""
    with Repo(str(workspace)) as repo:
        return [
            (stage.addressing, stage.cmd.split()[3:], [Path(out.def_path) for out in stage.outs])
            for stage in networkx.dfs_postorder_nodes(repo.index.graph)
        ]


def _trial_settings(settings: Settings, corpus_words: int) -> Settings:
    """Every word of a small sample stays in, and outside files are found from elsewhere."""
    values = settings.model_dump()
    values["vocabulary"]["min_count"] = 1
    values["tree_fct"]["epochs"] = settings.tree_fct.sized_for(corpus_words).epochs
    values["warm_start"]["release"] = None
    values["clusters"]["count"] = min(settings.clusters.count, 10)
    if Path(settings.parser.models).is_dir():
        values["parser"]["models"] = str(Path(settings.parser.models).absolute())
    if settings.training.initial_vectors:
        values["training"]["initial_vectors"] = str(
            Path(settings.training.initial_vectors).expanduser().absolute()
        )
    own = values["supervised"]
    own["pairs"] = {name: str(Path(path).expanduser().absolute()) for name, path in own["pairs"].items()}
    own["ppdb_pack"] = own["ppdb_pack"] and str(Path(own["ppdb_pack"]).expanduser().absolute())
    return Settings.model_validate(values)


def _try_stage(arguments: Sequence[str], workspaces: Sequence[Path]) -> tuple[list[float], int]:
    command = [
        sys.executable,
        "-P",
        "-m",
        f"{__package__}.trial",
        json.dumps([arguments, list(map(str, workspaces))]),
    ]
    variables = os.environ | {"PHRASEMILL_WORKERS": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    variables |= environment.ONE_MACHINE
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    if done.returncode:
        cause = f"the trial on a sample failed ({done.stderr.strip().splitlines()[-1:]})"
        raise PhrasemillError(
            " ".join(arguments), cause, "a corpus this small needs no estimate; else mend that fault"
        )
    seconds, memory = json.loads(done.stdout)
    return seconds, memory


def _size(workspace: Path, outputs: Sequence[Path]) -> int:
    paths = (path for output in outputs for path in [workspace / output, *(workspace / output).rglob("*")])
    return sum(path.stat().st_size for path in paths if path.is_file())


def forecast(settings: Settings, sample: Sample, scratch: Path) -> Iterator[Cost]:
    """The cost of each stage of the workspace in the current folder, on this machine."""
    small, large = scratch / "small", scratch / "large"
    most = 150_000 if settings.parser.models in ("bundled", "fast") else 15_000
    available = min(most, sum(document.words for document in sample.documents))
    few, many = (
        sample.write(small / layout.DOCUMENTS, available // 8),
        sample.write(large / layout.DOCUMENTS, most),
    )
    for workspace in (small, large):
        write_text(workspace / layout.PARAMS, render_settings(_trial_settings(settings, sample.corpus_words)))
    words, workers = sample.corpus_words, environment.beam_workers()
    reading = (
        sample.reading_seconds_per_word * words / workers,
        _size(large, [layout.DOCUMENTS]) * words / many,
    )
    yield Cost("ingest", *reading, peak_bytes() * workers)

    sample_types = vocabulary = 1.0
    for name, arguments, outputs in _planned_stages(Path()):
        kind = arguments[0]
        if kind in ("fingerprint", "ingest"):
            continue
        grows = kind in _BEAM_STAGES + _TRAINING_STAGES
        # The first run pays for imports and compiling; the other two differ by the cost of words.
        runs = (
            [small, small, large] if grows else [small, large] if kind in ("parser", "clusters") else [large]
        )
        seconds, memory = _try_stage(arguments, runs)
        if kind == "vocabulary":
            sample_types = open_dataset(large / layout.VOCABULARY, schemas.VOCABULARY).manifest.counts["rows"]
            growth = (words / many / settings.vocabulary.min_count) ** _HEAPS_EXPONENT
            vocabulary = min(_HEAPS_SHARE * sample_types * growth, settings.vocabulary.max_words)

        cores = workers if kind in _BEAM_STAGES else settings.training.workers
        time = seconds[0]
        if grows:
            time += max(seconds[2] - seconds[1], 0) / max(many - few, 1) * words / cores
        by_words = kind in _BEAM_STAGES and kind not in ("vocabulary", "inventory")
        by_types = not by_words and (grows or kind in ("clusters", "package"))
        disk = _size(large, outputs) * (
            words / many if by_words else vocabulary / sample_types if by_types else 1
        )
        tables = (
            _TABLES_HELD.get(kind, 0) * max(vocabulary - sample_types, 0) * settings.training.dimension * 4
        )
        # The cache keeps a second copy of the parse.
        yield Cost(
            name,
            time,
            disk * (1 + (kind == "parse")),
            (memory + tables) * (cores if kind in _BEAM_STAGES else 1),
        )
