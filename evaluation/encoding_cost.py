"""How fast a row encodes the benchmarks' sentences."""

import time
from collections.abc import Callable, Iterable, Sequence

from phrasemill.evaluation.items import Benchmarks
from phrasemill.evaluation.tasks.method import Vectors
from phrasemill.records.tasks import Task


def sentences_of(tasks: Iterable[Task], benchmarks: Benchmarks) -> list[str]:
    """Each distinct text of the sentence tasks."""
    names = {task.benchmark for task in tasks if task.level == "sentence"}
    return sorted({text for name in names for item in benchmarks.items.get(name, []) for text in item.texts})


def timed_encoding(
    encode: Callable[[Sequence[str]], Vectors], texts: Sequence[str]
) -> tuple[Vectors, float | None]:
    """The vectors, and the texts encoded in a second of CPU time, tokenising included."""
    started = time.process_time()
    vectors = encode(texts)
    seconds = time.process_time() - started
    return vectors, len(texts) / seconds if texts and seconds else None
