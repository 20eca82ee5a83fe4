"""Trino, Spark, DuckDB and the Python client agree on the taxi trips, while Trino changes them."""

import math
from collections import Counter, defaultdict

import pytest
from tarn import Client

from tests.blackbox.support import import_files
from tests.outside import DATA
from tests.plugins.engines import start_spark, start_trino

# Monday is 1.
WEEKDAY = {"trino": "day_of_week({})", "spark": "weekday({}) + 1", "duckdb": "isodow({})"}


def summary_in_sql(name, sql, source):
    weekday = WEEKDAY[name].format("lpep_pickup_datetime")
    fares = sql(f"SELECT {weekday}, avg(fare_amount) FROM {source} GROUP BY 1")
    return dict(fares), dict(sql(f"SELECT least(floor(trip_distance), 30), count(*) FROM {source} GROUP BY 1"))


def summary_in_python(trips):
    fares = defaultdict(list)
    for trip in trips:
        fares[trip["lpep_pickup_datetime"].isoweekday()].append(trip["fare_amount"])
    distances = Counter(min(math.floor(trip["trip_distance"]), 30) for trip in trips)
    return {day: math.fsum(paid) / len(paid) for day, paid in fares.items()}, dict(distances)


def test_four_engines_agree_before_and_after_trinos_changes(new_lake):
    with new_lake() as lake, start_trino() as trino, start_spark() as spark:
        lake.serve("--client-timeout", "3600", "--allow-path", str(DATA))
        lake.tarn.commit(import_files("trips", DATA / "taxi" / "green_tripdata_2022-*.parquet", create=True)).ok()
        engines = {"trino": trino.connect(lake.tarn.url), "spark": spark.connect(lake.tarn.url), "duckdb": lake.duck}

        def read(snapshot=None):
            with Client(lake.tarn.url) as client:
                columns = ["lpep_pickup_datetime", "fare_amount", "trip_distance"]
                return client.scan("trips", columns=columns, snapshot=snapshot).to_arrow().to_pylist()

        def assert_all_give(trips, snapshot=None):
            fares, distances = summary_in_python(trips)
            found = [summary_in_python(read(snapshot))]
            for name, sql in engines.items():
                at = " AT (VERSION => {})" if name == "duckdb" else " FOR VERSION AS OF {}"
                found.append(summary_in_sql(name, sql, "trips" + ("" if snapshot is None else at.format(snapshot))))
            assert found == [(pytest.approx(fares, rel=1e-12), distances)] * 4

        original, first = read(), lake.head()
        assert len(original) == 210_431
        assert_all_give(original)

        [(updated,)] = engines["trino"]("UPDATE trips SET fare_amount = fare_amount + 10 WHERE trip_distance > 10")
        [(deleted,)] = engines["trino"]("DELETE FROM trips WHERE trip_distance = 0")
        changed = [
            trip | {"fare_amount": trip["fare_amount"] + 10 * (trip["trip_distance"] > 10)}
            for trip in original
            if trip["trip_distance"] != 0
        ]
        assert updated == sum(trip["trip_distance"] > 10 for trip in original) > 1000
        assert deleted == len(original) - len(changed) > 1000
        assert_all_give(changed)
        assert_all_give(original, first)
