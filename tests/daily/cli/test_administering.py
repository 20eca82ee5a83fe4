"""Tags, jobs, options, tokens and grants, and the question that comes before each removal."""

import shutil
import signal
from pathlib import Path

import pytest

from tests.blackbox.support import append, create, imaginary, insert
from tests.daily.cli.support import Cli, cells


@pytest.fixture(scope="module")
def guarded(new_lake):
    with new_lake() as lake:
        lake.serve_guarded()
        yield lake


@pytest.fixture
def admin(guarded):
    return Cli(guarded.tarn.url, TARN_TOKEN=guarded.secret)


def test_a_token_has_the_rights_that_it_is_granted(guarded, admin, table):
    guarded.tarn.commit(create(table), create(f"{table}_other")).ok()
    secret = admin("token", "create", table, "--grant", f"read:table:{table}", "--expires", "never").strip()
    holder = Cli(guarded.tarn.url, TARN_TOKEN=secret)
    assert [table, "never", f"read:table:main.{table}"] in cells(admin("token"))
    assert [each["name"] for each in holder.json("tables")] == [table]
    assert len(holder.json("history", table)) == 1
    holder.fails(1, "token", "list")

    grant = str(admin.json("grant", "add", f"read:name:{table}_other", table)["id"])
    assert len(holder.json("tables")) == 2
    assert f"read:name:main.{table}_other for token {table}" in admin.fails(7, "grant", "revoke", grant)
    assert admin.answer("Yes\n", "grant", "revoke", grant)[0] == 0
    assert len(holder.json("tables")) == 1

    status, screen = admin.answer(
        "y\n", "token", "revoke", table, meanwhile=lambda: admin("grant", "add", "read", table)
    )
    assert (status, "no longer true" in screen) == (1, True)
    admin("token", "revoke", table, "-y")
    holder.fails(1, "tables")


def test_a_grant_to_a_claim(admin):
    admin("grant", "add", "write:schema:main", "--claim", "groups=a=b")
    [grant] = admin.json("grant", "list", "--schema", "main")
    assert (grant["level"], grant["claim"], grant["value"]) == ("write", "groups", "a=b")


@pytest.mark.parametrize(
    ("keys", "status"), [("\n", 7), ("no\n", 7), ("yep\n", 7), ("\x04", 7), ("\x03", -signal.SIGINT)]
)
def test_only_yes_removes(guarded, admin, table, keys, status):
    admin("tag", "create", table)
    with guarded.unchanged():
        ended, screen = admin.answer(keys, "tag", "drop", table)
    assert (ended, "nothing was changed" in screen) == (status, True)


def test_a_yes_from_a_pipe_is_not_a_confirmation(guarded, admin, table):
    admin("tag", "create", table)
    with guarded.unchanged():
        assert "--yes" in admin.fails(7, "tag", "drop", table, input="y\n")


def test_a_tag_that_was_moved_while_the_user_decided_stays(admin, guarded, table):
    newest = guarded.tarn.commit(create(table)).ok()["snapshot"]["id"]
    assert admin.json("tag", "create", table, "--snapshot", "0") == {"name": table, "snapshot": 0}
    assert "--replace" in admin.fails(1, "tag", "create", table)
    assert (
        admin.answer("y\n", "tag", "drop", table, meanwhile=lambda: admin("tag", "create", table, "--replace"))[0] == 1
    )
    assert {"name": table, "snapshot": newest} in admin.json("tag")
    assert admin.answer("y\n", "tag", "drop", table)[0] == 0
    assert table not in [tag["name"] for tag in admin.json("tag")]


def test_options_are_set_and_reset_and_an_age_needs_a_confirmation(guarded, admin, table):
    def compression():
        return next(row[1:] for row in cells(admin("option", "--table", table)) if row[0] == "parquet_compression")

    guarded.tarn.commit(create(table)).ok()
    admin("option", "set", "parquet_compression", "zstd", "--table", table)
    assert compression() == ["zstd", "yes"]
    assert guarded.tarn.get("/v1/lakes/default").ok()["options"].get("parquet_compression") is None
    admin("option", "reset", "parquet_compression", "--table", table)
    assert compression() == ["snappy", "no"]
    with guarded.unchanged_but_for_jobs():
        assert "will expire" in admin.fails(7, "option", "set", "expire_older_than", "1d")
        assert "will be removed" in admin.fails(7, "option", "set", "delete_older_than", "1d")


def test_removing_jobs_take_only_what_they_showed(lake):
    cli = Cli(lake.tarn.url)
    gone, kept = lake.write("main/t/gone", [1]), lake.write("main/t/kept", [2])
    lake.tarn.commit(create("t"), append("t", gone)).ok()
    lake.tarn.commit({"op": "truncate_table", "table": "t"}, append("t", kept)).ok()
    with lake.unchanged_but_for_jobs():
        for job in ["expire --older-than 0s", "cleanup", "orphans", "compact t --purge"]:
            cli.fails(7, "job", *job.split())
        assert cli.json("job", "expire", "--older-than", "0s", "--dry-run")["result"]["snapshots_expired"] == 2

    def write():
        lake.tarn.commit(insert("t", [3])).ok()

    # The newest snapshot never expires, so the first write makes it one more than was shown.
    assert cli.answer("y\n", "job", "expire", "--older-than", "0s", meanwhile=write)[0] == 1
    assert len(cli.json("history")) == 4
    status, screen = cli.answer("y\n", "job", "expire", "--older-than", "0s")
    assert (status, "3 snapshots from before" in screen, len(cli.json("history"))) == (0, True, 1)

    status, screen = cli.answer("y\n", "job", "cleanup", "--older-than", "0s")
    assert (status, gone["path"] in screen, Path(gone["path"]).exists()) == (0, True, False)

    old, new = (Path(kept["path"]).with_name(f"{name}.parquet") for name in ("old", "new"))
    shutil.copy(kept["path"], old)
    status, screen = cli.answer("y\n", "job", "orphans", "--older-than", "0s", meanwhile=lambda: shutil.copy(old, new))
    assert (status, str(old) in screen, old.exists(), new.exists()) == (0, True, False, True)


def test_a_job_that_finds_no_work_says_so(cli):
    assert cli("job", "expire", "--older-than", "30d", "--dry-run").splitlines()[1:] == ["  every count is 0"]


def test_the_exit_status_tells_a_done_job_from_findings(shared_lake, cli, table):
    file = shared_lake.write(f"main/{table}/a", [1])
    shared_lake.tarn.commit(create(table), append(table, file), insert(table, [2])).ok()
    number = cli("job", "flush", table, "--no-wait").strip()
    assert cli.json("job", "wait", number)["result"]["rows"] == 1
    assert cells(cli("job", "list", table))[1][:4] == [number, "flush", f"main.{table}", "done"]
    assert "done" in cli("job", "cancel", number)
    cli("job", "check", table)
    Path(file["path"]).unlink()
    assert "missing_file" in cli("job", "check", table, status=5)
    assert "--older-than" in cli.fails(1, "job", "expire", "--yes")
    cli.fails(1, "job", "check", "absent")


def test_a_failed_job_has_a_status_of_its_own(shared_lake, cli, table):
    shared_lake.tarn.commit(create(table)).ok()
    shared_lake.write(f"main/{table}/unknown", [1])
    shared_lake.tarn.commit(append(table, imaginary("absent"))).ok()
    assert "failed" in cli.fails(4, "job", "orphans", table, "--older-than", "0s", "--yes")
