"""Precision against MEDIC's synonyms, beside the unfiltered neighbours that release 0.1.0 exported.

A rule is a pair of terms, in either direction. It is judged if one side is a name in MEDIC, and right if both
are names of one concept. Names are compared without case, accents and punctuation. Half of the concepts
chose the scores and the filter, and the other half is reported.

`make perf ONLY=synonyms` trains `domain` on medical text for it, in a workspace that is kept.
`python -m perf.synonyms MEDIC MODEL [BASELINE_MODEL] [--development]` prints the figures of any model.
"""

import html
import json
import lzma
import re
import sys
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import phrasemill
from perf import job_data
from perf.harness import Bench, Figure
from perf.jobs import train_domain
from phrasemill.model.export import list_entries
from phrasemill.model.relations import read_relations
from phrasemill.model.search import Index, score_rows
from phrasemill.model.variants import repeats
from phrasemill.storage.files import write_text
from phrasemill.synonyms import COUNT, MIN_COUNT, MIN_SCORE
from phrasemill.synonyms.candidates import ABBREVIATION, PARAPHRASE, SPELLING, Proposer
from phrasemill.synonyms.export import neighbour_rules
from phrasemill.synonyms.filter import Filter
from phrasemill.synonyms.terms import Terms
from phrasemill.text.decoding import read_lines

DEVELOPMENT, REPORTED = 0, 1
EXPORT_THRESHOLD = 0.75
_WORDS = {"medquad": 2_200_000, "pmc": 600_000}
Pair = tuple[str, str]
_ENDING = re.compile(r"(?:ies|es|is|ae|s|y|e|a|um|us|i)\b")


def plain(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.lower()).encode("ascii", "ignore").decode()
    return " ".join(re.findall("[a-z0-9]+", letters.replace("'s", "s")))


def is_inflection(pair: Pair) -> bool:
    """A plural or a possessive, which a stemmer would find."""
    first, second = (_ENDING.sub("", plain(re.sub(r"'s\b", "", text))) for text in pair)
    return first == second


class Medic:
    def __init__(self, path: Path, half: int) -> None:
        self._concepts, self._half = defaultdict(set), half
        for line in read_lines(path):
            ids, _, names = line.partition("||")
            for name in names.split("|"):
                self._concepts[plain(html.unescape(name))].add(ids)

    def verdicts(self, pairs: Iterable[Pair], both: bool = False) -> Iterator[bool]:
        """Of those that this half judges. With `both`, each side must be one of MEDIC's names."""
        for pair in pairs:
            first, second = (self._concepts.get(plain(text), set()) for text in pair)
            is_judged = (first and second) if both else (first or second)
            if is_judged and zlib.crc32(min(first | second).encode()) % 2 == self._half:
                yield not first.isdisjoint(second)


class Scored(NamedTuple):
    cosine: float
    pair: Pair


def _by_cosine(scored: Iterable[Scored]) -> list[Pair]:
    """The pairs in the order in which a falling threshold admits them."""
    return list({frozenset(pair): pair for _, pair in sorted(scored, reverse=True)}.values())


def unfiltered_export(model: phrasemill.Model) -> list[Pair]:
    """Release 0.1.0's: up to five neighbours, without variants and overlaps."""
    terms = Terms(list_entries(model, "all", MIN_COUNT))
    index = Index([term.text for term in terms.all], list(terms.rows), terms.vectors)
    return _by_cosine(
        Scored(cosine, (term.text, text))
        for term, scores in zip(terms.all, score_rows(terms.vectors, terms.vectors), strict=True)
        for text, cosine in index.best(scores, 5, None, repeats(term.key.split(" "), 0))
    )


def filtered_export(folder: Path, threshold: float) -> list[Pair]:
    model = phrasemill.load(folder)
    terms = Terms(list_entries(model, "all", MIN_COUNT))
    vectors = dict(zip((term.text for term in terms.all), terms.vectors, strict=True))
    rules = neighbour_rules(terms, Filter(model, read_relations(folder)), threshold, 5, 0)
    return _by_cosine(
        Scored(float(vectors[term] @ vectors[other]), (term, other))
        for term, others in rules
        for other in others
    )


