"""The Python client installs with pip, from a wheel and from a git URL."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CLIENT = Path(__file__).parents[3] / "clients" / "python"
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-cache-dir"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]
PROGRAM = """
import sys, tarn
client = tarn.Client(sys.argv[1])
client.create_table(sys.argv[2], {"x": "int64"})
client.append(sys.argv[2], {"x": range(20)})
print(tarn.__file__)
"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def build_wheel(checkout):
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", checkout, checkout / "clients" / "python")
    return next(checkout.glob("*.whl"))


def commit_to_git(checkout):
    for arguments in (["init"], ["add", "."], ["commit", "--message", "Add the client"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", *arguments, cwd=checkout)
    return f"git+{checkout.as_uri()}#subdirectory=clients/python"


@pytest.mark.parametrize("publish", [build_wheel, commit_to_git])
def test_the_installed_client_is_typed_and_writes_a_table(shared_lake, table, tmp_path, publish):
    checkout, target = tmp_path / "checkout", tmp_path / "installed"
    shutil.copytree(CLIENT, checkout / "clients" / "python", ignore=shutil.ignore_patterns("build", "*.egg-info"))
    run(*PIP, "install", *OFFLINE, "--no-compile", "--target", target, publish(checkout))
    environment = os.environ | {"PYTHONPATH": str(target)}
    imported = run(sys.executable, "-c", PROGRAM, shared_lake.tarn.url, table, env=environment, cwd=tmp_path)
    assert Path(imported.strip()).parent == target / "tarn"
    assert (target / "tarn" / "py.typed").exists()
    assert len(shared_lake.read(table)) == 20
