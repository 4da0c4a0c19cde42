"""A task that needs no download: WordNet's multiword nouns, each with a one-word synonym."""

import random
from collections import defaultdict
from pathlib import Path

from phrasemill.text.decoding import read_lines
from phrasemill.training.supervised.pairs import Pairs, Parse, Record, Tagged, annotate

PAIRS_FILE = Path(__file__).with_name("pairs.tsv")
_CHOICES = 5


def read_wordnet(parse: Parse) -> Pairs:
    """Wrong choices are the answers to other questions of the split, so none looks likelier by itself."""
    rows = [line.split("\t") for line in read_lines(PAIRS_FILE)][1:]
    tagged, _ = annotate((phrase for _, _, phrase, _ in rows), parse)
    answers, synonyms = defaultdict(list), defaultdict(set)
    for split, _, phrase, word in rows:
        answers[split].append(word)
        synonyms[phrase].add(word)
    draws = random.Random(0)
    splits: dict[str, list[Record]] = {"train": [], "dev": [], "test": []}
    for split, _, phrase, word in rows:
        choices = [word]
        while len(choices) < _CHOICES:
            other = answers[split][int(draws.random() * len(answers[split]))]
            if other not in (*choices, *synonyms[phrase], *phrase.split()):
                choices.append(other)
        splits[split].append(Record((tagged[phrase], *map(Tagged, choices))))
    return Pairs("choice", splits, notes=["From WordNet 3.0, split by synset; not a task of the paper."])
