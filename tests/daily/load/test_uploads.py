"""CSV and Parquet bodies of POST rows."""

from pathlib import Path

from tests.blackbox.support import together
from tests.daily.load.support import stored_files
from tests.daily.rows.support import post

LARGE = "n,s\n" + "".join(f"{number},x\n" for number in range(1001))


def test_a_small_body_is_inlined_and_a_large_one_becomes_a_file(shared_lake, table):
    lake = shared_lake
    before = stored_files(lake)
    reply = post(lake.tarn, table, "n,s\n-1,y\n", format="csv", create=True, message="first").ok()
    assert (reply["row_count"], stored_files(lake)) == (1, before)
    assert post(lake.tarn, table, LARGE, format="csv").ok()["row_count"] == 1001
    assert len(stored_files(lake) - before) == 1
    assert lake.duck(f"SELECT count(*), min(n) FROM {table}") == [(1002, -1)]


def test_a_parquet_body_keeps_its_nested_values(shared_lake, table):
    lake = shared_lake
    query = "SELECT {a: ['it''s', NULL]} s, MAP {1: 1.5} m, '\\x00'::BLOB b, 'nan'::FLOAT::VARCHAR t"
    post(lake.tarn, table, Path(lake.copy(f"{table}.parquet", query)).read_bytes(), create=True).ok()
    assert lake.duck.rows(table) == lake.duck(query)


def test_a_table_that_cannot_be_inlined_gets_a_file(shared_lake, table):
    post(shared_lake.tarn, table, f"{'n' * 70},row_id\n1,2\n", format="csv", create=True).ok()
    assert shared_lake.duck.rows(table) == [(1, 2)]


def test_a_resend_gets_the_first_reply_and_leaves_no_file(shared_lake, table):
    lake = shared_lake
    options = {"format": "csv", "create": True, "key": table, "source": "day1", "skip_loaded": True}
    first = post(lake.tarn, table, LARGE, **options).ok()
    files = stored_files(lake)
    assert post(lake.tarn, table, LARGE, **options).ok() == first
    assert post(lake.tarn, table, LARGE, **options | {"key": None}).ok()["files_skipped"] == 1
    for _ in range(2):
        assert post(lake.tarn, table, LARGE, format="csv", key=f"{table}-2").ok()["row_count"] == 1001
    assert len(stored_files(lake) - files) == 1
    assert lake.duck(f"SELECT count(*) FROM {table}") == [(2002,)]


def test_bodies_that_race_to_make_and_change_a_table_all_land(shared_lake, table):
    def send(name):
        post(shared_lake.tarn, table, f"k,{name}\n{name},1\n", format="csv", create=True, merge_schema=True).ok()

    together(send, "abc")
    rows = shared_lake.duck(f"SELECT k, a, b, c FROM {table} ORDER BY k")
    assert rows == [("a", 1, None, None), ("b", None, 1, None), ("c", None, None, 1)]


def test_a_bad_value_names_its_line_column_and_text(shared_lake, table):
    shared_lake.duck(f"CREATE TABLE {table} (n INT)")
    error = post(shared_lake.tarn, table, "n\n1\nx\n", format="csv").json()["error"]
    assert (error["code"], error["message"][:21]) == ("schema_mismatch", 'line 3: column n: "x"')


def test_the_reply_tells_of_a_title(shared_lake, table):
    reply = post(shared_lake.tarn, table, "Sales report\na,b\n1,2\n", format="csv", create=True).ok()
    assert reply["remarks"] == ["what comes before the header on line 2 was taken for a title"]
