"""Small Parquet files with every type, nesting, compression and encoding that Tarn reads."""

import io
import json
import math
from collections.abc import Iterator
from decimal import Decimal
from itertools import product
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

SAMPLE = Path(__file__).parents[2] / "etc/sample"
INTEGERS = [pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()]
TIMES = [pa.date32(), pa.time32("ms"), pa.time64("us"), pa.time64("ns"), pa.timestamp("us", "UTC")]
TIMES += [pa.timestamp(unit) for unit in ("ms", "us", "ns")]
DECIMALS = [pa.decimal128(digits, 2) for digits in (4, 18, 38)] + [pa.decimal256(50, 2)]
COLUMNS = [
    *(pa.array([1, None, 100, 7], kind) for kind in INTEGERS + TIMES),
    *(pa.array([Decimal("-1.25"), None, Decimal("99.99")], kind) for kind in DECIMALS),
    *(pa.array([-0.0, math.nan, 1.5, math.inf], kind) for kind in (pa.float32(), pa.float64())),
    pa.array([True, None, False]),
    pa.array(["", "é" * 200, None]),
    pa.array([b"\0", b"\xff" * 300]),
    pa.array([b"a" * 16, b"\xf0" * 16], pa.uuid()),
    pa.array(["{}", "[1]"], pa.json_()),
    pa.nulls(3),
    pa.array([[1, None], [], None]),
    pa.array([{"a": 1, "b": {"c": "x", "d": [0.5]}}, None]),
    pa.array([[("k", [1])], None], pa.map_(pa.string(), pa.list_(pa.int32()))),
]
GEO = {"version": "1.1.0", "primary_column": "x", "columns": {"x": {"encoding": "WKB", "geometry_types": []}}}
PATHS = ["/n=7/day=2025-01-31/", "/at=2025-01-31 10%3A00%3A00/s=a%20b/", "/x=1.5/y=__HIVE_DEFAULT_PARTITION__/"]


def write(table: pa.Table, **options: object) -> bytes:
    file = io.BytesIO()
    pq.write_table(table, file, store_schema=table.schema.metadata is not None, **options)
    return file.getvalue()


def footer_of(file: bytes) -> bytes:
    return file[-8 - int.from_bytes(file[-8:-4], "little") : -8]


def typed_files() -> Iterator[bytes]:
    for column in COLUMNS:
        table = pa.table({"x": column})
        yield write(table, row_group_size=2)
        yield write(
            table, use_deprecated_int96_timestamps=True, store_decimal_as_integer=True, use_compliant_nested_type=False
        )
    yield write(pa.table({"x": [b"\1"]}, metadata={"geo": json.dumps(GEO)}))


def paged_files() -> Iterator[bytes]:
    encodings: list[dict[str, object]] = [{"use_dictionary": True}]
    encodings += [{"use_dictionary": False, "column_encoding": name} for name in ("PLAIN", "DELTA_BINARY_PACKED")]
    for codec, version, encoding in product(["none", "snappy", "gzip", "zstd", "lz4"], ["1.0", "2.0"], encodings):
        schema = pa.schema([pa.field("id", pa.int64(), nullable=codec != "snappy")])
        table = pa.table({"id": [n * n % 11 for n in range(20)] + [2**40] * 20}, schema)
        yield write(table, compression=codec, data_page_version=version, write_statistics=False, **encoding)


def seeds() -> Iterator[bytes]:
    yield from map(footer_of, typed_files())
    yield from paged_files()
    yield from (path.read_bytes() for path in sorted(SAMPLE.glob("*.parquet")))
    yield from (path.encode() + b"\n" + write(pa.table({"id": [1]})) for path in PATHS)
