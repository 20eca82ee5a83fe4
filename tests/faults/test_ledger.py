"""The audit fails when the lake is not what the writers were told."""

import pytest

from tests.blackbox.support import insert
from tests.faults.ledger import Ledger


def lose_a_row(lake, entry):
    query = "SELECT table_name FROM ducklake_inlined_data_tables WHERE table_id = %s"
    [(inlined,)] = lake.sql(query, [lake.table_id("a")])
    lake.sql(f"DELETE FROM {inlined} WHERE x = %s", [entry.number])


def land_twice(lake, entry):
    lake.tarn.commit(insert("a", [entry.number]), message=str(entry.number)).ok()


def land_though_refused(_, entry):
    entry.outcome = "unavailable"


@pytest.mark.parametrize(
    ("sabotage", "finding"),
    [(lose_a_row, "other rows in a"), (land_twice, "is in snapshots"), (land_though_refused, "is in snapshots")],
)
def test_a_sabotage_is_found(lake, sabotage, finding):
    ledger = Ledger(lake, [lake.tarn])

    def candidates():
        return [entry for entry in ledger.entries if entry.tables == ["a", "b"] and entry.outcome == "acknowledged"]

    with ledger.writing():
        ledger.wait_until(lambda: len(candidates()) > 3)
    ledger.audit()
    sabotage(lake, next(entry for entry in candidates() if not lake.planned("a", f"x = {entry.number}")))
    with pytest.raises(AssertionError, match=finding):
        ledger.audit()
