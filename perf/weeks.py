"""Ten weeks of medical text under the default gate, then three mishaps and a fresh release.

It goes on where it stopped. Delete `perf/weeks` in the cache to start again.
"""

import codecs
import json
import lzma
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, chdir, contextmanager, nullcontext
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from typing import Any

import numpy as np

import phrasemill
from perf.harness import Bench, Figure
from phrasemill.cli import fingerprint
from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.findings import Findings, write_findings
from phrasemill.pipeline.sources.fingerprint import refresh_corpus
from phrasemill.retraining import store
from phrasemill.retraining.run import retrain
from phrasemill.settings.file import load_settings, render_settings
from phrasemill.settings.pinning import pin
from phrasemill.settings.profiles import profile_settings
from phrasemill.storage.files import write_json, write_text
from phrasemill.workspace import layout
from phrasemill.workspace.dvc_file import new_dvc_file
from phrasemill.workspace.running import run_stage
from phrasemill.workspace.stages import planned_jobs, with_their_inputs

WORDS, GROWTH, WEEKS = 150_000, 0.1, 10
SETTINGS = ["parser.models=fast", "supervised.tasks=[]", "domain_models=[]"]
_CORPUS, _OUTCOMES = Path("corpus"), Path("outcomes.json")
_OPENING_WORDS = 150


def _articles(bench: Bench, number: int) -> list[str]:
    with lzma.open(
        bench.data / f"jobs/text_biomed/pmc-{number:02}.jsonl.xz", "rt", encoding="utf-8"
    ) as lines:
        return [json.loads(line)["text"] for line in lines]


def _deliveries(articles: list[str]) -> Iterator[list[str]]:
    """Whole articles in their published order: the first corpus, and then each week's."""
    totals = np.cumsum([len(text.split()) for text in articles])
    ends = totals.searchsorted(WORDS * (1 + GROWTH) ** np.arange(WEEKS + 2)) + 1
    return (articles[start:end] for start, end in zip([0, *ends], ends, strict=False))


def _write(path: Path, texts: list[str]) -> None:
    write_text(path, "".join(json.dumps({"text": text}) + "\n" for text in texts))


def _make_models(_lock: int) -> None:
    """In this process, and without the stages that only score or report, which the gate does not read."""
    for owned in layout.OWNED:
        shutil.rmtree(owned, ignore_errors=True)
    fingerprint.run(settings := load_settings(layout.PARAMS))
    write_findings(layout.SCORES, Findings(tasks=[]))
    for job in with_their_inputs(
        planned_jobs(settings), lambda job: job.stage.warm or job.name == "inventory"
    ):
        run_stage(settings, job.stage.name, *job.items)
    run_stage(settings, "variants")
    run_stage(settings, "package")


@contextmanager
def _delivered(name: str, texts: list[str]) -> Iterator[None]:
    _write(_CORPUS / f"{name}.jsonl", texts)
    yield


@contextmanager
def _half_copied(weeks: list[list[str]]) -> Iterator[None]:
    (_CORPUS / "week-08.jsonl").unlink(missing_ok=True)
    _write(_CORPUS / "week-09.jsonl", [])
    yield
    for week in (8, 9):
        _write(_CORPUS / f"week-{week:02}.jsonl", weeks[week])


@contextmanager
def _dead_address(texts: list[str]) -> Iterator[None]:
    """It has answered once, so the cache holds a copy."""
    _write(feed := Path("served/feed.jsonl"), texts)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=feed.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/{feed.name}"
        pin(layout.PARAMS, "corpus.sources", [str(_CORPUS), address])
        refresh_corpus(load_settings(layout.PARAMS).corpus)
        feed.unlink()
        yield
        server.shutdown()
    pin(layout.PARAMS, "corpus.sources", [str(_CORPUS)])


def _retrained(fresh: bool) -> dict[str, Any]:
    try:
        result = retrain(_make_models, fresh=fresh)
    except PhrasemillError as error:
        return {"outcome": "failed", "reasons": [error.cause], "overlaps": {}}
    release = result.release
    fits = {name: model.alignment for name, model in release.models.items()}
    return {
        # After a kill, the release may be there already.
        "outcome": "promoted" if release.passed else "rejected",
        "release": release.name,
        "words": release.words,
        "reasons": release.reasons,
        "overlaps": {name: fit.overlap for name, fit in fits.items() if fit},
    }


def _search_score(articles: list[str], model: str, queries_by: str, index_by: str) -> float:
    """The mean reciprocal rank, × 100, with which a title finds its article's opening."""
    titles, bodies = zip(*(text.split("\n", 1) for text in articles), strict=True)
    openings = [" ".join(body.split()[:_OPENING_WORDS]) for body in bodies]
    queries, index = (
        phrasemill.load(layout.RELEASES / release / layout.MODELS / model).encode(texts, normalize=True)
        for release, texts in ((queries_by, titles), (index_by, openings))
    )
    cosines = queries @ index.T
    return 100 * float(np.mean(1 / (cosines >= cosines.diagonal()[:, None]).sum(axis=1)))


def _run(bench: Bench) -> dict[str, dict[str, Any]]:
    *weeks, spare = _deliveries(_articles(bench, 0))
    steps: dict[str, Callable[[], AbstractContextManager[None]]] = {
        f"week {week}": partial(_delivered, f"week-{week:02}", texts) for week, texts in enumerate(weeks)
    }
    steps["junk"] = partial(_delivered, "junk", [codecs.encode(text, "rot13") for text in spare[:4]])
    steps["half-done copy"] = partial(_half_copied, weeks)
    steps["dead address"] = partial(_dead_address, spare)
    steps["fresh"] = nullcontext
    outcomes = json.loads(_OUTCOMES.read_bytes()) if _OUTCOMES.exists() else {}
    for name, step in steps.items():
        if name not in outcomes:
            with step():
                outcomes[name] = _retrained(fresh=name == "fresh")
            write_json(_OUTCOMES, outcomes)
    return outcomes


def measure(bench: Bench) -> list[Figure]:
    if not ((folder := bench.scratch / "weeks") / layout.PARAMS).exists():
        write_text(folder / layout.DVC_FILE, new_dvc_file())
        settings = profile_settings("quick-start", [str(_CORPUS)], SETTINGS)
        write_text(folder / layout.PARAMS, render_settings(settings))
    with chdir(folder):
        outcomes, figures = _run(bench), []
        for name, found in outcomes.items():
            is_sound = name == "fresh" or name.startswith("week")
            details: dict[str, float | str] = {
                key: str(found[key]) for key in ("outcome", "words") if key in found
            }
            details |= found["overlaps"] | ({"why": found["reasons"][0]} if found["reasons"] else {})
            promoted = float(found["outcome"] == "promoted")
            at_least, at_most = (1, None) if is_sound else (None, 0)
            figures.append(Figure(f"{name}, promoted", promoted, at_least, at_most, details))
        base, last, fresh = (outcomes[name]["release"] for name in ("week 0", f"week {WEEKS}", "fresh"))
        for model in store.all_releases()[0].models:
            score = partial(_search_score, _articles(bench, 1), model)
            scores = {"base": score(base, base), "last on the base's index": score(last, base)}
            scores |= {"last": score(last, last), "fresh": score(fresh, fresh)}
            ratio = scores["last on the base's index"] / scores["base"]
            figures.append(
                Figure(f"{model}, search in the base's index, last over base", ratio, details={**scores})
            )
    return figures
