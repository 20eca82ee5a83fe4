"""The Python client reads lakes that DuckDB wrote as DuckDB does. Plans are made here, from the catalog."""

import pyarrow as pa
import pytest
from tarn import ROW_ID, Progress, Scan, col, errors

from tests.harness import sql_literal


class FileLake:
    """A lake with its catalog in a DuckDB file, and no inlining."""

    def __init__(self, duck, folder):
        self.duck, self.folder = duck, folder
        duck.execute(
            f"ATTACH {sql_literal(f'ducklake:{folder}/catalog.db')} AS reader_lake "
            f"(DATA_PATH {sql_literal(folder)}, DATA_INLINING_ROW_LIMIT 0, METADATA_CATALOG 'reader_catalog')"
        )
        duck.execute("USE reader_lake")

    def rows(self, table, snapshot):
        result = self.duck.execute(
            f"FROM reader_catalog.{table} WHERE begin_snapshot <= $1 AND coalesce(end_snapshot > $1, true)", [snapshot]
        )
        return result.to_arrow_table().to_pylist()

    def head(self):
        return self.duck.execute("SELECT max(snapshot_id) FROM reader_catalog.ducklake_snapshot").fetchone()[0]

    def plan(self, snapshot):
        """Plans the lake's one table, which is named t."""
        columns = self.rows("ducklake_column", snapshot)

        def children(parent):
            return [
                {"id": row["column_id"], "name": row["column_name"], "type": row["column_type"]}
                | {"initial_default": row["initial_default"], "children": children(row["column_id"])}
                for row in sorted(columns, key=lambda row: row["column_order"])
                if row["parent_column"] == parent
            ]

        def located(row):
            return row | {"path": f"{self.folder}/main/t/{row['path']}"}

        deletes = {row["data_file_id"]: located(row) for row in self.rows("ducklake_delete_file", snapshot)}
        files = [
            located(row)
            | {"id": row["data_file_id"], "delete_file": deletes.get(row["data_file_id"])}
            | {"partial": (row["partial_max"] or 0) > snapshot}
            for row in self.rows("ducklake_data_file", snapshot)
        ]
        scan = {"columns": children(None), "files": files, "inlined": {"row_ids": [], "rows": []}}
        return {"snapshot": {"id": snapshot}, "scans": [scan]}

    def scan(self, **options):
        return Scan(self.plan(self.head()), **options)

    def assert_reads_as_duckdb(self, snapshots):
        for snapshot in snapshots:
            table = Scan(self.plan(snapshot), with_row_ids=True).to_arrow()
            table.validate(full=True)
            self.duck.register("scanned", table)
            found = self.duck.execute(f"SELECT COLUMNS(*)::VARCHAR FROM scanned ORDER BY {ROW_ID}::BIGINT")
            found = found.fetchall()
            expected = self.duck.execute(
                f"SELECT COLUMNS(*)::VARCHAR FROM (SELECT *, rowid AS r FROM t AT (VERSION => {snapshot})) "
                "ORDER BY r::BIGINT"
            )
            assert table.column_names[:-1] == [column[0] for column in expected.description[:-1]]
            assert found == expected.fetchall(), f"snapshot {snapshot}"

    def assert_history_reads_as_duckdb(self):
        self.assert_reads_as_duckdb(range(1, self.head() + 1))


@pytest.fixture
def files(duckdb_instance, tmp_path):
    with duckdb_instance.cursor() as duck:
        yield FileLake(duck, tmp_path)
        duck.execute("USE memory; DETACH reader_lake")


VALUES = {
    "BOOLEAN": ["true", "false"],
    "TINYINT": ["-128", "127"],
    "UINTEGER": ["4294967295"],
    "BIGINT": ["-9223372036854775808"],
    "UBIGINT": ["18446744073709551615"],
    "HUGEINT": ["-12345678901234567890123456789012345678", "7"],
    "UHUGEINT": ["12345678901234567890123456789012345678"],
    "FLOAT": ["0.1", "nan", "-inf", "3.4028235e+38"],
    "DOUBLE": ["5e-324", "-0.0", "inf"],
    "DECIMAL(4,1)": ["-999.9"],
    "DECIMAL(38,10)": ["-1234567890123456789012345678.0123456789", "0.0000000001"],
    "DATE": ["0044-03-15 (BC)", "infinity", "-infinity", "5877641-06-25 (BC)", "10000-02-29"],
    "TIME": ["24:00:00", "01:00:00.5"],
    "TIMETZ": ["12:00:00.25+02", "00:30:00-05:30", "01:00:00+01:02:03"],
    "TIMESTAMP": ["0001-01-01 (BC) 00:00:00", "-infinity", "1969-12-31 23:59:59.999999"],
    "TIMESTAMPTZ": ["0044-03-15 (BC) 12:00:00+00", "infinity", "2024-01-01 00:00:00+00"],
    "TIMESTAMP_S": ["1960-01-01 00:00:01"],
    "TIMESTAMP_MS": ["2024-01-01 00:00:00.12", "-infinity"],
    "TIMESTAMP_NS": ["2024-01-01 00:00:00.123456789", "infinity"],
    "INTERVAL": ["1 year 2 months 3 days 04:05:06.7", "00:00:00", "1000:00:00"],
    "VARCHAR": ["", "é'\n"],
    "JSON": ['{"a": 1}'],
    "BLOB": ["\\x00\\xFFa"],
    "UUID": ["f90e8400-e29b-41d4-a716-446655440000"],
}


