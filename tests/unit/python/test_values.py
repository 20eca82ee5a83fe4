"""Values in the API's wire form mean to the client what they mean to DuckDB."""

import random

import duckdb
import pyarrow as pa
import pytest
from tarn import errors
from tarn._values import temporal
from tarn._values.columns import Column
from tarn._values.from_wire import array_from_wire
from tarn._values.to_wire import array_to_wire, comparable


@pytest.fixture(scope="module")
def duck():
    with duckdb.connect() as connection:
        yield connection


def column(kind, *children, name="v"):
    return {"id": 1, "name": name, "type": kind, "children": list(children)}


@pytest.mark.parametrize(
    ("kind", "from_ticks", "low", "high"),
    [
        ("date", "DATE '1970-01-01' + n::INT", -2 * 10**9, 2 * 10**9),
        ("date", "DATE '1970-01-01' + n::INT", -720_000, -718_000),  # around the year 1
        ("timestamp", "make_timestamp(n)", -(2**62), 2**62),
        ("timestamp_ns", "make_timestamp_ns(n)", -(2**62), 2**62),
        ("time", "TIME '00:00' + to_microseconds(n)", 0, 86_400 * 10**6 - 1),
    ],
)
def test_dates_and_times_have_duckdbs_text(duck, kind, from_ticks, low, high):
    chance = random.Random(1)
    ticks = [low, 0, high, *(chance.randint(low, high) for _ in range(200))]
    rows = duck.execute(f"SELECT ({from_ticks})::VARCHAR FROM unnest(?::BIGINT[]) t(n)", [ticks]).fetchall()
    texts = [text for (text,) in rows]
    typed = Column.from_json(column(kind))
    array = array_from_wire(typed, texts)
    assert comparable(array).to_pylist() == ticks
    assert array_to_wire(array, typed) == texts


@pytest.mark.parametrize(
    "text",
    ["0 seconds", "1 year 2 months 3 days 04:05:06.7", "-14 mons 1 day -100:00:00.000001", "1.5 hours", "2 Weeks"],
)
def test_intervals_are_read_as_duckdb_reads_them(duck, text):
    expected = duck.execute("SELECT ?::INTERVAL AS v", [text]).to_arrow_table()["v"].to_pylist()
    assert array_from_wire(Column.from_json(column("interval")), [text]).to_pylist() == expected


@pytest.mark.parametrize("text", ["1:02:03+0530", "24:00:00-15:59:59", "12:00:00.250+00"])
def test_a_time_with_a_zone_takes_duckdbs_spelling(duck, text):
    expected = duck.execute("SELECT ?::TIMETZ::VARCHAR", [text]).fetchone()
    assert (temporal.format_timetz(*temporal.parse_time(text)),) == expected


@pytest.mark.parametrize(
    ("document", "values"),
    [
        (column("blob"), ["00FF", "", None]),
        (column("decimal(20,10)"), ["0.0000000001", "-9999999999.9999999999"]),
        (column("date"), ["infinity", "-infinity"]),
        (column("list", column("boolean")), [[True, None], None, []]),
        (column("map", column("varchar"), column("list", column("uint64"))), [[["a", [str(2**64 - 1)]]], None, []]),
        (column("struct", column("varchar", name="a b")), [{"a b": None}, None, {"a b": "é"}]),
    ],
)
def test_values_come_back_from_arrow_unchanged_also_from_a_slice(document, values):
    typed = Column.from_json(document)
    array = array_from_wire(typed, values)
    assert array_to_wire(array, typed) == values
    assert array_to_wire(array[1:], typed) == values[1:]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("date", "2023-02-29"),
        ("date", "2024-01-01 00:00:01"),
        ("time", "24:00:01"),
        ("time", "12:60"),
        ("timestamp", "2024-01-01 00:00:00+02"),
        ("timestamp_ms", "2024-01-01 00:00:00.0001"),
        ("interval", "0.5 months"),
        ("int8", "128"),
        ("int128", "1" + "0" * 38),
    ],
)
def test_text_that_its_type_cannot_hold_is_an_error(kind, text):
    with pytest.raises(errors.ReadError, match="'v'"):
        array_from_wire(Column.from_json(column(kind)), [text])


@pytest.mark.parametrize(
    ("sql_type", "target"),
    [("DATE", pa.date32()), ("TIMESTAMP_S", pa.timestamp("s")), ("TIMESTAMP_MS", pa.timestamp("ms"))],
)
def test_a_coarser_unit_is_rounded_as_duckdb_rounds(duck, sql_type, target):
    micros = [sign * n for sign in (1, -1) for n in (0, 1, 499, 500, 1500, 499_999, 500_000, 86_400 * 10**6)]
    query = f"SELECT make_timestamp(n)::{sql_type} AS v FROM unnest(?::BIGINT[]) t(n)"
    expected = duck.execute(query, [micros]).to_arrow_table()["v"].combine_chunks()
    assert temporal.rescale(pa.array(micros, pa.timestamp("us")), target).equals(expected)
