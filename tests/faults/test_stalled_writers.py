"""A replica stops while it holds the writers' lock. The others go on before their wait for the lock runs out."""

from concurrent.futures import ThreadPoolExecutor

from tests.blackbox.support import await_blocked_writer, create, insert, singles
from tests.harness.postgres import paused
from tests.harness.proxy import Holder


def test_duckdb_goes_on_beside_a_paused_replica(lake):
    lake.tarn.commit(create("t"), insert("t", [0])).ok()
    lake.duck("FROM t")
    with ThreadPoolExecutor(2) as pool, lake.database.connect(autocommit=False) as rival:
        rival.execute("INSERT INTO ducklake_snapshot (snapshot_id) VALUES (2)")
        pending = pool.submit(lake.tarn.commit, create("u"), insert("t", [1]))
        await_blocked_writer(lake)
        with paused([lake.tarn.process.pid]):
            rival.rollback()
            pool.submit(lake.duck, "INSERT INTO t VALUES (2)").result(30)
        reply = pending.result()
    if reply.status != 200:
        reply.error(503, "unavailable")
    assert lake.read("t") == lake.duck.rows("t") == singles([0, 2] + [1] * (reply.status == 200))


def test_replicas_go_on_beside_one_that_stops_in_the_middle_of_a_message(lake):
    lake.tarn.commit(create("t"), insert("t", [0])).ok()
    with (
        Holder(lake.database) as proxy,
        lake.replica(database=proxy.database) as stalled,
        ThreadPoolExecutor(1) as pool,
    ):
        with proxy.holding(b"stop here", from_start=False) as held:
            pending = pool.submit(stalled.commit, insert("t", [1]), message="stop here", key="k")
            assert held.wait(60)
            lake.tarn.commit(insert("t", [2])).ok()
            assert lake.duck.rows("t") == singles([0, 2])
        pending.result()
        stalled.commit(insert("t", [1]), message="stop here", key="k").ok()
    assert lake.duck.rows("t") == singles([0, 1, 2])