@pytest.mark.parametrize("sql_type", VALUES)
def test_every_type_reads_alike_alone_and_nested(files, sql_type):
    files.duck.execute(
        "CREATE TABLE t AS SELECT v, [v, NULL] AS l, CASE WHEN v IS NOT NULL THEN {'f': v} END AS s, MAP {1: v} AS m "
        f"FROM (SELECT unnest($1::VARCHAR[])::{sql_type} AS v)",
        [[*VALUES[sql_type], None]],
    )
    table = files.scan().to_arrow()
    files.duck.register("scanned", table)
    typed = f"v::{sql_type}, l::{sql_type}[], s::STRUCT(f {sql_type}), m::MAP(INT, {sql_type})"
    found, expected = (
        files.duck.execute(f"SELECT COLUMNS(*)::VARCHAR FROM (SELECT {typed} FROM {source})").fetchall()
        for source in ("scanned", "t")
    )
    assert found == expected


@pytest.mark.parametrize("sql_type", VALUES)
def test_inlined_values_keep_duckdbs_text(files, sql_type):
    texts = [*VALUES[sql_type], *(["-1 year -2 months 3 days -100:00:00.000001"] if sql_type == "INTERVAL" else [])]
    files.duck.execute(f"CREATE TABLE t (v {sql_type}, n STRUCT(l {sql_type}[], m MAP(INT, {sql_type})))")
    plan = files.plan(1)
    wire = ["00FF61"] if sql_type == "BLOB" else texts
    rows = [[value, {"l": [None, value], "m": [[1, value]]}] for value in wire]
    rows += [[None, None], [None, {"l": None, "m": []}]]
    plan["scans"][0]["inlined"] = {"row_ids": list(range(len(rows))), "rows": rows}
    files.duck.register("scanned", Scan(plan).to_arrow())
    found = files.duck.execute(
        "SELECT v::VARCHAR, n.l[2]::VARCHAR, n.m[1]::VARCHAR, n IS NULL, len(n.l), cardinality(n.m) FROM scanned"
    )
    assert found.fetchall() == [(text, text, text, False, 2, 1) for text in texts] + [
        (None, None, None, True, None, None),
        (None, None, None, False, None, 0),
    ]


def test_columns_follow_their_ids_through_renames_drops_and_widening(files):
    files.duck.execute("""
        CREATE TABLE t AS SELECT i::SMALLINT a, (i / 10)::FLOAT f, 'old' gone, i::UTINYINT u FROM range(5) r(i);
        ALTER TABLE t ADD COLUMN c INT DEFAULT 42;
        ALTER TABLE t RENAME a TO swapped; ALTER TABLE t RENAME f TO a;
        ALTER TABLE t ALTER swapped TYPE BIGINT; ALTER TABLE t ALTER a TYPE DOUBLE; ALTER TABLE t ALTER u TYPE UBIGINT;
        ALTER TABLE t DROP gone; ALTER TABLE t ADD COLUMN gone INT;
        ALTER TABLE t ALTER c SET DEFAULT 7;
        ALTER TABLE t ADD COLUMN d DATE DEFAULT '2020-02-29';
        INSERT INTO t (swapped) VALUES (10000000000)
    """)
    files.assert_history_reads_as_duckdb()


def test_fields_follow_their_ids_inside_structs_lists_and_maps(files):
    files.duck.execute("""
        CREATE TABLE t (s STRUCT(a INT, b INT), l STRUCT(a INT, b INT)[], m MAP(VARCHAR, STRUCT(a INT, b INT)));
        INSERT INTO t VALUES (NULL, NULL, NULL),
            ({a: 1, b: 2}, [{a: 3, b: 4}, NULL], MAP {'k': {a: 5, b: 6}, 'n': NULL}),
            ({a: NULL, b: NULL}, [], MAP {}), ({a: 7, b: 8}, [{a: 9, b: 10}], MAP {'z': {a: 11, b: 12}});
        DELETE FROM t WHERE s.a = 7
    """)
    for parent in ("s", "l.element", "m.value"):
        files.duck.execute(f"""
            ALTER TABLE t DROP COLUMN {parent}.a;
            ALTER TABLE t RENAME COLUMN {parent}.b TO a;
            ALTER TABLE t ADD COLUMN {parent}.b BIGINT
        """)
    files.assert_history_reads_as_duckdb()


