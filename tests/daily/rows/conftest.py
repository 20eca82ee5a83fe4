import pytest


@pytest.fixture(scope="package")
def lake(new_lake):
    """One for all tests here that keep to a `table` of their own."""
    with new_lake() as created:
        created.serve()
        yield created
