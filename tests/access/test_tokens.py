"""API tokens: making, listing, expiring and revoking them, by command and by route."""

import hashlib
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from tarn import Client, errors

from tests.blackbox.support import create, eventually, insert
from tests.harness import Postgres, Server, run_tarn


@pytest.fixture(scope="module")
def guarded(new_lake):
    with new_lake() as lake:
        lake.serve_guarded().commit(create("t"), insert("t", [1])).ok()
        yield lake


def test_the_commands_make_list_and_revoke_a_token(guarded):
    made = guarded.command("token", "create", "etl", "--grant", "WRITE:table:T", "--grant=read:schema:main")
    secret = made.stdout.strip()
    assert made.returncode == 0
    assert secret not in made.stderr
    assert Client(guarded.tarn.url, token=secret).scan("t").to_arrow().to_pylist() == [{"x": 1}]
    [line] = [line for line in guarded.command("token", "list").stdout.splitlines() if line.startswith("etl")]
    assert line.endswith(" write:table:main.t read:schema:main")
    assert guarded.command("token", "revoke", "ETL").returncode == 0
    eventually(lambda: guarded.tarn.using(secret).get("tables").status == 401)
    with pytest.raises(errors.UnauthenticatedError):
        Client(guarded.tarn.url, token=secret).scan("t").to_arrow()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["create"], "one name"),
        (["create", "root"], "already exists"),
        (["create", "a", "--grant", "own"], "read, write or admin"),
        (["create", "a", "--grant", "read:t"], "LEVEL:table:NAME"),
        (["create", "a", "--grant", "read:table:"], "empty"),
        (["create", "a", "--grant", "read:table:absent"], "there is no table main.absent"),
        (["create", "a", "--expires", "30"], "unit"),
        (["create", "a", "--expires", "2001-01-01"], "expired already"),
        (["create", "a\nb"], "control characters"),
        (["revoke", "absent"], "there is no token absent"),
        (["revoke", "tarn_0123"], "not its secret"),
        (["list", "--lake", "other"], "one of: default"),
        (["rotate"], "tarn token create"),
    ],
)
def test_a_mistaken_command_names_its_cause_and_changes_nothing(guarded, arguments, cause):
    with guarded.unchanged():
        result = guarded.command("token", *arguments)
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert cause in result.stderr


def test_a_data_folder_takes_tokens_before_and_while_it_is_served(tmp_path):
    make = ["token", "create", "--grant", "read", "--data-dir", tmp_path, "--name"]
    before = run_tarn(*make, "before").stdout.strip()
    with Server("--data-dir", tmp_path, "--auth") as server:
        during = run_tarn(*make, "during").stdout.strip()
        assert [server.using(secret).get("whoami").ok()["caller"] for secret in (before, during)] == [
            "token:before",
            "token:during",
        ]


def test_only_a_hash_is_stored_and_the_secret_is_shown_once(guarded):
    secret = guarded.token("read", name="once")
    stored = str(guarded.contents())
    assert secret.removeprefix("tarn_") not in stored
    assert hashlib.sha256(secret.encode()).hexdigest().upper() in stored
    assert secret not in guarded.tarn.get("tokens").body.decode() + guarded.command("token", "list").stdout


@pytest.mark.parametrize(("expires", "days"), [(None, 90), ("36h", 1.5), ("2 Weeks", 14), ("NEVER", None)])
def test_a_token_lasts_as_long_as_it_was_asked_to(guarded, table, expires, days):
    end = guarded.tarn.post("tokens", {"name": table, "expires": expires}).ok()["expires_at"]
    if days is None:
        assert end is None
    else:
        assert abs(datetime.fromisoformat(end) - datetime.now(UTC) - timedelta(days)) < timedelta(minutes=5)


def test_an_expired_token_is_refused(guarded):
    caller = guarded.caller("read", name="brief")
    caller.get("tables").ok()
    guarded.sql("UPDATE tarn_token SET expires_at = now() WHERE name = 'brief'")
    eventually(lambda: caller.get("tables").status == 401)
    assert "expired" in caller.get("tables").error(401, "unauthenticated")["message"]


