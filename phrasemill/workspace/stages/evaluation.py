"""The stages that score, tune and package the models, and report on them."""

from dataclasses import replace

from phrasemill.settings.evaluation import BenchmarkSettings, JobSettings
from phrasemill.settings.models import ModelLists
from phrasemill.settings.supervised import ExperimentSettings, TaskSettings
from phrasemill.workspace import layout
from phrasemill.workspace.declaration import Call, Cost, Part, Stage
from phrasemill.workspace.stages.corpus import HELD_OUT, WITH_SKIPGRAM

_LISTS = Part("", ModelLists)
_TUNED_TASKS = Part("supervised", TaskSettings)
_JOBS = Part("evaluation", JobSettings)
_MANIFEST = "manifest.json"

_SUPERVISED = Stage(
    name="supervised",
    description="Train and score every listed row on one task",
    function="evaluation.tuned.stage:run",
    foreach="supervised.tasks",
    settings={
        "chosen": Part("supervised", ExperimentSettings),
        "word_model": "fct.start",
        "dimension": "training.dimension",
        "extra_dimensions": "extra_dimensions",
        "language_model_negatives": "fct.negatives",
        "seed": "training.seed",
        "own_models": "own_models",
    },
    reads=[
        layout.SUPERVISED_INPUTS / "models.json",
        layout.PAIRS / "${item}",
        layout.CLUSTERS,
        layout.PHRASES,
    ],
    writes=[layout.SUPERVISED / "${item}"],
    cost=Cost(tables=8),
)

