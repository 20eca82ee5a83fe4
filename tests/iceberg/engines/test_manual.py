"""Each client's section of the manual runs as it stands, but for the addresses, the token and the keys."""

import re

import pytest

from tests.blackbox.manual.examples import ADDRESS, section
from tests.harness.seaweed import BUCKET, KEY_ID, SECRET
from tests.iceberg.engines.reads import assert_same

PAGE = "docs/users/iceberg-clients.md"


@pytest.fixture(scope="session")
def lakes(local_lake, bucket_lake):
    for lake in (local_lake, bucket_lake):
        lake.duck("CREATE SCHEMA sales")
        lake.duck("CREATE TABLE sales.orders AS SELECT i AS id, (i * 9.5)::DECIMAL(9, 2) AS total FROM range(20) r(i)")
        lake.duck("INSERT INTO sales.orders VALUES (20, 250); DELETE FROM sales.orders WHERE id = 19")
    return local_lake, bucket_lake


def test_the_example_reads_the_large_orders(engine, lakes, connect, seaweed):
    lake = lakes[engine == "clickhouse"]
    client = connect(lake)
    text = section(PAGE, type(client).__name__)
    for placeholder, value in {
        ADDRESS: lake.tarn.url,
        "YOUR_TOKEN": client.access.token,
        "YOUR_KEY_ID": KEY_ID,
        "YOUR_SECRET": SECRET,
        "https://s3.example/bucket": f"{seaweed.endpoint}/{BUCKET}",
    }.items():
        text = text.replace(placeholder, value)
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    assert_same(client.follow(blocks), lake.duck, "FROM sales.orders WHERE total > 100")
