"""Tables that Iceberg has no direct way to describe. Each engine reads them as stock DuckLake does, or fails."""

from datetime import datetime

import pytest

from tests.iceberg.engines.reads import Condition, Read, assert_same

# DuckDB inlines a write or a delete of up to 10 rows.
NUMBERS = "SELECT i::INT AS id, 'row ' || i AS name FROM range(40) r(i)"
FILLED = f"CREATE TABLE $t AS {NUMBERS};"
IMPORTED = f"""
    CREATE TABLE $t (id INT, name VARCHAR);
    COPY ({NUMBERS}) TO '$landing/$t.parquet';
    CALL ducklake_add_data_files($lake, '$t', '$landing/$t.parquet');"""


def stored_both_ways(**columns):
    """Takes a type and two values for each column. They go into a data file and into inlined rows, with NULLs."""
    definitions = ", ".join(f"{name} {kind}" for name, (kind, *_) in columns.items())
    values = ", ".join(
        f"CASE i % 3 WHEN 0 THEN ({low})::{kind} WHEN 1 THEN ({high})::{kind} END"
        for kind, low, high in columns.values()
    )
    return f"""
        CREATE TABLE $t (id INT, {definitions});
        INSERT INTO $t SELECT i, {values} FROM range(12) r(i);
        INSERT INTO $t SELECT i, {values} FROM range(12, 15) r(i);"""


