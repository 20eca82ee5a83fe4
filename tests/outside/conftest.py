import pytest

from tests.outside import DATA


@pytest.fixture(scope="module")
def lake(new_lake):
    with new_lake() as created:
        created.serve("--allow-path", DATA)
        yield created