STAGES = [
    Stage(
        name="benchmarks",
        description="Fetch the benchmarks and the jobs' teacher, trying again what could not be reached",
        function="evaluation.prepare:run",
        settings={
            "tasks": "evaluation.tasks",
            "pairs": "evaluation.pairs",
            "chosen": _JOBS,
            "teacher": "domain.teacher",
        },
        checks=[Call("evaluation.prepare:check_pairs", "evaluation.pairs")],
        outside={"domain.teacher": Call("teacher:folder_digest", "domain.teacher")},
        writes=[layout.BENCHMARKS, layout.JOB_TEACHER],
        retries=[Call("evaluation.retrying:benchmarks"), Call("evaluation.retrying:job_teacher")],
        shapes_models=False,
    ),
    Stage(
        name="yardstick",
        description="Encode the benchmarks' texts with a transformer",
        function="evaluation.yardstick.stage:run",
        foreach="yardsticks",
        settings={"own": "${item}", "task_names": "evaluation.tasks", "pairs": "evaluation.pairs"},
        outside={"minilm.source": Call("evaluation.peer_checks:yardstick_fingerprint", "${item}.source")},
        reads=[layout.BENCHMARKS, layout.VOCABULARY],
        writes=[layout.WEIGHTS / "${item}"],
        shapes_models=False,
    ),
    Stage(
        name="perplexity",
        description="Score phrase models on held-out documents",
        function="evaluation.perplexity:run",
        when=WITH_SKIPGRAM,
        settings={"word_model": "fct.start", "lists": _LISTS},
        reads=[layout.WEIGHTS, layout.PHRASES],
        writes=[layout.PERPLEXITY],
        shapes_models=False,
        cost=Cost(tables=3),
    ),
    Stage(
        name="supervised-inputs",
        description="Fetch the supervised tasks, trying again those not reached, and note what they use",
        function="evaluation.tuned.inputs:run",
        when=WITH_SKIPGRAM,
        settings={"chosen": "supervised", "lists": _LISTS, "word_model": "fct.start"},
        reads=[layout.WEIGHTS],
        writes=[layout.SUPERVISED_INPUTS],
        retries=[Call("evaluation.retrying:supervised_files")],
        cached=False,
    ),
    Stage(
        name="pairs",
        description="Read, tag and split the supervised tasks",
        function="evaluation.tuned.prepare:run",
        when=WITH_SKIPGRAM,
        settings={"chosen": _TUNED_TASKS, "candidates": "supervised.candidates", "parser": "parser"},
        checks=[Call("evaluation.tuned.prepare:check_own_pairs", "supervised.pairs")],
        reads=[layout.SUPERVISED_INPUTS / "files.json", layout.PARSER, layout.PHRASES, layout.VOCABULARY],
        writes=[layout.PAIRS],
    ),
    _SUPERVISED,
    replace(
        _SUPERVISED,
        name="tune",
        description="Train and score every listed row on a file of your own pairs, and keep the best",
        foreach="supervised.pairs",
    ),
    Stage(
        name="variants",
        description="Save each word model again with SIF or finishing",
        function="training.variants:run",
        when="reads_shards",
        settings={"lists": _LISTS, "extra_rows": "evaluation.extra_rows", "finishing": "finishing"},
        reads=[layout.WEIGHTS],
        writes=[layout.VARIANTS],
        shapes_models=False,
        cost=Cost(output_grows_with="vocabulary", tables=8),
    ),
    Stage(
        name="evaluate",
        description="Score the listed models on the benchmarks",
        function="evaluation.evaluate:run",
        settings={
            "lists": _LISTS,
            "chosen": Part("evaluation", BenchmarkSettings),
            "finishing": "finishing",
            "parser": "parser",
            "held_out": HELD_OUT,
        },
        reads=[
            layout.WEIGHTS,
            layout.VARIANTS,
            layout.BENCHMARKS,
            layout.PARSER,
            layout.PARSED,
            layout.VOCABULARY,
        ],
        writes=[layout.SCORES],
        shapes_models=False,
        cost=Cost(tables=5),
    ),
    Stage(
        name="jobs",
        description="Score the models and the baselines on your own matching and search jobs",
        function="evaluation.jobs.stage:run",
        settings={
            "lists": _LISTS,
            "chosen": _JOBS,
            "pairs": "supervised.pairs",
            "device": "training.device",
            "bfloat16": "domain.bfloat16",
        },
        checks=[Call("evaluation.jobs.checks:check_files", "evaluation", "corpus")],
        outside={
            "evaluation.search": Call("evaluation.jobs.search_files:search_fingerprint", "evaluation.search")
        },
        reads=[layout.WEIGHTS, layout.SUPERVISED, layout.INVENTORY, layout.JOB_TEACHER],
        writes=[layout.JOBS],
        shapes_models=False,
        cost=Cost(tables=2),
    ),
    Stage(
        name="package",
        description="Give each model its phrase inventory and its card",
        function="package_stage:run",
        settings={
            "lists": _LISTS,
            "extra_rows": "evaluation.extra_rows",
            "pairs": "supervised.pairs",
            "sources": "corpus.sources",
            "parser_models": "parser.models",
            "vocabulary": "vocabulary",
        },
        reads=[
            layout.PARSED / _MANIFEST,
            layout.WEIGHTS,
            layout.VARIANTS,
            layout.INVENTORY,
            layout.SUPERVISED,
            layout.SCORES,
            layout.JOBS,
        ],
        writes=[layout.MODELS],
        cost=Cost(output_grows_with="vocabulary", tables=2),
    ),
    Stage(
        name="report",
        description="Write the metrics, the tables and the report",
        function="evaluation.report.stage:run",
        settings={"lists": _LISTS, "supervised": _TUNED_TASKS},
        reads=[
            *(folder / _MANIFEST for folder in (layout.DOCUMENTS, layout.PARSED, layout.VOCABULARY)),
            layout.SUPERVISED,
            layout.SCORES,
            layout.JOBS,
            layout.PERPLEXITY,
            layout.CURVES,
        ],
        writes=[layout.RESULTS / "tables", layout.RESULTS / "report.html"],
        metrics=[layout.RESULTS / "metrics.json"],
        shapes_models=False,
    ),
]
