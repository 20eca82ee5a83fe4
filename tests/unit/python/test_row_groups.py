"""Skipping row groups saves reading, and never changes a scan's rows, positions or row ids."""

import math
import random
import struct
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tarn import Scan, col, errors
from tarn._filters.parsed import ParsedFilter
from tarn._reading import files as file_reading
from tarn._values.columns import Column
from tarn._values.to_wire import array_to_wire

from tests.unit.python.plans import Storage, column, plan, write

FLOATS = [-math.inf, -1.5, -0.0, 0.0, 0.1, 2.0**24, math.inf, math.nan]
DECIMALS = [Decimal(text) for text in ("-300.5", "-1.3", "0.0", "1.2", "12.8", "999.9")]
TEXTS = ["", "a", "ab", "abé", "az", "b", "z" * 300, "z" * 300 + "é", "z" * 5000, "é", "\U0010ffff"]
INSTANTS = [1 - 2**63, -1500, -1, 0, 999, 1000, 1499, 1500, 10**12, 2**63 - 1]
# The column's type, and the values that its files may hold, ascending.
STORED = [
    ("boolean", pa.array([False, True])),
    ("int64", pa.array([-128, -1, 0, 1, 127], pa.int8())),
    ("int64", pa.array([0, 1, 2**31 - 1, 2**31, 2**32 - 1], pa.uint32())),
    ("uint64", pa.array([0, 5, 2**63 - 1, 2**63, 2**64 - 1], pa.uint64())),
    ("int128", pa.array([-(2**63), 0, 2**63 - 1])),
    ("int128", pa.array([-1e20, 0.0, 1e20])),
    ("float64", pa.array([-3, 2**53, 2**53 + 1, 2**53 + 2])),
    ("float32", pa.array(FLOATS, pa.float32())),
    ("float64", pa.array(FLOATS, pa.float32())),
    ("float64", pa.array(FLOATS)),
    ("float32", pa.array(FLOATS[:5], pa.float32()).cast(pa.float16())),
    ("decimal(4,1)", pa.array(DECIMALS, pa.decimal128(4, 1))),
    ("decimal(38,3)", pa.array([*DECIMALS, 10**30 + 1, 10**30 + 2], pa.decimal128(35, 1))),
    ("decimal(12,2)", pa.array([-7, 0, 3], pa.int32())),
    ("varchar", pa.array(TEXTS)),
    ("varchar", pa.array(TEXTS).dictionary_encode()),
    ("blob", pa.array([b"", b"\0", b"a", b"\x7f", b"\x80", b"\xff" * 300])),
    ("uuid", pa.array([UUID(int=number).bytes for number in (0, 200, 2**127 - 1, 2**127)], pa.uuid())),
    ("date", pa.array([1 - 2**31, -800_000, 0, 19_000, 2**31 - 1], pa.date32())),
    ("timestamp", pa.array([-(2**31) + 1, -1, 0, 19_000, 2**31 - 1], pa.date32())),
    ("timestamp", pa.array([-(2**63), *INSTANTS], pa.timestamp("ns"))),
    ("timestamp_s", pa.array(INSTANTS, pa.timestamp("ms"))),
    ("timestamp_ns", pa.array(INSTANTS, pa.timestamp("us"))),
    ("timestamptz", pa.array(INSTANTS[1:-1], pa.timestamp("ms", "UTC"))),
    ("time", pa.array([0, 1, 86_399_999], pa.time32("ms"))),
    ("time_ns", pa.array(["01:00:00", "10:00:00", "9:00:00"])),
    ("timetz", pa.array([0, 10**6, 10**10], pa.time64("us"))),
    (
        "interval",
        pa.array([struct.pack("<iiI", *parts) for parts in ((0, 1, 0), (0, 256, 0), (1, 0, 0))], pa.binary(12)),
    ),
]
ROWS = 18


def located(scan):
    return [
        pair
        for rows in scan.located_rows()
        for pair in zip(*map(pa.Array.to_pylist, (rows.positions, rows.row_ids)), strict=True)
    ]


def unskipped(planned, filesystem):
    """Reads every row. The function that it returns filters them."""
    columns = [Column.from_json(column) for column in planned["scans"][0]["columns"]]
    parts = [
        [rows.positions, rows.row_ids, *rows.arrays] for rows in Scan(planned, filesystem=filesystem).located_rows()
    ]
    positions, row_ids, *arrays = map(pa.concat_arrays, zip(*parts, strict=True))

    def matching(condition):
        keep = condition.bind(columns)(arrays, len(positions))
        return list(zip(positions.filter(keep).to_pylist(), row_ids.filter(keep).to_pylist(), strict=True))

    return matching


