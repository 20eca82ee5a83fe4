"""The deleted rows of data files as one string of bits, which a scan tests far faster than it could join."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from tarn._json import Json
from tarn._reading import deletion_vectors
from tarn._sql.footers import Footers, Layout, location
from tarn._sql.text import quote_text, union_all
from tarn.errors import ReadError, UnsupportedError

# The rows of the files that share one string. DuckDB allows a billion.
MAX_BITS = 2**28
SNAPSHOT_FIELD = "_ducklake_internal_snapshot_id"


def has_deletes(file: Json) -> bool:
    return bool(delete_files(file)) or len(file.get("deleted_positions", ())) > 0


def delete_files(file: Json) -> list[Json]:
    return list(filter(None, [file.get("delete_file"), *file.get("more_delete_files", ())]))


def per_file(values: Sequence[object]) -> str:
    """SQL for the number that belongs to the file that a row of read_parquet comes from."""
    texts = ["NULL" if value is None else str(value) for value in values]
    if len(set(texts)) == 1:
        return f"{texts[0]}::BIGINT"
    return f"({quote_text('[' + ','.join(texts) + ']')}::BIGINT[])[file_index::BIGINT + 1]"


def live_condition(
    connection: duckdb.DuckDBPyConnection, footers: Footers, files: Sequence[Json], snapshot: int, variable: str
) -> str:
    """Stores the bits in `variable`, and returns the test for a row of read_parquet on `files`."""
    *offsets, total = accumulate((file["record_count"] for file in files), initial=0)
    listed: list[pa.Array] = []
    in_parquet: list[tuple[Json, Json, int]] = []
    for file, offset in zip(files, offsets, strict=True):
        parts = [pa.array(file.get("deleted_positions", ()), pa.int64())]
        for delete_file in delete_files(file):
            if _format(delete_file) == "parquet":
                in_parquet.append((delete_file, file, offset))
            else:
                parts += _read_vectors(connection, delete_file, snapshot)
        listed += (_shift(positions, file, offset) for positions in parts if len(positions))
    # With one bit past the end, the aggregate cannot be NULL.
    queries = [f"SELECT {total}::BIGINT", *_parquet_queries(connection, footers, in_parquet, snapshot)]
    if listed:
        positions = ",".join(map(str, pa.chunked_array(listed).to_pylist()))
        queries.append(f"SELECT unnest('[{positions}]'::BIGINT[])")
    bits = f"SELECT bitstring_agg(bit, 0, {total}) FROM ({union_all(queries)}) AS deleted(bit)"
    connection.execute(f"SET VARIABLE {variable} = ({bits})")
    bit = "file_row_number" if len(files) == 1 else f"(file_row_number + {per_file(offsets)})"
    return f"get_bit(getvariable('{variable}'), {bit}::INTEGER) = 0"


def _format(delete_file: Json) -> str:
    file_format = str(delete_file.get("format", "parquet")).lower()
    if file_format not in ("parquet", "puffin"):
        raise UnsupportedError(f"{delete_file['path']} is a delete file of unknown format {file_format!r}")
    return file_format


def _read_vectors(connection: duckdb.DuckDBPyConnection, delete_file: Json, snapshot: int) -> list[pa.Array]:
    found = connection.execute(f"SELECT content FROM read_blob({location(delete_file)})").fetchall()
    try:
        if not found:
            raise ValueError("there is no such file")
        return list(deletion_vectors.read_positions(found[0][0], snapshot))
    except ValueError as error:
        raise ReadError(f"cannot read {delete_file['path']}: {error}") from error


def _shift(positions: pa.Array, file: Json, offset: int) -> pa.Array:
    low, high = pc.min_max(positions).as_py().values()
    if low < 0 or high >= file["record_count"]:
        raise ReadError(f"{file['path']} has {file['record_count']} rows, but deletes from {low} to {high}")
    return pc.add(positions, offset)


def _parquet_queries(
    connection: duckdb.DuckDBPyConnection, footers: Footers, deletes: list[tuple[Json, Json, int]], snapshot: int
) -> list[str]:
    """Each of `deletes` is a delete file, its data file, and that file's first bit."""
    groups: dict[Layout, list[tuple[Json, Json, int]]] = defaultdict(list)
    for entry, layout in zip(deletes, footers.layouts(connection, [entry[0] for entry in deletes]), strict=True):
        groups[layout].append(entry)
    queries = []
    for layout, entries in groups.items():
        fields = layout.root.children
        if len(fields) < 2 or "int" not in fields[1].type.id:
            raise ReadError(f"cannot read {entries[0][0]['path']}: the second column of a delete file holds positions")
        sources, files, offsets = zip(*entries, strict=True)
        at = layout.alias(SNAPSHOT_FIELD) or "0"
        is_valid = f"f1 >= 0 AND f1 < {per_file([file['record_count'] for file in files])} AND {at} IS NOT NULL"
        damaged = "error('the delete file ' || filename || ' has a position that its data file lacks, or a NULL')"
        queries.append(
            f"SELECT CASE WHEN {is_valid} THEN f1::BIGINT + {per_file(offsets)} ELSE {damaged} END"
            f" FROM {layout.scan(sources)} WHERE coalesce({at}, 0) <= {snapshot:d}"
        )
    return queries
