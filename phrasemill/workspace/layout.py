"""Where each stage's output lies, relative to the workspace."""

from pathlib import Path

PARAMS = Path("params.yaml")
DVC_FILE = Path("dvc.yaml")
# What holds for this copy of the workspace only. Git ignores it.
STATE = Path(".dvc/tmp/phrasemill")
# DVC deletes a stage's outputs before it runs, so nothing of the user's may lie in these.
OWNED = ("data", "models", "results")
FINGERPRINTS = Path("data/fingerprints")
PARSER = Path("data/parser")
DOCUMENTS = Path("data/documents")
PARSED = Path("data/parsed")
VOCABULARY = Path("data/vocabulary")
SHARDS = Path("data/shards")
CLUSTERS = Path("data/clusters")
PHRASES = Path("data/phrases")
INVENTORY = Path("data/inventory")
TEACHER = Path("data/domain/teacher.json")
DOMAIN_SYNONYMS = Path("data/domain/synonyms")
ROWS = Path("data/domain/rows")
LESSONS = Path("data/domain/lessons")
TAUGHT = Path("data/domain/taught")
RELATIONS = INVENTORY / "relations"
WEIGHTS = Path("data/weights")
VARIANTS = Path("data/variants")
BENCHMARKS = Path("data/benchmarks")
JOB_TEACHER = Path("data/job-teacher.json")
PAIRS = Path("data/pairs")
SUPERVISED = Path("data/supervised")
SUPERVISED_INPUTS = SUPERVISED / "inputs"
RESULTS = Path("results")
SCORES = RESULTS / "scores"
JOBS = RESULTS / "jobs"
CURVES = RESULTS / "curves"
PERPLEXITY = RESULTS / "perplexity.json"
MODELS = Path("models")
# Written by `retrain`, and no stage's output.
RELEASES = Path("releases")


def seeded_name(model: str, seed: int | str) -> str:
    """The folder in `data/weights` of a word model trained with one of the extra seeds."""
    return f"{model}-seed{seed}"


def resized_name(model: str, dimension: int | str) -> str:
    """The folder in `data/weights` of a word model trained at one of the extra dimensions."""
    return f"{model}-d{dimension}"


def peer_name(model: str) -> str:
    """The row, and the folder in `data/weights`, of one of gensim's models."""
    return f"gensim-{model}"
