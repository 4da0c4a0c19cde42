"""The `match` command on a large dictionary, and what a threshold on its score gives.

`python -m perf.matching MODEL DICTIONARY MATCHES...` prints the second, for pairs of a dictionary and a
CSV file of known matches with the columns `term` and `id`.
"""

import csv
import os
import sys
from collections import Counter
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

import phrasemill
from perf.harness import Bench, Figure, cpu_seconds
from perf.workspaces import PHRASEMILL, measured
from phrasemill.model.folder import save_model
from phrasemill.model.matching.dictionary_files import read_dictionary
from phrasemill.model.pieces import BASE_PIECES, split_words
from phrasemill.model.term_lists import input_lines
from phrasemill.storage.files import write_text
from phrasemill.text.vocabulary import Vocabulary

TERMS = 10_000
CANDIDATES = 100_000
LOOKALIKES = 50_000
DIMENSION = 384
MARGIN = 0.1
THRESHOLDS = (0.4, 0.5, 0.6, 0.7, 0.8)


def measure(bench: Bench) -> list[Figure]:
    """Job titles against the names of diseases and occupations. Random rows cost what trained ones do."""
    jobs, folder = bench.data / "jobs", bench.scratch / "matching"
    files = (jobs / "jobbert/occupations_en.csv.xz", jobs / "ncbi_disease/medic_06Jul2012.txt")
    names = [name for file in files for own in read_dictionary(file).names_by_id().values() for name in own]
    names = [*dict.fromkeys(" ".join(name.split()) for name in names)][:CANDIDATES]
    titles = csv.DictReader(input_lines(jobs / "jobbert/titles.csv.xz"))
    terms = [row["vacancyTitle"] for row in islice(titles, TERMS)]
    write_text(folder / "terms.txt", "\n".join(terms))
    write_text(folder / "names.txt", "\n".join(names))
    _save_random_model(folder / "model", names)
    command = [PHRASEMILL, "match", "model", "terms.txt", "names.txt", "-o", "matches.csv"]
    usage = measured(command, folder, dict(os.environ))

    numbered = [f"oil filter {1_200_000 + number}" for number in range(LOOKALIKES)]
    model = phrasemill.load(folder / "model")
    lookalike, usual = (
        cpu_seconds(partial(model.matcher(candidates).match, asked))
        for candidates, asked in (
            (numbered, numbered[::100]),
            (names[:LOOKALIKES], terms[: LOOKALIKES // 100]),
        )
    )
    sizes: dict[str, float | str] = {
        "terms": len(terms),
        "candidates": len(names),
        "CPU seconds": usage.cpu_seconds,
    }
    return [
        Figure("match, seconds", usage.seconds, at_most=60, details=sizes),
        Figure("match, peak megabytes", usage.peak_megabytes, at_most=2000),
        Figure("match, time among lookalikes over the usual", lookalike / usual, at_most=1.5),
    ]


def _save_random_model(folder: Path, texts: list[str]) -> None:
    counts = Counter(word for words in split_words(texts) for word in words)
    rows = [*dict.fromkeys([*(word for word, count in counts.most_common() if count > 1), *BASE_PIECES])]
    vocabulary = Vocabulary(rows, np.array([counts[row] for row in rows], np.int64), [""] * len(rows))
    table = np.random.default_rng(0).standard_normal((len(rows), DIMENSION), np.float32)
    save_model(folder, name="random", kind="pieces", vocabulary=vocabulary, tensors={"input": table}, info={})


def print_thresholds(model: Path, *files: Path) -> None:
    """The best wrong id stands for what a term would get if its match were not in the dictionary."""
    loaded, outcomes, answerable = phrasemill.load(model), [], 0
    for dictionary, matches in zip(files[::2], files[1::2], strict=True):
        right: dict[str, set[str]] = {}
        for row in csv.DictReader(input_lines(matches)):
            right.setdefault(row["term"], set()).add(row["id"])
        answerable += len(right)
        found = loaded.matcher(dictionary).match(right.keys(), 1 + max(map(len, right.values())))
        for ids, ranking in zip(right.values(), found, strict=True):
            wrong = next((match.score for match in ranking if match.id not in ids), 0)
            outcomes += [(best.score, best.margin, best.id in ids, wrong) for best in ranking[:1]]
    scores, margins, is_right, without = np.array(outcomes).T
    print(
        "threshold",
        "precision",
        "recall",
        "accepted without a match",
        f"precision at a margin of {MARGIN}",
        sep="\t",
    )
    for threshold in (0, *THRESHOLDS):
        kept = is_right[scores >= threshold]
        clear = is_right[(scores >= threshold) & (margins >= MARGIN)]
        shares = kept.mean(), kept.sum() / answerable, (without >= threshold).sum() / answerable, clear.mean()
        print(threshold, *(f"{100 * share:.1f}" for share in shares), sep="\t")


if __name__ == "__main__":
    print_thresholds(*map(Path, sys.argv[1:]))
