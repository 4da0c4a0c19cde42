"""`phrasemill serve` under 50 clients for a minute, across a promotion and a rollback."""

import asyncio
import itertools
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from typing import Any

import aiohttp
import psutil

import phrasemill
from perf.harness import Bench, Figure
from perf.searching import passages
from phrasemill.retraining.record import Release
from phrasemill.runtime import environment
from phrasemill.search.indexing import update_index
from phrasemill.storage.files import write_json, write_text
from phrasemill.workspace import layout
from phrasemill.workspace.lineage import RECORD

CLIENTS, SECONDS = 50, 60
DOCUMENTS, NAMES = 10_000, 10_000
# The run has six equal parts, and these are current in them.
SCHEDULE = ("v1", "v1", "v2", "v2", "v1", "v1")


@dataclass
class Tally:
    latencies: list[float] = field(default_factory=list)
    delays: list[float] = field(default_factory=list)  # from each switch to the new release's first answer
    failures: int = 0
    megabytes: list[list[float]] = field(default_factory=list)  # for each part of the run


def measure(bench: Bench) -> list[Figure]:
    return load_test(bench.workspace / layout.WEIGHTS / "fct-lm", bench.data, SECONDS)


def load_test(model: Path, data: Path, seconds: float) -> list[Figure]:
    texts = [*itertools.islice(passages(data / "corpus"), DOCUMENTS)]
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _prepare(folder, model, texts)
        arguments = ["serve", "current", "--index", "index", "--dictionary", "names.txt", "--port", "0"]
        command = [sys.executable, "-c", "from phrasemill.cli.main import main; main()", *arguments]
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
            try:
                address = next(line for line in server.stderr or [] if line.startswith("serving")).split()[-1]
                process = psutil.Process(server.pid)
                idle = sum(process.cpu_times()[:2])
                tally = asyncio.run(_load(address, _requests(texts), folder, process, seconds))
                cpu_seconds = sum(process.cpu_times()[:2]) - idle
            finally:
                server.terminate()
    answered, memory = len(tally.latencies), [median(part) for part in tally.megabytes]
    percentiles = quantiles(tally.latencies, n=100)
    speed: dict[str, float | str] = {
        "model": repr(phrasemill.load(model, mmap=True)),
        "requests a CPU-second of the server": answered / cpu_seconds,
        "median milliseconds": 1000 * percentiles[49],
        "99th percentile": 1000 * percentiles[98],
    }
    sizes: dict[str, float | str] = {
        "megabytes in each sixth": " ".join(f"{size:.0f}" for size in memory),
        "peak": max(map(max, tally.megabytes)),
    }
    delays: dict[str, float | str] = {
        "seconds until each": " ".join(f"{delay:.1f}" for delay in tally.delays)
    }
    return [
        Figure(f"serving, requests a second to {CLIENTS} clients", answered / seconds, details=speed),
        Figure("serving, failed requests", tally.failures, at_most=0, details={"answered": answered}),
        Figure("serving, switches of release that were followed", len(tally.delays), 2, details=delays),
        Figure("serving, memory at the end over that before", memory[-1] / memory[1], None, 1.15, sizes),
    ]


def _prepare(folder: Path, model: Path, texts: Sequence[str]) -> None:
    """Both releases hold the same model, which costs the server as much to load as a new one."""
    for name in set(SCHEDULE):
        shutil.copytree(model, folder / name / layout.MODELS / model.name)
        release = Release(
            name=name,
            created="2000-01-01T00:00:00Z",
            corpus={},
            outside={},
            previous=None,
            start=None,
            base="v1",
        )
        write_json(folder / name / RECORD, release.model_dump(mode="json"))
    (folder / "current").symlink_to(SCHEDULE[0])
    update_index(folder / "index", model, ((str(row), text) for row, text in enumerate(texts)))
    names = (" ".join(filter(str.isalpha, text.split()[5:9])) for text in texts[:NAMES])
    write_text(folder / "names.txt", "\n".join(names))


def _requests(texts: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Half are embeddings of a 50-word passage."""
    for text in itertools.cycle(texts):
        words = text.split()
        phrase, query = " ".join(words[20:23])[:100], " ".join(words[30:38])
        others: list[tuple[str, dict[str, Any]]] = [
            ("similar", {"text": phrase}),
            ("explain", {"text": phrase}),
            ("match", {"terms": [phrase]}),
            ("search", {"query": query}),
        ]
        for other in others:
            yield "embeddings", {"input": text, "encoding_format": "base64"}
            yield other


async def _load(
    address: str, requests: Iterator[tuple[str, dict[str, Any]]], folder: Path, server: Any, seconds: float
) -> Tally:
    tally, started = Tally(), time.perf_counter()
    awaited: dict[str, float] = {}  # the release that has become current, and when

    async def ask(session: aiohttp.ClientSession) -> None:
        while (sent := time.perf_counter()) < started + seconds:
            route, body = next(requests)
            try:
                async with session.post(f"/v1/{route}", json=body, raise_for_status=True) as response:
                    release = (await response.json())["release"]
            except (aiohttp.ClientError, TimeoutError):
                tally.failures += 1
            else:
                tally.latencies.append(time.perf_counter() - sent)
                if release in awaited:
                    tally.delays.append(time.perf_counter() - awaited.pop(release))

    async def switch_and_watch() -> None:
        for part, release in enumerate(SCHEDULE, start=1):
            if (folder / "current").readlink().name != release:
                (folder / "next").symlink_to(release)
                (folder / "next").replace(folder / "current")
                awaited[release] = time.perf_counter()
            tally.megabytes.append([])
            while time.perf_counter() < started + seconds * part / len(SCHEDULE):
                tally.megabytes[-1].append(server.memory_info().rss / 1e6)
                await asyncio.sleep(0.1)

    async with aiohttp.ClientSession(address, timeout=aiohttp.ClientTimeout(30)) as session:
        await asyncio.gather(switch_and_watch(), *(ask(session) for _ in range(CLIENTS)))
    return tally


if __name__ == "__main__":
    # `python -m perf.serving MODEL [SECONDS]` tries any model, and records nothing.
    length = float(sys.argv[2]) if len(sys.argv) > 2 else SECONDS
    for figure in load_test(Path(sys.argv[1]), environment.data_mirror() or Path(), length):
        print(f"{figure.name}: {figure.value:.2f}", figure.details)
