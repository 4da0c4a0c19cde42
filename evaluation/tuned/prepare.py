"""The `pairs` stage: every listed task and file of the user's, tagged and split, in `data/pairs`."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from phrasemill.datasets import catalogue, schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.evaluation.benchmarks.own_pairs import read_own_pairs
from phrasemill.evaluation.benchmarks.ppdb import read_pack
from phrasemill.evaluation.rated_pairs import read_pairs_to_learn
from phrasemill.evaluation.tuned.inputs import NOT_REACHED
from phrasemill.records import code_of
from phrasemill.records.tasks import TUNED_TASKS
from phrasemill.settings.parsing import ParserSettings
from phrasemill.settings.supervised import MAIN_CANDIDATES, TaskSettings
from phrasemill.text.trees import Sentence
from phrasemill.training.supervised.pairs import (
    CANDIDATES,
    Pairs,
    Record,
    Tagged,
    write_not_run,
    write_pairs,
)
from phrasemill.workspace import layout

if TYPE_CHECKING:
    from phrasemill.parsing.parser import Parser


class _Preparer:
    """Loads the parser, and counts the corpus's phrases, only if a task needs it."""

    def __init__(self, chosen: TaskSettings, candidates: Sequence[int], parser: ParserSettings) -> None:
        self._chosen, self._candidate_counts, self._parser_settings = chosen, candidates, parser

    @cached_property
    def _parser(self) -> "Parser":
        from phrasemill.parsing.parser import load_parser

        return load_parser(layout.PARSER, self._parser_settings)

    def _parse(self, texts: Sequence[Sequence[str]]) -> list[Sentence]:
        return self._parser.parse_tokens(texts)

    @cached_property
    def _candidates(self) -> list[Record]:
        from phrasemill.pipeline.common_phrases import common_phrases

        limit = max([MAIN_CANDIDATES, *self._candidate_counts])
        table = common_phrases(open_dataset(layout.PHRASES, schemas.PHRASES), limit)
        words = read_vocabulary(layout.VOCABULARY).words
        return [
            Record(
                (
                    Tagged(
                        " ".join(words[int(code)] for code in row["words"].split()), row["tags"], row["head"]
                    ),
                )
            )
            for row in table.to_pylist()
        ]

    def prepare(self, name: str) -> Pairs:
        chosen = self._chosen
        if name in chosen.pairs:
            pairs = read_own_pairs(Path(chosen.pairs[name]).expanduser(), self._parse)
        elif name == "ppdb-ngram" and chosen.ppdb_pack:
            pairs = read_pack(Path(chosen.ppdb_pack).expanduser(), self._parse)
        else:
            source = TUNED_TASKS[name].source
            paths = (catalogue.fetch(catalogue.entries()[file]) for file in source.files)
            pairs = code_of(source.reader)(self._parse, *paths)
        if pairs.kind == "phrases":
            pairs.splits[CANDIDATES] = self._candidates
        return pairs


def check_own_pairs(files: Mapping[str, str]) -> None:
    """A fault in one should not wait for the parse."""
    for name in files.values():
        read_pairs_to_learn(Path(name).expanduser())


def run(chosen: TaskSettings, candidates: Sequence[int], parser: ParserSettings) -> None:
    not_reached, preparer = json.loads(NOT_REACHED.read_bytes()), _Preparer(chosen, candidates, parser)
    layout.PAIRS.mkdir(parents=True, exist_ok=True)
    for name in chosen.all_tasks:
        if name in not_reached:
            write_not_run(layout.PAIRS / name, not_reached[name])
        else:
            print(name, write_pairs(layout.PAIRS / name, preparer.prepare(name)).summary())
