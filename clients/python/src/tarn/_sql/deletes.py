"""The deleted rows of data files as strings of bits, which a scan tests far faster than it could join."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from hashlib import sha256
from itertools import count
from typing import NamedTuple

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from tarn._json import Json
from tarn._reading import deletion_vectors
from tarn._sql.footers import Footers, Layout, identity, location
from tarn._sql.pieces import FILES_PER_PIECE, Piece, choose, number_per_file
from tarn._sql.text import union_all
from tarn.errors import ReadError, UnsupportedError

_PIECE_BITS = 2**21
_MAX_STORED = 64
SNAPSHOT_FIELD = "_ducklake_internal_snapshot_id"


class _Span(NamedTuple):
    """The rows that share a piece: several small files, or a part of a large one."""

    file: int
    files: int
    row: int
    rows: int


class _Stored(NamedTuple):
    condition: str
    variables: list[str]
    bits: int


def has_deletes(file: Json) -> bool:
    return bool(delete_files(file)) or len(file.get("deleted_positions", ())) > 0


def delete_files(file: Json) -> list[Json]:
    return list(filter(None, [file.get("delete_file"), *file.get("more_delete_files", ())]))


class DeletedRows:
    """Keeps the bits in variables of one connection, so that a later query of the same files finds them."""

    def __init__(self, connection: duckdb.DuckDBPyConnection):
        self._connection = connection
        self._numbers = count()
        # The one that was used last comes last.
        self._stored: dict[Hashable, _Stored] = {}

    def live_condition(self, footers: Footers, files: Sequence[Json], snapshot: int) -> str:
        """The test for a row of read_parquet on `files`."""
        key = snapshot, *map(_identify_deletes, files)
        stored = self._stored.pop(key) if key in self._stored else self._store(footers, files, snapshot)
        self._stored[key] = stored
        return stored.condition

    def _store(self, footers: Footers, files: Sequence[Json], snapshot: int) -> _Stored:
        rows = [file["record_count"] for file in files]
        spans, offsets = _lay_out(rows)
        width = (max(span.rows for span in spans) | 7) + 1
        found = self._connection.execute(
            f"SELECT bit // {_PIECE_BITS}, bitstring_agg(bit % {_PIECE_BITS}, 0, {width - 1})::BLOB"
            f" FROM ({_bits_query(self._connection, footers, files, offsets, snapshot)}) AS deleted(bit) GROUP BY 1"
        ).fetchall()
        tests, variables = ["true"] * len(spans), []
        for number, bits in found:
            span = spans[number]
            variables.append(f"tarn_deleted_{next(self._numbers)}")
            self._connection.execute(f"SET VARIABLE {variables[-1]} = ?::BLOB::BIT", [bits[: span.rows // 8 + 1]])
            shifts = [offset - number * _PIECE_BITS for offset in offsets[span.file : span.file + span.files]]
            bit = f"file_row_number + {number_per_file(shifts, span.file)}"
            tests[number] = f"get_bit(getvariable('{variables[-1]}'), ({bit})::INTEGER) = 0"
        condition = choose([Piece(span.file, span.row, test) for span, test in zip(spans, tests, strict=True)])
        return _Stored(condition, variables, sum(rows))

    def evict(self, kept_bits: int) -> list[str]:
        """Forgets the least recently used bits, and returns their variables."""
        evicted, bits = [], sum(stored.bits for stored in self._stored.values())
        while self._stored and (bits > kept_bits or len(self._stored) > _MAX_STORED):
            stored = self._stored.pop(next(iter(self._stored)))
            evicted += stored.variables
            bits -= stored.bits
        return evicted


def _lay_out(row_counts: Sequence[int]) -> tuple[list[_Span], list[int]]:
    """The pieces, and the number of each file's first bit. Piece n begins at bit n * _PIECE_BITS."""
    spans: list[_Span] = []
    offsets = []
    for file, rows in enumerate(row_counts):
        last = spans[-1] if spans else None
        if last and not last.row and last.files < FILES_PER_PIECE and last.rows + rows <= _PIECE_BITS:
            offsets.append((len(spans) - 1) * _PIECE_BITS + last.rows)
            spans[-1] = _Span(last.file, last.files + 1, 0, last.rows + rows)
        else:
            offsets.append(len(spans) * _PIECE_BITS)
            spans += (_Span(file, 1, row, min(rows - row, _PIECE_BITS)) for row in range(0, rows or 1, _PIECE_BITS))
    return spans, offsets


def _identify_deletes(file: Json) -> Hashable:
    positions = pa.array(file.get("deleted_positions", ()), pa.int64())
    digest = sha256(positions.buffers()[1] or b"").digest(), positions.offset, len(positions)
    return identity(file), file["record_count"], digest, *map(identity, delete_files(file))


def _bits_query(
    connection: duckdb.DuckDBPyConnection, footers: Footers, files: Sequence[Json], offsets: list[int], snapshot: int
) -> str:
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
    queries = _parquet_queries(connection, footers, in_parquet, snapshot)
    if listed or not queries:
        positions = ",".join(map(str, pa.chunked_array(listed, pa.int64()).to_pylist()))
        queries.append(f"SELECT unnest('[{positions}]'::BIGINT[])")
    return union_all(queries)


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
        is_valid = f"f1 >= 0 AND f1 < {number_per_file([file['record_count'] for file in files])} AND {at} IS NOT NULL"
        damaged = "error('the delete file ' || filename || ' has a position that its data file lacks, or a NULL')"
        queries.append(
            f"SELECT CASE WHEN {is_valid} THEN f1::BIGINT + {number_per_file(offsets)} ELSE {damaged} END"
            f" FROM {layout.scan(sources)} WHERE coalesce({at}, 0) <= {snapshot:d}"
        )
    return queries
