"""Five public collections, rewritten as users would have them. `python -m perf.job_data DATA FOLDER`.

Each gets a folder, whose `corpus/` is the text to train on. That holds no query, no title to be matched and
no label. A matching job has `dictionary.csv` (id, name) and a `PART.csv` (term, id) for each part. A search
job has BEIR's layout in `beir/`, with a split for each part.
"""

import csv
import io
import json
import lzma
import re
import sys
import tarfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from phrasemill.storage.files import write_text

DEVELOPMENT, TEST = PARTS = ("development", "test")
_AUTOFJ_DEVELOPMENT_TASKS = 10

Tasks = dict[str, dict[str, str]]
"""By name, as `evaluation.matching` or `evaluation.search` lists them."""


class Collection(NamedTuple):
    corpus: Path
    kind: str  # matching or search
    tasks: Tasks


def _write_rows(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    stream = io.StringIO()
    separator = "\t" if path.suffix == ".tsv" else ","
    csv.writer(stream, delimiter=separator, lineterminator="\n").writerows([header, *rows])
    write_text(path, stream.getvalue())
    return str(path)


def _write_records(path: Path, records: Iterable[Mapping[str, str]]) -> None:
    write_text(path, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))


def _write_texts(path: Path, texts: Iterable[str]) -> None:
    _write_records(path, ({"text": text} for text in dict.fromkeys(texts) if text.strip()))


def _matching(
    folder: Path, part: str, names: Iterable[tuple[str, str]], matches: Iterable[tuple[str, str]]
) -> dict[str, str]:
    return {
        "matches": _write_rows(folder / f"{part}.csv", ["term", "id"], matches),
        "dictionary": _write_rows(folder / "dictionary.csv", ["id", "name"], dict.fromkeys(names)),
    }


def _search(
    folder: Path,
    part: str,
    documents: Sequence[Mapping[str, str]],
    queries: Iterable[Mapping[str, str]],
    judgements: Iterable[Sequence[object]],
) -> Collection:
    beir = folder / "beir"
    _write_records(beir / "corpus.jsonl", documents)
    _write_records(beir / "queries.jsonl", queries)
    _write_rows(beir / f"qrels/{part}.tsv", ["query-id", "corpus-id", "score"], judgements)
    # Cranfield's abstracts begin with their titles.
    texts = (
        one["text"] if one["text"].startswith(one["title"]) else f"{one['title']}\n{one['text']}"
        for one in documents
    )
    _write_texts(folder / "corpus/documents.jsonl", texts)
    return Collection(folder / "corpus", "search", {folder.name: {"beir": str(beir), "split": part}})


def _lines(path: Path) -> list[str]:
    data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    return list(io.StringIO(data.decode(), newline=None))


