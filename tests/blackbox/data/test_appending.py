"""append_files, read back by DuckDB."""

from pathlib import Path

import pytest

from tests.blackbox.support import append, create, imaginary, singles


@pytest.fixture
def lake(shared_lake):
    return shared_lake


@pytest.mark.parametrize("first_writer", ["tarn", "duckdb"])
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_files_with_and_without_bounds_leave_duckdbs_answers_true(lake, table, first_writer, order):
    duck = lake.attach(data_inlining_row_limit=0)
    duck(f"CREATE TABLE {table} (x BIGINT)")
    base, values = lake.head(), []
    for value in [*order, 50, 2]:
        if first_writer == "duckdb" and not values:
            duck(f"INSERT INTO {table} VALUES ({value})")
        else:
            file = lake.write(f"{table}-{value}", [value], bounds=value != 50)
            lake.tarn.commit(append(table, file), base_snapshot=base).ok()
        values.append(value)
        assert duck(f"SELECT min(x), max(x) FROM {table}") == [(min(values), max(values))]
    duck(f"INSERT INTO {table} VALUES (3)")
    for value in [*values, 3]:
        assert duck(f"FROM {table} WHERE x = {value}") == [(value,)]
    assert duck(f"SELECT count(DISTINCT rowid), min(x), max(x) FROM {table}") == [(5, 0, 50)]


@pytest.mark.parametrize(("bounds", "exact"), [((-5, 5000), False), ((100, 119), True)])
def test_duckdbs_min_and_max_are_values_of_the_table_however_loose_the_bounds(lake, table, bounds, exact):
    lake.duck(f"CREATE TABLE {table} AS SELECT range AS x FROM range(20)")
    file = lake.write(table, range(100, 120))
    file["stats"]["x"] |= {"min": bounds[0], "max": bounds[1], "exact": exact}
    lake.tarn.commit(append(table, file)).ok()
    assert lake.duck(f"SELECT min(x), max(x) FROM {table}") == [(0, 119)]
    assert lake.duck(f"FROM {table} WHERE x = 110") == [(110,)]


def test_a_relative_path_lies_under_the_tables_folder(lake, table):
    files = [lake.write(f"main/{table}/part/{name}", [x]) for x, name in enumerate("ab")]
    relative = [file | {"path": f"part/{Path(file['path']).name}"} for file in files]
    result = lake.tarn.commit(create(table), append(table, *relative)).ok()["results"][1]
    assert (result["files"], result["rows"]) == (2, 2)
    planned = [(file["id"] - result["first_file_id"], file["path"]) for file in lake.scan(table)["files"]]
    assert planned == [(0, files[0]["path"]), (1, files[1]["path"])]
    assert lake.duck.rows(table) == singles([0, 1])


def test_duckdb_deletes_from_and_merges_appended_files(lake, table):
    files = [lake.write(f"{table}-{start}", range(start, start + 50)) for start in (0, 50, 100)]
    lake.tarn.commit(create(table), append(table, *files)).ok()
    lake.duck(f"DELETE FROM {table} WHERE x < 20; CALL ducklake_merge_adjacent_files($lake, '{table}')")
    assert lake.duck.rows(table) == lake.read(table) == singles(range(20, 150))


def test_nested_statistics_and_both_forms_of_partition_values_prune(lake, table):
    columns = {"region": "varchar", "st": "STRUCT(a INT)"}
    north = imaginary("north", partition_values=["north"], stats={"st.a": {"min": 1, "max": 9}})
    nowhere = imaginary("nowhere", partition_values={"region": None}, stats={"ST.A": {"min": "10", "max": "19"}})
    lake.tarn.commit(create(table, columns, partition_by=["region"]), append(table, north, nowhere)).ok()
    assert lake.planned(table, "region = 'north'") == lake.planned(table, "st.a < 10") == ["north"]
    assert lake.planned(table, "region IS NULL") == lake.planned(table, "st.a = 15") == ["nowhere"]


def test_a_float_file_that_is_silent_about_nan_may_hold_it(lake, table):
    silent, clean = imaginary("silent", 1, 2), imaginary("clean", 1, 2)
    clean["stats"]["x"]["contains_nan"] = False
    lake.tarn.commit(create(table, {"x": "float64"}), append(table, silent, clean)).ok()
    assert lake.planned(table, "x > 100") == ["silent"]


def test_a_path_is_live_only_once_in_a_table_however_it_is_spelt(lake, table):
    lake.tarn.commit(create(table), append(table, imaginary("one"))).ok()
    folder = f"{lake.data_path}main/{table}"
    with lake.unchanged():
        for spelling in ["one", "./one", f"{folder}/one", f"{folder}/./one", f"{folder}//sub/../one"]:
            assert (
                "one.parquet"
                in lake.tarn.commit(append(table, imaginary(spelling))).error(409, "duplicate_file")["message"]
            )
        lake.tarn.commit(append(table, imaginary("two"), imaginary("two"))).error(409, "duplicate_file")
        lake.tarn.commit(append(table, imaginary("two")), append(table, imaginary("two"))).error(409, "duplicate_file")


def test_a_path_that_is_no_longer_live_may_come_back(lake, table):
    file = lake.write(table, range(20))
    lake.tarn.commit(create(table), append(table, file)).ok()
    lake.duck(f"DELETE FROM {table}")
    lake.tarn.commit(append(table, file)).ok()
    assert lake.duck.rows(table) == singles(range(20))
