"""A search job: documents as `phrasemill index` has them, and queries with their relevant ones."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.jobs.ids import finder
from phrasemill.evaluation.jobs.judgements import Judgement, read_judgements, read_queries
from phrasemill.evaluation.jobs.search_files import search_files
from phrasemill.pipeline.readers import read_file
from phrasemill.pipeline.readers.records import Tally
from phrasemill.pipeline.sources import list_corpus
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.settings.jobs import SearchJob
from phrasemill.text.brackets import read_trees


@dataclass(frozen=True)
class Search:
    documents: list[str]
    queries: list[str]
    gains: list[dict[int, float]]  # for each query, by the place of each relevant document
    set_aside: Counter[str]
    account: str


def read_search(job: SearchJob) -> Search:
    files, tally = search_files(job), Tally()
    queries, judgements = read_queries(files.queries), read_judgements(files.qrels)
    documents, places = _read_documents(files.corpus, tally)
    set_aside = Counter[str]()
    gains = _gains(judgements, queries, places, set_aside)
    if not gains:
        first, reasons = judgements[0], ", ".join(f"{why}: {count:,}" for why, count in set_aside.items())
        cause = f"no query is left with a relevant document ({reasons})"
        remedy = (
            f"check the ids: its first row has {first.query!r} and {first.document!r}, the first query is "
            f"{next(iter(queries))!r}, and the first document {next(iter(places), '')!r}"
        )
        raise PhrasemillError(files.qrels, cause, remedy)
    notes = [f"{count:,} {name}" for name, count in sorted(tally.counts.items())]
    notes += [f"dropped {tally.describe_drops()}"] * bool(tally.dropped)
    account = f"{files.qrels}: {len(gains):,} of {len(queries):,} queries, over {len(documents):,} documents"
    texts = [queries[key] for key in gains]
    return Search(documents, texts, [*gains.values()], set_aside, "; ".join([account, *notes]))


def _read_documents(settings: CorpusSettings, tally: Tally) -> tuple[list[str], dict[str, set[int]]]:
    """Each text once, as in an index, and the places of those that go by each id."""
    texts, places = dict[str, int](), defaultdict[str, set[int]](set)
    for file in list_corpus(settings, refresh=True).files:
        for document in read_file(file.path, file.name, settings, tally):
            text = document.text
            if document.form == "trees":
                text = "\n".join(" ".join(tree.tokens) for tree in read_trees(text.split("\n")))
            if text in texts:
                tally.drop("duplicate", document.id)
            place = texts.setdefault(text, len(texts))
            for key in _ids_of(document.id, file.name):
                places[key].add(place)
    tally.check_broken(settings.max_broken_share)
    return [*texts], dict(places)


def _ids_of(whole: str, file: str) -> Iterator[str]:
    """The record's own id, or the name of a file that is one document; and the id that `read` prints."""
    member, colon, own = whole.removeprefix(file).partition(":")
    name = PurePosixPath(file + member)
    yield from [own] if colon else [name.stem, name.name, str(name).removesuffix(name.suffix)]
    yield whole


def _gains(
    judgements: Iterable[Judgement],
    queries: Mapping[str, str],
    places: Mapping[str, set[int]],
    set_aside: Counter[str],
) -> dict[str, dict[int, float]]:
    find_query, find_document = finder({key: key for key in queries}), finder(places)
    grades = defaultdict[str, dict[int, float]](dict)
    for query, document, grade in judgements:
        found = find_document(document) or set()
        if not (key := find_query(query)):
            set_aside["judgements of an unknown query"] += 1
        elif not queries[key]:
            set_aside["judgements of an empty query"] += 1
        elif len(found) != 1:
            kind = "an id that several documents have" if found else "a document that is missing or empty"
            set_aside[f"judgements of {kind}"] += 1
            grades.setdefault(key, {})
        else:
            own, (place,) = grades[key], found
            if place in own:
                is_same = own[place] == grade
                set_aside["repeated judgements" if is_same else "lower grades of a text judged twice"] += 1
            own[place] = max(grade, own.get(place, grade))
    gains = {key: {place: gain for place, gain in own.items() if gain > 0} for key, own in grades.items()}
    if lacking := sum(not own for own in gains.values()):
        set_aside["queries with no relevant document"] = lacking
    return {key: own for key, own in gains.items() if own}
