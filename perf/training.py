"""Our word models against gensim's, with the same tokens and settings: CPU time to the same MEN dev."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from perf.harness import Bench, Figure
from perf.score_by_time import Point, plot, race
from perf.word_runs import Run, run_gensim, run_ours
from perf.workspaces import make_workspace, run_stage
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import MANIFEST, open_dataset
from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.runtime import environment
from phrasemill.storage.files import write_text
from phrasemill.training.peers import write_tokens
from phrasemill.workspace import layout

_WORDS, _PASSES = 4_000_000, (1, 2, 4)
_RATES = {"skipgram": 0.05, "cbow": 0.1, "cphrase": 0.025}  # these suit a small corpus; both sides use them
_PLOT = Path(__file__).parents[1] / "docs/score-by-time.svg"
# Each of ours with gensim's model that it races, and the least speed ratio and lead in score that it aims at.
_RACES = {"skipgram": ("skipgram", 5, 0), "cbow": ("cbow", 1.2, -1), "cphrase": ("skipgram", 2, 0)}


def _workspace(bench: Bench) -> Path:
    """Made once. It is smaller than the other benchmarks', because gensim's skip-gram is slow."""
    folder = bench.scratch / "4M"
    if not (folder / layout.SHARDS / MANIFEST).exists():
        make_workspace(bench, folder, _WORDS)
        for stage in ("parser", "ingest", "parse", "vocabulary", "shards"):
            run_stage(bench, folder, stage, environment.available_cores())
    return folder


def _curve(run: Callable[[str, Mapping[str, float]], Run], name: str) -> list[Point]:
    shared = {"window": 5, "negatives": 5, "subsample": 1e-4, "learning_rate": _RATES[name]}
    runs = {passes: run(name, shared | {"epochs": passes}) for passes in _PASSES}
    return [Point(passes, one.cpu_seconds, one.men) for passes, one in runs.items()]


def measure(bench: Bench) -> list[Figure]:
    workspace = _workspace(bench)
    shards = open_dataset(workspace / layout.SHARDS, schemas.SHARDS)
    vocabulary = read_vocabulary(workspace / layout.VOCABULARY)
    write_tokens(shards, vocabulary, tokens := bench.scratch / "tokens.txt")
    ours = {name: _curve(partial(run_ours, shards, vocabulary), name) for name in _RACES}
    gensims = {name: _curve(partial(run_gensim, tokens, vocabulary), name) for name in ("skipgram", "cbow")}
    millions = shards.manifest.counts["words"] / 1e6
    write_text(_PLOT, plot(ours, gensims, f"{millions:.1f}M tokens. The numbers are passes"))

    figures = [Figure("training tokens, millions", millions)]
    for name, (peer, least_speed, least_lead) in _RACES.items():
        score, seconds, peer_seconds = race(ours[name], gensims[peer])
        lead = ours[name][-1].score - gensims[peer][-1].score
        figures += [
            Figure(
                f"{name} speed to the same score over gensim's {peer}",
                peer_seconds / seconds,
                least_speed,
                details={"MEN dev": score, "our CPU seconds": seconds, "gensim's": peer_seconds},
            ),
            Figure(f"{name} MEN dev less gensim's {peer}, {_PASSES[-1]} passes", lead, least_lead),
        ]
    return figures + [
        Figure(f"{owner} {name} MEN dev, passes: {passes}", score, details={"CPU seconds": seconds})
        for owner, curves in (("our", ours), ("gensim's", gensims))
        for name, curve in curves.items()
        for passes, seconds, score in curve
    ]
