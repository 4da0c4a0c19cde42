"""The `package` stage: each trained model, with the phrase inventory and its card, goes to `models/`."""

from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path

from phrasemill.datasets import schemas
from phrasemill.datasets.abbreviation_store import read_abbreviations
from phrasemill.datasets.manifests import open_dataset
from phrasemill.datasets.not_run import why_not_run
from phrasemill.datasets.schemas import INVENTORY
from phrasemill.evaluation.findings import read_findings, read_job_scores
from phrasemill.evaluation.report.card import Corpus, model_card
from phrasemill.evaluation.scores import TaskScores
from phrasemill.evaluation.tuned.results import MODEL_FOLDER, TaskResults, read_results
from phrasemill.model.folder import read_model
from phrasemill.model.inventory import Inventory
from phrasemill.model.package import package_model
from phrasemill.model.relations import Relations
from phrasemill.settings.models import ModelLists
from phrasemill.settings.parsing import VocabularySettings
from phrasemill.settings.supervised import tuned_name
from phrasemill.workspace import layout


def _among(relations: Relations, terms: set[str]) -> Relations:
    """`domain` has no row for the vocabulary's rarest words, which may be private."""
    kept = [first in terms and second in terms for first, second, _, _ in relations.rows()]
    return Relations(*([*compress(column, kept)] for column in vars(relations).values()))


def run(
    lists: ModelLists,
    extra_rows: Sequence[str],
    pairs: Mapping[str, str],
    sources: Sequence[str],
    parser_models: str,
    vocabulary: VocabularySettings,
) -> None:
    listed = open_dataset(layout.INVENTORY, INVENTORY)
    phrases, phrase_counts, associations = listed.read().to_pydict().values()
    inventory = Inventory(phrases, phrase_counts, associations, read_abbreviations(layout.INVENTORY))
    relations = Relations(*open_dataset(layout.RELATIONS, schemas.RELATIONS).read().to_pydict().values())
    parsed = open_dataset(layout.PARSED, schemas.PARSED).manifest.counts
    counts = {"documents": parsed["documents"], "sentences": parsed["rows"], "tokens": parsed["tokens"]}
    earlier = {
        "parser": {"models": parser_models},
        "vocabulary": vocabulary.model_dump(),
        "inventory": listed.manifest.details["settings"],
    }
    corpus, tasks = Corpus(sources, counts, earlier), read_findings(layout.SCORES).tasks
    # Variants are not scored on the jobs.
    jobs, variants = read_job_scores(layout.JOBS), lists.packaged_variants(extra_rows)

    def package(weights: Path, name: str, scores: Sequence[TaskScores] | TaskResults) -> None:
        saved = read_model(weights)
        card = model_card(saved, inventory, corpus, scores, [] if name in variants else jobs)
        own = _among(relations, {*saved.vocabulary.keys, *phrases})
        package_model(weights, layout.MODELS / name, inventory, card, own)

    trained = [name for name in lists.models if not why_not_run(name)]
    for name in trained:
        package(layout.WEIGHTS / name, name, tasks)
    for name in variants:
        package(layout.VARIANTS / name, name, tasks)
    for name in pairs:
        folder = layout.SUPERVISED / name
        package(folder / MODEL_FOLDER, tuned_name(name), read_results(folder))
    names = [*trained, *map(tuned_name, pairs)]
    others = f" and {len(variants)} variants" if variants else ""
    print(f"{layout.MODELS}/: {', '.join(names)}{others}, each listing {len(inventory):,} phrases")
