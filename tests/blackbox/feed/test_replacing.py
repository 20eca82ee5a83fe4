"""A consumer never moves unannounced to another table that has taken its table's name."""

import pytest
from tarn import Client, errors

from tests.blackbox.support import create, insert

REPLACEMENTS = {
    "replace": "CREATE OR REPLACE TABLE dim AS FROM range(100, 140) t(x)",
    "rename": "ALTER TABLE dim RENAME TO dim_old; CREATE TABLE DIM AS FROM range(100, 140) t(x)",
    "swap": """CREATE TABLE next AS FROM range(100, 140) t(x);
               ALTER TABLE dim RENAME TO dim_old; ALTER TABLE next RENAME TO dim""",
}


@pytest.fixture
def client(lake):
    """Consumer m has read the 60 rows of dim."""
    with Client(lake.tarn.url) as connected:
        lake.duck("CREATE TABLE dim AS FROM range(60) t(x)")
        assert catch_up(connected) == list(range(60))
        yield connected


def catch_up(client, table="dim", consumer="m", **options):
    values = []
    for changes in client.follow(table, consumer, idle_seconds=0, **options):
        values += changes.to_arrow()["x"].to_pylist()
        changes.acknowledge()
    return values


@pytest.mark.parametrize("how", REPLACEMENTS)
def test_a_consumer_is_stopped_until_it_is_dropped(lake, client, how):
    old = client.table("dim")["id"]
    lake.duck(REPLACEMENTS[how])
    new = client.table("dim")["id"]

    with pytest.raises(errors.ConflictError, match=f"replaced.*table {old}.*table {new}.*drop_consumer"):
        catch_up(client, "main.Dim", "M")
    assert catch_up(client, consumer="other") == list(range(100, 140))
    client.drop_consumer("dim", "m")

    assert catch_up(client) == list(range(100, 140))
    assert {consumer["table_id"] for consumer in client.consumers()} == {new}


@pytest.mark.parametrize("how", REPLACEMENTS)
def test_a_running_follower_is_stopped(lake, client, how):
    lake.duck("INSERT INTO dim VALUES (60)")
    following = client.follow("dim", "m", idle_seconds=0)
    next(following).acknowledge()
    lake.duck(REPLACEMENTS[how])

    with pytest.raises((errors.ConflictError, errors.TableNotFoundError), match="empty your copy"):
        list(following)


def test_a_consumer_of_both_tables_is_stopped_when_one_takes_the_others_name(lake, client):
    lake.duck("CREATE TABLE next AS SELECT 100 x")
    assert catch_up(client, "next") == [100]
    lake.duck("DROP TABLE dim; ALTER TABLE next RENAME TO dim")

    with pytest.raises(errors.ConflictError, match="replaced"):
        catch_up(client)
    client.drop_consumer("dim", "m")
    assert catch_up(client) == [100]


def test_the_consumer_is_stopped_after_its_table_and_schema_have_expired(lake, client):
    lake.duck("CREATE SCHEMA s; CREATE TABLE s.t AS SELECT 1 x")
    assert catch_up(client, "s.t") == [1]
    client.drop_consumer("dim", "m")
    lake.duck("DROP TABLE s.t; DROP SCHEMA s; CREATE SCHEMA s; CREATE TABLE s.t AS SELECT 2 x")
    lake.job("expire", older_than="0s")
    assert lake.sql("SELECT count(*) FROM ducklake_table WHERE table_name = 't'") == [(1,)]

    with pytest.raises(errors.ConflictError, match="replaced"):
        catch_up(client, "s.t")
    client.drop_consumer("s.t", "m")
    assert catch_up(client, "s.t") == [2]


def test_one_consumer_name_serves_many_tables_and_stays_with_a_renamed_one(lake, client):
    lake.duck("CREATE SCHEMA s; CREATE TABLE s.dim AS SELECT 1 x")
    lake.duck(REPLACEMENTS["rename"] + "; INSERT INTO dim_old VALUES (60)")

    assert catch_up(client, "s.dim") == [1]
    assert catch_up(client, "dim_old") == [60]
    assert catch_up(client, client.table("dim")["id"]) == list(range(100, 140))
    assert catch_up(client) == []


def test_a_name_gives_no_right_to_the_consumer_of_a_renamed_table(lake):
    admin = lake.serve_guarded()
    admin.commit(create("t")).ok()
    admin.post("consumers/m", {"table": "t", "snapshot": 1}).ok()
    admin.commit({"op": "rename_table", "table": "t", "to": "old"}, create("t")).ok()
    writer = lake.caller("write table t")

    writer.request("DELETE", "consumers/m?table=t").error(403, "forbidden")
    admin.commit({"op": "drop_table", "table": "old"}).ok()
    writer.request("DELETE", "consumers/m?table=t").ok()


def test_a_read_only_server_stops_a_consumer_that_has_no_names_stored(lake, client):
    lake.tarn.stop()
    lake.sql("ALTER TABLE tarn_consumer DROP table_names")
    lake.duck(REPLACEMENTS["replace"])

    lake.serve("--read-only").post("changes", {"table": "dim", "consumer": "m"}).error(409, "conflict")


def test_a_position_that_has_expired_is_refused(lake):
    for operation in create("t"), insert("t", [1]):
        lake.tarn.commit(operation).ok()
    lake.job("expire", older_than="0s")

    for snapshot in 0, 1:
        refusal = lake.tarn.post("consumers/m", {"table": "t", "snapshot": snapshot}).error(410, "snapshot_expired")
        assert refusal["pointer"] == "/snapshot"
    assert lake.tarn.get("consumers").ok()["consumers"] == []
