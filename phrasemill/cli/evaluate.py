"""`phrasemill evaluate`: score models or vector files outside any workspace."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from phrasemill.cli import read
from phrasemill.cli.query_options import CompositionOption, open_model
from phrasemill.errors import PhrasemillError

if TYPE_CHECKING:
    from phrasemill.evaluation.jobs.scores import JobScores
    from phrasemill.evaluation.scoring import Row

app = typer.Typer()

_JSON_VERSION = 1
_NO_TEACHER = "none"


def _option(metavar: str, description: str) -> Any:
    return typer.Option(metavar=metavar, help=description)


@app.command()
def evaluate(
    models: Annotated[
        list[Path],
        typer.Argument(metavar="MODEL...", help="Model folders, or word2vec, GloVe or fastText files."),
    ],
    task: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A benchmark, such as men or sick-r. Repeatable.")
    ] = None,
    pairs: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="CSV or TSV with two texts and a rating on each row. Repeatable."),
    ] = None,
    matches: Annotated[str | None, _option("FILE", "Terms, each with its right id or name.")] = None,
    dictionary: Annotated[str | None, _option("FILE", "What --matches are matched to.")] = None,
    term_column: Annotated[str | None, _option("COLUMN", "The terms in --matches.")] = None,
    match_column: Annotated[str | None, _option("COLUMN", "Their right ids or names.")] = None,
    candidate_column: Annotated[str | None, _option("COLUMN", "The names in --dictionary.")] = None,
    id_column: Annotated[str | None, _option("COLUMN", "Their ids.")] = None,
    synonym_column: Annotated[list[str] | None, _option("COLUMN", "More names. Repeatable.")] = None,
    beir: Annotated[str | None, _option("FOLDER", "Documents, queries and qrels/ in BEIR's layout.")] = None,
    split: Annotated[str | None, _option("NAME", "A file in its qrels/. [default: test]")] = None,
    documents: Annotated[
        list[str] | None, _option("CORPUS", "As for `phrasemill index`. Repeatable.")
    ] = None,
    queries: Annotated[str | None, _option("FILE", "TREC topics, JSON lines, or ids and queries.")] = None,
    qrels: Annotated[str | None, _option("FILE", "Relevance judgements, as TREC or BEIR has them.")] = None,
    changes: read.ChangesOption = None,
    teacher: Annotated[
        str | None,
        _option("NAME", f"A sentence encoder to compare with, or {_NO_TEACHER}. [default: the model's own]"),
    ] = None,
    sif: Annotated[
        bool, typer.Option("--sif", help="Also score SIF weighting of each model's words.")
    ] = False,
    composition: CompositionOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Score models on your own job, your rated pairs or the benchmarks, and test their differences.

    A job is scored beside trigram TF-IDF or BM25, and the teacher. With nothing named, every test
    benchmark is scored.

    \b
    Examples:
      phrasemill evaluate models/domain --matches known.csv --dictionary terms.csv
      phrasemill evaluate models/domain --beir scifact/
      phrasemill evaluate models/domain --documents docs/ --queries topics.txt --qrels qrels.txt
    """
    from phrasemill.evaluation.loading import check_reached, load_tasks
    from phrasemill.evaluation.report import comparisons, formats, score_tables
    from phrasemill.evaluation.report.job_tables import job_table
    from phrasemill.evaluation.report.table import Table
    from phrasemill.evaluation.scoring import score_rows
    from phrasemill.records.tasks import TASKS

    for path in models:
        if not path.expanduser().exists():
            raise PhrasemillError(path, "no such model", "give a model's folder or a vector file")
    columns = {"term_column": term_column, "match_column": match_column, "id_column": id_column}
    columns |= {"candidate_column": candidate_column}
    matching = _given(matches=matches, dictionary=dictionary, synonym_columns=synonym_column, **columns)
    corpus = read.corpus_settings(["."], changes).model_dump(exclude_unset=True) if changes else None
    search = _given(beir=beir, split=split, documents=documents, queries=queries, qrels=qrels, corpus=corpus)
    if matching and not (matches and dictionary):
        raise typer.BadParameter("a matching job needs both --matches and --dictionary")
    if search and not (beir or (documents and queries and qrels)):
        raise typer.BadParameter("a search job needs --beir, or else --documents, --queries and --qrels")
    if split and qrels:
        raise typer.BadParameter("give either --split or --qrels")
    if teacher and not (matching or search):
        raise typer.BadParameter("--teacher is a baseline for a matching or a search job")
    if not (task or pairs or matching or search):
        task = [name for name, listed in TASKS.items() if listed.split == "test"]
    files = {f"pairs:{name}": path for name, path in _short_names(pairs or []).items()}
    tasks, benchmarks = load_tasks(task or [], files)
    jobs = _score_jobs(models, composition, matching, search, teacher) if matching or search else []
    results = score_rows(_rows(models, sif, composition), tasks, benchmarks) if tasks else []
    if as_json:
        found = {"jobs": list(map(asdict, jobs)), "tasks": list(map(asdict, results))}
        print(json.dumps({"version": _JSON_VERSION, **found}, indent=2))
    else:
        tables: list[Table | None] = [job_table(job, job.models[0]) for job in jobs]
        tables += [score_tables.every_score(results), comparisons.winners(results)]
        print("\n".join(formats.as_text(table) for table in tables if table), end="")
    if tasks:
        check_reached(benchmarks)


def _given(**options: object) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value}


def _score_jobs(
    paths: Sequence[Path],
    composition: str | None,
    matching: dict[str, Any],
    search: dict[str, Any],
    source: str | None,
) -> list["JobScores"]:
    from phrasemill.evaluation.jobs.scoring import read_jobs, score_jobs
    from phrasemill.evaluation.jobs.teacher import JobTeacher
    from phrasemill.evaluation.jobs.teacher_choice import look_for, teacher_of
    from phrasemill.settings.evaluation import JobSettings
    from phrasemill.settings.jobs import MatchingJob, SearchJob

    entries: dict[Path, MatchingJob | SearchJob] = {}
    if matching:
        entries[Path(matching["matches"])] = MatchingJob(**matching)
    if search:
        entries[Path(search.get("qrels") or search["beir"])] = SearchJob(**search)
    jobs = read_jobs({name: entries[path] for name, path in _short_names([*entries]).items()})
    if source:
        teacher = None if source == _NO_TEACHER else JobTeacher(look_for(source))
    else:
        own = next(filter(None, map(teacher_of, paths)), None)
        teacher = JobTeacher(own, JobSettings().teacher_words) if own else None
    models = ((name, open_model(path, composition)) for name, path in _short_names(paths).items())
    return score_jobs(jobs, models, teacher)


def _rows(paths: Sequence[Path], sif: bool, composition: str | None) -> Iterator["Row"]:
    from phrasemill.evaluation.scoring import Row
    from phrasemill.model.model import Model
    from phrasemill.model.sif import with_sif

    for name, path in _short_names(paths).items():
        model = open_model(path, composition)
        yield Row(name, model)
        if sif:
            yield Row(f"{name}+sif", Model(with_sif(model.saved)))


def _short_names(paths: Sequence[Path]) -> dict[str, Path]:
    """Each path under its last part, unless two would then share a name."""
    by_name = {path.absolute().name: path for path in paths}
    return by_name if len(by_name) == len(set(paths)) else {str(path): path for path in paths}
