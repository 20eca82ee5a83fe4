"""A job keeps to its table, and a plan's figures are true, over HTTP and on the command line."""

import pytest

from tests.blackbox.support import append, create, imaginary, insert


def test_a_job_by_id_needs_that_very_table_and_the_right_to_it(lake):
    lake.serve_guarded().commit(create("t"), create("u")).ok()
    request = {"type": "check", "table_id": lake.table_id("t"), "wait": True}
    assert lake.caller("admin table t").post("jobs", request).ok()["table"] == "main.t"
    lake.caller("write table t").post("jobs", request).error(403, "forbidden")
    assert "main.t" not in lake.caller("admin table u").post("jobs", request).error(404, "table_not_found")["message"]
    lake.tarn.post("jobs", request | {"table": "u"}).error(409, "conflict")
    lake.tarn.post("jobs", request | {"table_id": 999}).error(404, "table_not_found")
    lake.tarn.post("jobs", request | {"type": "expire"}).error(400, "invalid_request")


def test_jobs_are_listed_on_a_read_only_lake_that_has_not_stored_their_tables(lake):
    lake.tarn.commit(create("t")).ok()
    lake.job("check", "t")
    lake.tarn.stop()
    lake.sql("ALTER TABLE tarn_job DROP COLUMN table_name, DROP COLUMN request")
    [job] = lake.replica("--read-only").get("jobs").ok()["jobs"]
    assert (job["table"], job["counts"]["tables_checked"]) == ("main.t", 1)


def test_a_job_names_its_table_after_expiry(cli, shared_lake, table):
    shared_lake.tarn.commit(create(table)).ok()
    job = cli.json("job", "compact", table, "--dry-run")["id"]
    shared_lake.duck(f"DROP TABLE {table}")
    assert shared_lake.job("expire", older_than="0s")["tables_expired"] == 1
    assert f"compact of main.{table} (dropped): done" in cli("job", "show", str(job))
    assert f"main.{table} (dropped)" in cli("job", "list")


def test_a_confirmed_job_does_not_pass_to_a_table_that_took_the_name(cli, shared_lake, table):
    shared_lake.tarn.commit(create(table)).ok()
    status, screen = cli.answer(
        "y\n",
        "job",
        "compact",
        table,
        "--purge",
        meanwhile=lambda: shared_lake.duck(f"CREATE OR REPLACE TABLE {table} (x INT)"),
    )
    assert status != 0 and "now, not table" in screen
    assert shared_lake.tarn.get("jobs", table=table).ok()["jobs"] == []


def test_damage_is_counted_in_the_list_and_past_the_findings_shown(cli, shared_lake, table):
    shared_lake.tarn.commit(create(table), append(table, *(imaginary(f"f{i}") for i in range(1002)))).ok()
    assert "Not listed: 2 more findings." in cli.run("job", "check", table, status=5).stdout
    assert "done, 1002 findings" in cli("job", "list", table)


def test_a_plan_counts_no_deleted_row_and_no_later_one(cli, shared_lake, table):
    shared_lake.duck(f"CREATE TABLE {table} AS FROM range(1000)")
    snapshots = []
    for end in (300, 302, 600):
        shared_lake.duck(f"DELETE FROM {table} WHERE range < {end}")
        snapshots.append(str(shared_lake.head()))
        assert f"({1000 - end} rows," in cli("plan", table)
    earlier = cli("plan", table, "--snapshot", snapshots[0])
    assert "(at most 1000 rows," in earlier and "Rows of the table then: 700." in earlier


@pytest.mark.parametrize("column", ["day", "text", "number"])
def test_a_date_without_quotes_gives_no_rows_but_advice(shared_lake, table, column):
    columns = {"day": "date", "text": "varchar", "number": "int32"}
    shared_lake.tarn.commit(create(table, columns), insert(table, ["2022-03-15", "2004", 2004])).ok()
    error = shared_lake.tarn.get(f"tables/{table}/rows", filter=f"{column} = 2022-03-15").error(400, "invalid_filter")
    assert "'2022-03-15'" in error["hint"]
