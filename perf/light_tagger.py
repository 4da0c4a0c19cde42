"""What FCT loses on the phrase tasks when its tags and heads come from the light tagger, not the parser.

Run `python -m perf.light_tagger WORKSPACE` with PHRASEMILL_DATA set. The model is the workspace's `fct-lm`,
which never saw these sets. Rows marked `dev` are for choosing between taggers; the others only report.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray

import phrasemill
from perf.harness import Bench, Figure
from phrasemill.model.search import unit_rows
from phrasemill.model.tensors import Floats
from phrasemill.parsing.parser import load_parser
from phrasemill.runtime import environment
from phrasemill.settings.file import load_settings
from phrasemill.text.features import OTHER, TAGS
from phrasemill.text.tokenizer import tokenize
from phrasemill.text.trees import Sentence
from phrasemill.workspace import layout

Encode = Callable[[Sequence[str]], Floats]
"""Gives vectors of length 1."""
Task = Callable[[Encode], float]

MOST_POINTS_LOST = 1
MRR_CANDIDATES = 10_000


def _records(path: Path, lines_each: int) -> list[list[str]]:
    """The FCT authors' format: a bigram on two lines, whose tags are left out here, then other fields."""
    fields = [line.split("\t")[0] for line in path.read_text(encoding="utf-8").splitlines()]
    records = [fields[start : start + lines_each] for start in range(0, len(fields), lines_each)]
    return [[f"{first} {second}", *rest] for first, second, *rest in records]


def _cosines(encode: Encode, pairs: Sequence[Sequence[str]]) -> NDArray[np.float64]:
    first, second = (encode([pair[side] for pair in pairs]) for side in (0, 1))
    # Rounding keeps true ties, such as a sum's two word orders, tied.
    return np.asarray(np.einsum("ij,ij->i", first, second), np.float64).round(6)


def _bird(path: Path, encode: Encode) -> float:
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]
    cosines = _cosines(encode, [row[1:3] for row in rows])
    return float(np.corrcoef(cosines, [float(row[6]) for row in rows])[0, 1])


def _semeval(train: Path, scored: Path, encode: Encode) -> float:
    """Accuracy, at the threshold on the cosine that is best on the training set."""

    def cosines_and_labels(path: Path) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        records = _records(path, 4)
        return _cosines(encode, records), np.array([record[2] == "1" for record in records])

    cosines, labels = cosines_and_labels(train)
    thresholds = np.linspace(-1, 1, 2001)
    threshold = max(thresholds, key=lambda threshold: ((cosines >= threshold) == labels).sum())
    cosines, labels = cosines_and_labels(scored)
    return float(((cosines >= threshold) == labels).mean())


def _turney(path: Path, with_swapped: bool, encode: Encode) -> float:
    """Five choices, or ten with the bigram's words swapped. A tie with a wrong candidate is wrong."""
    records = _records(path, 9)

    def choices(spell: Callable[[str], str]) -> NDArray[np.float64]:
        pairs = [(spell(phrase), word) for phrase, answer, _, _, *rest in records for word in (answer, *rest)]
        return _cosines(encode, pairs).reshape(-1, 5)

    straight = choices(str)
    credit = (straight[:, 0] > straight[:, 1:].max(axis=1)).astype(float)
    if with_swapped:
        swapped = choices(lambda phrase: " ".join(phrase.split()[::-1]))
        credit *= (straight[:, 0] >= swapped.max(axis=1)) / (1 + (swapped == straight[:, :1]).sum(axis=1))
    return float(credit.mean())


def _ppdb(path: Path, model: phrasemill.Model, encode: Encode) -> float:
    """The target's mean reciprocal rank among the commonest words. An unknown side scores 0."""
    records = _records(path, 3)
    phrases, targets = (encode([record[side] for record in records]) for side in (0, 1))
    rivals = phrases @ unit_rows(model.word_vectors[:MRR_CANDIDATES]).T
    ranks = 1 + (rivals > np.einsum("ij,ij->i", phrases, targets)[:, None] + 1e-6).sum(axis=1)
    return float(((phrases.any(axis=1) & targets.any(axis=1)) / ranks).mean())


def _tasks(folder: Path, model: phrasemill.Model) -> Iterator[tuple[str, Task]]:
    semeval = folder / "semeval2013"
    yield "bird", partial(_bird, folder / "bird/BiRD.txt")
    for suffix, ppdb, sets in (("", "test", "test"), (" dev", "dev", "train")):
        yield f"ppdb{suffix}", partial(_ppdb, folder / f"ppdb_b2u/ppdb.xxl.b2u.{ppdb}", model)
        yield f"semeval{suffix}", partial(_semeval, semeval / "en.trainSet", semeval / f"en.{sets}Set")
        yield f"turney5{suffix}", partial(_turney, folder / f"turney2012/jair.{sets}", False)
        yield f"turney10{suffix}", partial(_turney, folder / f"turney2012/jair.{sets}", True)


def _tagged_at_random(text: str) -> phrasemill.Phrase:
    tokens, random = tokenize(text), Random(text)
    tags = random.choices(TAGS[OTHER + 1 :], k=len(tokens))
    return phrasemill.Phrase(tokens, tags, random.randrange(len(tokens)) if tokens else None)


def compare(workspace: Path, data: Path) -> list[Figure]:
    model = phrasemill.load(workspace / layout.WEIGHTS / "fct-lm")
    parser = load_parser(workspace / layout.PARSER, load_settings(workspace / layout.PARAMS).parser)
    trees: dict[str, Sentence] = {}

    def parsed(texts: Sequence[str]) -> Floats:
        tokens = {text: tokenize(text) for text in texts if text not in trees}
        new = [text for text in tokens if len(tokens[text]) > 1]
        trees.update(zip(new, parser.parse_tokens([tokens[text] for text in new]), strict=True))
        return model.encode([trees.get(text, text) for text in texts], normalize=True)

    def at_random(texts: Sequence[str]) -> Floats:
        """The control, which shows how far a task depends on tags and heads at all."""
        return model.encode(map(_tagged_at_random, texts), normalize=True)

    figures = []
    for name, task in _tasks(data / "benchmarks", model):
        full, light, random = (
            100 * task(way) for way in (parsed, partial(model.encode, normalize=True), at_random)
        )
        scores: dict[str, float | str] = {"parser": full, "light": light, "random": random}
        title = f"{name}, points lost with the light tagger"
        figures.append(Figure(title, full - light, at_most=MOST_POINTS_LOST, details=scores))
    return figures


def measure(bench: Bench) -> list[Figure]:
    return compare(bench.workspace, bench.data)


def main() -> None:
    data = environment.data_mirror()
    if data is None or len(sys.argv) != 2:
        sys.exit(__doc__)
    figures = compare(Path(sys.argv[1]), data)
    print(f"{'task':14}{'parser':>8}{'light':>8}{'random':>8}{'lost':>8}")
    for figure in figures:
        scores = "".join(f"{score:8.2f}" for score in (*figure.details.values(), figure.value))
        print(f"{figure.name.partition(',')[0]:14}{scores}")
    sys.exit(not all(figure.met for figure in figures))


if __name__ == "__main__":
    main()
