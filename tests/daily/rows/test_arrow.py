"""Arrow IPC bodies, as pyarrow and Polars write them."""

import datetime
import io
import json
import uuid
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pytest

from tests.blackbox.support import create, ordered
from tests.daily.rows.support import arrow, columns_of, files_of, post

MOMENT = datetime.datetime(2024, 1, 2, 3, 4, 5)  # noqa: DTZ001
LONG = "more than the twelve bytes of a view"
POINT = pa.struct([("x", pa.int16()), ("tag", pa.dictionary(pa.int8(), pa.string()))])
# Each has Arrow's type, a value, and the type of the column that is made for it.
COLUMNS = {
    "nothing": (pa.null(), None, "VARCHAR"),
    "flag": (pa.bool_(), True, "BOOLEAN"),
    "i8": (pa.int8(), -128, "TINYINT"),
    "u16": (pa.uint16(), 65535, "USMALLINT"),
    "u64": (pa.uint64(), 2**64 - 1, "UBIGINT"),
    "f32": (pa.float32(), 0.5, "FLOAT"),
    "f64": (pa.float64(), 0.1, "DOUBLE"),
    "d64": (pa.decimal64(18, 2), Decimal("-1.25"), "DECIMAL(18,2)"),
    "d128": (pa.decimal128(38, 1), Decimal("-1234567890123456789012345678901234567.8"), "DECIMAL(38,1)"),
    "d256": (pa.decimal256(30, 0), Decimal(-7), "DECIMAL(30,0)"),
    "day": (pa.date32(), MOMENT.date(), "DATE"),
    "day64": (pa.date64(), MOMENT.date(), "DATE"),
    "clock": (pa.time32("s"), MOMENT.time(), "TIME"),
    "clock_ns": (pa.time64("ns"), MOMENT.time(), "TIME"),
    "seconds": (pa.timestamp("s"), MOMENT, "TIMESTAMP"),
    "nanos": (pa.timestamp("ns"), MOMENT, "TIMESTAMP_NS"),
    "span": (pa.duration("ms"), datetime.timedelta(days=70, milliseconds=5), "INTERVAL"),
    "text": (pa.string(), "é", "VARCHAR"),
    "large_text": (pa.large_string(), "", "VARCHAR"),
    "view": (pa.string_view(), LONG, "VARCHAR"),
    "short_view": (pa.binary_view(), b"\0\xff", "BLOB"),
    "fixed": (pa.binary(2), b"ab", "BLOB"),
    "id": (pa.uuid(), uuid.UUID(int=2**127 + 5), "UUID"),
    "word": (pa.dictionary(pa.uint8(), pa.string()), "w", "VARCHAR"),
    "list": (pa.list_(pa.int32()), [1, None], "INTEGER[]"),
    "large_list": (pa.large_list(pa.string_view()), [LONG, "b"], "VARCHAR[]"),
    "list_view": (pa.list_view(pa.int32()), [3, 4], "INTEGER[]"),
    "pair": (pa.list_(pa.int32(), 2), [5, 6], "INTEGER[]"),
    "points": (pa.list_(POINT), [{"x": 1, "tag": "t"}, None], "STRUCT(x SMALLINT, tag VARCHAR)[]"),
    "map": (pa.map_(pa.string(), pa.int64()), {"k": 1}, "MAP(VARCHAR, BIGINT)"),
}


@pytest.mark.parametrize(
    ("form", "compression", "copies"),
    [("stream", None, 1), ("file", "lz4", 1), ("stream", "zstd", 400), ("file", None, 3000)],
)
def test_every_layout_gives_its_values(lake, table, form, compression, copies):
    sent = {name: value.bytes if name == "id" else value for name, (_, value, _) in COLUMNS.items()}
    batch = pa.table({name: pa.array([sent[name], None, sent[name]] * copies, COLUMNS[name][0]) for name in COLUMNS})
    body = arrow(pa.concat_tables([batch, batch.slice(1)]), form, compression=compression)
    assert post(lake.tarn, table, body, create=True).ok()["row_count"] == 6 * copies - 1
    assert columns_of(lake, table) == {name: kind for name, (_, _, kind) in COLUMNS.items()}
    full = (*(value for _, value, _ in COLUMNS.values()), 4 * copies - 1)
    empty = (*[None] * len(COLUMNS), 2 * copies)
    assert ordered(lake.duck(f"SELECT *, count(*) FROM {table} GROUP BY ALL")) == ordered([full, empty])
    assert len(files_of(lake, table)) == (copies > 1)