@pytest.fixture
def groups_read(monkeypatch):
    """How many row groups each filtered read has kept, and how many its file has."""
    counts, original = [], file_reading.matching_row_groups

    def record(source, parquet, *arguments):
        groups = original(source, parquet, *arguments)
        counts.append((len(groups), parquet.num_row_groups))
        return groups

    monkeypatch.setattr(file_reading, "matching_row_groups", record)
    return counts


def clustered(rng, values):
    """Runs of near values and of NULLs, so that row groups have narrow bounds."""
    indexes = []
    while len(indexes) < ROWS:
        first = rng.randrange(len(values))
        near = [first, min(first + 1, len(values) - 1), rng.randrange(len(values)), None]
        indexes += rng.choices(rng.sample(near, rng.randint(1, 2)), k=rng.randint(2, 6))
    return values.take(pa.array(indexes[:ROWS], pa.int32()))


def random_file(rng, path, type_name, values, default):
    """The table has `v`, `s.v`, and `added` and `s.added`, which the file lacks. The file's names are misleading."""

    def field(name, kind, field_id):
        return pa.field(name, kind, metadata={"PARQUET:field_id": str(field_id)})

    inner = [field("added", pa.int8(), 9), field("old", values.type, 3)]
    nulls = clustered(rng, pa.array([0, 1])).is_null()
    nested = pa.StructArray.from_arrays(
        [pa.repeat(pa.scalar(1, pa.int8()), ROWS), clustered(rng, values)], fields=inner, mask=nulls
    )
    schema = pa.schema([field("v", values.type, 8), field("s", nested.type, 2), field("s.old", values.type, 1)])
    file = write(
        path,
        pa.table([clustered(rng, values), nested, clustered(rng, values)], schema=schema),
        row_group_size=rng.randint(3, 5),
        write_statistics=rng.choice([True, True, True, False, ["v"]]),
        store_decimal_as_integer=rng.random() < 0.5,
        use_deprecated_int96_timestamps=type_name == "timestamptz" and rng.random() < 0.5,
    )
    file |= {"deleted_positions": rng.sample(range(ROWS), rng.choice([0, 4]))}
    file |= rng.choice([{}, {"mapping_id": 0}])
    file |= rng.choice([{}, {"path_values": [{"column_id": 4, "value": default()}]}])
    fields = [column(3, "v", type_name), column(5, "added", type_name, initial_default=default())]
    columns = [
        column(1, "v", type_name),
        column(2, "s", "struct", *fields),
        column(4, "added", type_name, initial_default=default()),
    ]
    mapping = [
        {"column_id": 1, "name": "S.OLD"},
        {"column_id": 2, "name": "s", "children": [{"column_id": 3, "name": "old"}]},
    ]
    return plan(columns, [file], mappings=[{"id": 0, "fields": mapping}])


def random_tree(rng, constants, has_prefixes, depth=0):
    kind = rng.choice(["test"] * (2 + 2 * depth) + ["and", "or", "not", "not", "is-true"])
    if kind in ("and", "or"):
        return {"type": kind, "children": [random_tree(rng, constants, has_prefixes, depth + 1) for _ in range(2)]}
    if kind != "test":
        return {"type": kind, "child": random_tree(rng, constants, has_prefixes, depth + 1)}
    kind = rng.choice(
        ["eq", "not-eq", "lt", "lt-eq", "gt", "gt-eq", "in", "between", "is-null"] + ["starts-with"] * 2 * has_prefixes
    )
    paths = [["v"], ["s", "v"]] * 3 + [["added"], ["s", "added"]] + [["s"]] * (kind == "is-null")
    count = {"in": 3, "between": 2, "is-null": 0}.get(kind, 1)
    return {"type": kind, "column": rng.choice(paths), "constants": rng.choices([*constants, {}], k=count)}


