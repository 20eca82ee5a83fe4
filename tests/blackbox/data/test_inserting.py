"""insert_rows, read back by DuckDB, and inlined values on the wire."""

import pytest

from tests.blackbox.support import create, insert, singles
from tests.harness import sql_literal

# A type, then values as DuckDB reads them from SQL and as they travel in JSON.
VALUES = [
    ("BOOLEAN", [("false", False), ("true", True)]),
    ("TINYINT", [("-128", -128), ("127", 127)]),
    ("SMALLINT", [("-32768", -32768)]),
    ("INTEGER", [("-2147483648", -(2**31)), ("2147483647", 2**31 - 1)]),
    ("UTINYINT", [("255", 255)]),
    ("USMALLINT", [("65535", 65535)]),
    ("UINTEGER", [("4294967295", 2**32 - 1)]),
    *[
        (kind, [(sql_literal(text), text) for text in texts])
        for kind, texts in {
            "BIGINT": [str(-(2**63)), str(2**63 - 1)],
            "UBIGINT": [str(2**64 - 1)],
            "HUGEINT": [str(-(2**126)), "5"],
            "UHUGEINT": [str(2**127)],
            "DECIMAL(38,10)": ["-0.0000000001", "9" * 28 + "." + "9" * 10],
            "DATE": ["0044-03-15 (BC)", "2024-02-29", "10000-01-01", "infinity"],
            "TIME": ["01:00:00.5", "24:00:00"],
            "TIMETZ": ["01:02:03+02"],
            "TIMESTAMP": ["-infinity", "1969-12-31 23:59:59.999999"],
            "TIMESTAMP_S": ["2024-02-29 12:00:00"],
            "TIMESTAMP_MS": ["2024-02-29 12:00:00.12"],
            "TIMESTAMP_NS": ["2024-02-29 12:00:00.000000001"],
            "TIMESTAMPTZ": ["2024-02-29 12:00:00.5+00"],
            "INTERVAL": ["1 year 2 months 3 days 04:05:06.007"],
            "UUID": ["00000000-0000-0000-0000-000000000001", "f0000000-0000-0000-0000-00000000000a"],
            "VARCHAR": ["", "NULL", 'it\'s "é" \\x41 {a,b}\r\n😀', "z" * 300],
            "JSON": ['{"a": [1, null]}'],
        }.items()
    ],
    ("FLOAT", [("0.1", 0.1), ("'-inf'", "-inf"), ("'nan'", "nan")]),
    ("DOUBLE", [("5e-324", 5e-324), ("0.30000000000000004", 0.30000000000000004), ("'inf'", "inf"), ("'nan'", "nan")]),
    ("VARCHAR", [("'a' || chr(0) || 'b'", "a\0b")]),
    ("BLOB", [("''", ""), (r"'\x00\xFF\x5C\x27'", "00FF5C27")]),
    ("INT[][]", [("[]", []), ("[[1, NULL], NULL, []]", [[1, None], None, []])]),
    ("VARCHAR[]", [(r"['', 'NULL', NULL, ' a,b]', 'it''s\']", ["", "NULL", None, " a,b]", "it's\\"])]),
    ('STRUCT(n INT, "a b" VARCHAR)', [("{n: NULL, 'a b': 'it''s'}", {"n": None, "a b": "it's"})]),
    ("DATE[]", [("['2024-02-29']", ["2024-02-29"])]),
    ("MAP(VARCHAR, DOUBLE)", [("MAP {}", []), ("MAP {'a=b': 'nan'::DOUBLE, '': NULL}", [["a=b", "nan"], ["", None]])]),
]
each_type = pytest.mark.parametrize(("kind", "values"), VALUES, ids=[kind for kind, _ in VALUES])


@pytest.fixture
def lake(shared_lake):
    return shared_lake


def typed_rows(kind, values):
    rows = [f"({number}, ({text})::{kind})" for number, (text, _) in enumerate(values)]
    return f"(VALUES {', '.join(rows)}, ({len(values)}, NULL)) AS v(id, x)"


def wire_rows(values):
    return [[number, wire] for number, (_, wire) in enumerate([*values, (None, None)])]


@each_type
def test_duckdb_reads_and_finds_each_inserted_value(lake, table, kind, values):
    expected = lake.duck(f"SELECT id, x::VARCHAR FROM {typed_rows(kind, values)} ORDER BY id")
    lake.tarn.commit(create(table, {"id": "int32", "x": kind}), insert(table, *wire_rows(values))).ok()
    assert lake.duck(f"SELECT id, x::VARCHAR FROM {table} ORDER BY id") == expected
    assert lake.duck(f"SELECT id FROM {table} WHERE x IS NULL") == [(len(values),)]
    for number, (text, _) in enumerate(values):
        if "chr(0)" not in text:
            assert lake.duck(f"SELECT id FROM {table} WHERE x = ({text})::{kind}") == [(number,)]


