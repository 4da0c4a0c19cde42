"""Compressed files and archives, told by their first bytes and read as streams by the standard library.

No member is ever written out under its own name.
"""

import bz2
import gzip
import io
import lzma
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import IO, Any, Self

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers.records import Input
from phrasemill.pipeline.readers.strays import is_stray, printable

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_LAYERS = 6

_BLOCK_BYTES = 1 << 16
_MAX_WINDOW_BYTES = 1 << 28
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)": bz2.BZ2Decompressor,
    rb"\xfd7zXZ\x00": lambda: lzma.LZMADecompressor(memlimit=_MAX_WINDOW_BYTES),
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": zstd.ZstdDecompressor,
}
_OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}


class _DamagedError(Exception):
    pass


_DAMAGE = (
    _DamagedError,
    EOFError,
    gzip.BadGzipFile,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    zstd.ZstdError,
)


@contextmanager
def naming_damage(place: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        remedy = "download or copy it again"
        if "memory" in str(error).lower():
            cause, remedy = "its compression needs too much memory", "unpack it, or compress it less"
        else:
            cause = "the file is cut short or damaged"
        raise PhrasemillError(place, f"{cause} ({error})", remedy) from error


class _Blocks(io.RawIOBase):
    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks, self._rest = filter(None, blocks), b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        block = self._rest or next(self._blocks, b"")
        size = min(len(buffer), len(block))
        buffer[:size], self._rest = block[:size], block[size:]
        return size


def stream_of(blocks: Iterable[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Blocks(blocks), _BLOCK_BYTES)


def _blocks(stream: io.BufferedIOBase | IO[bytes]) -> Iterator[bytes]:
    try:
        yield from iter(partial(stream.read, _BLOCK_BYTES), b"")
    except EOFError as error:  # warcio would take it for the end of the file
        raise _DamagedError(error) from error


def decompress(stream: IO[bytes], new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """Every stream of a joined file. `bz2.open` and `lzma.open` would stop silently at a damaged one."""
    decompressor: Any = None
    data = b""
    while True:
        if decompressor is None:
            # Streams may be padded with zeros.
            while not (data := data.lstrip(b"\0")):
                if not (data := stream.read(_BLOCK_BYTES)):
                    return
            decompressor = new_decompressor()
        elif decompressor.needs_input and not (data := stream.read(_BLOCK_BYTES)):
            raise _DamagedError("it ends in the middle of a compressed stream")
        try:
            block = decompressor.decompress(data, _BLOCK_BYTES)
        except OSError as error:
            raise _DamagedError(error) from error
        yield block
        data = b""
        if decompressor.eof:
            data = decompressor.unused_data
            decompressor = None


@contextmanager
def seekable(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """Zip and Parquet keep their tables at the end, so a nested one goes to a nameless temporary file."""
    if isinstance(getattr(stream, "raw", None), io.FileIO):
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy


def first_bytes(source: Input, size: int) -> bytes:
    if isinstance(getattr(source.stream, "raw", None), io.FileIO):
        head = source.stream.read(size)
        source.stream.seek(0)
    else:
        head = source.stream.read(size)
        source.stream = stream_of(chain([head], _blocks(source.stream)))
    return head


def unpack(source: Input, layers: int = 0) -> Iterator[Input]:
    """The plain files in `source`. Each must be read before the next is asked for."""
    head = first_bytes(source, 512)
    inner: Iterable[Input]
    if head.startswith(b"\x1f\x8b"):
        inner = [replace(source, stream=stream_of(_blocks(gzip.GzipFile(fileobj=source.stream, mode="rb"))))]
    elif codec := next((new for magic, new in _DECOMPRESSORS.items() if re.match(magic, head)), None):
        inner = [replace(source, stream=stream_of(decompress(source.stream, codec)))]
    elif head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        inner = _zip_members(source)
    elif head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head:
        inner = _tar_members(source)
    else:
        yield source
        return
    if layers == MAX_LAYERS:
        raise PhrasemillError(source.place, f"it is packed more than {MAX_LAYERS} times over", "unpack it")
    for member in inner:
        yield from [member] if member is source else unpack(member, layers + 1)


def _member(archive: Input, name: str, stream: IO[bytes]) -> Iterator[Input]:
    name = printable("/".join(part for part in name.split("/") if part not in ("", ".", "..")))
    if is_stray(name, archive.settings.exclude):
        archive.tally.drop("stray file", f"{archive.name}/{name}")
    else:
        yield replace(archive, stream=stream, name=f"{archive.name}/{name}", place=f"{archive.place}/{name}")


def _zip_blocks(archive: zipfile.ZipFile, info: zipfile.ZipInfo, place: str) -> Iterator[bytes]:
    try:
        with archive.open(info) as stream:
            yield from _blocks(stream)
    except RuntimeError as error:
        cause = f"{info.filename} is encrypted, or packed by a method that Python lacks"
        raise PhrasemillError(place, cause, "unpack the archive with a zip program") from error
    except (OSError, ValueError, OverflowError) as error:
        raise _DamagedError(error) from error


def _zip_members(source: Input) -> Iterator[Input]:
    with seekable(source.stream) as stream:
        try:
            archive = zipfile.ZipFile(stream)
        except (NotImplementedError, OSError, ValueError) as error:
            raise _DamagedError(error) from error
        if "xl/workbook.xml" in archive.namelist():  # one document, not an archive of them
            stream.seek(0)
            source.stream = stream
            yield source
            return
        if _OFFICE_MEMBERS.intersection(archive.namelist()):
            raise PhrasemillError(
                source.place, "this is an office document or e-book", "save it as text, HTML, CSV or .xlsx"
            )
        for info in sorted(archive.infolist(), key=lambda info: info.filename):
            if not info.filename.endswith("/"):
                yield from _member(source, info.filename, stream_of(_zip_blocks(archive, info, source.place)))


class _StrictHeader(tarfile.TarInfo):
    """`tarfile` takes a missing or damaged header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise _DamagedError(error) from error


def _tar_members(source: Input) -> Iterator[Input]:
    with tarfile.open(fileobj=source.stream, mode="r|", tarinfo=_StrictHeader) as archive:
        while info := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]
            if info.isfile() and (stream := archive.extractfile(info)):
                yield from _member(source, info.name, stream)
            elif not info.isdir():
                source.tally.drop("stray file", f"{source.name}/{info.name}")
    # Only the end of the compressed stream proves that it is whole.
    while source.stream.read(_BLOCK_BYTES):
        pass
