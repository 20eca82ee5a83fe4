"""Every engine agrees with stock DuckLake on the taxi trips, imported as published and then changed."""

import shutil
from datetime import datetime

import pytest

from tests.blackbox.support import import_files
from tests.iceberg.engines.reads import Condition, Read, assert_same
from tests.outside import DATA

BY_ZONE = """
    SELECT PULocationID, count(*), count(passenger_count), sum(DOLocationID), min(lpep_pickup_datetime),
           max(lpep_dropoff_datetime), sum(CAST(round(fare_amount * 100) AS BIGINT)), max(store_and_fwd_flag)
    FROM {} GROUP BY PULocationID"""
LAST_DAY = Condition("lpep_pickup_datetime", ">=", datetime(2022, 3, 31))


def load_trips(lake, folder):
    lake.tarn.commit(import_files("trips", f"{folder}/green_tripdata_2022-*.parquet", create=True)).ok()
    assert lake.duck("SELECT count(*) FROM trips") == [(210_431,)]
    lake.duck("DELETE FROM trips WHERE trip_distance = 0")
    lake.duck("UPDATE trips SET fare_amount = fare_amount + 10 WHERE trip_distance > 10")
    lake.duck("UPDATE trips SET passenger_count = NULL WHERE fare_amount > 400")
    return lake


@pytest.fixture(scope="session")
def local_trips(local_lake):
    shutil.copytree(DATA / "taxi", local_lake.inbox / "taxi")
    return load_trips(local_lake, local_lake.inbox / "taxi")


@pytest.fixture(scope="session")
def bucket_trips(bucket_lake, seaweed):
    for path in (DATA / "taxi").iterdir():
        with seaweed.filesystem.open_output_stream(
            f"{bucket_lake.landing.removeprefix('s3://')}/{path.name}"
        ) as stream:
            stream.write(path.read_bytes())
    return load_trips(bucket_lake, bucket_lake.landing)


def assert_agrees(client, lake):
    assert_same(client.query(BY_ZONE, "trips"), lake.duck, BY_ZONE.format("trips"))
    last_day = client.read(Read("trips", LAST_DAY))
    assert len(last_day) > 1000
    assert_same(last_day, lake.duck, f"FROM trips WHERE {LAST_DAY}")


@pytest.mark.without("clickhouse", reason="through a catalog it opens no local files")
def test_the_trips_on_a_disk(local_trips, connect):
    assert_agrees(connect(local_trips), local_trips)


def test_the_trips_in_a_bucket(bucket_trips, client):
    assert_agrees(client, bucket_trips)
