"""From trial runs on two small samples to the whole corpus."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from phrasemill.cli.estimating.sample import Sample
from phrasemill.cli.estimating.trial import peak_bytes
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.errors import PhrasemillError
from phrasemill.runtime import environment
from phrasemill.settings import Settings
from phrasemill.settings.file import render_settings
from phrasemill.settings.keys import value_at, with_paths
from phrasemill.settings.section import Section
from phrasemill.storage.files import write_text
from phrasemill.training.own.source import source_digests
from phrasemill.workspace import layout
from phrasemill.workspace.stages import planned_jobs, with_their_inputs

# Heaps' law, fitted to Wikipedia: types grow as tokens ** 0.62, and a share of them reaches min_count.
_HEAPS_EXPONENT, _HEAPS_SHARE = 0.62, 0.6
# For the teacher: a word's share of a corpus's distinct texts, or the word alone, has about so many pieces.
_PIECES_PER_WORD = 4
_TRIAL_LESSONS = {"teacher_pieces": 20_000, "max_words": 1_000}


@dataclass(frozen=True)
class Cost:
    stage: str
    seconds: float
    disk_bytes: float
    memory_bytes: float


def _from_anywhere(_key: str, name: str) -> str:
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path raises for `~x`)
    return str(path.absolute()) if path.exists() else name


def _trial_settings(settings: Settings, corpus_words: int) -> Settings:
    """Every word of a small sample stays in, and outside files are found from elsewhere."""
    sized = {key: value.sized_for(corpus_words) for key, value in settings if isinstance(value, Section)}
    values = with_paths(settings.model_copy(update=sized), _from_anywhere).model_dump()
    values["vocabulary"]["min_count"] = 1
    values["warm_start"]["release"] = None
    values["clusters"]["count"] = min(settings.clusters.count, 10)
    values["domain"] |= {key: min(values["domain"][key], most) for key, most in _TRIAL_LESSONS.items()}
    return Settings.model_validate(values)


def _link_own_code(settings: Settings, workspace: Path) -> None:
    """Not copies: one process tries a stage in both workspaces, and can import a name from one file only."""
    for file in {file for own in settings.own_models.values() for file in source_digests(own.module)}:
        (workspace / file).parent.mkdir(parents=True, exist_ok=True)
        (workspace / file).symlink_to(Path(file).resolve())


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


def _teachers_scale(settings: Settings, trial: Path, words: int, vocabulary: float) -> float:
    """How many times the trial's reading the teacher will do."""
    read = open_dataset(trial / layout.LESSONS, schemas.LESSONS).manifest.counts.get(schemas.TEACHER_PIECES)
    texts = min(settings.domain.teacher_pieces, _PIECES_PER_WORD * words)
    rows = _PIECES_PER_WORD * min(settings.domain.max_words, vocabulary)
    return 1 + max(texts + rows - _TRIAL_LESSONS["teacher_pieces"], 0) / read if read else 1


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
        _link_own_code(settings, workspace)
    words, workers = sample.corpus_words, environment.beam_workers()
    reading = (
        sample.reading_seconds_per_word * words / workers,
        _size(large, [layout.DOCUMENTS]) * words / many,
    )
    yield Cost("ingest", *reading, peak_bytes() * workers)

    sample_types = vocabulary = 1.0
    jobs = planned_jobs(settings)
    needed = with_their_inputs(jobs, lambda job: job.stage.cost.engine is not None)
    for job in jobs:
        cost = job.stage.cost
        if layout.DOCUMENTS in job.writes:
            continue
        # The first run pays for imports and compiling; the other two differ by the cost of words.
        grows = cost.engine in ("beam", "trainer")
        runs = [small, small, large] if grows else [small, large] if job in needed else [large]
        seconds, memory = _try_stage([job.stage.name, *job.items], runs)
        if layout.VOCABULARY in job.writes:
            sample_types = open_dataset(large / layout.VOCABULARY, schemas.VOCABULARY).manifest.counts["rows"]
            growth = (words / many / settings.vocabulary.min_count) ** _HEAPS_EXPONENT
            vocabulary = min(_HEAPS_SHARE * sample_types * growth, settings.vocabulary.max_words)

        is_beam = cost.engine in ("beam", "teacher")
        cores = workers if is_beam else settings.training.workers
        time = seconds[0]
        if grows:
            read = min(words, value_at(settings, cost.most_words)) if cost.most_words else words
            time += max(seconds[2] - seconds[1], 0) / max(many - few, 1) * read / cores
        scale = {"words": words / many, "vocabulary": vocabulary / sample_types, None: 1}
        # The cache keeps a second copy of the parse.
        disk = _size(large, job.writes) * scale[cost.output_grows_with] * (1 + (layout.PARSED in job.writes))
        if cost.engine == "teacher":
            times = _teachers_scale(settings, large, words, vocabulary)
            time, disk = max(time - seconds[1], 0) + seconds[1] * times / cores, 2 * disk * times
        tables = cost.tables * max(vocabulary - sample_types, 0) * settings.training.dimension * 4
        yield Cost(job.name, time, disk, (memory + tables) * (cores if is_beam else 1))
