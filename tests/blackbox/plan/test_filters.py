"""Both forms of a filter, on files and partitions that DuckDB wrote."""

import pytest

# File k holds x from 100k to 100k + 99. Only file 2 has NULLs in n, and only file 1 has ok.
ROWS = """
    SELECT x::INT AS x, chr((97 + x // 100)::INT) || x AS s, DATE '2024-01-01' + x::INT AS d, x // 100 = 1 AS ok,
           CASE WHEN x < 200 THEN 1 END AS n, {{'deep': {{'y': x}}}} AS st, x AS "Odd name", [x] AS l
    FROM range({}, {}) AS r(x)"""


@pytest.fixture(scope="module")
def lake(new_lake):
    with new_lake() as created:
        created.duck(f"CREATE TABLE t AS {ROWS.format(0, 100)}")
        created.duck(f"INSERT INTO t {ROWS.format(100, 200)}; INSERT INTO t {ROWS.format(200, 300)}")
        yield created


def node(kind, term, **members):
    return {"type": kind, "term": term, **members}


def file_numbers(scan):
    return sorted(file["row_id_start"] // 100 for file in scan["files"])


LOW, HIGH = node("lt", "x", value=100), node("gt-eq", "x", value=200)
FORMS = [
    ("x = 150", node("eq", "x", value=150)),
    ("x < 100", LOW),
    ("x <= 100", node("lt-eq", "x", value="100")),
    ("199 < x", node("gt", "x", value=199)),
    ("X >= 199", node("gt-eq", "X", value=199)),
    ("n != 1", node("not-eq", "n", value=1)),
    ("x in (5, 250)", node("in", "x", values=[5, 250])),
    ("n NOT IN (2, 3)", node("not-in", "n", values=[2, 3])),
    ("n IS NULL", node("is-null", "n")),
    ("n is not null", node("not-null", "n")),
    ("s LIKE 'b%'", node("starts-with", "s", value="b")),
    ("d = DATE '2024-01-05'", node("eq", "d", value="2024-01-05")),
    ("st.deep.y = 250", node("eq", "st.deep.y", value=250)),
    ("ok", node("eq", "ok", value=True)),
    ("x < 100 OR x >= 200", {"type": "or", "left": LOW, "right": HIGH}),
    ("x < 100 AND x >= 200", {"type": "and", "left": LOW, "right": HIGH}),
    ("NOT x < 100", {"type": "not", "child": LOW}),
    ("false", False),
    ("true", True),
]
TEXT_ONLY = [
    "x BETWEEN 120 AND 210",
    "x NOT BETWEEN 100 AND 199",
    "x > 199.5",
    "x = NULL",
    "x NOT IN (1, NULL)",
    "n IS DISTINCT FROM 1",
    "n IS NOT DISTINCT FROM NULL",
    "NOT ok",
    "NOT (n = 1)",
    '"odd NAME" = 7',
    "x < 100 OR x >= 200 AND ok",
    "x = 5 -- five\r\n\tOR x = 105",
    "d >= TIMESTAMP '2024-04-09 00:00:01'",
]


def matching(lake, filter):
    return [k for (k,) in lake.duck(f"SELECT x // 100 FROM t GROUP BY 1 HAVING bool_or(({filter}\n)) ORDER BY 1")]


@pytest.mark.parametrize(("text", "tree"), FORMS, ids=[text for text, _ in FORMS])
def test_text_and_tree_plan_exactly_the_files_with_a_match(lake, text, tree):
    expected = matching(lake, text)
    assert file_numbers(lake.scan("t", text)) == expected
    assert file_numbers(lake.scan("t", tree)) == expected


@pytest.mark.parametrize("filter", TEXT_ONLY)
def test_sql_spellings_plan_exactly_the_files_with_a_match(lake, filter):
    expected = matching(lake, filter)
    scan = lake.scan("t", filter)
    assert file_numbers(scan) == expected
    assert [warning for warning in scan["warnings"] if "write IS NULL" not in warning] == []


@pytest.mark.parametrize(
    ("filter", "kept", "named"),
    [
        ("abs(x) = 5", [0, 1, 2], "abs"),
        ("NOT (abs(x) = 5)", [0, 1, 2], "abs"),
        ("x + 1 = 5 AND x < 100", [0], "x + 1"),
        ("x + 1 = 5 OR x < 100", [0, 1, 2], "x + 1"),
        ("NOT (x + 1 = 5 AND x < 100)", [0, 1, 2], "x + 1"),
        ("s LIKE '%5'", [0, 1, 2], "%5"),
        ("l[1] = 5", [0, 1, 2], "l[1]"),
    ],
)
def test_a_part_that_is_not_understood_prunes_nothing_and_is_named(lake, filter, kept, named):
    scan = lake.scan("t", filter)
    assert file_numbers(scan) == kept
    assert named in " ".join(scan["warnings"])


HOURLY = "SELECT TIMESTAMP '2023-12-31 22:00:00' + INTERVAL 1 HOUR * range FROM range(4)"
AWKWARD = ["a/b", "100%", "", "NULL", "__HIVE_DEFAULT_PARTITION__", "é +#?"]


@pytest.mark.parametrize(
    ("kind", "keys", "rows", "filters"),
    [
        ("INT", "x", "VALUES (-1), (9), (10), (NULL)", ["x = 9", "x > 9", "x <> 9", "x IS NULL", "x IS NOT NULL"]),
        ("BOOLEAN", "x", "VALUES (true), (false)", ["x", "NOT x"]),
        ("VARCHAR", "x", f"SELECT unnest({AWKWARD} || [NULL])", [f"x = '{text}'" for text in AWKWARD]),
        ("VARCHAR", "x", "VALUES ('a'), (''), (NULL)", ["x IS NULL"]),
        ("DATE", "year(x)", "VALUES ('2023-12-31'), ('2024-01-01')", ["x >= '2024-01-01'", "x = '2023-12-31'"]),
        ("DATE", "month(x)", "VALUES ('2023-03-15'), ('2024-04-01')", ["x = '2023-03-15'"]),
        (
            "TIMESTAMP",
            "year(x), month(x), day(x), hour(x)",
            HOURLY,
            ["x = '2024-01-01 01:00:00'", "x < '2024-01-01'", "x >= '2023-12-31 23:00:00'"],
        ),
        ("BIGINT", "bucket(8, x)", "FROM range(40)", ["x = 34", "x IN (1, 2)"]),
        ("VARCHAR", "bucket(4, x)", "SELECT 'é' || range FROM range(20)", ["x = 'é7'"]),
        ("DECIMAL(9, 2)", "bucket(4, x)", "SELECT range / 10 FROM range(20)", ["x = 1.4"]),
        ("DATE", "bucket(4, x)", "SELECT DATE '2017-11-01' + range::INT FROM range(20)", ["x = '2017-11-16'"]),
    ],
)
def test_partition_values_alone_find_the_right_files(lake, table, kind, keys, rows, filters):
    lake.duck(f"""
        CREATE TABLE {table} (x {kind}, y INT);
        CALL ducklake_set_option($lake, 'data_inlining_row_limit', 0, table_name => '{table}');
        ALTER TABLE {table} SET PARTITIONED BY ({keys});
        INSERT INTO {table} (x) {rows};
        CREATE OR REPLACE TEMP TABLE truth AS SELECT x, filename AS file FROM {table}""")
    expected = [lake.duck(f"SELECT DISTINCT file FROM truth WHERE {filter} ORDER BY 1") for filter in filters]
    assert all(expected)
    lake.sql("DELETE FROM ducklake_file_column_stats WHERE table_id = %s", [lake.table_id(table)])
    planned = [sorted((file["path"],) for file in lake.scan(table, filter)["files"]) for filter in filters]
    assert planned == expected
