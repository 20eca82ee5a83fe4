import pytest


@pytest.fixture(scope="package")
def lake(new_lake):
    """The tests keep to tables of their own. Some expire the whole lake, so none looks back at another's snapshots."""
    with new_lake() as created:
        created.serve()
        yield created


@pytest.fixture
def stage(table):
    """A name for the clone."""
    return f"{table}_stage"
