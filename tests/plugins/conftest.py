"""The tests in this folder hold for every engine. Those of one engine are in its own folder."""

import os

import pytest

from tests.blackbox.relay import relay
from tests.blackbox.support import duckdb_cursor
from tests.harness.duck import load_extension
from tests.harness.seaweed import BUCKET, KEY_ID, SECRET, Seaweed
from tests.plugins.engines import ENGINES

# AWS's libraries would otherwise ask the instance metadata service for a region.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def pytest_generate_tests(metafunc):
    if "engine" in metafunc.fixturenames:
        folder = metafunc.definition.path.parent.name
        metafunc.parametrize("engine", [folder] if folder in ENGINES else list(ENGINES), indirect=True, scope="session")


@pytest.fixture(scope="session")
def seaweed():
    with Seaweed() as server, duckdb_cursor() as duck:
        load_extension(duck, "httpfs")
        duck.execute(f"""
            CREATE SECRET (TYPE s3, KEY_ID '{KEY_ID}', SECRET '{SECRET}', REGION 'us-east-1',
                           ENDPOINT '127.0.0.1:{server.port}', URL_STYLE 'path', USE_SSL false)""")
        yield server


@pytest.fixture(scope="session")
def engine(request):
    with ENGINES[request.param]() as running:
        yield running


@pytest.fixture(scope="session")
def lake(new_lake):
    """Tests keep to a `table` of their own."""
    with new_lake() as created:
        # A slow test leaves the harness's connection idle.
        created.serve("--client-timeout", "3600")
        yield created


@pytest.fixture(scope="session")
def sql(engine, lake):
    return engine.connect(lake.tarn.url)


@pytest.fixture
def proxy(lake):
    with relay(lake.tarn) as server:
        yield server


@pytest.fixture
def bucket_lake(new_lake, seaweed, table):
    """A lake in the bucket that asks for a token."""
    with new_lake() as created:
        created.data_path = f"s3://{BUCKET}/{table}/"
        created.serve_guarded("--s3-endpoint", seaweed.endpoint, "--s3-key-id", KEY_ID, "--s3-secret", SECRET)
        yield created
