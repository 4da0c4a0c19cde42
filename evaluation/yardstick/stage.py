"""The `yardstick` stage: encode every text that the listed tasks read, and time the sentences."""

import sys

import numpy as np

from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.evaluation.benchmark_store import read_benchmarks
from phrasemill.evaluation.encoding_cost import sentences_of, timed_encoding
from phrasemill.evaluation.loading import named_tasks
from phrasemill.evaluation.tasks import method_of
from phrasemill.evaluation.yardstick.stored import write_vectors
from phrasemill.settings.peers import MinilmSettings
from phrasemill.teacher import Teacher, find_teacher
from phrasemill.workspace import layout


def run(name: str, *, own: MinilmSettings, task_names: list[str], pairs: dict[str, str]) -> None:
    benchmarks, words = read_benchmarks(layout.BENCHMARKS), read_vocabulary(layout.VOCABULARY).words
    tasks = [task for task in named_tasks(task_names, pairs).values() if task.benchmark in benchmarks.items]
    sentences, others = sentences_of(tasks, benchmarks), set[str]()
    for task in tasks:
        others.update(text for item in benchmarks.items[task.benchmark] for text in item.texts)
        method = method_of(task)
        others.update(words if method.reads_vocabulary else words[: method.candidates])
    rest = sorted(others.difference(sentences))

    transformer = Teacher(find_teacher(own.source, "minilm.source").folder, bfloat16=False)
    print(
        f"{name}: encoding {len(sentences):,} sentences and {len(rest):,} words and phrases", file=sys.stderr
    )
    vectors, speed = timed_encoding(transformer.encode, sentences)
    vectors = np.concatenate([vectors, transformer.encode(rest)])
    write_vectors(layout.WEIGHTS / name, [*sentences, *rest], vectors, speed)
