"""The report's contents, in order. A table listed here is also written to `results/tables`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from phrasemill.evaluation.report import (
    comparisons,
    fct_plots,
    fct_scaling,
    fct_tables,
    job_tables,
    plots,
    run_tables,
    score_tables,
    summary_tables,
)
from phrasemill.evaluation.report.contributions import contribution_table
from phrasemill.evaluation.report.plots import Plot
from phrasemill.evaluation.report.run import Run
from phrasemill.evaluation.report.settings_table import settings_table
from phrasemill.evaluation.report.table import Table


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    introduction: str
    tables: Sequence[Table]
    plots: Sequence[Plot]
    folded: Sequence[Table]  # long tables, shown on a click


def _section(
    name: str,
    title: str,
    introduction: str,
    tables: Iterable[Table | None] = (),
    plots: Iterable[Plot] = (),
    folded: Iterable[Table | None] = (),
) -> Section:
    return Section(
        name, title, introduction, list(filter(None, tables)), list(plots), list(filter(None, folded))
    )


def _jobs(run: Run) -> Section:
    tables = [
        job_tables.job_table(job, run.model_to_serve(job.models), run.heading_of)
        for job in run.jobs
        if job.models
    ]
    introduction = "" if run.jobs else job_tables.NO_JOBS
    return _section("jobs", "Your jobs", introduction, tables, folded=[job_tables.job_tests(run.jobs)])


def _summary(run: Run) -> Section:
    tables = [
        summary_tables.summary(run),
        contribution_table(run.findings),
        summary_tables.encoding_cost(run),
    ]
    folded = [
        summary_tables.means_over_seeds(run),
        *summary_tables.against_peers(run),
        *summary_tables.against_own_rows(run),
    ]
    return _section("means", "Summary", "", tables, folded=folded)


def _winners(run: Run) -> Section:
    tasks = run.tasks()
    folded = [
        comparisons.against_best_baseline(tasks, run.rivals),
        comparisons.head_to_head(tasks, run.rivals),
    ]
    return _section(
        "winners", "Task by task", "", [comparisons.winners(tasks)], plots.difference_plots(run), folded
    )


def _scores(run: Run) -> Section:
    introduction = (
        "Scores × 100; the best of each column is bold, and the small figures are 95% bootstrap intervals. "
        "Published rows come from a different corpus, so they show scale, not a like-for-like comparison. "
        "The published PLF also used word overlap and sentence length on msrvid and onwn2."
    )
    tables = [
        score_tables.score_table(name, title, run.tasks(level=level), run, level)
        for name, title, level in (
            ("words", "Word tasks", "word"),
            ("phrases", "Phrase tasks, with no training on them", "phrase"),
            ("sentences", "Sentence tasks", "sentence"),
            ("own", "Your rated pairs", "own"),
        )
    ]
    tables.append(
        score_tables.score_table("development", "Development splits, for tuning", run.tasks("dev"), run)
    )
    folded = [score_tables.seed_table(run.findings.tasks), score_tables.every_score(run.findings.tasks)]
    return _section("scores", "Words, phrases and sentences", introduction, tables, folded=folded)


def _perplexity(run: Run) -> Section:
    introduction = (
        "FCT (Yu and Dredze 2015) weights each word of a phrase by its features; SUM adds the words."
    )
    return _section(
        "language-model", "FCT as a language model", introduction, [run_tables.perplexity_table(run)]
    )


def _supervised(run: Run) -> Section:
    introduction = (
        "Each row is trained on its task's training split, with settings chosen on development data. "
        "Published figures are from Yu and Dredze (2015), whose vectors have 200 dimensions and come from "
        "the New York Times: they show scale, not a like-for-like comparison."
    )
    tasks, scored = run.supervised, [task for task in run.supervised if not task.not_run]
    tables = [
        fct_tables.summary_table(tasks),
        *map(fct_tables.task_table, scored),
        *(table for task in scored for table in fct_tables.study_tables(task)),
        fct_scaling.speed_table(scored),
    ]
    folded = [
        fct_tables.ordering_table(scored),
        *map(fct_scaling.candidate_table, scored),
        fct_scaling.dimension_table(scored),
        fct_tables.choice_table(scored),
        fct_tables.count_table(scored),
        fct_tables.every_score(scored),
    ]
    return _section(
        "supervised",
        "FCT on supervised tasks",
        introduction,
        tables,
        fct_plots.supervised_plots(scored),
        folded,
    )


def _lengths(run: Run) -> Section:
    introduction = "In a sum, a word with a longer vector counts for more."
    tables, folded = [run_tables.lengths_by_word(run)], [run_tables.lengths_by_tag(run)]
    return _section("lengths", "Vector lengths", introduction, tables, plots.length_plots(run), folded)


def _neighbours(run: Run) -> Section:
    return _section("neighbours", "Neighbours", "", [run_tables.neighbour_table(run)])


def _training(run: Run) -> Section:
    introduction = "The objectives differ, so the curves cannot be compared with one another."
    tables = [settings_table(run.findings)]
    return _section(
        "training", "Training", introduction * (len(run.curves) > 1), tables, plots.loss_plots(run)
    )


def _corpus(run: Run) -> Section:
    return _section("corpus", "The corpus", "", [run_tables.corpus_table(run)])


SECTIONS: list[Callable[[Run], Section]] = [
    _summary,
    _winners,
    _scores,
    _perplexity,
    _supervised,
    _lengths,
    _neighbours,
    _training,
    _corpus,
]


def build_sections(run: Run) -> list[Section]:
    """The jobs come first, even if there are none."""
    sections = (build(run) for build in SECTIONS)
    return [_jobs(run), *(section for section in sections if section.tables or section.plots)]
