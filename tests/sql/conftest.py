import pytest
from tarn import Client

pytest.register_assert_rewrite("tests.sql.support")

from tests.sql.support import new_connection  # noqa: E402


@pytest.fixture(scope="module")
def client(shared_lake):
    with Client(shared_lake.tarn.url) as opened:
        yield opened


@pytest.fixture
def connection():
    with new_connection() as opened:
        yield opened
