"""Help, mistakes, and the two meanings of `restore` and of `token`."""

import re
import subprocess

import pytest

from tests.blackbox.support import create, insert
from tests.daily.cli.support import Cli
from tests.harness import REPOSITORY, tarn_binary


def test_every_command_has_help_and_is_in_the_man_page_and_the_manual(cli):
    commands = re.findall(r"^  tarn ([a-z]+(?: [a-z]+)?)", cli("--help"), re.MULTILINE)
    roff = subprocess.check_output(["scripts/man-page", tarn_binary(), "etc/tarn.1.in"], cwd=REPOSITORY, text=True)
    manual = (REPOSITORY / "docs/users/command-line.md").read_text()
    assert {"serve", "tables", "load", "tag drop", "job orphans"} <= set(commands)
    for command in commands:
        usage = cli(*command.split(), "--help")
        assert usage.startswith(f"Usage: tarn {command}")
        assert f".SS tarn {command}" in roff
        for flag in re.findall(r"^  (--[\w-]+)", usage, re.MULTILINE):
            assert flag.replace("-", "\\-") in roff
            assert "--url" not in usage or flag in manual
        assert "--url" not in usage or f"tarn {command}" in manual
    assert cli("help", "tag", "drop") == cli("tag", "-h", "drop")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("tabels", "did you mean tarn tables?"),
        ("Tables", "did you mean tarn tables?"),
        ("compact t", "did you mean tarn job compact?"),
        ("tag crate v", "did you mean tarn tag create?"),
        ("tag v1", "tarn tag list, tarn tag create, tarn tag drop"),
        ("head t --limt 3", "did you mean --limit?"),
        ("head t --limit", "--limit needs a value"),
        ("head t --limit 1,000", "plain digits"),
        ("head t --filter a --filter b", "--filter is given twice"),
        ("head t --filter a > 1", "quote one that has blanks"),
        ("head t \N{EM DASH}limit", "two hyphens"),
        ("head t --tag a --snapshot 1", "only one of"),
        ("head", "TABLE is missing"),
        ("job expire --older-than=", "--older-than needs a value"),
        ("job expire t", "too many arguments"),
        ("revert t newest", "SNAPSHOT is a whole number"),
        ("load t x.csv --format csv", "--input-format"),
        ("tables --database x", "flag of tarn serve"),
        ("grant add read", "--claim"),
        ("grant add own etl", "read, write or admin"),
        ("restore t --snapshot 1 --replace", "--snapshot is for restoring a table, and --replace for"),
        ("restore t --tag v --data-dir d", "--tag is for restoring a table, and --data-dir for"),
        ("restore t --replace --yes", "--yes is for restoring a table"),
        ("restore t --yes", "needs a snapshot"),
        ("restore t", "needs a snapshot"),
        ("restore t --snapshto 1", "did you mean --snapshot?"),
        ("token list --url u --database d", "--url is for a running server, and --database goes"),
    ],
)
def test_a_mistake_names_its_cause(cli, line, cause, tmp_path):
    assert cause in cli.fails(2, *line.split(), cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_flags_stand_anywhere_and_in_any_usual_spelling(shared_lake, cli, table):
    shared_lake.tarn.commit(create(table), insert(table, [1], [2], [3])).ok()
    for line in ["head T --limit 2", "-n 2 head T", "head -n2 T", "--limit=2 head -- T", "head T --format=TABLE -n=2"]:
        assert cli(*line.replace(" T", f" {table}").split()).split() == ["x", "1", "2"]


def test_a_database_in_the_environment_never_turns_a_tables_restore_into_a_backups(shared_lake, table, tmp_path):
    cli = Cli(shared_lake.tarn.url, TARN_DATABASE=shared_lake.database.url, TARN_CACHE_SIZE="nonsense")
    first = shared_lake.tarn.commit(create(table), insert(table, [1])).ok()["snapshot"]["id"]
    assert shared_lake.command("backup", tmp_path / table).returncode == 0
    shared_lake.tarn.commit(insert(table, [2]), create(f"{table}_later")).ok()
    with shared_lake.unchanged():
        cli.fails(2, "restore", table, "--snapshot", str(first), "--replace", cwd=tmp_path)
        cli.fails(2, "restore", table, "--yes", cwd=tmp_path)
        assert "--replace" in Cli("", TARN_DATABASE=shared_lake.database.url).fails(1, "restore", table, cwd=tmp_path)
    cli("restore", table, "--to-snapshot", str(first), "--yes", cwd=tmp_path)
    assert (shared_lake.read(table), shared_lake.read(f"{table}_later")) == ([(1,)], [])


def test_token_goes_where_a_flag_or_else_a_variable_says(shared_lake, new_lake):
    def names(cli, *flags):
        return cli("token", "list", *flags).split()[3::2]

    with new_lake() as other:
        other.command("token", "create", "direct")
        Cli(shared_lake.tarn.url)("token", "create", "served", "--expires", "never")
        both = Cli(shared_lake.tarn.url, TARN_DATABASE=other.database.url)
        assert "TARN_URL is for a running server, and TARN_DATABASE" in both.fails(2, "token", "list")
        assert names(both, "--url", shared_lake.tarn.url) == ["served"]
        assert names(both, "--database", other.database.url)[0] == "direct"
        assert names(Cli("", TARN_DATABASE=other.database.url, TARN_TOKEN="unused"))[0] == "direct"
