"""The `evaluate` stage: every listed model and baseline on every listed task, and the analyses."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.evaluation import analyses
from phrasemill.evaluation.baselines.sif import Sif
from phrasemill.evaluation.benchmark_store import read_benchmarks
from phrasemill.evaluation.encoding_cost import sentences_of, timed_encoding
from phrasemill.evaluation.findings import SCORES, Findings, write_findings
from phrasemill.evaluation.loading import named_tasks
from phrasemill.evaluation.scoring import Row, score_with_means
from phrasemill.evaluation.tasks.method import Encoder
from phrasemill.evaluation.yardstick.stored import StoredEncoder
from phrasemill.model.folder import read_model
from phrasemill.model.model import Model, load
from phrasemill.records.tasks import TASKS
from phrasemill.settings.evaluation import EvaluationSettings
from phrasemill.settings.models import ModelLists
from phrasemill.settings.parsing import ParserSettings
from phrasemill.settings.peers import PEER_PREFIX
from phrasemill.settings.training import FinishingSettings
from phrasemill.workspace import layout

if TYPE_CHECKING:
    from phrasemill.evaluation.baselines.fasttext import FastTextSum


def run(
    lists: ModelLists,
    chosen: EvaluationSettings,
    finishing: FinishingSettings,
    parser: ParserSettings,
    held_out: float,
) -> None:
    tasks = named_tasks((name for name in TASKS if name in chosen.tasks), chosen.pairs)
    benchmarks = read_benchmarks(layout.BENCHMARKS)
    sentences = sentences_of(tasks.values(), benchmarks)
    # Timings differ from run to run, so they are taken only beside a yardstick's.
    speeds = _encoding_speeds(lists, sentences) if lists.yardsticks else {}
    rows = chain(
        _own_rows(lists, chosen),
        _sentence_rows(chosen, parser, held_out) if sentences or chosen.pairs else [],
        _peer_rows(lists, chosen, finishing),
    )
    scores, means = score_with_means(_announced(rows), tasks, benchmarks)

    lengths, remarks = None, []
    if "lengths" in chosen.analyses and {"cphrase", "cbow"} <= set(lists.models):
        lengths = analyses.compare_lengths(load(layout.WEIGHTS / "cphrase"), load(layout.WEIGHTS / "cbow"))
    elif "lengths" in chosen.analyses:
        remarks.append("Vector lengths are not compared: that needs cphrase and cbow in word_models.")
    neighbours: dict[str, dict[str, list[str]]] = {}
    if "neighbours" in chosen.analyses and chosen.neighbours_of:
        for name in [*lists.word_models, *lists.tree_models]:
            for query, words in analyses.nearest_words(
                load(layout.WEIGHTS / name), chosen.neighbours_of
            ).items():
                neighbours.setdefault(query, {})[name] = words
    example = analyses.example_sentence(open_dataset(layout.PARSED, schemas.PARSED))
    findings = Findings(
        tasks=scores,
        means=means,
        encoding_speeds=speeds,
        lengths=lengths,
        neighbours=neighbours,
        example=example,
        remarks=remarks,
    )
    write_findings(SCORES, findings)


def _own_rows(lists: ModelLists, chosen: EvaluationSettings) -> Iterator[Row]:
    with_sif = set(lists.models) - set(lists.phrase_models)
    for name in lists.models:
        for seed in [None, *(lists.extra_seeds if name in lists.word_models else [])]:
            model = load(layout.WEIGHTS / (name if seed is None else layout.seeded_name(name, seed)))
            yield Row(name, model, extra_seed=seed)
            if name in with_sif and "sif" in chosen.extra_rows:
                yield Row(f"{name}+sif", Sif(model), extra_seed=seed)


def _peer_rows(lists: ModelLists, chosen: EvaluationSettings, finishing: FinishingSettings) -> Iterator[Row]:
    for name in lists.peers:
        for suffix, model in _peer_encoders(name, finishing):
            yield Row(PEER_PREFIX + name + suffix, model)
            if "sif" in chosen.extra_rows:
                yield Row(f"{PEER_PREFIX}{name}{suffix}+sif", Sif(model))
    for yardstick in lists.yardsticks:
        yield Row(yardstick, _load_yardstick(yardstick), is_yardstick=True)


def _peer_encoders(name: str, finishing: FinishingSettings) -> Iterator[tuple[str, "Model | FastTextSum"]]:
    """A peer as gensim left it, and finished as Tree-FCT is."""
    from phrasemill.evaluation.baselines.fasttext import FastTextSum
    from phrasemill.training.finishing import finished_tensors

    saved = read_model(layout.WEIGHTS / (PEER_PREFIX + name))
    yield "", FastTextSum(saved) if name == "fasttext" else Model(saved)
    tensors = finished_tensors(saved.tensors, saved.vocabulary, finishing)
    yield "+finished", Model(replace(saved, tensors=tensors))


def _load_yardstick(name: str) -> StoredEncoder:
    return StoredEncoder(layout.WEIGHTS / name, read_vocabulary(layout.VOCABULARY))


def _encoding_speeds(lists: ModelLists, sentences: Sequence[str]) -> dict[str, float]:
    speeds = {name: timed_encoding(load(layout.WEIGHTS / name).encode, sentences)[1] for name in lists.models}
    speeds |= {name: _load_yardstick(name).sentences_per_cpu_second for name in lists.yardsticks}
    return {name: speed for name, speed in speeds.items() if speed}


def _sentence_rows(chosen: EvaluationSettings, parser: ParserSettings, held_out: float) -> Iterator[Row]:
    """These two load Numba, SciPy and the parser, so only when they are asked for."""
    extra_rows = chosen.extra_rows
    if "pv-dbow" in extra_rows:
        from phrasemill.evaluation.baselines.paragraph_vectors import ParagraphVectors

        yield Row("pv-dbow", ParagraphVectors(read_model(layout.WEIGHTS / "skipgram")), sentences_only=True)
    if "plf" in extra_rows:
        yield Row("plf", _train_plf(chosen, parser, held_out), sentences_only=True)


def _train_plf(chosen: EvaluationSettings, parser: ParserSettings, held_out: float) -> Encoder:
    from phrasemill.evaluation.baselines.plf.composition import LexicalFunctions
    from phrasemill.evaluation.baselines.plf.corpus import training_relations
    from phrasemill.evaluation.baselines.plf.space import build_space
    from phrasemill.parsing.parser import load_parser

    print("evaluate: counting words and phrases for plf", file=sys.stderr, flush=True)
    vocabulary, parsed = read_vocabulary(layout.VOCABULARY), open_dataset(layout.PARSED, schemas.PARSED)
    limits = held_out, chosen.plf_words
    space = build_space(lambda: training_relations(parsed, vocabulary.index, *limits), len(vocabulary))
    return LexicalFunctions(space, vocabulary, load_parser(layout.PARSER, parser).parse_tokens)


def _announced(rows: Iterator[Row]) -> Iterator[Row]:
    for row in rows:
        seed = "" if row.extra_seed is None else f", seed {row.extra_seed}"
        print(f"evaluate: scoring {row.name}{seed}", file=sys.stderr, flush=True)
        yield row
