"""Limits on GET counts."""

from tests.blackbox.support import create, insert
from tests.limits.page import tries
from tests.limits.trying import add_idle_snapshots, try_both


def listed(ids):
    return ",".join(map(str, ids))


def create_tables(lake, count):
    reply = lake.tarn.commit(*(create(f"u{number}") for number in range(count))).ok()
    return [result["table_id"] for result in reply["results"]]


@tries("`table_ids` in `GET counts`")
def test_tables(lake, limit):
    ids = create_tables(lake, limit.value + 1)
    reply = try_both(lake, limit, lambda size: lake.tarn.get("counts", table_ids=listed(ids[:size])))
    assert len(reply["tables"]) == limit.value


@tries("`snapshots` in `GET counts`")
def test_snapshots(lake, limit):
    add_idle_snapshots(lake, limit.value)
    reply = try_both(lake, limit, lambda size: lake.tarn.get("counts", table="t", snapshots=listed(range(size))))
    assert len(reply["tables"][0]["counts"]) == limit.value


@tries("tables times snapshots in `GET counts`")
def test_product(lake, limit):
    ids = listed(create_tables(lake, 100))
    add_idle_snapshots(lake, limit.value // 100)
    lake.tarn.get("counts", table_ids=ids, snapshots=listed(range(limit.value // 100))).ok()
    limit.refuses(lake.tarn.get("counts", table_ids=ids, snapshots=listed(range(limit.value // 100 + 1))))


@tries("files that `GET counts` opens because they hold several snapshots")
def test_reading(lake, limit):
    first = lake.tarn.commit(insert("t", [1])).ok()["snapshot"]["id"]
    lake.tarn.commit(insert("t", [2])).ok()
    lake.job("flush", "t")
    [(file_id,)] = lake.sql("SELECT data_file_id FROM ducklake_data_file")

    def add_copies(count):
        lake.sql(f"""
            CREATE TEMP TABLE copies AS SELECT f.* FROM ducklake_data_file f, generate_series(1, {count})
            WHERE data_file_id = {file_id};
            CREATE TEMP SEQUENCE ids; SELECT setval('ids', (SELECT max(data_file_id) + 1 FROM ducklake_data_file));
            UPDATE copies SET data_file_id = nextval('ids'); INSERT INTO ducklake_data_file TABLE copies""")

    def counted():
        [counts] = lake.tarn.get("counts", table="t", snapshots=first).ok()["tables"][0]["counts"]
        return counts["rows"], counts["exact"]

    lake.sql("UPDATE ducklake_data_file SET record_count = 20000001")
    assert counted() == (20_000_001, False)
    lake.sql("UPDATE ducklake_data_file SET record_count = 2")
    add_copies(limit.value - 1)
    assert counted() == (limit.value, True)
    add_copies(1)
    assert counted() == (limit.value + 2, False)
