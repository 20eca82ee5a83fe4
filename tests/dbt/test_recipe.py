"""The manual's recipe for dbt, run as written with the real dbt-duckdb. `make test-dbt` installs that."""

import re
import shutil

import duckdb
import pytest

from tests.blackbox.manual.examples import follow, run_shell, section, serve_as
from tests.harness import REPOSITORY

RECIPE = section("docs/users/recipes.md", "dbt")


@pytest.fixture
def server(tmp_path, monkeypatch, enter_project):
    """Serves as `make run` does, and leaves the test in a folder with the recipe's files and the sample data."""
    shutil.copytree(REPOSITORY / "etc/sample", tmp_path / "etc/sample")
    with serve_as("make run", tmp_path / "lake") as started:
        enter_project(RECIPE)
        monkeypatch.setenv("LAKE_DATABASE", re.search(r"'ducklake:postgres:(.*)'", started.stdout)[1])
        yield started


def test_the_recipe_installs_the_versions_that_are_tested():
    pins = re.search(r"pip install (.*)", RECIPE)[1].split()
    assert set(pins) <= set((REPOSITORY / "tests/dbt/requirements.txt").read_text().split())
    assert f"duckdb=={duckdb.__version__}" in pins


def test_the_recipe_prints_what_it_says_and_only_a_rebuild_replaces_the_table(server, capsys):
    def model_id_after(flags):
        run_shell(f"dbt run --quiet --project-dir taxi --profiles-dir taxi {flags}")
        return server.get("tables/marts.monthly_trips").ok()["id"]

    follow(RECIPE, server, capsys)
    first = server.get("tables/marts.monthly_trips").ok()["id"]
    assert model_id_after("") == first
    assert model_id_after("--full-refresh") != first
    grants = server.get("grants", table="marts.monthly_trips").ok()["grants"]
    assert [(grant["token"], grant["level"]) for grant in grants] == [("dashboard", "read")]