@pytest.mark.parametrize(("type_name", "values"), STORED, ids=[f"{values.type} as {name}" for name, values in STORED])
def test_random_filters_give_the_rows_of_an_unskipped_read(tmp_path, groups_read, type_name, values):
    rng, filesystem = random.Random(f"{type_name} {values.type}"), Storage().filesystem
    described = column(1, "v", type_name)
    converted = Scan(plan([described], [write(tmp_path / "all", {"v": values})]), filesystem=filesystem).to_arrow()
    wire = array_to_wire(converted["v"].combine_chunks(), Column.from_json(described))
    texts = ["\\x80", "a", "", "\\xFF\\xFF"] if type_name == "blob" else map(str, wire)
    constants = [{"string": text} for text in texts]
    if type_name.startswith(("int64", "int128", "uint", "float", "decimal")):
        constants += [{"number": "0.5"}, {"number": "-1e30"}, {"number": "0.1", "type": "float32"}]
        constants += [{"number": str(2**53), "type": "float64"}, {"string": "nan", "type": "float64"}]
    for number in range(6):
        planned = random_file(rng, tmp_path / str(number), type_name, values, lambda: rng.choice([*wire, None]))
        expected = unskipped(planned, filesystem)
        for _ in range(10):
            condition = ParsedFilter(random_tree(rng, constants, type_name == "varchar"))
            found = located(Scan(planned, filter=condition, filesystem=filesystem))
            assert found == expected(condition), (number, condition)
    assert any(kept < total for kept, total in groups_read)


@pytest.mark.parametrize(
    ("type_name", "values", "condition", "kept"),
    [
        ("int64", [1, 2, 3, 4, 5, 6], col("v").isin([0, 3, 7]), 1),
        ("int64", [1, 1, 1, 2, None, None], col("v") != 1, 1),
        ("int64", [1, 2, 3, None, 5, 6], col("v").is_null(), 1),
        ("int64", [1, 2, 3, 4, 5, 6], ~((col("v") < 3) | (col("v") > 4)), 1),
        ("uint64", pa.array([1, 2, 3, 2**63, 4, 5], pa.uint64()), col("v") > 5, 1),
        ("float64", pa.array([1, 2, 3, 4, 5, 6], pa.float32()), col("v") < 2, 1),
        ("float64", [1.0, 2.0, 3.0, math.nan, 5.0, 6.0], col("v") > 5, 3),
        ("decimal(9,2)", DECIMALS, col("v") == 1.2, 1),
        ("varchar", ["a", "b", "ca", "cb", "d", "é"], col("v").starts_with("c"), 1),
        ("timestamp", pa.array(range(6), pa.timestamp("ms")), col("v") == "1970-01-01 00:00:00.003", 1),
        ("timestamptz", pa.array(range(6), pa.timestamp("us", "UTC")), col("v") <= "1970-01-01", 1),
        ("timestamp", pa.array([-(2**63), 1 - 2**63, 0, 1, 2, 3], pa.timestamp("ns")), col("v") == "-infinity", 1),
        ("uuid", pa.array([bytes([50 * n] * 16) for n in range(6)], pa.uuid()), col("v") > UUID(int=3 << 126), 1),
    ],
)
def test_only_row_groups_that_may_match_are_read(tmp_path, groups_read, type_name, values, condition, kept):
    planned = plan([column(1, "v", type_name)], [write(tmp_path / "a", {"v": values}, row_group_size=2)])
    filesystem = Storage().filesystem
    assert located(Scan(planned, filter=condition, filesystem=filesystem)) == unskipped(planned, filesystem)(condition)
    assert groups_read == [(kept, 3)]


def test_a_point_lookup_reads_one_row_group(tmp_path):
    rng = random.Random(1)
    data = {"id": range(100_000), "payload": [rng.randbytes(50) for _ in range(100_000)]}
    file, storage = write(tmp_path / "a", data, row_group_size=5000), Storage()
    planned = plan([column(1, "id", "int64"), column(2, "payload", "blob")], [file])
    found = Scan(planned, filter=col("id") == 77_777, with_row_ids=True, filesystem=storage.filesystem).to_arrow()
    assert found.to_pylist() == [{"id": 77_777, "payload": data["payload"][77_777], "_row_id": 77_877}]
    assert storage.bytes_read < 1.5 * (tmp_path / "a").stat().st_size / 20


def test_duckdbs_shortened_bounds_lose_no_row(tmp_path, groups_read):
    text = "'k' || (range // 2048) || repeat('é', 3000) || range"
    duckdb.connect().execute(
        f"COPY (SELECT {text} FROM range(6144)) TO '{tmp_path}/a' (FORMAT parquet, ROW_GROUP_SIZE 2048)"
    )
    planned = plan(
        [column(1, "v", "varchar")], [{"id": 1, "path": f"{tmp_path}/a", "record_count": 6144, "row_id_start": 0}]
    )
    assert located(Scan(planned, filter=col("v") == f"k1{'é' * 3000}4095")) == [(4095, 4095)]
    assert groups_read == [(1, 3)]


