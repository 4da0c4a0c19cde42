"""The stages that train models, ours and those that they are measured against."""

from pathlib import Path
from typing import Any

from phrasemill.workspace import layout
from phrasemill.workspace.declaration import Call, Cost, Stage
from phrasemill.workspace.stages.corpus import HELD_OUT, WITH_SKIPGRAM

_SENTENCES = [layout.VOCABULARY, layout.SHARDS]
_SEEDED = layout.seeded_name("${item.model}", "${item.seed}")
_WORD_MODEL_COST = Cost("trainer", "vocabulary", tables=4)


def _trained(name: str) -> list[Path]:
    return [layout.WEIGHTS / name, layout.CURVES / f"{name}.csv"]


def _own_stage(model: str, **rest: Any) -> Stage:
    return Stage(
        settings={"own": f"own_models.{model}", **{key: key for key in ("training", "cphrase", "fct")}},
        outside={
            "the module's source": Call("training.own.source:source_digests", f"own_models.{model}.module")
        },
        reads=[*_SENTENCES, layout.CLUSTERS, layout.PHRASES, layout.WEIGHTS / "${fct.start}"],
        shapes_models=False,
        cost=Cost("trainer", "vocabulary", tables=8),
        **rest,
    )


STAGES = [
    Stage(
        name="train",
        description="Train a word model",
        function="training.word_stage:run",
        foreach="word_models",
        model="${item}",
        settings={"training": "training", "own": "${item}"},
        checks=[Call("training.checks:check_training", "training")],
        reads=_SENTENCES,
        writes=_trained("${item}"),
        warm=True,
        cost=_WORD_MODEL_COST,
    ),
    Stage(
        name="train-control",
        description="Train C-PHRASE without the parser's trees",
        function="training.word_stage:run",
        foreach="controls",
        model="${item}",
        settings={"training": "training", "own": "cphrase"},
        reads=_SENTENCES,
        writes=_trained("${item}"),
        warm=True,
        cost=_WORD_MODEL_COST,
    ),
    Stage(
        name="train-seed",
        description="Train a word model again with another seed",
        function="training.word_stage:run_with_seed",
        matrix={"model": "word_models", "seed": "extra_seeds"},
        model="${item.model}",
        settings={"training": "training", "own": "${item.model}"},
        reads=_SENTENCES,
        writes=_trained(_SEEDED),
        cost=_WORD_MODEL_COST,
    ),
    Stage(
        name="train-control-seed",
        description="Train a control again with another seed",
        function="training.word_stage:run_with_seed",
        matrix={"model": "controls", "seed": "extra_seeds"},
        model="${item.model}",
        settings={"training": "training", "own": "cphrase"},
        reads=_SENTENCES,
        writes=_trained(_SEEDED),
        cost=_WORD_MODEL_COST,
    ),
    Stage(
        name="train-dimension",
        description="Train FCT's word model again at another size",
        function="training.word_stage:run_at_dimension",
        foreach="extra_dimensions",
        model="${fct.start}",
        settings={"training": "training", "name": "fct.start", "own": "${fct.start}"},
        reads=_SENTENCES,
        writes=_trained(layout.resized_name("${fct.start}", "${item}")),
        cost=_WORD_MODEL_COST,
    ),
    Stage(
        name="clusters",
        description="Cluster the skip-gram vectors",
        function="pipeline.stages.clusters:run",
        when=WITH_SKIPGRAM,
        settings={"clusters": "clusters"},
        reads=[layout.WEIGHTS / "skipgram"],
        writes=[layout.CLUSTERS],
        warm=True,
        cost=Cost(output_grows_with="vocabulary", tables=1),
    ),
    Stage(
        name="train-phrases",
        description="Train a model of noun phrases, starting from a word model",
        function="training.phrase_stage:run",
        foreach="phrase_models",
        model="${item}",
        settings={"training": "training", "own": "fct"},
        reads=[layout.WEIGHTS / "${fct.start}", layout.CLUSTERS, layout.PHRASES],
        writes=_trained("${item}"),
        warm=True,
        cost=Cost("trainer", "vocabulary", tables=8),
    ),
    Stage(
        name="train-tree",
        description="Train Tree-FCT",
        function="training.tree_stage:run",
        foreach="tree_models",
        settings={"training": "training", "own": "tree_fct", "finishing": "finishing"},
        reads=[*_SENTENCES, layout.CLUSTERS],
        writes=_trained("${item}"),
        warm=True,
        cost=Cost("trainer", "vocabulary", tables=12),
    ),
    Stage(
        name="train-tree-seed",
        description="Train Tree-FCT again with another seed",
        function="training.tree_stage:run_with_seed",
        matrix={"model": "tree_models", "seed": "extra_seeds"},
        settings={"training": "training", "own": "tree_fct", "finishing": "finishing"},
        reads=[*_SENTENCES, layout.CLUSTERS],
        writes=_trained(_SEEDED),
        cost=Cost("trainer", "vocabulary", tables=12),
    ),
    _own_stage(
        "${item}",
        name="train-own",
        description="Train a composition module of your own",
        function="training.own.stage:run",
        foreach="own_models",
        checks=[Call("training.own.stage:check", "own_models.${item}", "training.dimension")],
        writes=_trained("${item}"),
    ),
    _own_stage(
        "${item.model}",
        name="train-own-seed",
        description="Train a module of your own again with another seed",
        function="training.own.stage:run_with_seed",
        matrix={"model": "own_models", "seed": "extra_seeds"},
        writes=_trained(_SEEDED),
    ),
    Stage(
        name="count",
        description="Make a baseline from counts",
        function="evaluation.baselines.dual_space:run",
        foreach="count_models",
        settings={"held_out": HELD_OUT},
        reads=[layout.PARSED, layout.VOCABULARY],
        writes=[layout.WEIGHTS / "${item}"],
    ),
    Stage(
        name="train-peer",
        description="Train one of gensim's models on the same tokens",
        function="training.peers:run",
        foreach="peers",
        settings={
            "own": "gensim.${item}",
            **{name: f"training.{name}" for name in ("dimension", "seed", "workers")},
        },
        checks=[Call("evaluation.peer_checks:check_peers")],
        reads=_SENTENCES,
        writes=[layout.WEIGHTS / layout.peer_name("${item}")],
        shapes_models=False,
        cost=Cost("trainer", "vocabulary"),
    ),
]