TABLES = {
    "empty": "CREATE TABLE $t (id INT)",
    "emptied": FILLED + "DELETE FROM $t",
    "inlined_rows": """
        CREATE TABLE $t (id INT, name VARCHAR);
        INSERT INTO $t VALUES (1, 'one'), (2, NULL), (3, 'three');
        INSERT INTO $t VALUES (4, 'four');
        DELETE FROM $t WHERE id = 1;
        UPDATE $t SET name = 'changed' WHERE id = 4""",
    "inlined_deletes": FILLED + "DELETE FROM $t WHERE id IN (0, 39); UPDATE $t SET name = 'changed' WHERE id = 7",
    "delete_files": FILLED + "DELETE FROM $t WHERE id % 3 = 0; DELETE FROM $t WHERE id % 2 = 0",
    "both_deletes": FILLED + "DELETE FROM $t WHERE id % 3 = 0; DELETE FROM $t WHERE id = 1",
    "odd_folders": f"""
        CREATE TABLE $t (id INT, name VARCHAR);
        ALTER TABLE $t SET PARTITIONED BY (name);
        INSERT INTO $t SELECT id, ['a/b é+%', 'x=y#?*', '', NULL][id % 4 + 1] FROM ({NUMBERS});
        DELETE FROM $t WHERE id < 6""",
    "imported": IMPORTED + "DELETE FROM $t WHERE id % 3 = 0",
    "imported_then_renamed": IMPORTED + "ALTER TABLE $t RENAME name TO label; INSERT INTO $t VALUES (100, 'new')",
    "imported_then_name_reused": IMPORTED + "ALTER TABLE $t RENAME name TO label; ALTER TABLE $t ADD name VARCHAR",
    "imported_from_folders": f"""
        CREATE TABLE $t (id INT, name VARCHAR, region VARCHAR);
        COPY ({NUMBERS}) TO '$landing/region=eu/$t.parquet';
        CALL ducklake_add_data_files($lake, '$t', '$landing/region=eu/$t.parquet', hive_partitioning => true)""",
    "names_swapped": """
        CREATE TABLE $t AS SELECT i AS a, -i AS b FROM range(20) r(i);
        INSERT INTO $t VALUES (100, -100);
        ALTER TABLE $t RENAME a TO c; ALTER TABLE $t RENAME b TO a; ALTER TABLE $t RENAME c TO b;
        INSERT INTO $t SELECT i, -i FROM range(20, 40) r(i)""",
    "dropped_and_added": FILLED + "ALTER TABLE $t DROP name; ALTER TABLE $t ADD name VARCHAR",
    "widened": """
        CREATE TABLE $t AS
            SELECT (-i)::TINYINT AS tiny, (-i)::INT AS whole, (i / 10)::FLOAT AS fraction FROM range(20) r(i);
        INSERT INTO $t VALUES (1, 2, 0.1);
        ALTER TABLE $t ALTER tiny TYPE BIGINT; ALTER TABLE $t ALTER whole TYPE BIGINT;
        ALTER TABLE $t ALTER fraction TYPE DOUBLE;
        INSERT INTO $t SELECT i << 40, i << 41, i / 7 FROM range(20) r(i)""",
    "widened_unsigned": """
        CREATE TABLE $t AS SELECT (255 - i)::UTINYINT AS small, (4294967295 - i)::UINTEGER AS large FROM range(20) r(i);
        ALTER TABLE $t ALTER small TYPE UINTEGER; ALTER TABLE $t ALTER large TYPE UBIGINT""",
    "added_with_default": FILLED
    + """
        INSERT INTO $t VALUES (100, 'inlined');
        ALTER TABLE $t ADD score INT DEFAULT 7; ALTER TABLE $t ADD state VARCHAR DEFAULT 'new';
        INSERT INTO $t SELECT i, 'later', nullif(i % 2, 0), NULL FROM range(200, 220) r(i);
        DELETE FROM $t WHERE id = 5""",
    "plain_types": stored_both_ways(
        flag=("BOOLEAN", "false", "true"),
        i8=("TINYINT", -128, 127),
        i16=("SMALLINT", -32768, 32767),
        i64=("BIGINT", -(2**63), 2**63 - 1),
        f32=("FLOAT", "'-inf'", 0.1),
        f64=("DOUBLE", "'nan'", 1e300),
        d4=("DECIMAL(4, 2)", "'-99.99'", "'0.01'"),
        d18=("DECIMAL(18, 3)", "'-999999999999999.999'", "'1.5'"),
        d38=("DECIMAL(38, 10)", "'-9999999999999999999999999999.9999999999'", "'1.5'"),
        day=("DATE", "'1969-12-31'", "'2200-02-28'"),
        moment=("TIMESTAMP", "'1969-12-31 23:59:59.999999'", "'2200-01-01 00:00:00.000001'"),
        instant=("TIMESTAMPTZ", "'1969-12-31 23:59:59.999999+00'", "'2025-06-01 12:00:00+02'"),
        words=("VARCHAR", "''", "'é😀' || repeat('z', 300)"),
        bytes=("BLOB", "''", r"'\x00\xFF'"),
    ),
    "uuids": stored_both_ways(
        key=("UUID", "'00112233-4455-6677-8899-aabbccddeeff'", "'ffeeddcc-bbaa-9988-7766-554433221100'")
    ),
    "times": stored_both_ways(clock=("TIME", "'00:00:00'", "'23:59:59.999999'")),
    "documents": stored_both_ways(document=("JSON", "'[]'", "'{\"a\": 1}'")),
    "unsigned": stored_both_ways(
        u8=("UTINYINT", 0, 2**8 - 1),
        u16=("USMALLINT", 0, 2**16 - 1),
        u32=("UINTEGER", 0, 2**32 - 1),
        u64=("UBIGINT", 0, 2**64 - 1),
    ),
    "small_unsigned": stored_both_ways(
        u8=("UTINYINT", 0, 2**8 - 1), u16=("USMALLINT", 0, 2**16 - 1), u32=("UINTEGER", 0, 2**31 - 1)
    ),
    "coarse_timestamps": stored_both_ways(
        seconds=("TIMESTAMP_S", "'1969-12-31 23:59:59'", "'2025-06-01 12:00:01'"),
        millis=("TIMESTAMP_MS", "'1969-12-31 23:59:59.999'", "'2025-06-01 12:00:00.001'"),
    ),
    "nanoseconds": stored_both_ways(
        nanos=("TIMESTAMP_NS", "'1969-12-31 23:59:59.999999999'", "'2025-06-01 12:00:00.000000001'")
    )
    + "DELETE FROM $t WHERE id = 3",
    "nested": stored_both_ways(
        items=("INT[]", "[]", "[1, NULL, 3]"),
        point=("STRUCT(x INT, label VARCHAR)", "{x: NULL, label: NULL}", "{x: 1, label: 'a'}"),
        lookup=("MAP(VARCHAR, INT)", "MAP {}", "MAP {'a': 1, 'b': NULL}"),
    ),
    "list_of_structs": stored_both_ways(
        deep=("STRUCT(tags VARCHAR[])[]", "[{tags: []}]", "[{tags: ['a', NULL]}, {tags: NULL}]"),
    ),
    "nested_then_altered": """
        CREATE TABLE $t AS SELECT i AS id, {x: i::INT, y: 'a', z: 1} AS point FROM range(20) r(i);
        ALTER TABLE $t RENAME point.y TO label; ALTER TABLE $t DROP point.z; ALTER TABLE $t ADD point.w INT;
        INSERT INTO $t SELECT i, {x: 1, label: 'b', w: i::INT} FROM range(20, 40) r(i)""",
    "nested_unsigned": stored_both_ways(
        items=("UINTEGER[]", "[]", "[4294967295]"),
        point=("STRUCT(n UBIGINT)", "{n: 0}", "{n: 18446744073709551615}"),
    ),
}
# These are copied only while they are small.
LARGE_TABLES = ["imported_then_renamed", "added_with_default", "documents", "small_unsigned"]
FILTERS = [
    ("imported_then_renamed", Condition("label", "=", "row 7")),
    ("names_swapped", Condition("a", "<", -5)),
    ("dropped_and_added", Condition("name", "IS NULL")),
    ("widened", Condition("whole", "<", -5)),
    ("widened", Condition("fraction", "=", 0.5)),
    ("added_with_default", Condition("score", "=", 7)),
    ("added_with_default", Condition("score", "IS NULL")),
    ("unsigned", Condition("u32", ">", 2**31)),
    ("small_unsigned", Condition("u16", ">", 40_000)),
    ("coarse_timestamps", Condition("millis", ">", datetime(2025, 1, 1))),
]
# The errors of engines that cannot read a table. The manual lists them.
FAILURES = {("spark", "times"): "does not support time", ("spark", "nanoseconds"): "unsupported type.*timestamp_ns"}
LARGE_FAILURES = {
    ("polars", "documents"): "data type mismatch",
    ("spark", "small_unsigned"): "Unsupported logical type: UINT",
    ("clickhouse", "imported_then_renamed"): "would read NULLs",
    ("clickhouse", "added_with_default"): "would read NULLs",
}
# What an engine's own types make of DuckLake's columns. The manual lists these too.
HABITS = {
    ("pyiceberg", "list_of_structs"): "id, coalesce(deep, [])",
    ("clickhouse", "times"): "id, epoch_us(clock)",
    ("clickhouse", "nested"): "id, coalesce(items, []), {x: point.x, label: point.label}, coalesce(lookup, MAP {})",
    ("clickhouse", "list_of_structs"): "id, [{tags: coalesce(item.tags, [])} FOR item IN coalesce(deep, [])]",
    ("clickhouse", "nested_unsigned"): "id, coalesce(items, []), {n: point.n}",
}


