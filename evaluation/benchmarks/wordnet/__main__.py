"""Write `pairs.tsv` again: `python -m phrasemill.evaluation.benchmarks.wordnet /usr/share/wordnet`."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from phrasemill.evaluation.benchmarks.wordnet import PAIRS_FILE
from phrasemill.storage.files import write_text
from phrasemill.text.decoding import read_lines
from phrasemill.training.supervised.pairs import assign_splits

_LEMMA = re.compile(r"[a-z]{2,}(_[a-z]{2,}){0,3}")
_FUNCTION_WORDS = frozenset(["of", "the", "and", "for", "to", "with", "from", "at", "in", "on"])


def _entries(path: Path) -> Iterator[list[str]]:
    """The licence at the top of each file is indented."""
    return (line.split() for line in read_lines(path) if not line.startswith(" "))


def _common_words(folder: Path) -> set[str]:
    """Those with a sense in WordNet's tagged texts. A small corpus has vectors for few of the others."""
    entries = (
        fields for part in ("noun", "verb", "adj", "adv") for fields in _entries(folder / f"index.{part}")
    )
    return {fields[0] for fields in entries if int(fields[5 + int(fields[3])])} | _FUNCTION_WORDS


def generate(folder: Path) -> str:
    """A phrase goes with its first synset only, so that none is in two splits.

    A synonym that is a word of the phrase is left out: random vectors would find it.
    """
    common, seen, rows = _common_words(folder), set(), []
    for synset, _, _, count, *rest in _entries(folder / "data.noun"):
        lemmas = [lemma.split("_") for lemma in rest[: 2 * int(count, 16) : 2] if _LEMMA.fullmatch(lemma)]
        usable = [" ".join(words) for words in lemmas if common.issuperset(words)]
        words = [lemma for lemma in usable if " " not in lemma]
        phrases = [lemma for lemma in usable if " " in lemma and lemma not in seen and words]
        seen.update(phrases)
        rows += [(synset, phrase, word) for phrase in phrases for word in words if word not in phrase.split()]
    splits = assign_splits(synset for synset, _, _ in rows)
    return "split\tsynset\tphrase\tword\n" + "".join("\t".join([splits[row[0]], *row]) + "\n" for row in rows)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write_text(PAIRS_FILE, generate(Path(sys.argv[1])))
