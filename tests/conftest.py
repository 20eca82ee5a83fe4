import itertools

import pytest

from tests.harness import Postgres

pytest.register_assert_rewrite("tests.blackbox.support")

from tests.blackbox.support import Lake, duckdb_cursor  # noqa: E402

TABLE_NUMBERS = itertools.count(1)


@pytest.fixture(scope="session")
def postgres():
    """One cluster for each pytest process."""
    with Postgres() as cluster:
        yield cluster


@pytest.fixture(scope="module")
def duckdb_instance():
    with duckdb_cursor() as cursor:
        yield cursor


@pytest.fixture(scope="session")
def new_lake(postgres, tmp_path_factory):
    def create(cluster=postgres, **database_options):
        return Lake(cluster, tmp_path_factory.mktemp("lake").resolve(), **database_options)

    return create


@pytest.fixture
def lake(new_lake):
    with new_lake() as created:
        yield created


@pytest.fixture(scope="module")
def shared_lake(new_lake):
    """For tests that keep to a `table` of their own and do not care about snapshot ids."""
    with new_lake() as created:
        created.serve()
        yield created


@pytest.fixture
def table():
    return f"t{next(TABLE_NUMBERS)}"
