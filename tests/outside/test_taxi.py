"""Green taxi trip records, as the New York City Taxi and Limousine Commission publishes them."""

import json
import shutil
import subprocess

import pytest

from tests.blackbox.support import assert_bounds_hold, import_files
from tests.outside import DATA

MONTHS = ["green_tripdata_2022-01", "green_tripdata_2022-02", "green_tripdata_2022-03"]
NEXT_YEAR = "green_tripdata_2023-02"
IDES_OF_MARCH = "lpep_pickup_datetime >= '2022-03-15' AND lpep_pickup_datetime < '2022-03-16'"


def path_of(name):
    return DATA / "taxi" / f"{name}.parquet"


@pytest.fixture(scope="module")
def trips(lake):
    body = json.dumps({"operations": [import_files("trips", path_of("green_tripdata_2022-*"), create=True)]})
    url = f"{lake.tarn.url}/v1/lakes/default/commit"
    reply = subprocess.check_output(["curl", "-sS", "--noproxy", "*", "--fail-with-body", url, "-d", body])
    return json.loads(reply)["results"][0]


def test_one_curl_command_imports_three_months_that_duckdb_reads(lake, trips):
    assert (trips["files"], trips["rows"]) == (3, 210_431)
    assert lake.duck("SELECT count(*), count(DISTINCT rowid) FROM trips") == [(210_431, 210_431)]
    assert lake.duck(f"FROM '{path_of('green_tripdata_2022-*')}' EXCEPT ALL FROM trips") == []
    assert_bounds_hold(lake, "trips")


def test_a_filter_on_15_march_plans_one_file(lake, trips):
    assert lake.planned("trips", IDES_OF_MARCH) == MONTHS[2:]
    assert len(lake.read("trips", filter=IDES_OF_MARCH, columns=["VendorID"])) == 2298
    assert lake.duck(f"SELECT count(*) FROM trips WHERE {IDES_OF_MARCH}") == [(2298,)]


def test_an_earlier_snapshot_shows_the_earlier_files(lake):
    copies = {month: shutil.copy(path_of(month), lake.inbox) for month in MONTHS}
    commits = [import_files("monthly", copies[month], create=month == MONTHS[0]) for month in MONTHS]
    snapshots = [lake.tarn.commit(commit).ok()["snapshot"]["id"] for commit in commits]
    assert [lake.planned("monthly", snapshot=snapshot) for snapshot in snapshots] == [MONTHS[:1], MONTHS[:2], MONTHS]


def test_a_month_cannot_be_imported_twice(lake, trips):
    with lake.unchanged():
        error = lake.tarn.commit(import_files("trips", path_of(MONTHS[1]))).error(409, "duplicate_file")
    assert MONTHS[1] in error["message"]


def test_a_file_without_bounds_is_never_pruned_on_them(lake):
    lake.tarn.commit(import_files("later", path_of(NEXT_YEAR), create=True)).ok()
    assert lake.duck("SELECT count(*) FROM later") == [(64_809,)]
    assert_bounds_hold(lake, "later")
    for filter in [IDES_OF_MARCH, "VendorID = 99", "fare_amount < -1e9", "store_and_fwd_flag = 'maybe'"]:
        assert lake.planned("later", filter) == [NEXT_YEAR]


def test_the_error_names_each_column_that_changed_to_a_type_that_does_not_fit(lake, trips):
    with lake.unchanged():
        message = lake.tarn.commit(import_files("trips", path_of(NEXT_YEAR))).error(400, "schema_mismatch")["message"]
    # Three more columns changed, from int64 to int32, and those widen.
    misfits = {"RatecodeID", "passenger_count", "ehail_fee", "payment_type", "trip_type"}
    assert {name for name, *_ in lake.duck("DESCRIBE trips") if f'"{name}"' in message} == misfits