def create_tables(lake, names):
    for name in names:
        for statement in filter(str.strip, TABLES[name].split(";")):
            lake.duck(statement.replace("$t", name).replace("$landing", lake.landing))
    return lake


def assert_read_or_failed(engine, lake, client, table, failures, condition=None):
    read = Read(table, condition)
    if (message := failures.get((engine, table))) is None:
        columns = HABITS.get((engine, table), "*")
        assert_same(client.read(read), lake.duck, f"SELECT {columns} FROM {table} WHERE {condition or 'true'}")
    else:
        with pytest.raises(Exception, match=message):
            client.read(read)


@pytest.fixture(scope="session")
def lake(bucket_lake):
    return create_tables(bucket_lake, TABLES)


@pytest.fixture(scope="session")
def large_lake(uncopied_lake):
    return create_tables(uncopied_lake, [*LARGE_TABLES, "coarse_timestamps"])


@pytest.fixture(scope="session")
def large_client(connect, large_lake):
    return connect(large_lake)


@pytest.mark.parametrize("table", TABLES)
def test_a_table_reads_as_in_ducklake(engine, lake, client, table):
    assert_read_or_failed(engine, lake, client, table, FAILURES)


@pytest.mark.parametrize("table", LARGE_TABLES)
def test_a_table_too_large_to_copy_reads_as_in_ducklake(engine, large_lake, large_client, table):
    assert_read_or_failed(engine, large_lake, large_client, table, LARGE_FAILURES)


@pytest.mark.parametrize(("table", "condition"), FILTERS, ids=str)
def test_a_filter_finds_the_rows_of_older_files(engine, lake, client, table, condition):
    assert lake.duck(f"FROM {table} WHERE {condition}")
    # Trino does not expect a float's bounds for a double.
    failures = {("trino", "widened"): "Corrupted statistics"} if condition.column == "fraction" else {}
    assert_read_or_failed(engine, lake, client, table, failures, condition)


@pytest.mark.parametrize(("table", "condition"), [case for case in FILTERS if case[0] in LARGE_TABLES], ids=str)
def test_a_filter_finds_the_rows_of_files_that_were_not_copied(engine, large_lake, large_client, table, condition):
    assert_read_or_failed(engine, large_lake, large_client, table, LARGE_FAILURES, condition)


def test_milliseconds_that_are_too_many_to_copy_are_refused(engine, large_lake, large_client):
    """Spark would skip the row groups that a filter on them matches."""
    with pytest.raises(Exception, match="Failed to load table" if engine == "trino" else "is stored as timestamp_"):
        large_client.read(Read("coarse_timestamps"))


@pytest.mark.parametrize("table", ["emptied", "inlined_rows", "inlined_deletes", "both_deletes"])
def test_a_count_that_may_come_from_metadata_leaves_out_deleted_rows(lake, client, table):
    assert [(client.count(table),)] == lake.duck(f"SELECT count(*) FROM {table}")
