"""The scripts in etc/completion, in real shells."""

import subprocess

import pytest

from tests.blackbox.support import create
from tests.daily.cli.support import Cli, Terminal
from tests.harness import REPOSITORY

SCRIPTS = REPOSITORY / "etc/completion"
TRAP = '"trap $(touch ran) `touch ran` it\'s"'
# What is typed before Tab, and the arguments that the line then has.
CASES = {
    "desc": ["describe"],
    "tag dr": ["tag", "drop"],
    "head tri": ["head", "trips"],
    "head main.tri": ["head", "main.trips"],
    "head sales.o": ["head", "sales.orders"],
    "head trips --fil": ["head", "trips", "--filter"],
    "--format json head trips --tag lo": ["--format", "json", "head", "trips", "--tag", "loaded"],
    "grant list --table=tri": ["grant", "list", "--table=trips"],
    "load trips --input-format pa": ["load", "trips", "--input-format", "parquet"],
    "load trips jan": ["load", "trips", "january 1.csv"],
    "serve --cache-s": ["serve", "--cache-size"],
    'head \\"tra': ["head", TRAP],
    "head '\"tra": ["head", TRAP],
}


@pytest.fixture(scope="module")
def named(shared_lake):
    tables = ["trips", "sales.orders", TRAP, '"trip\x1b[2J"']
    schema, tag = {"op": "create_schema", "schema": "sales"}, {"op": "create_tag", "tag": "loaded"}
    shared_lake.tarn.commit(schema, *map(create, tables), tag).ok()
    return Cli(shared_lake.tarn.url, TERM="dumb", LC_ALL="C.UTF-8")


def setup(shell, folder):
    if shell == "bash":
        return ["bash", "--norc", "--noprofile"], f"source {SCRIPTS}/tarn.bash"
    (folder / "_tarn").symlink_to(SCRIPTS / "tarn.zsh")
    return ["zsh", "--no-rcs"], f"fpath=({folder} $fpath); autoload compinit; compinit -u -D; bindkey -e"


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_tab_completes_and_runs_nothing(named, shell, tmp_path):
    (tmp_path / "january 1.csv").touch()
    command, loading = setup(shell, tmp_path)
    with Terminal(command, named.env | {"HOME": str(tmp_path)}, cwd=tmp_path) as terminal:
        terminal.type(f"{loading}; show() {{ shift; printf '<%s>' \"$@\"; echo $((6*7)); }}; show\n")
        terminal.expect("42")
        for typed, arguments in CASES.items():
            terminal.type(f"tarn {typed}\t\x01show \n")
            terminal.expect("42\r")
            assert "".join(f"<{argument}>" for argument in arguments) + "42" in terminal.screen
    assert not (tmp_path / "ran").exists()


def test_fish_is_offered_the_same(named, tmp_path):
    (tmp_path / "january 1.csv").touch()
    cases = {typed: arguments[-1] for typed, arguments in CASES.items()}
    script = f'source {SCRIPTS}/tarn.fish; for line in $argv; complete --do-complete "tarn $line"; end'
    environment = named.env | {"HOME": str(tmp_path)}
    offers = subprocess.check_output(
        ["fish", "--no-config", "-c", script, "--", *cases], env=environment, cwd=tmp_path, text=True
    )
    assert [line.split("\t")[0] for line in offers.splitlines()] == list(cases.values())
    assert not (tmp_path / "ran").exists()


def test_names_come_from_the_server_on_the_line_and_an_error_is_silent(named, shared_lake):
    lost = Cli("not a URL")
    assert lost("--complete", f"tarn --url {shared_lake.tarn.url} head tri").split() == ["words", "trips"]
    result = lost.run("--complete", "tarn head tri")
    assert (result.stdout, result.stderr) == ("words\n", "")
