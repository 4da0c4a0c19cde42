"""The `evaluate` stage: every listed model and baseline on every listed task, and the analyses."""

import sys
from collections.abc import Iterable, Iterator, Sequence

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.datasets.not_run import why_not_run
from phrasemill.evaluation import analyses
from phrasemill.evaluation.benchmark_store import read_benchmarks
from phrasemill.evaluation.encoders import RowSetup, open_encoder, rows_of
from phrasemill.evaluation.encoding_cost import sentences_of, timed_encoding
from phrasemill.evaluation.findings import Findings, write_findings
from phrasemill.evaluation.loading import named_tasks
from phrasemill.evaluation.scoring import Row, score_with_means
from phrasemill.evaluation.trainings import read_trainings
from phrasemill.evaluation.yardstick.stored import StoredEncoder
from phrasemill.model.folder import read_settings
from phrasemill.records.models import LENGTHS_COMPARED, MODELS, THIS_RUN, ModelRecord
from phrasemill.records.tasks import TASKS
from phrasemill.settings.evaluation import BenchmarkSettings
from phrasemill.settings.models import ModelLists
from phrasemill.settings.parsing import ParserSettings
from phrasemill.settings.training import FinishingSettings
from phrasemill.workspace import layout


def run(
    lists: ModelLists,
    chosen: BenchmarkSettings,
    finishing: FinishingSettings,
    parser: ParserSettings,
    held_out: float,
) -> None:
    setup = RowSetup(chosen, finishing, parser, held_out, lists.extra_seeds)
    tasks = named_tasks((name for name in TASKS if name in chosen.tasks), chosen.pairs)
    benchmarks = read_benchmarks(layout.BENCHMARKS)
    sentences = sentences_of(tasks.values(), benchmarks)
    not_run = {name: reason for name in lists.models if (reason := why_not_run(name))}
    records = [one for one in (*lists.records, *chosen.records) if one.encoder and one.name not in not_run]
    records = [record for record in records if sentences or chosen.pairs or not record.sentences_only]
    records.sort(key=lambda record: record.family != THIS_RUN)
    scores, means = score_with_means(_announced_rows(records if tasks else [], setup), tasks, benchmarks)

    lengths, remarks = None, []
    if "lengths" in chosen.analyses and set(LENGTHS_COMPARED) <= set(lists.models):
        lengths = analyses.compare_lengths(*(open_encoder(MODELS[name], setup) for name in LENGTHS_COMPARED))
    elif "lengths" in chosen.analyses:
        needed = " and ".join(LENGTHS_COMPARED)
        remarks.append(f"Vector lengths are not compared: that needs {needed} in word_models.")
    findings = Findings(
        tasks=scores,
        means=means,
        # Timings differ from run to run, so they are taken only beside a yardstick's.
        encoding_speeds=_encoding_speeds(records, setup, sentences) if lists.yardsticks else {},
        lengths=lengths,
        neighbours=_neighbours(records, setup) if "neighbours" in chosen.analyses else {},
        example=analyses.example_sentence(open_dataset(layout.PARSED, schemas.PARSED)),
        remarks=remarks,
        not_run=not_run,
        teachers=_teachers(name for name in lists.models if name not in not_run),
        trainings=read_trainings(layout.WEIGHTS, records, lists.extra_seeds),
    )
    write_findings(layout.SCORES, findings)


def _teachers(models: Iterable[str]) -> dict[str, str | None]:
    infos = {name: read_settings(layout.WEIGHTS / name)["info"] for name in models}
    return {name: (info["teacher"] or {}).get("name") for name, info in infos.items() if "teacher" in info}


def _announced_rows(records: Sequence[ModelRecord], setup: RowSetup) -> Iterator[Row]:
    for row in (row for record in records for row in rows_of(record, setup)):
        seed = "" if row.extra_seed is None else f", seed {row.extra_seed}"
        print(f"evaluate: scoring {row.name}{seed}", file=sys.stderr, flush=True)
        yield row


def _encoding_speeds(
    records: Sequence[ModelRecord], setup: RowSetup, sentences: Sequence[str]
) -> dict[str, float]:
    speeds = {}
    for record in (record for record in records if record.is_packaged or not record.family.is_ranked):
        encoder = open_encoder(record, setup)
        if isinstance(encoder, StoredEncoder):
            speeds[record.name] = encoder.sentences_per_cpu_second
        else:
            speeds[record.name] = timed_encoding(encoder.encode, sentences)[1]
    return {name: speed for name, speed in speeds.items() if speed}


def _neighbours(records: Sequence[ModelRecord], setup: RowSetup) -> dict[str, dict[str, list[str]]]:
    found: dict[str, dict[str, list[str]]] = {}
    queries = setup.chosen.neighbours_of
    for record in (record for record in records if queries and record.has_neighbours):
        for query, words in analyses.nearest_words(open_encoder(record, setup), queries).items():
            found.setdefault(query, {})[record.name] = words
    return found
