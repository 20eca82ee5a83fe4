"""Writes the sample beside this script: three months of made-up taxi trips, one Parquet file for each."""

import random
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

TRIPS_PER_MONTH = 100
ZONES = ["airport", "harbour", "old town", "station", "university"]
SCHEMA = pa.schema(
    [
        ("id", pa.int64()),
        ("pickup_time", pa.timestamp("us")),
        ("zone", pa.string()),
        ("distance_km", pa.float64()),
        ("fare", pa.decimal128(8, 2)),
    ]
)


def make_trips(month: int) -> list[dict[str, object]]:
    chance = random.Random(month)
    start = datetime(2025, month, 1)
    minutes = (datetime(2025, month + 1, 1) - start) // timedelta(minutes=1)
    trips: list[dict[str, object]] = []
    for number, minute in enumerate(sorted(chance.sample(range(minutes), TRIPS_PER_MONTH))):
        tenths_of_km = chance.randint(5, 250)
        trips.append(
            {
                "id": (month - 1) * TRIPS_PER_MONTH + number,
                "pickup_time": start + timedelta(minutes=minute),
                "zone": chance.choice(ZONES),
                "distance_km": tenths_of_km / 10,
                "fare": Decimal(350 + 18 * tenths_of_km) / 100,
            }
        )
    return trips


def main() -> None:
    for month in (1, 2, 3):
        table = pa.Table.from_pylist(make_trips(month), schema=SCHEMA)
        pq.write_table(table, Path(__file__).with_name(f"trips-2025-{month:02}.parquet"), store_schema=False)


if __name__ == "__main__":
    main()
