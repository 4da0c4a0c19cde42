"""What the benchmarks share: their inputs, a clock and the form of a result."""

import platform
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from phrasemill.runtime import environment

_PACKAGES = ("torch", "numba", "numpy", "stanza", "apache-beam", "gensim")


@dataclass(frozen=True)
class Figure:
    """One measurement, usually a ratio of ours to a reference."""

    name: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    details: dict[str, float | str] = field(default_factory=dict)

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )


@dataclass
class Bench:
    data: Path  # the PHRASEMILL_DATA folder
    scratch: Path
    workspace: Path  # has the training corpus parsed, and models in data/weights
    parser_words_per_second: float = 0.0  # set by the parsing benchmark, which runs first


def machine() -> dict[str, object]:
    described = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    processor = described.partition("model name\t: ")[2].partition("\n")[0] or platform.machine()
    versions = {name: metadata.version(name) for name in _PACKAGES}
    return {
        "processor": processor,
        "cores": environment.available_cores(),
        "python": platform.python_version(),
        **versions,
    }


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started
