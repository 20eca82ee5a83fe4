"""A lazy frame gives what the same query gives on an eager frame, and reads only what it needs."""

import math
import operator
import random
import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import reduce
from uuid import UUID
from zoneinfo import ZoneInfo

import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal
from tarn import Client, errors
from tarn._reading.files import FileReader

TOKYO = ZoneInfo("Asia/Tokyo")
FLOATS = [-math.inf, -0.0, 0.0, 0.1, 2.0, math.inf, math.nan]
MOMENTS = [datetime(1969, 12, 31, 23), datetime(2024, 1, 1), datetime(2024, 1, 1, 5), datetime(2024, 1, 2)]
DAYS = [date(1, 1, 1), date(1969, 12, 31), date(2024, 1, 1), date(2024, 1, 2), date(9999, 1, 1)]
BETWEEN_SECONDS = datetime(2024, 1, 1, 0, 0, 0, 500_500)
# name: the values, and further constants to compare them with
COLUMNS = {
    "b": (pa.array([False, True]), []),
    "i": (pa.array([-128, -1, 0, 1, 2, 127], pa.int8()), [1.5, 300, -(2**40), Decimal("0.5")]),
    "u": (pa.array([0, 2**53, 2**53 + 1, 2**64 - 1], pa.uint64()), [-1, 2.0**53]),
    "f": (pa.array(FLOATS, pa.float32()), [0.1, 2, pl.lit(0.1, pl.Float64)]),
    "x": (pa.array(FLOATS), [0, pl.lit(0.1, pl.Float32)]),
    "d": (pa.array([Decimal("-9.9"), Decimal("0.3"), Decimal("1.2")]), [Decimal("1.24"), 1, 0.3, 1000]),
    "s": (pa.array(["", "a", "a%", "ab", "b", "é"]), ["A", "a\0"]),
    "bl": (pa.array([b"", b"a", b"\x80"]), [b"\0"]),
    "day": (pa.array(DAYS), [*MOMENTS, pl.lit(MOMENTS[2], pl.Datetime("ns"))]),
    "ts": (pa.array(MOMENTS), [*DAYS, pl.lit(BETWEEN_SECONDS, pl.Datetime("ms"))]),
    "sec": (pa.array(MOMENTS, pa.timestamp("s")), [BETWEEN_SECONDS]),
    "ns": (
        pa.array([-1, 0, 1, 1000, 10**6 + 1], pa.timestamp("ns")),
        [datetime(1970, 1, 1), pl.lit(1, pl.Datetime("ms"))],
    ),
    "tz": (pa.array(MOMENTS, pa.timestamp("us", "UTC")), [datetime(2024, 1, 1, 14, tzinfo=TOKYO), date(2024, 1, 1)]),
    "t": (pa.array([time(0), time(12, 30), time(23, 59, 59, 999_999)]), [time(1)]),
}
COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]


@pytest.fixture(scope="module")
def client(shared_lake):
    return Client(shared_lake.tarn.url)


@pytest.fixture
def files_read(monkeypatch):
    paths, read = [], FileReader.read

    def record(reader, file):
        paths.append(file["path"])
        yield from read(reader, file)

    monkeypatch.setattr(FileReader, "read", record)
    return paths


@pytest.fixture(scope="module")
def eager(client):
    """The rows of the table `sample`. Each of its files has few values in a column, so that filters prune."""
    rng, parts = random.Random(1), []

    def few(values):
        return values.take(
            pa.array(rng.choices(rng.sample([*range(len(values)), None], rng.randint(1, 2)), k=3), pa.int8())
        )

    for first in range(0, 48, 3):
        arrays = {name: few(values) for name, (values, _) in COLUMNS.items()}
        nested = pa.StructArray.from_arrays([few(COLUMNS["i"][0])], ["a b"], mask=few(COLUMNS["b"][0]).is_null())
        parts.append(pa.table({"n": range(first, first + 3), **arrays, "st": nested}))
    with client.transaction() as transaction:
        transaction.create_table("sample", parts[0].schema)
        for part in parts:
            transaction.append("sample", part, inline=part is parts[-1])
    return pl.DataFrame(pa.concat_tables(parts))