@pytest.mark.parametrize("spelling", ["Bearer {}", "bearer {}", "BEARER   {}  "])
def test_the_header_may_be_typed_freely(guarded, spelling):
    guarded.tarn.request("GET", "tables", headers={"Authorization": spelling.format(guarded.secret)}).ok()


@pytest.mark.parametrize("spelling", ["", "{}", "Basic {}", "Bearer", "Bearer {}0", "Bearer {0} {0}", "Bearer a.b.c"])
def test_a_header_without_a_token_is_refused_without_being_repeated(guarded, spelling):
    reply = guarded.tarn.request("GET", "tables", headers={"Authorization": spelling.format(guarded.secret)})
    reply.error(401, "unauthenticated")
    assert reply.headers["WWW-Authenticate"].startswith("Bearer")
    assert guarded.secret not in reply.body.decode() + guarded.tarn.stderr


def test_a_new_token_works_at_once_on_another_replica_and_revocation_reaches_it(guarded):
    other = guarded.replica("--auth")
    for number in range(5):
        secret = guarded.token("read", name=f"fresh{number}")
        other.using(secret).get("tables").ok()
    guarded.tarn.request("DELETE", "tokens/fresh4").ok()
    guarded.tarn.using(secret).get("tables").error(401, "unauthenticated")
    eventually(lambda: other.using(secret).get("tables").status == 401)


def test_a_new_token_of_an_old_name_has_none_of_its_grants(guarded):
    guarded.token("admin", name="reused")
    guarded.tarn.request("DELETE", "tokens/reused").ok()
    guarded.caller(name="reused").get("tables").error(403, "forbidden")


def test_a_long_poll_gives_nothing_to_a_token_that_was_revoked_meanwhile(guarded, table):
    guarded.tarn.commit(create(table)).ok()
    caller = guarded.caller(f"read table {table}", name="waiter")
    with ThreadPoolExecutor() as pool:
        poll = pool.submit(
            caller.post, "changes", {"table": table, "after_snapshot": guarded.head(), "wait_seconds": 30}
        )
        time.sleep(0.3)
        guarded.tarn.request("DELETE", "tokens/waiter").ok()
        guarded.tarn.commit(insert(table, [7])).ok()
        poll.result().error(401, "unauthenticated")


def test_a_replica_without_its_database_stops_trusting_tokens_but_still_serves_metrics(new_lake):
    with Postgres() as cluster, new_lake(cluster) as lake:
        admin = lake.serve_guarded()
        admin.get("tables").ok()
        cluster.stop()
        eventually(lambda: b"tokens and grants" in admin.get("/v1/lakes").body)
        admin.get("/v1/lakes").error(503, "unavailable")
        assert admin.get("/metrics").status == 200
        assert str(cluster.port) not in admin.get("/readyz").error(503, "unavailable")["message"]
        cluster.start()
        admin.get("tables").ok()


def test_a_token_is_good_for_its_own_lake_and_shows_no_other(new_lake, tmp_path):
    with new_lake() as ours, new_lake() as theirs:
        config = tmp_path / "tarn.conf"
        sections = [
            f'lake "{name}" {{ database = "{lake.database.url}" data_path = "{lake.data_path}" }}'
            for name, lake in [("ours", ours), ("theirs", theirs)]
        ]
        config.write_text("\n".join(["auth = true", *sections]))
        secret = run_tarn(
            "token", "create", "a", "--grant", "admin", "--config", config, "--lake", "ours"
        ).stdout.strip()
        with Server("--config", config) as server:
            caller = server.using(secret)
            assert [lake["name"] for lake in caller.get("/v1/lakes").ok()["lakes"]] == ["ours"]
            assert b'lake="ours"' in caller.get("/metrics").body
            assert b"theirs" not in caller.get("/metrics").body
            hidden, absent = (
                caller.get(f"/v1/lakes/{name}").error(401, "unauthenticated") for name in ("theirs", "their")
            )
            assert hidden == absent


def test_a_read_only_replica_sees_tokens_once_another_has_made_tarns_tables(lake):
    lake.duck("CREATE TABLE t (x BIGINT)")
    with lake.unchanged():
        reader = lake.replica("--read-only")
        assert reader.get("tokens").ok()["tokens"] == []
    lake.serve_guarded()
    assert [token["name"] for token in reader.get("tokens").ok()["tokens"]] == ["root"]
