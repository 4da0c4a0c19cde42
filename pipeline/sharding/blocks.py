"""Tables as compressed, checked blocks. Many lie in one object, and a worker fetches just those it needs."""

import zlib

import pyarrow as pa

from phrasemill.errors import PhrasemillError

_CHECK_BYTES = 4


class DamagedBlockError(PhrasemillError):
    pass


def pack(table: pa.Table) -> bytes:
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    data: bytes = sink.getvalue().to_pybytes()
    return data + zlib.crc32(data).to_bytes(_CHECK_BYTES)


def unpack(block: bytes, place: str) -> pa.Table:
    data = block[:-_CHECK_BYTES]
    if not data or zlib.crc32(data).to_bytes(_CHECK_BYTES) != block[-_CHECK_BYTES:]:
        raise DamagedBlockError(place, "this working file is damaged", "run again to make it anew")
    return pa.ipc.open_stream(data, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()
