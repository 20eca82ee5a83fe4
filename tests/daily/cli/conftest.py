import pytest

from tests.daily.cli.support import Cli


@pytest.fixture
def cli(shared_lake):
    return Cli(shared_lake.tarn.url)
