"""A multistream MediaWiki dump, cut along its index into ranges that workers read side by side."""

import bz2
import os
import re
import sys
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import IO, NamedTuple

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers import read_stream
from phrasemill.pipeline.readers.records import Document, Input, Tally
from phrasemill.pipeline.readers.unpacking import decompress, naming_damage, stream_of, unpack
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.storage.locations import Location, StorageError, file_info, open_stream

RANGE_BYTES = 4 << 20

_DUMP_NAME = re.compile(r"(.*multistream)(\d*)\.xml(.*)\.bz2", re.I)
_STREAM_START = re.compile(rb"BZh[1-9]1AY&SY")


class Range(NamedTuple):
    header_end: int  # every range is read behind the dump's header
    start: int
    end: int


def _index_of(dump: Location) -> Location | None:
    if not (name := _DUMP_NAME.fullmatch(dump.name)):
        return None
    stem = f"{name[1]}-index{name[2]}.txt{name[3]}"
    return next(filter(file_info, (dump.with_name(f"{stem}.bz2"), dump.with_name(stem))), None)


def _offsets(index: Location) -> Iterator[int]:
    with open_stream(index) as stream, naming_damage(str(index)):
        for source in unpack(Input(stream, index.name, str(index), CorpusSettings(), Tally())):
            previous = ""
            for line in source.text.lines():
                if (offset := line.partition(":")[0]) != previous and offset.strip():
                    previous = offset
                    yield int(offset)


def ranges(dump: Location) -> list[Range]:
    """None if the dump has no index beside it, or one that does not fit it."""
    if not (index := _index_of(dump)):
        return []
    starts: list[int] = []
    try:
        for offset in _offsets(index):
            if not starts or offset - starts[-1] >= RANGE_BYTES:
                starts.append(offset)
        with open_stream(dump) as stream:
            size = stream.seek(0, os.SEEK_END)
            fits = bool(starts) and all(_starts_stream(stream, start) for start in starts)
            fits = fits and b"<page>" not in next(_unpacked(stream, 0, starts[0]), b"<page>")
    except StorageError:
        raise
    except (PhrasemillError, ValueError, OSError, OverflowError):
        fits = False
    if not fits:
        print(f"warning: {index} does not fit its dump, so one worker reads the dump", file=sys.stderr)
        return []
    return [Range(starts[0], start, end) for start, end in pairwise([*starts, size])]


def _starts_stream(stream: IO[bytes], offset: int) -> bool:
    stream.seek(offset)
    return _STREAM_START.match(stream.read(10)) is not None


def _unpacked(stream: IO[bytes], start: int, end: int) -> Iterator[bytes]:
    stream.seek(start)
    packed = (stream.read(min(1 << 16, end - offset)) for offset in range(start, end, 1 << 16))
    with naming_damage(stream.name):
        yield from filter(None, decompress(stream_of(packed), bz2.BZ2Decompressor))


def read_range(
    dump: Location, part: Range, name: str, settings: CorpusSettings, tally: Tally
) -> Iterator[Document]:
    with open_stream(dump) as stream:
        footer = [b"</mediawiki>"] if part.end < stream.seek(0, os.SEEK_END) else []
        blocks = chain(_unpacked(stream, 0, part.header_end), _unpacked(stream, part.start, part.end), footer)
        yield from read_stream(stream_of(blocks), name, str(dump), settings, tally)
