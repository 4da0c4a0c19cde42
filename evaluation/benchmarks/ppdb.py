"""PPDB's noun-phrase pairs: from a raw pack as Yu & Dredze (2015) take them, or from two public samples."""

import gzip
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers.unpacking import naming_damage
from phrasemill.text.decoding import TextReader, read_lines
from phrasemill.text.delimited import parse_number
from phrasemill.training.supervised.pairs import Pairs, Parse, Record, annotate, split_by_source

_DEVELOPMENT_PAIRS, _TEST_PAIRS = 2821, 2920
_FEWEST_PAIRS = 30
_LOWEST_MEAN_RATING = 3
_NON_TERMINAL = re.compile(r"\[[^\] ]+,\d\]")
_SCORE = re.compile(r"(?:^| )PPDB2\.0Score=(\S*)")
_PACK_REMEDY = "give a PPDB 1.0 or 2.0 pack, whose lines are `[label] ||| phrase ||| phrase ||| features ...`"
STAND_IN = (
    "Not comparable with the paper's Table 8: these are noun-phrase pairs from small samples of PPDB 2.0, "
    "split by source phrase. Set supervised.ppdb_pack to build the paper's split from a raw pack."
)


class _Pair(NamedTuple):
    source: str
    target: str
    accuracy: float


def differ_by_one_word(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether at most one word must be replaced, added or removed."""
    short, long = sorted((list(first), list(second)), key=len)
    same = next((i for i, word in enumerate(short) if word != long[i]), len(short))
    return short[same + (len(short) == len(long)) :] == long[same + 1 :]


def _usable(pairs: Iterable[_Pair], dropped: Counter[str]) -> list[tuple[str, str]]:
    """Most accurate first, and otherwise in the given order."""
    kept: dict[frozenset[str], tuple[str, str]] = {}
    for source, target, _ in sorted(pairs, key=lambda pair: -pair.accuracy):
        first, second = source.lower().split(), target.lower().split()
        sides = " ".join(first), " ".join(second)
        if min(len(first), len(second)) < 2:
            dropped["pairs with a lone word"] += 1
        elif differ_by_one_word(first, second):
            dropped["pairs that differ by one word"] += 1
        elif frozenset(sides) in kept:
            dropped["repeated or reversed pairs"] += 1
        else:
            kept[frozenset(sides)] = sides
    return list(kept.values())


def _pack_pairs(path: Path, dropped: Counter[str]) -> Iterator[_Pair]:
    """Version 2.0 scores each rule. Version 1.0 does not, so its order stands."""
    with path.open("rb") as file, naming_damage(str(path)):
        stream = gzip.open(file) if file.peek(2)[:2] == b"\x1f\x8b" else file  # noqa: SIM115
        for number, line in enumerate(TextReader(stream, path).lines(), start=1):  # type: ignore[arg-type]
            if not line.strip():
                continue
            fields = line.split(" ||| ")
            if len(fields) < 4 or not fields[0].startswith("["):
                raise PhrasemillError(f"{path}:{number}", "this is not a paraphrase rule", _PACK_REMEDY)
            if fields[0] != "[NP]":
                dropped["rules for other categories"] += 1
            elif _NON_TERMINAL.search(f"{fields[1]} {fields[2]}"):
                dropped["rules with non-terminals"] += 1
            else:
                score = _SCORE.search(fields[3])
                if (accuracy := parse_number(score[1]) if score else 0) is None:
                    raise PhrasemillError(f"{path}:{number}", "PPDB2.0Score is not a number", _PACK_REMEDY)
                yield _Pair(fields[1], fields[2], accuracy)


def read_pack(path: Path, parse: Parse) -> Pairs:
    """The most accurate pairs are for development, and the next for testing: at most a tenth each."""
    dropped: Counter[str] = Counter()
    pairs = _usable(_pack_pairs(path, dropped), dropped)
    if len(pairs) < _FEWEST_PAIRS:
        cause = f"it has {len(pairs)} usable noun-phrase pairs, and {_FEWEST_PAIRS} are needed"
        raise PhrasemillError(path, cause, "give a larger pack, of the kind `phrasal` or `all`")
    tagged, _ = annotate((text for pair in pairs for text in pair), parse)
    records = [Record((tagged[source], tagged[target])) for source, target in pairs]
    dev = min(_DEVELOPMENT_PAIRS, len(records) // 10)
    test = dev + min(_TEST_PAIRS, len(records) // 10)
    splits = {"train": records[test:], "dev": records[:dev], "test": records[dev:test]}
    note = f"Pairs from {path.name}, split by the paper's rules; the paper's own split is not at hand."
    return Pairs("phrases", splits, dropped, [note])


def _rated_pairs(path: Path, dropped: Counter[str]) -> Iterator[_Pair]:
    for number, line in enumerate(read_lines(path), start=1):
        cells = line.split("\t")
        if len(cells) != 5 or (mean := parse_number(cells[0])) is None:
            remedy = "a line is a mean rating, a label, two phrases and the ratings, separated by tabs"
            raise PhrasemillError(f"{path}:{number}", "this is not a rated pair", remedy)
        if cells[1] != "[NP]":
            dropped["pairs of other categories"] += 1
        elif mean < _LOWEST_MEAN_RATING:
            dropped["pairs that are not paraphrases"] += 1
        else:
            yield _Pair(cells[2], cells[3], mean)


def read_samples(parse: Parse, rated: Sequence[Path], listed: Sequence[Path]) -> Pairs:
    """`rated` pairs have a category and a mean rating. Of the `listed`, the parser picks noun phrases."""
    dropped: Counter[str] = Counter()
    labelled = [pair for path in rated for pair in _rated_pairs(path, dropped)]
    unlabelled = []
    for path in listed:
        for source, target, label, *score in json.loads(path.read_bytes()):
            if label == "pos":
                # PPDB 2.0's score predicts the 1 to 5 rating, so the two sort together.
                unlabelled.append(_Pair(source, target, score[0] if score else _LOWEST_MEAN_RATING))
            else:
                dropped["pairs that are not paraphrases"] += 1
    trusted = {frozenset([pair.source, pair.target]) for pair in labelled}
    pairs = _usable([*labelled, *unlabelled], dropped)
    tagged, noun_phrases = annotate((text for pair in pairs for text in pair), parse)
    kept = [pair for pair in pairs if frozenset(pair) in trusted or noun_phrases.issuperset(pair)]
    dropped["pairs of other categories"] += len(pairs) - len(kept)
    records = [Record((tagged[source], tagged[target])) for source, target in kept]
    return Pairs("phrases", split_by_source(records), dropped, [STAND_IN])


def sample_pairs(parse: Parse, *paths: Path) -> Pairs:
    return read_samples(parse, paths[:2], paths[2:])
