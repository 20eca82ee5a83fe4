import pytest

pytest.register_assert_rewrite("tests.maintenance.watching")

from tests.maintenance.watching import Gate  # noqa: E402


@pytest.fixture
def gate(lake):
    """`lake.tarn` runs DuckDB only while this is open."""
    gate = Gate(lake.folder)
    lake.serve(*gate.flags)
    yield gate
    gate.open()
