"""While writers use two replicas, something breaks. What they were told stays true, and service returns by itself."""

import os
import random
import time

import pytest

from tests.blackbox.failover import ReplicatedLake
from tests.blackbox.support import create, insert
from tests.faults.ledger import Ledger
from tests.harness import Postgres
from tests.harness.proxy import COMMIT, Moment, RoundTripCutter

KILLS = int(os.environ.get("TARN_KILLS", "200"))
RESTARTS = 3
PROMOTIONS = 3
CUTS = 10


def test_tarn_is_killed_again_and_again(lake, report):
    ledger = Ledger(lake, [lake.replica(), lake.replica()])
    chance = random.Random(0)
    with ledger.writing():
        for _ in range(KILLS):
            ledger.await_service()
            # A random moment would mostly find the replica idle.
            victim = chance.choice(ledger.servers)
            ledger.await_commit_in_flight(victim)
            time.sleep(chance.uniform(0, 0.003))
            ledger.servers = [server for server in ledger.servers if server is not victim]
            assert victim.process.poll() is None, victim.stderr
            victim.kill()
            ledger.servers = [*ledger.servers, lake.replica()]
        ledger.await_service()
    ledger.audit()
    counts = ledger.counts()
    assert counts["unknown"] + counts["resent"] > 0, "no kill met a commit"
    report({"kills": KILLS, **counts})


@pytest.mark.parametrize("shut_down", [Postgres.stop, Postgres.crash], ids=["fast", "immediate"])
def test_postgres_restarts(new_lake, report, shut_down):
    with Postgres() as postgres, new_lake(postgres) as lake:
        ledger = Ledger(lake, [lake.replica(), lake.replica()])
        with ledger.writing():
            for _ in range(RESTARTS):
                ledger.await_service()
                ledger.await_commit_in_flight(ledger.servers[0])
                refusals = ledger.counts()["unavailable"]
                shut_down(postgres)
                try:
                    ledger.wait_until(lambda before=refusals: ledger.counts()["unavailable"] > before)
                finally:
                    postgres.start()
            ledger.await_service()
        ledger.audit()
        report({"restarts": RESTARTS, **ledger.counts()})


def test_standbys_that_lag_are_promoted(tmp_path, report):
    """Each time, DuckDB gives the ids of a lost table to another before Tarn finds the new primary."""
    with ReplicatedLake(tmp_path) as lake:
        ledger = Ledger(lake, [lake.replica(), lake.replica()])
        with ledger.writing():
            for number in range(PROMOTIONS):
                ledger.await_service()
                with ledger.lagging():
                    lake.fall_behind()
                    for server in ledger.servers:
                        server.commit(create("lost", if_not_exists=True), insert("lost", [1])).ok()
                    ledger.await_service()
                    ledger.await_commit_in_flight(ledger.servers[0])
                    lake.promote()
                lake.duck(f"CREATE TABLE heir{number} (x BIGINT); INSERT INTO heir{number} VALUES (-1)")
                lake.switch()
                ledger.await_service()
                for server in ledger.servers:
                    server.commit(insert("lost", [2])).error(404, "table_not_found")
                assert lake.duck.rows(f"heir{number}") == [(-1,)]
                lake.add_standby()
        ledger.audit()
        counts = ledger.counts()
        assert counts["lost"] > 0, "no promotion lost a commit"
        report({"promotions": PROMOTIONS, **counts})


@pytest.mark.parametrize("moment", [Moment.BEFORE, Moment.DURING, Moment.AFTER], ids=lambda moment: moment.name.lower())
@pytest.mark.parametrize("matching", [COMMIT, None], ids=["COMMIT", "any call"])
def test_connections_are_cut(lake, report, matching, moment):
    chance = random.Random(0)
    with RoundTripCutter(lake.database) as proxy:
        ledger = Ledger(lake, [lake.replica(database=proxy.database) for _ in range(2)])
        with ledger.writing():
            for cuts in range(CUTS):
                proxy.cut(moment, chance.randint(1, 8), matching=matching)
                ledger.wait_until(lambda before=cuts: proxy.cuts > before)
                ledger.await_service()
        ledger.audit()
        report({"cuts": proxy.cuts, **ledger.counts()})