def test_duckdb_reads_dates_and_blobs_inside_a_struct(lake, table):
    """DuckDB 1.5.5 cannot read these back when it inlines them itself."""
    row = [{"d": "2024-02-29", "b": "0027"}]
    lake.tarn.commit(create(table, {"x": "STRUCT(d DATE, b BLOB)"}), insert(table, row)).ok()
    assert lake.duck(f"SELECT x.d::VARCHAR, x.b FROM {table}") == [("2024-02-29", b"\x00\x27")]
    assert lake.scan(table)["inlined"]["rows"] == [row]


@each_type
def test_values_that_duckdb_inlined_arrive_in_wire_form(lake, table, kind, values):
    lake.duck(f"CREATE TABLE {table} (id INT, x {kind}); INSERT INTO {table} FROM {typed_rows(kind, values)}")
    assert sorted(lake.scan(table)["inlined"]["rows"]) == wire_rows(values)


@pytest.mark.parametrize(
    ("kind", "spellings", "stored"),
    [
        ("int64", [42, "42", "+42"], "42"),
        ("decimal(9,2)", [2.5, "2.5", "2.50"], "2.50"),
        ("boolean", [True, "true", "TRUE"], "true"),
        ("uuid", ["A0000000-0000-0000-0000-00000000000B"], "a0000000-0000-0000-0000-00000000000b"),
        (
            "timestamptz",
            ["2024-03-01T10:00:00Z", "2024-03-01 10:00:00", "2024-03-01T12:00:00+02:00", "2024-03-01 05:00:00-05"],
            "2024-03-01 10:00:00+00",
        ),
    ],
)
def test_usual_spellings_store_one_value(lake, table, kind, spellings, stored):
    lake.tarn.commit(create(table, {"x": kind}), insert(table, *({"X": value} for value in spellings))).ok()
    assert lake.duck(f"SELECT x::VARCHAR FROM {table}") == [(stored,)] * len(spellings)


def test_an_attached_duckdb_sees_new_values_and_continues_the_row_ids(lake, table):
    lake.duck(f"CREATE TABLE {table} AS SELECT range AS x FROM range(10, 30)")
    assert lake.duck(f"SELECT min(x), max(x) FROM {table}") == [(10, 29)]
    [result] = lake.tarn.commit(insert(table, [1000], [-5], [None])).ok()["results"]
    assert (result["rows"], result["first_row_id"]) == (3, 20)
    assert lake.duck(f"FROM {table} WHERE x = 1000") == [(1000,)]
    assert lake.duck(f"FROM {table} WHERE x IS NULL") == [(None,)]
    lake.duck(f"INSERT INTO {table} VALUES (50)")
    lake.tarn.commit(insert(table, [51])).ok()
    assert lake.duck(f"SELECT min(x), max(x) FROM {table}") == [(-5, 1000)]
    assert lake.duck(f"SELECT rowid FROM {table} ORDER BY 1") == [(number,) for number in range(25)]


def test_duckdb_updates_deletes_and_flushes_inserted_rows(lake, table):
    inserted = lake.tarn.commit(create(table), insert(table, *([x] for x in range(50)))).ok()["snapshot"]["id"]
    lake.duck(f"""
        DELETE FROM {table} WHERE x = 0;
        UPDATE {table} SET x = 50 WHERE x = 1;
        CALL ducklake_flush_inlined_data($lake, table_name => '{table}')""")
    assert lake.duck.rows(table) == lake.read(table) == singles(range(2, 51))
    assert lake.duck.rows(table, inserted) == lake.read(table, snapshot=inserted) == singles(range(50))


def test_rows_follow_the_schema_that_duckdb_last_gave_the_table(lake, table):
    lake.tarn.commit(create(table, {"x": "int32"}), insert(table, [1])).ok()
    lake.duck(f"""
        ALTER TABLE {table} ADD COLUMN s VARCHAR DEFAULT 'old';
        ALTER TABLE {table} ALTER s SET DEFAULT 'new';
        ALTER TABLE {table} ALTER x TYPE BIGINT;
        ALTER TABLE {table} RENAME x TO y;
        ALTER TABLE {table} RENAME TO {table}_renamed""")
    lake.tarn.commit(insert(f"{table}_renamed", {"y": 2**40}, {"y": 3, "s": None})).ok()
    expected = [(1, "old"), (2**40, "new"), (3, None)]
    assert lake.duck.rows(f"{table}_renamed") == lake.read(f"{table}_renamed") == expected


def test_a_table_that_has_no_inlined_table_yet_gets_one(lake, table):
    lake.attach(data_inlining_row_limit=0)(f"CREATE TABLE {table} AS FROM range(20)")
    assert lake.duck.rows(table) == singles(range(20))
    lake.tarn.commit(insert(table, [20])).ok()
    assert lake.duck.rows(table) == singles(range(21))