def random_predicate(rng, depth=0):
    kind = rng.choice(["test"] * (4 + 4 * depth) + ["junction", "junction", "not", "not", "other"])
    if kind != "test":
        left, right = random_predicate(rng, depth + 1), random_predicate(rng, depth + 1)
        junctions = [left & right, left | right, pl.any_horizontal(left, right), pl.all_horizontal(left, right)]
        others = [
            left ^ right,
            left == right,
            left.is_null(),
            left.fill_null(True),
            pl.when(left).then(right).otherwise(pl.col("b")),
        ]
        return rng.choice({"junction": junctions, "not": [~left], "other": others}[kind])
    name = rng.choice(list(COLUMNS))
    own = pl.Series(COLUMNS[name][0])
    term = pl.col(name)
    variants = {
        "i": [pl.col("st").struct.field("a b"), term.cast(pl.Int64), term.cast(pl.UInt8, strict=False), term.abs()],
        "f": [term.cast(pl.Float64)],
        "x": [term.cast(pl.Float32)],
        "day": [term.cast(pl.Datetime("ns"), strict=False)],
        "tz": [term.dt.convert_time_zone("Asia/Tokyo"), term.dt.replace_time_zone("Asia/Tokyo")],
    }
    term = rng.choice([term, rng.choice(variants.get(name, [term]))])
    first, second = (
        value if isinstance(value, pl.Expr) else pl.lit(value) for value in rng.choices([*own, *COLUMNS[name][1]], k=2)
    )
    members = pl.Series(rng.choices([*own, None], k=rng.randrange(4)), dtype=own.dtype)
    tests = [
        rng.choice(COMPARISONS)(term, first),
        rng.choice(COMPARISONS)(term, second),
        rng.choice(COMPARISONS)(first, term),
        rng.choice([term.eq_missing, term.ne_missing])(first),
        term.is_between(first, second, rng.choice(["both", "left", "right", "none"])),
        term.is_in(rng.choice([members.implode(), members.to_list()]), nulls_equal=rng.random() < 0.3),
        rng.choice([term.is_null(), term.is_not_null(), pl.col("st").is_null()]),
    ]
    special = {"s": [term.str.starts_with(first)] * 2, "b": [term], "x": [term.is_nan()], "f": [term.is_not_nan()]}
    return rng.choice(tests + special.get(name, []))


def test_random_predicates_keep_the_rows_that_they_keep_in_an_eager_frame(client, eager, files_read):
    rng, lazy, pruned = random.Random(2), client.scan_polars("sample"), 0
    assert_frame_equal(lazy.collect(), eager)
    for _ in range(250):
        predicate = random_predicate(rng)
        try:
            expected = eager.filter(predicate)["n"].to_list()
        except pl.exceptions.PolarsError:
            continue  # Polars does not compare these types
        files_read.clear()
        assert lazy.filter(predicate).select("n").collect()["n"].to_list() == expected, str(predicate)
        pruned += len(files_read) < 15
    assert pruned > 90


@pytest.fixture(scope="module")
def days(client):
    """Twenty files of two rows, with a day for each file."""
    with client.transaction() as transaction:
        for day in range(1, 21):
            at = datetime(2024, 1, day, tzinfo=UTC)
            rows = [
                {
                    "n": day,
                    "day": at.date(),
                    "at": at,
                    "s": f"k{day:02}",
                    "st": {"x": day / 2},
                    "o": None if day == 7 else 1,
                }
            ] * 2
            if day == 1:
                transaction.create_table("days", pa.Table.from_pylist(rows).schema)
            transaction.append("days", rows, inline=False)
    return client.scan_polars("days")


@pytest.mark.parametrize(
    "predicate",
    [
        pl.col("n") == 7,
        pl.col("n").is_in([7, 99, None]),
        pl.col("n").is_in([7, *range(-150_000, 0)]) & (pl.col("n") > 6),
        pl.col("n").is_between(6, 8, "none"),
        ~((pl.col("n") < 7) | (pl.col("n") >= 8)),
        (pl.col("n") == 7) & (pl.col("n") % 2 == 1),
        pl.any_horizontal(pl.col("n") == n for n in [7, *range(100, 300)]),
        pl.col("o").is_null(),
        pl.col("s").str.starts_with("k07"),
        pl.col("st").struct.field("x") == 3.5,
        pl.col("day") == date(2024, 1, 7),
        pl.col("day").is_between(datetime(2024, 1, 6, 12), datetime(2024, 1, 7, 12)),
        pl.col("at") == datetime(2024, 1, 7, tzinfo=UTC),
        pl.col("at").dt.convert_time_zone("Asia/Tokyo") == datetime(2024, 1, 7, 9, tzinfo=TOKYO),
    ],
)
def test_a_filter_prunes_files(days, files_read, predicate):
    assert days.filter(predicate).collect()["n"].to_list() == [7, 7]
    assert len(files_read) == 1


def test_a_filter_beyond_the_servers_limits_still_gives_its_rows(days):
    deep = reduce(lambda inner, n: (inner | (pl.col("n") == -n)) & (pl.col("o") != n), range(2, 70), pl.col("n") == 3)
    assert days.filter(deep).collect()["n"].to_list() == [3, 3]