@pytest.mark.parametrize("write", ["write_ipc", "write_ipc_stream"])
@pytest.mark.parametrize("compression", ["uncompressed", "lz4", "zstd"])
def test_polars_frames_are_read(lake, table, write, compression):
    rows = [(1, LONG, "a", [{"k": "v"}], MOMENT.time(), 2**100), (None, "b", None, [], None, None)]
    schema = {"n": pl.Int32, "s": pl.String, "c": pl.Categorical, "l": pl.List(pl.Struct({"k": pl.String}))}
    body = io.BytesIO()
    frame = pl.DataFrame(rows, schema | {"t": pl.Time, "wide": pl.Int128}, orient="row")
    getattr(frame, write)(body, compression=compression)
    post(lake.tarn, table, body.getvalue(), create=True).ok()
    assert lake.duck.rows(table) == ordered(rows)


@pytest.mark.parametrize("emit_dictionary_deltas", [False, True])
def test_a_dictionary_may_grow_or_be_replaced(lake, table, emit_dictionary_deltas):
    parts = [([0], ["a"]), ([1, 0], ["a", "b"]), ([0], ["c"])]
    words = pa.chunked_array([pa.DictionaryArray.from_arrays(*part) for part in parts])
    body = arrow(pa.table({"w": words}), emit_dictionary_deltas=emit_dictionary_deltas)
    post(lake.tarn, table, body, create=True).ok()
    assert lake.duck(f"FROM {table} ORDER BY rowid") == [("a",), ("b",), ("a",), ("c",)]


@pytest.mark.parametrize(
    ("kind", "values", "landed", "text"),
    [
        ("int8", pa.array([127, 128]), "127", "128"),
        ("int64", pa.array([2.0**60, 0.5]), str(2**60), "0.5"),
        ("float64", pa.array([2**53, 2**53 + 1]), "9007199254740992.0", str(2**53 + 1)),
        ("float32", pa.array([0.1, 0.1234567891]), "0.1", "0.1234567891"),
        ("decimal(4,1)", pa.array([Decimal("1.50"), Decimal("1.55")]), "1.5", "1.55"),
        ("timestamptz", pa.array([1000, 1], pa.timestamp("ns", "+02:00")), "1970-01-01 00:00:00.000001+00", None),
        ("date", pa.array([0, 1], pa.timestamp("s")), "1970-01-01", "1970-01-01 00:00:01"),
        ("date", pa.array(["2024-01-31", "31/01/24"]), "2024-01-31", "31/01/24"),
        ("varchar", pa.array([b"a", b"\xff"]).view(pa.string()), "a", "\ufffd"),
    ],
)
def test_a_value_takes_the_column_s_type_only_if_that_does_not_change_it(lake, table, kind, values, landed, text):
    lake.tarn.commit(create(table, {"x": kind})).ok()
    body = arrow(pa.table({"X": values}))
    assert post(lake.tarn, table, body).error(400, "schema_mismatch")["message"].startswith('line 2, column "x"')
    [bad] = post(lake.tarn, table, body, skip_bad_rows=True).ok()["bad_rows"]
    assert (bad["line"], bad["column"], list(json.loads(bad["row"]))) == (2, "x", ["X"])
    assert text in (None, bad["text"])
    assert lake.duck(f"SET TimeZone = 'UTC'; SELECT x::VARCHAR FROM {table}") == [(landed,)]


def test_a_schema_that_does_not_fit_is_refused_or_merged(lake, table):
    lake.tarn.commit(create(table, {"x": "int32", "f": "float32"})).ok()
    body = arrow(pa.table({"x": [1], "f": [0.25], "y": ["new"]}))
    with lake.unchanged():
        assert "merge_schema" in post(lake.tarn, table, body).error(400, "column_not_found")["hint"]
        post(lake.tarn, table, arrow(pa.table({"x": [[1]]}))).error(400, "schema_mismatch")
        post(lake.tarn, table, arrow(pa.table({"x": pa.RunEndEncodedArray.from_arrays([1], [1])}))).error(
            400, "unsupported"
        )
        for damaged in (body[:-20], body + body, arrow(pa.table({"x": [1]}), "file")[:-1]):
            post(lake.tarn, table, damaged, merge_schema=True).error(400, "invalid_request")
    post(lake.tarn, table, body, merge_schema=True).ok()
    assert columns_of(lake, table) == {"x": "BIGINT", "f": "DOUBLE", "y": "VARCHAR"}
