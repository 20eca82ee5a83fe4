"""Values are parsed before the writers' lock, for the layout that the table last had. That must never show."""

import threading

import pytest

from tests.blackbox.support import append, create, imaginary, insert, singles, together

# Enough rows that the committer does not parse them itself.
MANY = 15_000
SIZES = pytest.mark.parametrize("count", [1, MANY])


def alter(column, **members):
    return {"op": "alter_column", "table": "t", "column": column, **members}


@SIZES
def test_rows_follow_the_table_as_another_writer_has_changed_it(lake, count):
    lake.tarn.commit(create("t", {"x": "int8", "y": "int32"}), insert("t", [0, 0])).ok()
    lake.duck("ALTER TABLE t ALTER y SET DEFAULT 7")
    lake.tarn.commit(insert("t", *[{"x": 1}] * count)).ok()
    lake.duck("ALTER TABLE t ALTER x TYPE INTEGER")
    lake.tarn.commit(insert("t", *[{"x": 300}] * count)).ok()
    lake.duck("ALTER TABLE t RENAME y TO z")
    refusal = lake.tarn.commit(insert("t", *[{"y": 1}] * count)).error(400, "column_not_found")
    assert refusal["pointer"] == "/operations/0/rows/0/y"
    assert lake.duck("SELECT x, z, count(*) FROM t GROUP BY ALL ORDER BY x") == [
        (0, 0, 1),
        (1, 7, count),
        (300, 7, count),
    ]


def test_a_file_is_checked_against_the_partitioning_that_its_table_has_now(lake):
    lake.tarn.commit(create("t", partition_by=["bucket(8, x)"]), append("t", imaginary("a", partition_values=[7]))).ok()
    lake.replica().commit({"op": "set_partitioning", "table": "t", "partition_by": ["bucket(4, x)"]}).ok()
    with lake.unchanged():
        assert lake.tarn.commit(append("t", imaginary("b", partition_values=[7]))).status == 400


def test_a_commit_may_give_many_rows_to_each_layout_that_it_makes(lake):
    operations = [create("t")]
    for number in range(10):
        operations.append({"op": "add_column", "table": "t", "column": f"c{number}", "type": "int32", "default": 0})
        operations.append(insert("t", *[{f"c{number}": 1}] * 2000))
        # This can only succeed once the rows before it are there.
        operations.append({"op": "delete_rows", "table": "t", "row_ids": [number * 2000]})
    lake.tarn.commit(*operations, base_snapshot=lake.tarn.commit(create("other")).ok()["snapshot"]["id"]).ok()
    assert lake.duck("SELECT count(*), sum(c0), sum(c9) FROM t") == [(19_990, 1999, 1999)]


def test_a_writer_that_keeps_altering_the_table_starves_no_insert(lake):
    lake.tarn.commit(create("t", {"x": "int32", "y": "int32"})).ok()
    other, done = lake.replica(), threading.Event()

    def keep_altering():
        number = 0
        while not done.is_set():
            number += 1
            other.commit(alter("y", default=number)).ok()

    def insert_rows():
        try:
            lake.tarn.commit(insert("t", *[{"x": 1}] * MANY)).ok()
        finally:
            done.set()

    together(lambda work: work(), [keep_altering, insert_rows])
    assert lake.duck("SELECT count(*), count(DISTINCT y) <= 1 FROM t") == [(MANY, True)]


@SIZES
def test_a_resend_is_replayed_although_its_rows_no_longer_fit(lake, count):
    lake.tarn.commit(create("t", {"x": "int32", "y": "int32"})).ok()
    rows = insert("t", *[{"x": 1, "y": 2}] * count)
    first = lake.tarn.commit(rows, key="k").ok()
    lake.tarn.commit({"op": "drop_column", "table": "t", "column": "y"}, insert("t", [2])).ok()
    assert lake.tarn.commit(rows, key="k").ok() == first
    assert lake.duck.rows("t") == singles([1] * count + [2])


def test_a_value_that_does_not_fit_reveals_nothing_of_a_hidden_table(lake):
    lake.serve_guarded().commit(create("t"), create("mine"), insert("t", [1])).ok()
    lake.caller("write table mine").commit(insert("t", ["text"])).error(404, "table_not_found")