def test_only_the_needed_columns_are_planned(client, days, monkeypatch):
    planned, plan = [], client.plan
    monkeypatch.setattr(client, "plan", lambda scan, **at: planned.append(scan["columns"]) or plan(scan, **at))
    assert days.filter(pl.col("n") == 7).select("s").collect().to_dicts() == [{"s": "k07"}] * 2
    assert [sorted(columns) for columns in planned] == [["n", "s"]]


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_a_limit_stops_the_reading_and_keeps_its_place_before_or_after_a_filter(days, files_read, engine):
    assert days.head(2).collect(engine=engine)["n"].to_list() == [1, 1]
    assert len(files_read) == 1
    assert days.head(5).filter(pl.col("n") > 2).collect(engine=engine)["n"].to_list() == [3]
    assert days.filter(pl.col("n") > 2).head(3).collect(engine=engine)["n"].to_list() == [3, 3, 4]
    assert days.head(0).collect(engine=engine).schema == days.collect_schema()


def test_a_frame_stays_at_its_snapshot(client, table):
    client.create_table(table, {"n": "int64"})
    first = client.append(table, {"n": range(20)}).snapshot
    client.create_tag(table, snapshot=first)
    lazy = client.scan_polars(table)
    client.delete(table, "n >= 5")
    client.rename_column(table, "n", "m")
    for frame in (
        lazy,
        *(client.scan_polars(table, **at) for at in ({"snapshot": first}, {"tag": table}, {"timestamp": first.time})),
    ):
        assert frame.join(frame.filter(pl.col("n") > 3), on="n").collect()["n"].sort().to_list() == list(range(4, 20))
    assert client.scan_polars(table).collect().to_dict(as_series=False) == {"m": list(range(5))}


def test_every_type_that_polars_can_hold_keeps_its_values(shared_lake, client, table):
    shared_lake.duck(f"""CREATE TABLE {table} (h HUGEINT, uh UHUGEINT, id UUID, j JSON, tt TIMETZ, s TIMESTAMP_S,
        l HUGEINT[], m MAP(HUGEINT, UUID), st STRUCT(s TIMESTAMP_S), "^.*$" INT)""")
    row = {"h": -(2**127), "uh": 2**128 - 1, "id": UUID(int=5), "j": "[1]", "tt": "12:00:00+02", "s": "infinity"}
    row |= {"l": [2**127 - 1, None], "m": {2**100: UUID(int=6)}, "st": {"s": datetime(2024, 1, 1)}, "^.*$": 1}
    client.append(table, [row, dict.fromkeys(row)])
    lazy = client.scan_polars(table)
    frame = lazy.collect()
    assert frame.schema == lazy.collect_schema()
    found = {series.name: (series.to_physical() if series.name == "s" else series).to_list() for series in frame}
    expected = row | {"id": UUID(int=5).bytes, "s": 2**63 - 1, "m": {2**100: UUID(int=6).bytes}}
    assert found == {name: [value, None] for name, value in expected.items()}
    for test in (
        pl.col("h") < -5,
        pl.col("id") == UUID(int=5).bytes,
        pl.col("tt") > "11:00:00+00",
        pl.col("j") == "[1]",
    ):
        assert lazy.filter(test).select("j").collect().to_dicts() == [{"j": "[1]"}]


def test_what_polars_cannot_hold_is_an_error_only_if_it_is_selected(shared_lake, client, table):
    shared_lake.duck(f"""CREATE TABLE {table} AS
        SELECT INTERVAL 1 DAY AS iv, 1::VARIANT AS v, 'a' AS s, [TIME '24:00:00'] AS t""")
    lazy = client.scan_polars(table)
    assert lazy.drop("iv", "v", "t").collect().to_dicts() == [{"s": "a"}]
    assert lazy.select(pl.len()).collect().item() == 1
    for name, message in ("iv", "'iv' holds intervals"), ("v", "'v' has type variant"), ("t", "24:00:00"):
        with pytest.raises(errors.TarnError, match=message):
            lazy.select(name).collect()


def test_signed_urls_are_asked_for_at_each_collect(client, days):
    lazy = client.scan_polars("days", presign=True)
    with pytest.raises(errors.UnsupportedError, match="no storage keys"):
        lazy.collect()


def test_a_missing_table_or_package_is_reported_at_once(client, monkeypatch):
    with pytest.raises(errors.TableNotFoundError):
        client.scan_polars("missing")
    monkeypatch.setitem(sys.modules, "polars", None)
    with pytest.raises(ImportError, match="scan_polars needs polars"):
        client.scan_polars("missing")
