"""The types of new columns, and conversions that change no value."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

from tests.blackbox.support import assert_bounds_hold
from tests.daily.load.support import as_csv, load, put, refusal, types


def parquet(lake, name, **columns):
    pq.write_table(pa.table(columns), lake.inbox / name)
    return lake.inbox / name


NEW_COLUMNS = [
    ("BOOLEAN", "true", "FALSE"),
    ("BIGINT", "1", "-9223372036854775807"),
    ("DOUBLE", "1", "0.30000000000000004"),
    ("DOUBLE", "1e-05", "NaN"),
    ("DECIMAL(38,19)", "1.5", "0.1234567890123456789"),
    ("DECIMAL(38,1)", "1.5", "9007199254740993"),
    ("DECIMAL(38,0)", "1", "12345678901234567890123"),
    ("DATE", "2024-01-31", "2024-02-29"),
    ("TIMESTAMP", "2024-01-31", "2024-01-31T10:00"),
    ("TIMESTAMP_NS", "2024-01-31 10:00:00", "2024-01-31 10:00:00.123456789"),
    ("TIMESTAMP WITH TIME ZONE", "2024-01-31T10:00:00Z", "2024-01-31 10:00:00+02:00"),
    ("VARCHAR", "1", "007"),
    ("VARCHAR", "1", "+4912345"),
    ("VARCHAR", "1.5", "12E3"),
    ("VARCHAR", "2024-01-31", "2024-02-30"),
    ("VARCHAR", "2024-01-31 10:00:00", "2024-01-31 10:00:00Z"),
    ("VARCHAR", "", ""),
    ("BIGINT", "", "5"),
]


def test_the_last_row_counts_for_a_type_as_much_as_the_first(shared_lake, table):
    lake = shared_lake
    kinds, first, last = zip(*NEW_COLUMNS, strict=True)
    names = [f"c{number}" for number in range(len(kinds))]
    load(lake, table, put(lake, f"{table}.csv", as_csv([names, *[first] * 2500, last])), create=True)
    assert tuple(types(lake, table).values()) == kinds
    for name, (kind, _, text) in zip(names, NEW_COLUMNS, strict=True):
        assert not text or lake.duck(f"SELECT count(*) FROM {table} WHERE {name} = '{text}'::{kind}") == [(1,)]
    assert_bounds_hold(lake, table)


def test_no_later_value_slips_past_the_type_that_the_first_rows_suggest(shared_lake, table):
    lake = shared_lake
    for number, (first, last) in enumerate([("1e-05", "007"), ("2024-01-31T10:00:00+02", "2024-01-31T10:00:00")]):
        path = put(lake, f"{table}.csv", as_csv([("x", "pad"), *[(first, "p" * 100)] * 2600, (last, "")]))
        load(lake, f"{table}_{number}", path, create=True)
        assert lake.duck(f"SELECT x FROM {table}_{number} WHERE pad IS NULL") == [(last,)]


# For each type: texts with what they must become, and texts that must be refused.
TEXTS = {
    "INT": ({" 7 ": "7", "007": "7", "1.0": "1", "1e3": "1000"}, ["1.5", "3000000000", "0x10", "1_000", "x", "1e-1"]),
    "DOUBLE": (
        {"0.10000000000000001": "0.1", "-0.0": "-0.0", "0": "0.0", "inf": "inf", "1E3": "1000.0"},
        ["9007199254740993", "1e999", "1e-999", "1_0", "1,5"],
    ),
    "FLOAT": ({"0.1": "0.1"}, ["16777217", "1e39"]),
    "DECIMAL(5,2)": ({"1.5": "1.50", "1.500": "1.50", "0": "0.00"}, ["1.005", "1000", "1e-3", "0.001"]),
    "BOOLEAN": ({"T": "true", "0": "false"}, ["2", "maybe"]),
    "DATE": (
        {"2024-1-2": "2024-01-02", "2024-01-02 00:00:00": "2024-01-02", "0044-03-15 (BC)": "0044-03-15 (BC)"},
        ["01/02/03", "01-02-03 1", "2024-01-02 10:00:00", "2023-02-29", "2024-01-02x"],
    ),
    "TIMESTAMP": (
        {
            "2024-01-02T10:00+02:00": "2024-01-02 08:00:00",
            "2024-01-02 10:00:00.123456000": "2024-01-02 10:00:00.123456",
        },
        ["2024-01-02 10:00:00.1234567", "2024-01-02 10:00:00 CET", "01-02-03 10:00:00.5"],
    ),
    "TIMESTAMP_S": ({"2024-01-02 10:00:00.0": "2024-01-02 10:00:00"}, ["2024-01-02 10:00:00.5"]),
    "TIMESTAMP_NS": ({"2024-01-02 10:00:00.0000001+01": "2024-01-02 09:00:00.0000001"}, ["9999-01-01 00:00:00"]),
    "TIME": ({"9:30": "09:30:00"}, ["10:00:00+02", "10:00:00.1234567"]),
    "HUGEINT": ({"5": "5"}, ["9007199254740993"]),
    "BLOB": ({"6162": "ab"}, ["xyz"]),
    "JSON": ({'{"a": 1}': '{"a": 1}'}, ["{"]),
    "DECIMAL(38,20)[]": ({"[0.12345678901234567891]": "[0.12345678901234567891]"}, ['["x"]', "7", "[1"]),
}


def test_text_is_converted_exactly_or_returned(shared_lake, table):
    lake = shared_lake
    names = [f"c{number}" for number in range(len(TEXTS))]
    lake.duck(f"CREATE TABLE {table} (line INT, {', '.join(map(' '.join, zip(names, TEXTS, strict=True)))})")
    rows, landed, returned = [["line", *names]], [], []
    for name, (good, bad) in zip(names, TEXTS.values(), strict=True):
        for text in [*good, *bad]:
            line = len(rows) + 1
            rows.append([line, *(text if other == name else "" for other in names)])
            (landed if text in good else returned).append((line, good[text]) if text in good else (line, name, text))
    path = put(lake, f"{table}.csv", as_csv(rows))
    assert f'{path}, line 6: column c0: "1.5" is not a value that int32 can hold' in refusal(lake, table, path)
    result = load(lake, table, path, skip_bad_rows=True)
    assert [(row["line"], row["column"], row["text"]) for row in result["bad_rows"]] == returned
    assert (result["bad_rows"][0]["path"], result["bad_rows"][0]["row"]) == (path, "6,1.5" + "," * (len(names) - 1))
    texts = ", ".join(f"{name}::VARCHAR" for name in names)
    assert lake.duck(f"SELECT line, coalesce({texts}) FROM {table} ORDER BY 1") == landed


def test_bad_rows_have_the_lines_of_the_file(shared_lake, table):
    lake = shared_lake
    lake.duck(f"CREATE TABLE {table} (a VARCHAR, n INT NOT NULL)")
    path = put(lake, f"{table}.csv", 'A title\na,n\n"x\ny",1\n\nshort\nlong,1,2\nnull,\n"q"x,1\nlast,2\n')
    result = load(lake, table, path, skip_bad_rows=True)
    assert [(row["line"], row["row"]) for row in result["bad_rows"]] == [
        (6, "short"),
        (7, "long,1,2"),
        (8, "null,"),
        (9, '"q"x,1'),
    ]
    assert "NOT NULL" in result["bad_rows"][2]["message"]
    assert lake.duck.rows(table) == [("last", 2), ("x\ny", 1)]


def test_bad_rows_have_a_limit(shared_lake, table):
    lake = shared_lake
    lake.duck(f"CREATE TABLE {table} (n INT)")
    error = refusal(lake, table, put(lake, f"{table}.csv", "n\n1\n" + "x\n" * 1001), skip_bad_rows=True)
    assert "past the limit of 1000" in error
    assert (
        load(lake, table, put(lake, f"{table}.csv", "n\n1\n" + "x\n" * 1000), skip_bad_rows=True)["bad_row_count"]
        == 1000
    )


def test_parquet_that_an_import_refuses_is_loaded_where_no_value_changes(shared_lake, table):
    lake = shared_lake
    lake.duck(f"CREATE TABLE {table} (n INT, at_ TIMESTAMP, utc TIMESTAMPTZ, d DECIMAL(9,2), s STRUCT(a TINYINT[]))")
    path = parquet(
        lake,
        f"{table}.parquet",
        N=[1.0, 1.5, 3.0, 4.0, 5.0, 6.0],
        at_=pa.array([1000, 0, 1, 0, 0, 0], pa.timestamp("ns")),
        utc=pa.array([2000, 0, 0, 1, 0, 0], pa.timestamp("ns", "UTC")),
        d=[0.1, 0, 0, 0, 0.001, 0],
        s=[{"a": [1, None]}, None, None, None, None, {"a": [300]}],
    )
    hint = lake.tarn.commit({"op": "import_files", "table": table, "paths": [str(path)]}).json()["error"]["hint"]
    assert '"load"' in hint
    assert 'row 2: column n: "1.5"' in refusal(lake, table, path)
    result = load(lake, table, path, skip_bad_rows=True)
    assert [(row["line"], row["column"]) for row in result["bad_rows"]] == [
        (2, "n"),
        (3, "at_"),
        (4, "utc"),
        (5, "d"),
        (6, "s"),
    ]
    assert lake.duck(f"SELECT n, epoch_us(at_), epoch_us(utc), d, s FROM {table}") == [
        (1, 1, 2, Decimal("0.1"), {"a": [1, None]})
    ]


def test_all_files_decide_the_types_of_a_new_table(shared_lake, table):
    lake = shared_lake
    first = parquet(
        lake, f"{table}-1.parquet", a=pa.array([1], pa.int32()), b=[1], c=pa.array([None], pa.string()), filename=["f"]
    )
    second = parquet(lake, f"{table}-2.parquet", B=[2.5], a=[1 << 40], c=[True], nan=[float("nan")], file_index=[7])
    third = put(lake, f"{table}-3.csv", "a,nan\n3,1.5\n")
    load(lake, table, first, second, third, create=True)
    assert list(types(lake, table).values()) == ["BIGINT", "DOUBLE", "BOOLEAN", "VARCHAR", "DOUBLE", "BIGINT"]
    assert lake.duck(f"SELECT a, b, c FROM {table} ORDER BY a") == [(1, 1, None), (3, None, None), (1 << 40, 2.5, True)]
    assert lake.duck(f"SELECT a FROM {table} WHERE nan > 2") == [(1 << 40,)]
    assert_bounds_hold(lake, table)


def test_json_keeps_its_shape_and_its_digits(shared_lake, table):
    lake = shared_lake
    rows = [
        '{"id": 1, "zip": "123", "x": 0.1234567890123456789, "s": {"at": "2024-01-31T10:00:00Z"},'
        ' "l": [{"k": 1}], "m": 1.10}',
        '{"ID": 2, "S": {"n": [1, 2.5]}, "l": [], "m": {"a": 1.50}, "a/b": null}',
        '{"id": 3, "s": null}',
    ]
    put(lake, f"{table}/a.ndjson", f"\ufeff{rows[0]}\r\n\n")
    put(lake, f"{table}/b.json", f"[\n{rows[1]}\n]")
    put(lake, f"{table}/c", json.dumps(json.loads(rows[2]), indent=2))
    load(lake, table, lake.inbox / table / "*", create=True)
    assert types(lake, table) == {
        "id": "BIGINT",
        "zip": "VARCHAR",
        "x": "DECIMAL(38,19)",
        "s": 'STRUCT("at" TIMESTAMP WITH TIME ZONE, n DOUBLE[])',
        "l": "STRUCT(k BIGINT)[]",
        "m": "VARCHAR",
        "a/b": "VARCHAR",
    }
    assert lake.read(table) == [
        (
            1,
            "123",
            Decimal("0.1234567890123456789"),
            {"at": datetime(2024, 1, 31, 10, tzinfo=UTC), "n": None},
            [{"k": 1}],
            "1.10",
            None,
        ),
        (2, None, None, {"at": None, "n": [1.0, 2.5]}, [], '{"a":1.50}', None),
        (3, None, None, None, None, None, None),
    ]


def test_bad_json_is_returned_line_by_line(shared_lake, table):
    lake = shared_lake
    lake.duck(f"CREATE TABLE {table} (n INT DEFAULT 7, m MAP(INT, STRUCT(a INT)))")
    lines = [
        '{"m": {"1": {"a": 2}}}',
        '{"n": ',
        "5",
        '{"n": 1.5}',
        '{"n": 1, "N": 2}',
        '{"m": {"1": {"b": 2}}}',
        '{"n": null}',
    ]
    result = load(lake, table, put(lake, f"{table}.jsonl", "\n".join(lines)), skip_bad_rows=True)
    assert [(row["line"], row["row"]) for row in result["bad_rows"]] == list(enumerate(lines, 1))[1:-1]
    assert lake.duck.rows(table) == [(7, {1: {"a": 2}}), (None, None)]
    assert "array is not closed" in refusal(lake, table, put(lake, f"{table}.json", '[{"n": 1},'), skip_bad_rows=True)


def test_defaults_fill_what_is_missing_and_names_stay_text(shared_lake, table):
    lake = shared_lake
    odd = "x\"'); --\n.exit"
    quoted = odd.replace('"', '""')
    lake.duck(f"""CREATE TABLE {table} ("{quoted}" VARCHAR, k VARCHAR DEFAULT 'it''s', id UUID DEFAULT uuid(),
                                        at_ TIMESTAMPTZ NOT NULL DEFAULT now())""")
    path = put(lake, f"{table}'/it's.csv", as_csv([(odd, "extra"), ("'", "1"), ("');", "2")]))
    assert 'no column "extra"; set merge_schema' in refusal(lake, table, path)
    load(lake, table, path, ignore_extra_columns=True)
    query = f"SELECT list(#1 ORDER BY #1), min(k), count(DISTINCT id), bool_and(at_ <= now()) FROM {table}"
    assert lake.duck(query) == [(["'", "');"], "it's", 2, True)]


def test_merge_schema_adds_and_widens_in_the_snapshot_of_the_rows(shared_lake, table):
    lake = shared_lake
    lake.duck(f"""CREATE TABLE {table} (a TINYINT, b INT, c INT, s STRUCT(x SMALLINT), gone INT);
                  INSERT INTO {table} VALUES (1, 1, 1, {{x: 1}}, 1); ALTER TABLE {table} DROP gone""")
    first = put(lake, f"{table}.json", '[{"b": 5000000000, "c": 2, "s": {"x": 70000, "y.z": true}, "n.ew": "v"}]')
    second = parquet(lake, f"{table}.parquet", a=pa.array([3], pa.int16()))
    before = lake.head()
    assert load(lake, table, first, second, merge_schema=True)["snapshot"] == before + 1
    assert list(types(lake, table).values()) == [
        "SMALLINT",
        "BIGINT",
        "INTEGER",
        'STRUCT(x BIGINT, "y.z" BOOLEAN)',
        "VARCHAR",
    ]
    assert lake.duck.rows(table) == [
        (1, 1, 1, {"x": 1, "y.z": None}, None),
        (3, None, None, None, None),
        (None, 5000000000, 2, {"x": 70000, "y.z": True}, "v"),
    ]