def _words(text: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", text.lower()))


def ncbi(source: Path, folder: Path, part: str) -> Collection:
    """Distinct mentions of one concept that are no name in MEDIC, whatever their case and punctuation."""
    names, concepts = [], defaultdict(list)
    for line in _lines(source / "ncbi_disease/medic_06Jul2012.txt"):
        ids, synonyms = (cell.split("|") for cell in line.strip().split("||"))
        names += [(ids[0], name) for name in synonyms if name]
        for other in ids:
            concepts[other].append(ids[0])
    verbatim = {_words(name) for _, name in names}

    abstracts, mentions = defaultdict(list), dict[str, tuple[str, list[str]]]()
    for split, own_part in (("train", DEVELOPMENT), ("develop", DEVELOPMENT), ("test", TEST)):
        for line in _lines(source / f"ncbi_disease/NCBI{split}set_corpus.txt"):
            if text := re.match(r"(\d+)\|[ta]\|(.*)", line):
                abstracts[split, text[1]].append(text[2].strip())
            elif own_part == part and len(cells := line.split("\t")) == 6:
                term, concept = cells[3].strip(), re.sub(r"\s|OMIM:|MESH:", "", cells[5])
                if _words(term) not in verbatim and concept in concepts:
                    mentions.setdefault(_words(term), (term, concepts[concept]))
    _write_texts(folder / "corpus/abstracts.jsonl", map("\n".join, abstracts.values()))
    _write_texts(folder / "corpus/names.jsonl", (name for _, name in names))
    matches = [(term, one) for term, ids in mentions.values() for one in dict.fromkeys(ids)]
    return Collection(folder / "corpus", "matching", {"ncbi": _matching(folder, part, names, matches)})


def jobbert(source: Path, folder: Path, part: str) -> Collection:
    occupations = list(csv.DictReader(_lines(source / "jobbert/occupations_en.csv.xz")))
    names = [
        (one["conceptUri"], " ".join(label.split()))
        for one in occupations
        for label in (one["preferredLabel"], *one["altLabels"].splitlines())
        if label.strip()
    ]
    _write_texts(folder / "corpus/names.jsonl", (name for _, name in names))
    _write_texts(folder / "corpus/descriptions.jsonl", (one["description"] for one in occupations))
    titles = csv.DictReader(_lines(source / f"jobbert/titles{'.test' * (part == TEST)}.csv.xz"))
    matches = ((one["vacancyTitle"], one["conceptUri"]) for one in titles)
    return Collection(folder / "corpus", "matching", {"jobbert": _matching(folder, part, names, matches)})


def autofj(source: Path, folder: Path, part: str) -> Collection:
    """Each part has tasks of its own, and so a corpus of its own."""
    with tarfile.open(source / "autofj/benchmark.tar.xz") as archive:
        tables = {
            member.name: list(csv.DictReader(io.TextIOWrapper(stream, "utf-8", newline="")))
            for member in archive
            if (stream := archive.extractfile(member))
        }
    every = sorted({name.partition("/")[0] for name in tables})
    chosen = every[:_AUTOFJ_DEVELOPMENT_TASKS] if part == DEVELOPMENT else every[_AUTOFJ_DEVELOPMENT_TASKS:]
    tasks = {}
    for task in chosen:
        names = [(row["id"], row["title"]) for row in tables[f"{task}/left.csv"]]
        matches = [(row["title_r"], row["id_l"]) for row in tables[f"{task}/gt.csv"]]
        _write_texts(folder / f"corpus/{task}.jsonl", (name for _, name in names))
        tasks[task.lower()] = _matching(folder / task, part, names, matches)
    return Collection(folder / "corpus", "matching", tasks)


def _smart_records(path: Path) -> Iterator[dict[str, str]]:
    """Numbered by position, as the judgements number them."""
    for number, record in enumerate(re.split(r"(?m)^\.I \d+\s*\n", path.read_text())[1:], start=1):
        fields: dict[str, str] = defaultdict(str)
        for name, text in re.findall(r"(?ms)^\.([TABW])\s*\n(.*?)(?=^\.[TABW]\s*$|\Z)", record):
            fields[name] = " ".join([*fields[name].split(), *text.split()])
        yield {"_id": str(number), "title": fields["T"], "text": fields["W"]}


def cranfield(source: Path, folder: Path, part: str) -> Collection:
    """The odd queries are for development. Grades 1 to 4 are all relevant."""
    documents = list(_smart_records(source / "cranfield/cran.all.1400"))
    queries = (
        {"_id": one["_id"], "text": one["text"]} for one in _smart_records(source / "cranfield/cran.qry")
    )
    judgements = [
        (query, document, 1)
        for query, document, grade in map(str.split, filter(str.strip, _lines(source / "cranfield/cranqrel")))
        if int(grade) > 0 and int(query) % 2 == (part == DEVELOPMENT)
    ]
    return _search(folder, part, documents, queries, judgements)


def scifact(source: Path, folder: Path, part: str) -> Collection:
    documents = [json.loads(line) for line in _lines(source / "scifact/corpus.jsonl.xz")]
    queries = map(json.loads, _lines(source / "scifact/queries.jsonl"))
    qrels = _lines(source / f"scifact/qrels/{'train' if part == DEVELOPMENT else 'test'}.tsv")
    return _search(folder, part, documents, queries, map(str.split, qrels[1:]))


CONVERTERS: dict[str, Callable[[Path, Path, str], Collection]] = {
    convert.__name__: convert for convert in (ncbi, jobbert, autofj, cranfield, scifact)
}


def convert(name: str, data: Path, folder: Path, part: str) -> Collection:
    """From `data/jobs` to a folder within `folder`."""
    own = f"{name}-{part}" if name == "autofj" else name
    return CONVERTERS[name](data / "jobs", folder.absolute() / own, part)


if __name__ == "__main__":
    for name in CONVERTERS:
        for part in PARTS:
            print(name, part, convert(name, Path(sys.argv[1]), Path(sys.argv[2]), part).corpus.parent)
