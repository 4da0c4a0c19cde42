"""Importing large libraries in less time."""

import gc
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from phrasemill.runtime import environment

# Beam imports these if it can. They take half of its time to load, and no job on this machine uses them.
_BEAM_CONNECTORS = (
    "apache_beam.io.aws",
    "apache_beam.io.azure",
    "apache_beam.io.gcp.bigquery",
    "apache_beam.io.gcp.gcsfilesystem",
    "apache_beam.io.hadoopfilesystem",
    "bson",
    "google.cloud.dataflow",
)


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many lasting objects, which the collector would scan over and over."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def hidden_modules(names: Collection[str]) -> Iterator[None]:
    """Within the block, those that are not yet loaded seem not to be installed."""
    hidden = set(names) - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]


@contextmanager
def starting_up() -> Iterator[None]:
    """Around the imports of a stage or a worker. Not for a library call, which shares its process."""
    with collector_paused(), hidden_modules(() if environment.beam_runner() else _BEAM_CONNECTORS):
        yield
        gc.freeze()
