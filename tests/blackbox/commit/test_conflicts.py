"""`require`, and what a commit's base snapshot protects."""

import pytest

from tests.blackbox.support import append, create, imaginary, insert, together


@pytest.fixture
def lake(shared_lake):
    return shared_lake


def unless(table, filter):
    return [{"table": table, "no_rows_match": filter}]


@pytest.mark.parametrize(
    ("filter", "holds"),
    [
        ("x > 100", True),
        ("x = 50", True),
        ("x = 70", True),
        ("x IS NULL", True),
        ("x = 5", False),
        ("x = 100", False),
        ({"type": "gt-eq", "term": "x", "value": 100}, False),
        ("abs(x) = 50", True),
        ("abs(x) = 5", False),
    ],
)
def test_no_rows_match_holds_unless_a_live_row_matches(lake, table, filter, holds):
    lake.duck(f"""
        CREATE TABLE {table} AS SELECT range AS x FROM range(20);
        INSERT INTO {table} VALUES (70), (100);
        DELETE FROM {table} WHERE x = 70""")
    reply = lake.tarn.commit(insert(table, [50]), require=unless(table, filter))
    if not holds:
        assert table in reply.error(409, "requirement_failed")["message"]
    assert lake.duck(f"SELECT count(*) FROM {table} WHERE x = 50") == [(int(holds),)]


def test_a_file_without_bounds_proves_nothing(lake, table):
    lake.tarn.commit(create(table), append(table, imaginary("a"))).ok()
    lake.tarn.commit(insert(table, [1]), require=unless(table, "x = 1")).error(422, "requirement_undecided")


def test_a_requirement_is_judged_at_the_commit_and_not_at_the_base(lake, table):
    base = lake.tarn.commit(create(table)).ok()["snapshot"]["id"]
    lake.duck(f"INSERT INTO {table} VALUES (1)")
    reply = lake.tarn.commit(insert(table, [1]), require=unless(table, "x = 1"), base_snapshot=base)
    reply.error(409, "requirement_failed")


@pytest.mark.parametrize("kind", ["rows", "files"])
def test_of_racing_loads_with_one_requirement_exactly_one_lands(lake, table, kind):
    lake.tarn.commit(create(table)).ok()

    def load(number):
        operation = insert(table, [7]) if kind == "rows" else append(table, imaginary(number, 7, 7))
        return servers[number % 2].commit(operation, require=unless(table, "x = 7")).status

    with lake.replica() as other:
        servers = [lake.tarn, other]
        assert sorted(together(load, range(16))) == [200] + [409] * 15


@pytest.mark.parametrize(
    "change",
    [
        "DROP TABLE {}",
        "CREATE OR REPLACE TABLE {} (x INT)",
        "ALTER TABLE {} ALTER x TYPE BIGINT",
        "ALTER TABLE {} ALTER x SET NOT NULL",
    ],
)
def test_a_write_conflicts_with_a_change_to_what_it_names(lake, table, change):
    lake.duck(f"CREATE TABLE {table} AS SELECT range::INT AS x FROM range(20)")
    base = lake.head()
    lake.duck(change.format(table))
    with lake.unchanged():
        message = lake.tarn.commit(append(table, imaginary("a", 1, 2)), base_snapshot=base).error(409, "conflict")[
            "message"
        ]
    assert table in message
    assert str(lake.head()) in message


@pytest.mark.parametrize(
    "change",
    [
        "INSERT INTO {} FROM range(20)",
        "DELETE FROM {} WHERE x < 15",
        "CALL ducklake_merge_adjacent_files($lake, '{}')",
        "ALTER TABLE {} ADD COLUMN y INT",
        "COMMENT ON TABLE {} IS 'busy'",
    ],
)
def test_appends_do_not_conflict_with_appends_deletes_compaction_or_new_columns(lake, table, change):
    lake.duck(f"CREATE TABLE {table} AS SELECT range AS x FROM range(20); INSERT INTO {table} FROM range(20, 40)")
    base = lake.head()
    lake.duck(change.format(table))
    lake.tarn.commit(append(table, lake.write(table, [100])), insert(table, {"x": 101}), base_snapshot=base).ok()
    assert lake.duck(f"SELECT x FROM {table} WHERE x >= 100 ORDER BY x") == [(100,), (101,)]
