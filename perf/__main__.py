"""`python -m perf [BENCHMARK]...` prints each figure and writes it to perf/results.json."""

import json
import sys
from dataclasses import asdict, replace
from importlib import import_module
from pathlib import Path

from perf.harness import Bench, Figure, machine
from perf.workspaces import make_workspace, run_stage
from phrasemill.errors import PhrasemillError
from phrasemill.runtime import environment
from phrasemill.storage.files import write_json

# `growth` is first because it must start its stages from a small process, and its parse serves the others.
BENCHMARKS = (
    "growth",
    "workspace",
    "training",
    "workers",
    "fct_step",
    "tree_fct",
    "supervised",
    "querying",
    "encoding",
    "searching",
    "matching",
    "serving",
    "light_tagger",
    "evaluating",
    "parsing",
    "fast_parser",
    "readers",
    "masking",
    "large_steps",
    "retraining",
    "weeks",
    "corpus_stages",
    "fixed_costs",
    "driver",
    "jobs",
    "synonyms",
)
_WORKSPACE_STAGES = (
    "parser,ingest,parse,vocabulary,shards,train skipgram,train cphrase,clusters,phrases,train-phrases fct-lm"
)


def _build_workspace(bench: Bench) -> list[Figure]:
    """The 10M words, parsed and with models, that the other benchmarks use."""
    cores = environment.available_cores()
    make_workspace(
        bench,
        bench.workspace,
        10_000_000,
        ["skipgram.epochs=2", "cphrase.epochs=1", f"training.workers={cores}"],
    )
    for stage in _WORKSPACE_STAGES.split(","):
        run_stage(bench, bench.workspace, stage, cores)
    return []


def _describe(figure: Figure) -> str:
    bound = f">= {figure.at_least:g}" if figure.at_least is not None else ""
    bound = f"<= {figure.at_most:.3g}" if figure.at_most is not None else bound
    details = ", ".join(f"{name} {value}" for name, value in figure.details.items())
    return f"{figure.name:<60}{figure.value:>9.2f}  {bound:<9}{'' if figure.met else 'MISSED':<8}{details}"


def _rounded(figure: Figure) -> Figure:
    details = {
        name: value if isinstance(value, str) else float(f"{value:.4g}")
        for name, value in figure.details.items()
    }
    return replace(figure, value=float(f"{figure.value:.4g}"), details=details)


def _record(benchmark: str, figures: list[Figure]) -> None:
    """Replace one benchmark's figures, and say which machine gave them."""
    path = Path(__file__).with_name("results.json")
    results = json.loads(path.read_bytes())["benchmarks"] if path.exists() else {}
    if figures:
        rows = [asdict(figure) | {"met": figure.met} for figure in figures]
        results[benchmark] = {"machine": machine(), "figures": rows}
    write_json(path, {"version": 1, "benchmarks": results})


def main(chosen: list[str]) -> None:
    if not (data := environment.data_mirror()):
        raise PhrasemillError(
            "PHRASEMILL_DATA", "it is not set", "docs/performance.md says what it must hold"
        )
    if unknown := set(chosen) - set(BENCHMARKS):
        raise PhrasemillError(min(unknown), "there is no such benchmark", f"use {', '.join(BENCHMARKS)}")
    chosen += ["parsing"] * ("readers" in chosen)
    scratch = environment.cache_folder() / "perf"
    scratch.mkdir(parents=True, exist_ok=True)
    bench, figures = Bench(data, scratch, scratch / "10M"), []
    for name in (name for name in BENCHMARKS if name in chosen or not chosen):
        measure = _build_workspace if name == "workspace" else import_module(f"perf.{name}").measure
        found = list(map(_rounded, measure(bench)))
        print("".join(f"{_describe(figure)}\n" for figure in found), end="", flush=True)
        figures += found
        _record(name, found)
    print("", *map(_describe, figures), sep="\n")
    if missed := sum(not figure.met for figure in figures):
        sys.exit(f"{missed} of the figures missed their targets")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except PhrasemillError as error:
        sys.exit(f"error: {error}")
