"""Files of vectors, written a batch at a time. Each appears only once it is whole."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from numpy.lib.format import write_array_header_1_0

from phrasemill.errors import PhrasemillError
from phrasemill.model.tensors import Floats
from phrasemill.storage.files import publishing

_PARQUET_VERSION = 1

RowWriter = Callable[[Floats, Sequence[Sequence[object]]], None]
"""Takes vectors, and the values of the other columns."""


@contextmanager
def npy_rows(path: Path, dimension: int) -> Iterator[RowWriter]:
    """The format has no room for other columns, so they are left out."""
    rows = 0
    with publishing(path) as partial, partial.open("wb") as stream:

        def write_header() -> None:
            header = {"descr": "<f4", "fortran_order": False, "shape": (rows, dimension)}
            write_array_header_1_0(stream, header)

        def write(vectors: Floats, _: object) -> None:
            nonlocal rows
            stream.write(vectors.astype("<f4").tobytes())
            rows += len(vectors)

        # NumPy pads the header so that its size does not change with the number of rows.
        write_header()
        yield write
        stream.seek(0)
        write_header()


@contextmanager
def parquet_rows(path: Path, name: str, dimension: int, columns: Mapping[str, str]) -> Iterator[RowWriter]:
    """`columns` maps names to Arrow's names of types, or to `strings`. A column `vector` follows them."""
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ModuleNotFoundError:
        remedy = 'install the `parquet` extra, as in `pip install ".[parquet]"`, or choose another format'
        raise PhrasemillError(path, "writing Parquet needs pyarrow", remedy) from None

    fields = [(key, pa.list_(pa.string()) if kind == "strings" else kind) for key, kind in columns.items()]
    fields.append(("vector", pa.list_(pa.float32(), dimension)))
    schema = pa.schema(fields, metadata={"phrasemill": f"{name}/{_PARQUET_VERSION}"})
    with publishing(path) as partial, pq.ParquetWriter(partial, schema, use_dictionary=False) as writer:

        def write(vectors: Floats, values: Sequence[Sequence[object]]) -> None:
            vector_column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), dimension)
            writer.write_table(pa.table([*values, vector_column], schema=schema))

        yield write
