"""A statement that rests on a snapshot which a failover loses is refused, although another has taken its id."""

import pytest

from tests.blackbox.failover import ReplicatedLake
from tests.blackbox.relay import relay
from tests.blackbox.support import singles

LOST = "no snapshot .* of that time"


@pytest.fixture
def lagging(tmp_path):
    """The standby lacks the one file of table `t`."""
    with ReplicatedLake(tmp_path) as lake:
        lake.duck("CREATE TABLE t (x BIGINT)")
        lake.serve()
        lake.fall_behind()
        lake.duck("INSERT INTO t FROM range(100)")
        yield lake


def fail_over(lake):
    """DuckDB gives other rows the ids of the lost snapshot and file, before Tarn finds the new primary."""
    lake.promote()
    lake.duck("INSERT INTO t FROM range(1000, 1100)")
    lake.switch()


def test_a_delete_takes_no_rows_from_the_file_that_has_a_lost_id(engine, lagging):
    with relay(lagging.tarn) as proxy:
        proxy.faults += [lambda: fail_over(lagging)]
        engine.connect(proxy.url).refuses("DELETE FROM t WHERE x < 5", LOST)
    assert lagging.duck.rows("t") == singles(range(1000, 1100))


def test_a_pinned_read_gives_no_rows_of_the_snapshot_that_has_its_id(engine, lagging):
    sql = engine.connect(lagging.tarn.url)
    if engine.name == "spark":
        sql.frame(f"SELECT * FROM t VERSION AS OF {lagging.head()}").createOrReplaceTempView("pinned")
        query = "SELECT min(x) FROM pinned"
    else:
        sql.session.connection.start_transaction()
        sql.session.cursor = sql.session.connection.cursor()
        query = "SELECT min(x) FROM t"
    assert sql(query) == [(0,)]
    fail_over(lagging)
    sql.refuses(query, LOST)
