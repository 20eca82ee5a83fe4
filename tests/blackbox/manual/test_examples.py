"""The examples in the docs run as written, and print what the docs say."""

import json
import os
import re
import shlex
import shutil
import sysconfig
from dataclasses import replace
from glob import glob

import pyarrow.parquet as pq
import pytest

from tests.blackbox.manual.examples import (
    ADDRESS,
    FENCED,
    command_line,
    follow,
    indented_blocks,
    read_page,
    run_shell,
    run_sql,
    section,
    serve_as,
)
from tests.blackbox.support import Duck, create, eventually, insert
from tests.harness import REPOSITORY, Server, run_tarn, tarn_binary

RECIPES = "docs/users/recipes.md"
# tests/dbt runs the recipe for dbt.
PYTHON_RECIPES = [name for name in re.findall(r"^## (.*)", read_page(RECIPES), re.MULTILINE) if name != "dbt"]


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    monkeypatch.chdir(REPOSITORY)


def test_the_readmes_two_commands_exist_and_the_demo_runs():
    commands, _, _ = indented_blocks("README.md")
    demo, test = re.findall(r"make \w+", commands)
    assert "pytest" in run_shell(f"{test} --dry-run")
    assert "scripts/demo " in run_shell(f"{demo} --dry-run")
    printed = run_shell(shlex.join(["scripts/demo", str(tarn_binary()), sysconfig.get_path("purelib")]))
    to_the_airport = pq.read_table(sorted(glob("etc/sample/trips-*.parquet")), filters=[("zone", "=", "airport")])
    assert re.search(rf"north\W+{len(to_the_airport)}\W+{sum(to_the_airport['fare'].to_pylist())}\b", printed)


def test_the_readmes_command_makes_a_table_of_a_csv_file(lake):
    _, commands, _ = indented_blocks("README.md")
    printed = run_shell(commands.replace("build/tarn", "tarn"), env=command_line(lake.tarn))
    assert [line.split()[0] for line in printed.splitlines()[1:]] == ["zone", "airport", "old"]
    assert lake.duck("SELECT sum(surcharge), min(year(opened)) FROM zones") == [(6.25, 1952)]


def test_the_readmes_curl_example_plans_the_row_that_matches(lake):
    _, _, example = indented_blocks("README.md")
    printed = run_shell(example.replace(ADDRESS, lake.tarn.url)).strip()
    _, end = json.JSONDecoder().raw_decode(printed)
    assert json.loads(printed[end:])["scans"][0]["inlined"]["rows"] == [["2"]]
    assert lake.duck.rows("events") == [(1,), (2,)]


def test_the_tutorials_commands_install_the_client(tmp_path):
    """Without a network: PyArrow and setuptools come from the tests' own environment."""
    *_, commands = indented_blocks("docs/users/tutorial.md")
    leftovers = shutil.ignore_patterns("build", "*.egg-info")
    shutil.copytree("clients/python", tmp_path / "clients/python", ignore=leftovers)
    # pip reads this variable the wrong way round: 0 turns isolation off.
    offline = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0", "PYTHONPATH": sysconfig.get_path("purelib")}
    typed = "import tarn; print(tarn.__file__)"
    printed = run_shell(commands, cwd=tmp_path, env=os.environ | offline, input=typed)
    assert printed.splitlines()[-1].startswith(f"{tmp_path.resolve()}/build/client/")


def test_the_tutorial_prints_what_it_says(tmp_path, capsys, monkeypatch):
    make_run, _, with_auth, _ = indented_blocks("docs/users/tutorial.md")
    before, after = read_page("docs/users/tutorial.md").replace("build/analyst", f"{tmp_path}/analyst").split(with_auth)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with serve_as(make_run, tmp_path / "lake") as server:
        follow(before, server, capsys)
    with serve_as(with_auth, tmp_path / "lake") as server:
        follow(after, server, capsys)


@pytest.mark.parametrize(
    "page", ["docs/api/basics.md", "docs/api/reading.md", "docs/users/python.md", "docs/users/iceberg-writes.md"]
)
def test_the_blocks_of_a_page_print_what_follows_them(lake, page, capsys):
    follow(read_page(page), lake.serve("--allow-path", REPOSITORY / "etc/sample"), capsys)


@pytest.mark.parametrize("recipe", PYTHON_RECIPES)
def test_a_recipe_prints_what_it_says_on_a_new_lake(lake, recipe, capsys):
    follow(section(RECIPES, recipe), lake.serve("--allow-path", REPOSITORY / "etc/sample"), capsys)


def test_a_lake_is_adopted_as_the_manual_says(lake):
    owner, login = (replace(lake.database, user=f"{lake.database.name}_{role}") for role in ("owner", "tarn"))
    lake.sql(f"CREATE ROLE {owner.user} LOGIN; ALTER DATABASE {owner.name} OWNER TO {owner.user}")
    text = section("docs/operators/deploying.md", "Adopting an existing lake")
    for written, meant in {
        "postgresql://lake_owner@localhost/lake": owner.url,
        "postgresql://tarn@localhost/lake": login.url,
        "/srv/lake/": lake.data_path,
        "lake_owner": owner.user,
        "ROLE tarn": f"ROLE {login.user}",
    }.items():
        text = text.replace(written, meant)
    making, roles, looking, serving, committing, counting = (code for _, code, _ in FENCED.findall(text))
    attach, filling = making.split("\n", 1)
    check, read_only, serve = (shlex.split(line) for line in (looking + serving).splitlines())

    with Duck(attach, "lake") as duck:
        run_sql(duck, filling)
        lake.sql(roles)
        with lake.unchanged(), Server(*read_only[2:]) as server:
            assert run_tarn(*check[1:]).returncode == 0
            assert len(server.plan({"table": "readings"}).ok()["scans"][0]["files"]) == 1
        with Server(*serve[2:]) as server:
            run_shell(committing.replace(ADDRESS, server.url))
            run_sql(duck, counting)
            server.commit(create("made_by_tarn"), insert("made_by_tarn", [1])).ok()
            assert duck.rows("made_by_tarn") == [(1,)]
            eventually(lambda: lake.sql("SELECT 1 FROM pg_indexes WHERE indexname = 'tarn_data_file_by_table'"))
