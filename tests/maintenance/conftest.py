import pytest

pytest.register_assert_rewrite("tests.maintenance.watching")

from tests.maintenance.watching import Gate, LeaseGate  # noqa: E402


@pytest.fixture
def gate(lake):
    """`lake.tarn` runs DuckDB only while this is open."""
    gate = Gate(lake.folder)
    lake.serve(*gate.flags)
    yield gate
    gate.open()


@pytest.fixture(params=["tarn writes", "duckdb writes"])
def flush_gate(request, lake):
    """For each writer of a flush, a gate that holds its tasks."""
    gate = LeaseGate(lake) if request.param == "tarn writes" else request.getfixturevalue("gate")
    yield gate
    gate.open()
