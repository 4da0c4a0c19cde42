"""The stages of `dvc.yaml` and the module that does each.

A stage's module has `run(settings, *arguments)`, which works in the current folder. The stage's code
fingerprint covers that module and everything of ours that it imports.
"""

STAGES = {
    "parser": "phrasemill.parsing.install",
    "ingest": "phrasemill.pipeline.stages.ingest",
    "parse": "phrasemill.pipeline.stages.parse",
    "vocabulary": "phrasemill.pipeline.stages.vocabulary",
    "shards": "phrasemill.pipeline.stages.shards",
    "train": "phrasemill.training.word_stage",
    "train-dimension": "phrasemill.training.dimension_stage",
    "clusters": "phrasemill.pipeline.stages.clusters",
    "phrases": "phrasemill.pipeline.stages.phrases",
    "train-phrases": "phrasemill.training.phrase_stage",
    "train-tree": "phrasemill.training.tree_stage",
    "perplexity": "phrasemill.evaluation.perplexity",
    "dual-space": "phrasemill.evaluation.baselines.dual_space",
    "supervised-inputs": "phrasemill.evaluation.supervised.inputs",
    "pairs": "phrasemill.evaluation.supervised.prepare",
    "supervised": "phrasemill.evaluation.supervised.stage",
    "inventory": "phrasemill.pipeline.stages.inventory",
    "benchmarks": "phrasemill.evaluation.prepare",
    "train-peer": "phrasemill.training.peers",
    "yardstick": "phrasemill.evaluation.yardstick.stage",
    "evaluate": "phrasemill.evaluation.evaluate",
    "report": "phrasemill.evaluation.report.stage",
    "package": "phrasemill.evaluation.package",
}
