import os

import pytest

from tests.harness.seaweed import BUCKET, KEY_ID, SECRET, Seaweed

# PyArrow's AWS library would otherwise ask the instance metadata service for a region.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@pytest.fixture(scope="session")
def seaweed():
    with Seaweed() as server:
        yield server


@pytest.fixture
def lake(lake, seaweed, table):
    """Its data path is a folder of the bucket, and it may import from `lake.landing`."""
    lake.data_path, lake.landing = f"s3://{BUCKET}/{table}/data/", f"{BUCKET}/{table}/landing"
    lake.flags = [
        *("--s3-endpoint", seaweed.endpoint, "--s3-key-id", KEY_ID, "--s3-secret", SECRET),
        *("--allow-path", f"s3://{lake.landing}"),
    ]
    lake.serve(*lake.flags)
    return lake