def with_footer(path, values, *replacements):
    """A file with two rows in each row group, whose footer is as another writer might have made it."""
    file = write(path, {"v": values}, row_group_size=2, store_schema=False, data_page_version="1.0")
    content = Path(path).read_bytes()
    start = len(content) - 8 - pq.read_metadata(path).serialized_size
    footer = content[start:-8]
    for old, new in replacements:
        assert old in footer
        footer = footer.replace(old, new)
    Path(path).write_bytes(content[:start] + footer + struct.pack("<I", len(footer)) + b"PAR1")
    return file


def bound(data):
    return bytes([len(data)]) + data


def double(number):
    return bound(struct.pack("<d", number))


TYPE_ORDER = b"\x19\x1c\x1c\x00\x00\x00"
NO_ORDER, UNKNOWN_ORDER = (TYPE_ORDER, b"\x00"), (TYPE_ORDER, b"\x19\x1c\x9c\x00\x00\x00")
# From the null count on: it is 0, and the maximum and the minimum follow.
TEXT_STATISTICS = b"\x36\x00\x28" + bound("bé".encode()) + b"\x18" + bound(b"a")
OLD_ARROW = (bound(f"parquet-cpp-arrow version {pa.cpp_version}".encode()), bound(b"parquet-cpp version 1.5.1"))


@pytest.mark.parametrize(
    ("type_name", "values", "replacements", "condition"),
    [
        pytest.param(
            "varchar", ["a", "bé"], [(bound("bé".encode()), bound(b"b")), NO_ORDER], col("v") > "bz", id="no order"
        ),
        pytest.param(
            "int64",
            [1, 300],
            [(bound(struct.pack("<q", 300)), bound(struct.pack("<q", 2))), UNKNOWN_ORDER],
            col("v") > 9,
            id="unknown order",
        ),
        pytest.param(
            "varchar",
            ["a", "bé"],
            [(TEXT_STATISTICS, b"\x18\x01b\x18\x01a\x16\x00")],
            col("v") > "bz",
            id="legacy fields",
        ),
        pytest.param(
            "varchar", ["a", "bé"], [(bound("bé".encode()), bound(b"b\xc4"))], col("v") == "bé", id="cut in a character"
        ),
        pytest.param(
            "varchar", ["a", "bé"], [(TEXT_STATISTICS, b"\x36\x00\x38\x01a")], col("v") == "bé", id="no maximum"
        ),
        pytest.param(
            "varchar", ["a", None], [(b"\x36\x02\x28\x01a", b"\x58\x01a")], col("v").is_null(), id="no null count"
        ),
        pytest.param(
            "varchar",
            ["a", "bé"],
            [(TEXT_STATISTICS, b"\x36\x00\x25\x02\x15\x02")],
            col("v") == "a",
            id="bounds of another type",
        ),
        pytest.param("float64", [1.0, 7.0], [(double(1), double(math.nan))], col("v") < 2, id="NaN minimum"),
        pytest.param(
            "float64",
            [1.0, 7.0],
            [(double(7), double(math.nan)), (double(1), double(5))],
            col("v") < 2,
            id="NaN maximum",
        ),
        pytest.param("float64", [-0.0, 7.0], [(double(-0.0), double(0.0))], col("v") <= -0.0, id="the other zero"),
        pytest.param(
            "decimal(3,0)",
            [Decimal(100), Decimal(200)],
            [(bound(b"\0\xc8"), bound(b"\0\x64")), OLD_ARROW],
            col("v") == 200,
            id="old decimals",
        ),
    ],
)
def test_statistics_that_prove_nothing_skip_nothing(tmp_path, type_name, values, replacements, condition):
    planned = plan([column(1, "v", type_name)], [with_footer(tmp_path / "a", values * 2, *replacements)])
    filesystem = Storage().filesystem
    found = located(Scan(planned, filter=condition, filesystem=filesystem))
    assert found == unskipped(planned, filesystem)(condition) and len(found) == 2


def test_a_damaged_bound_does_not_end_the_process(tmp_path):
    file = with_footer(tmp_path / "a", [1.0, 7.0, 3.0, 4.0], (double(7), bound(b"\1")))
    try:
        found = located(
            Scan(plan([column(1, "v", "float64")], [file]), filter=col("v") == 7, filesystem=Storage().filesystem)
        )
    except errors.ReadError as error:  # PyArrow may refuse the row group
        assert str(tmp_path) in str(error)
    else:
        assert found == [(1, 101)]
