"""Files that could easily lose, double or change a row."""

import gzip
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.blackbox.support import create, singles
from tests.daily.load.support import load, put, refusal, types
from tests.daily.rows.support import post


def test_a_pattern_in_the_folder_of_the_table_does_not_take_its_own_files(shared_lake, table):
    lake = shared_lake
    lake.tarn.commit(create(table)).ok()
    folder = Path(lake.data_path, "main", table)
    folder.mkdir(parents=True, exist_ok=True)
    for value, name in enumerate(["imported", "tarn-export", "ducklake-0123abcd-never-committed"]):
        pq.write_table(pa.table({"x": pa.array([value], pa.int32())}), folder / f"{name}.parquet")
    lake.tarn.commit({"op": "import_files", "table": table, "paths": [str(folder / "imported.parquet")]}).ok()
    assert load(lake, table, folder / "*.parquet")["rows"] == 1
    again = load(lake, table, f"main/{table}/**/*.parquet")
    assert (again["rows"], again["skipped"][0]["reason"]) == (0, "the table's own files were left out: 3")
    assert lake.duck.rows(table) == singles([0, 1])


def test_a_column_of_sentences_is_no_title(shared_lake, table):
    load(shared_lake, table, put(shared_lake, f"{table}.csv", "Comment text\nall good\nbad; very bad\n"), create=True)
    assert shared_lake.duck.rows(table) == singles(["all good", "bad; very bad"])


@pytest.mark.parametrize("exists", [False, True])
def test_the_first_of_two_joined_exports_is_no_title(shared_lake, table, exists):
    if exists:
        shared_lake.duck(f"CREATE TABLE {table} (id INT, name VARCHAR, price INT)")
    path = put(shared_lake, f"{table}.csv", "id,name\n1,a\n\nid,name,price\n2,b,5\n3,c,6\n")
    assert "line 4: the row has 3 fields" in refusal(shared_lake, table, path, create=True)


def test_a_first_row_of_data_is_no_header_though_it_has_a_word_above_numbers(shared_lake, table):
    lake = shared_lake
    path = put(lake, f"{table}.csv", "C536,100,2024-01-01\n537,200,2024-01-02\n")
    assert "set header" in refusal(lake, table, path, create=True)
    load(lake, table, put(lake, f"{table}.csv", "id,T1,2020\n1,2,3\n"), create=True)
    assert list(types(lake, table)) == ["id", "T1", "2020"]


@pytest.mark.parametrize(
    ("contents", "options", "rows"),
    [
        ('"n","s"\n1,"NA"\n2,NA\n', {"null_text": "NA"}, [(1, "NA"), (2, None)]),
        ('"n","s"\n"1","NA"\n"2","x"\n', {"null_text": "NA"}, [(1, None), (2, "x")]),
        ('"n","s"\n"1",""\n"2",\n', {}, [(1, ""), (2, None)]),
        ('"n","s"\n"1.5","007"\n"","1"\n', {}, [(1.5, "007"), (None, "1")]),
    ],
)
def test_quotes_keep_a_text_from_being_null_unless_everything_has_them(shared_lake, table, contents, options, rows):
    load(shared_lake, table, put(shared_lake, f"{table}.csv", contents), create=True, **options)
    assert shared_lake.duck.rows(table) == rows


def test_words_are_no_dates_and_intervals_keep_their_digits(shared_lake, table):
    lake = shared_lake
    lake.duck(f"CREATE TABLE {table} (d DATE, i INTERVAL)")
    path = put(lake, f"{table}.csv", "d,i\nepoch,\n,00:00:01.0000001\n31/12/2024,00:00:01.5\ninfinity,\n")
    result = load(lake, table, path, date_format="%d/%m/%Y", skip_bad_rows=True)
    assert [row["line"] for row in result["bad_rows"]] == [2, 3]
    assert lake.duck(f"FROM {table} ORDER BY d") == [(date(2024, 12, 31), timedelta(seconds=1.5)), (date.max, None)]


def test_objects_need_nothing_between_them(shared_lake, table):
    load(shared_lake, table, put(shared_lake, table, '{"x": 1}{"x": 2} {"x": 3}\n{"x": 4}'), create=True)
    assert shared_lake.duck.rows(table) == singles([1, 2, 3, 4])


def test_the_keys_of_a_map_are_data_and_have_no_limit(shared_lake, table):
    lake = shared_lake
    lake.duck(f"CREATE TABLE {table} (J JSON, l STRUCT(m MAP(VARCHAR, INT))[])")
    rows = "".join(f'{{"j": {{"k{n}": 1}}, "L": [{{"m": {{"k{n}": {n}}}}}]}}\n' for n in range(20_001))
    load(lake, table, put(lake, f"{table}.ndjson", rows))
    assert lake.duck(f"SELECT count(DISTINCT j), sum(l[1].m[json_keys(j)[1]]) FROM {table}") == [(20_001, 200_010_000)]


def test_a_wide_file_with_a_title_and_bad_rows_loads(shared_lake, table):
    lake = shared_lake
    header, plain = ",".join(f"c{number}" for number in range(1500)), ",".join(['"1.5"'] * 1500)
    contents = f"Report: all\nday,{header}\n2024-02-29,{plain}\n2024-02-30,{plain}\n2024-03-01,1\n"
    result = load(lake, table, put(lake, f"{table}.csv", contents), create=True, skip_bad_rows=True)
    assert [row["line"] for row in result["bad_rows"]] == [5]
    assert lake.duck(f"SELECT day, c1499 FROM {table} ORDER BY 1") == [("2024-02-29", 1.5), ("2024-02-30", 1.5)]


def test_a_date_may_name_its_month(shared_lake, table):
    contents = 'a,b,c\n1 Feb 2024,"March 5, 2024",May 1 2024\n01-FEB-2024,Mar 5 2024,Mayor 1 2024\n'
    load(shared_lake, table, put(shared_lake, f"{table}.csv", contents), create=True)
    days = date(2024, 2, 1), date(2024, 3, 5)
    assert shared_lake.duck.rows(table) == [(*days, "May 1 2024"), (*days, "Mayor 1 2024")]


def test_spaces_may_group_thousands(shared_lake, table):
    path = put(shared_lake, f"{table}.csv", "n;s\n1 234,5;a\n2\u202f000\u00a0000,25;b\n")
    assert "set decimal_separator" in refusal(shared_lake, table, path, create=True)
    load(shared_lake, table, path, create=True, decimal_separator=",")
    assert shared_lake.duck.rows(table) == [(1234.5, "a"), (2000000.25, "b")]


def test_a_job_knows_a_gzipped_file_that_was_uploaded(shared_lake, table):
    packed = gzip.compress(b"x\n1\n")
    path = put(shared_lake, f"{table}.csv.gz", packed)
    post(shared_lake.tarn, table, packed, format="csv", create=True, source=path).ok()
    assert load(shared_lake, table, path)["files_skipped"] == 1
