"""The taxi files of two years, whose columns differ in type and in letter case, through `tarn load`."""

import pytest

from tests.daily.cli.support import Cli
from tests.outside import DATA


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("flags", [[], ["--on-server"]])
def test_four_files_become_one_table_and_a_second_run_loads_nothing(lake, table, order, flags):
    cli, paths = Cli(lake.tarn.url), sorted((DATA / "taxi").glob("*.parquet"))[::order]
    assert [cli.json("load", table, *paths, *flags)["rows"] for _ in range(2)] == [275_240, 0]
    assert lake.duck(f"SELECT count(*) FROM {table}") == [(275_240,)]