@pytest.mark.parametrize("vectors", [False, True])
def test_deletes_and_updates_show_at_their_own_snapshots(files, vectors):
    files.duck.execute(f"""
        CALL reader_lake.set_option('write_deletion_vectors', {vectors});
        CREATE TABLE t AS SELECT i, 'a' v FROM range(100) r(i);
        DELETE FROM t WHERE i < 15;
        DELETE FROM t WHERE i BETWEEN 30 AND 49;
        UPDATE t SET v = 'b' WHERE i % 10 = 0;
    """)
    assert files.scan().plan["files"][0]["delete_file"]["format"] == ("puffin" if vectors else "parquet")
    files.duck.execute("CALL ducklake_rewrite_data_files('reader_lake', 't', delete_threshold => 0.1)")
    files.assert_history_reads_as_duckdb()


@pytest.mark.parametrize("vectors", [False, True])
def test_sparse_and_dense_deletes_span_batches_and_row_groups(files, vectors):
    doomed = "i IN (0, 65535) OR i BETWEEN 70000 AND 140000 OR (i > 200000 AND i % 3 = 0)"
    files.duck.execute(f"""
        CALL reader_lake.set_option('write_deletion_vectors', {vectors});
        CREATE TABLE t AS SELECT i FROM range(300000) r(i);
        DELETE FROM t WHERE {doomed}
    """)
    batches = list(files.scan(with_row_ids=True).to_batches())
    expected = files.duck.execute(f"SELECT i FROM range(300000) r(i) WHERE NOT ({doomed})").to_arrow_table()["i"]
    table = pa.Table.from_batches(batches)
    assert table["i"] == expected
    assert table[ROW_ID] == expected
    assert max(len(batch) for batch in batches) <= 65_536


def test_a_merged_file_hides_rows_of_later_snapshots(files):
    files.duck.execute("""
        CREATE TABLE t AS FROM range(10); INSERT INTO t FROM range(10, 20); INSERT INTO t FROM range(20, 30);
        CALL ducklake_merge_adjacent_files('reader_lake', 't');
        DELETE FROM t WHERE range % 4 = 0
    """)
    assert [file["partial"] for file in files.plan(2)["scans"][0]["files"]] == [True]
    files.assert_history_reads_as_duckdb()


def test_inlined_deletes_may_overlap_the_delete_file(files):
    files.duck.execute("CREATE TABLE t AS FROM range(100); DELETE FROM t WHERE range BETWEEN 50 AND 79")
    plan = files.plan(2)
    plan["scans"][0]["files"][0]["deleted_positions"] = [99, 50]
    (rows,) = Scan(plan).located_rows()
    assert rows.file_id == plan["scans"][0]["files"][0]["id"]
    assert rows.positions.to_pylist() == rows.arrays[0].to_pylist() == [*range(50), *range(80, 99)]


def test_integers_of_39_digits_need_wide_integers(files):
    files.duck.execute("CREATE TABLE t AS SELECT (1::UHUGEINT << 127) AS u")
    with pytest.raises(errors.ReadError, match="wide_integers"):
        files.scan().to_arrow()
    assert files.scan(wide_integers=True).to_arrow()["u"].to_pylist() == [2**127]


def test_a_variant_is_refused_by_name(files):
    files.duck.execute("CREATE TABLE t AS SELECT 1::VARIANT AS payload")
    with pytest.raises(errors.UnsupportedError, match="payload.*variant"):
        files.scan()


def test_a_scan_is_an_arrow_stream_that_can_be_read_again(files):
    files.duck.execute("CREATE TABLE t AS SELECT i, i * 2 AS twice FROM range(10) r(i)")
    scan = files.scan(filter=col("i") >= 7, columns=["TWICE"])
    files.duck.register("scanned", scan)
    assert files.duck.execute("SELECT sum(twice) FROM scanned").fetchall() == [(48,)]
    assert pa.table(scan).to_pydict() == {"twice": [14, 16, 18]}
    assert files.scan(columns=[]).to_arrow().shape == (10, 0)


def test_progress_counts_files_and_rows(files):
    files.duck.execute("CREATE TABLE t AS FROM range(10); INSERT INTO t FROM range(5)")
    reports = []
    files.scan(progress=reports.append).to_arrow()
    assert Progress(files_done=1, files_total=2, rows=10) in reports
    assert reports[-1] == Progress(files_done=2, files_total=2, rows=15)
