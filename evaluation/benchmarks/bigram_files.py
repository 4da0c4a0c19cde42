"""The files of Yu & Dredze (2015). A record is two lines of `word<TAB>tag`, then a fixed number of others."""

from collections.abc import Iterator
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.text.decoding import read_lines
from phrasemill.training.supervised.pairs import Record, Tagged


def _records(path: Path, size: int) -> Iterator[tuple[int, Tagged, list[str]]]:
    """The line that ends each record, its bigram and its other lines. A bigram's head is its second word."""
    lines = list(read_lines(path))
    while lines and not lines[-1].strip():
        lines.pop()
    remedy = f"a record is two lines of word<TAB>tag, then {size - 2} with one word or label each"
    if not lines:
        raise PhrasemillError(path, "the file holds no records", remedy)
    for first in range(0, len(lines), size):
        fields = [[cell.strip() for cell in line.split("\t")] for line in lines[first : first + size]]
        for place, cells in enumerate(fields):
            # Some published records have an empty word in the bigram.
            fits = len(cells) == 2 if place < 2 else len(cells) == 1 and bool(cells[0])
            if not fits or any(" " in cell for cell in cells):
                cause = f"{lines[first + place][:60]!r} is not {'word<TAB>tag' if place < 2 else 'one word'}"
                raise PhrasemillError(f"{path}:{first + place + 1}", cause, remedy)
        if len(fields) < size:
            raise PhrasemillError(f"{path}:{len(lines)}", "the file ends inside a record", remedy)
        words, tags = zip(*fields[:2], strict=True)
        bigram = Tagged(" ".join(words).lower(), " ".join(tags), 1)
        yield first + size, bigram, [cells[0].lower() for cells in fields[2:]]


def read_ppdb_bigrams(path: Path) -> list[Record]:
    return [Record((bigram, Tagged(target))) for _, bigram, (target,) in _records(path, 3)]


def read_semeval(path: Path) -> list[Record]:
    records = []
    for line, bigram, (word, label) in _records(path, 4):
        if label not in ("0", "1"):
            raise PhrasemillError(f"{path}:{line}", f"the label is {label!r}", "it must be 0 or 1")
        records.append(Record((bigram, Tagged(word)), float(label)))
    return records


def read_turney(path: Path) -> list[Record]:
    """Of seven candidates, the first is the answer. The next two are the bigram's words, and are dropped."""
    return [
        Record((bigram, *map(Tagged, [answer, *others])))
        for _, bigram, (answer, _, _, *others) in _records(path, 9)
    ]
