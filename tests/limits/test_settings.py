"""Limits on flags and on the configuration file."""

from tests.harness import Server, run_tarn
from tests.limits.page import tries


def try_start(limit, arguments, naming):
    result = run_tarn("serve", *arguments(limit.value + 1))
    assert (result.returncode, result.stdout) == (2, "")
    assert naming in result.stderr
    with Server(*arguments(limit.value)) as server:
        server.get("/readyz").ok()


def configuring(lake, text):
    def arguments(size):
        path = lake.folder / "tarn.conf"
        path.write_text(text(size))
        return ["--config", path]

    return arguments


def flagging(lake, flag):
    return lambda size: ["--database", lake.database.url, flag, str(size)]


@tries("configuration file")
def test_file(lake, limit):
    try_start(limit, configuring(lake, lambda size: f'database = "{lake.database.url}"'.ljust(size, "\n")), "1MB")


@tries("lake's name")
def test_lake_name(lake, limit):
    arguments = configuring(lake, lambda size: f'lake "{"n" * size}" {{ database = "{lake.database.url}" }}')
    try_start(limit, arguments, str(limit.value))


@tries("`--workers`")
def test_workers(lake, limit, also_cap):
    also_cap(f"--stack={2**21}")  # stacks count against the cap on memory even while they are untouched
    try_start(limit, flagging(lake, "--workers"), str(limit.value))


@tries("`--max-requests`")
def test_requests(lake, limit):
    try_start(limit, flagging(lake, "--max-requests"), str(limit.value))


@tries("a setting in seconds")
def test_seconds(lake, limit):
    try_start(limit, flagging(lake, "--presign-seconds"), str(limit.value))


@tries("a setting that is a size")
def test_size(lake, limit):
    try_start(limit, flagging(lake, "--cache-size"), "--cache-size")


@tries("`--iceberg-snapshots`")
def test_iceberg_snapshots(lake, limit):
    try_start(limit, flagging(lake, "--iceberg-snapshots"), str(limit.value))