def _share(verdicts: Sequence[bool]) -> float:
    return sum(verdicts) / max(len(verdicts), 1)


def compare(
    name: str, ours: Sequence[Pair], baselines: dict[str, list[Pair]], medic: Medic
) -> Iterator[Figure]:
    """Each baseline gets the threshold at which as many of its rules are judged, or are written."""
    for baseline, theirs in baselines.items():
        own = [*medic.verdicts(ours)]
        matched = [*islice(medic.verdicts(theirs), len(own))]
        written = [*medic.verdicts(theirs[: len(ours)])]
        own_named = [*medic.verdicts(ours, both=True)]
        named = [*islice(medic.verdicts(theirs, both=True), len(own_named))]
        details: dict[str, float | str] = {"rules": len(ours)}
        for label, verdicts in (
            ("ours", own),
            ("theirs, as many judged", matched),
            ("theirs, as many written", written),
            ("ours, both sides named", own_named),
            ("theirs, both sides named", named),
        ):
            details[label] = f"{sum(verdicts)}/{len(verdicts)}"
        best = max(_share(matched), _share(written), 1 / max(len(own), 1))
        yield Figure(f"{name}, over {baseline}", _share(own) / best, details=details)


def _first_records(files: Iterable[Path], words: int) -> Iterator[str]:
    for path in sorted(files):
        with lzma.open(path, "rt", encoding="utf-8") as lines:
            for line in lines:
                if words < 0:
                    return
                words -= len(json.loads(line)["text"].split())
                yield line


def measure(bench: Bench) -> list[Figure]:
    """MEDIC's names are not in the corpus."""
    collections = bench.scratch / "jobs/data"
    corpus, ncbi = (
        collections / "medical/corpus",
        job_data.convert("ncbi", bench.data, collections, job_data.DEVELOPMENT),
    )
    write_text(corpus / "abstracts.jsonl", (ncbi.corpus / "abstracts.jsonl").read_text(encoding="utf-8"))
    for name, words in _WORDS.items():
        files = bench.data.glob(f"jobs/text_biomed/{name}-*.jsonl.xz")
        write_text(corpus / f"{name}.jsonl", "".join(_first_records(files, words)))
    return figures(
        bench.data / "jobs/ncbi_disease/medic_06Jul2012.txt", train_domain(bench, corpus, ()), None
    )


def figures(medic_file: Path, model: Path, word_model: Path | None, half: int = REPORTED) -> list[Figure]:
    medic, loaded = Medic(medic_file, half), phrasemill.load(model)
    baselines = {"the same model unfiltered": unfiltered_export(loaded)}
    if word_model:
        baselines[f"{word_model.name} unfiltered"] = unfiltered_export(phrasemill.load(word_model))
    candidates = Proposer(loaded, read_relations(model), MIN_COUNT).propose(None, COUNT, MIN_SCORE)
    pairs = [(own.term.text, own.other.text) for own in candidates]
    found = [replace(figure, at_least=2) for figure in compare("synonyms", pairs, baselines, medic)]
    found += compare("no inflections", [pair for pair in pairs if not is_inflection(pair)], baselines, medic)
    for kind in (SPELLING, ABBREVIATION, PARAPHRASE):
        of_kind = [pair for pair, own in zip(pairs, candidates, strict=True) if own.kind == kind]
        found += compare(kind, of_kind, baselines, medic)
    return [
        *found,
        *compare("export", filtered_export(model, EXPORT_THRESHOLD)[: len(pairs)], baselines, medic),
    ]


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[1:] if argument != "--development"]
    if len(paths) not in (2, 3):
        sys.exit(__doc__)
    chosen = DEVELOPMENT if "--development" in sys.argv else REPORTED
    for figure in figures(paths[0], paths[1], paths[2] if paths[2:] else None, chosen):
        print(f"{figure.name:<52}{figure.value:6.2f}  {figure.details}")
