"""The unit's commands, run as systemd would run them, and held against its sandbox."""

import json
import os
import re
import signal
import socket
import subprocess
import urllib.request

import pytest

from tests.blackbox.support import create, insert
from tests.harness import REPOSITORY, free_port, tarn_binary
from tests.package.support import run, unit_settings

UNIT = REPOSITORY / "systemd/tarn.service"
SETTINGS = unit_settings(UNIT)


def system_calls(name):
    if not name.startswith("@"):
        return {name}
    members = re.findall(r"^ +([@\w-]+)$", run("systemd-analyze", "syscall-filter", name), re.MULTILINE)
    return set().union(*map(system_calls, members))


def await_state(manager, state):
    while state not in manager.recv(4096).decode().splitlines():
        continue


def post(port, route, document):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{port}/v1/lakes/default/{route}", json.dumps(document).encode()) as reply:
        return json.load(reply)


@pytest.fixture
def manager(folder):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(folder / "notify"))
        manager.settimeout(60)
        yield manager


def test_systemd_rates_the_sandbox_as_tight():
    """The scale ends at 100, and a service without any sandbox gets 96."""
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", UNIT)


def test_a_whole_life_of_the_service_stays_inside_its_sandbox(prefix, folder, manager):
    state, trace, port = folder / "state", folder / "trace", free_port()
    state.mkdir()
    (folder / "tarn.conf").write_text(f'data_dir = "{state}"\nlisten = "127.0.0.1:{port}"\n')
    # Like the service, Tarn must not be root.
    unprivileged = ["--user=nobody"] if os.geteuid() == 0 else []
    for path in (state, folder / "notify"):
        path.chmod(0o777)
    run("cp", prefix / "bin/tarn", tarn_binary().with_name("duckdb"), folder)
    command = SETTINGS["ExecStart"].replace("/usr/bin", str(folder)).replace("/etc/tarn", str(folder)).split()
    tracer = subprocess.Popen(
        ["/usr/bin/strace", "--follow-forks", f"--output={trace}", *unprivileged, *command],
        env={"NOTIFY_SOCKET": manager.getsockname()},
        umask=int(SETTINGS["UMask"], 8),
        cwd="/",
        start_new_session=True,
    )
    try:
        await_state(manager, "READY=1")
        main = int(run("pgrep", "--parent", str(tracer.pid)))
        run(*SETTINGS["ExecReload"].replace("$MAINPID", str(main)).split())
        await_state(manager, "RELOADING=1")
        await_state(manager, "READY=1")
        post(port, "commit", {"operations": [create("t"), insert("t", [1])]})
        job = post(port, "jobs", {"type": "flush", "wait": True})
        assert (job["state"], job["result"]["rows"]) == ("done", 1), job
        post(port, "commit", {"operations": [insert("t", [2])]})
        post(port, "jobs", {"type": "flush", "wait": True})
        job = post(port, "jobs", {"type": "compact", "wait": True})
        assert (job["state"], job["result"]["rows"]) == ("done", 2), job
        os.kill(main, signal.SIGTERM)
        await_state(manager, "STOPPING=1")
        assert tracer.wait(60) == 0
    finally:
        if tracer.poll() is None:
            os.killpg(tracer.pid, signal.SIGKILL)
            tracer.wait()

    calls = trace.read_text(errors="replace")
    assert re.search(r'execve\("[^"]*/initdb"', calls)
    assert f'execve("{folder}/duckdb"' in calls
    allowed = set().union(*map(system_calls, SETTINGS["SystemCallFilter"].split()))
    assert set(re.findall(r"^\d+ +(\w+)\(", calls, re.MULTILINE)) - allowed == set()
    assert set(re.findall(r" socket\((\w+)", calls)) - set(SETTINGS["RestrictAddressFamilies"].split()) == set()
    written = set(re.findall(r'openat\(AT_FDCWD, "(/[^"]*)", O_(?:WRONLY|RDWR)', calls))
    assert f"{state}/tarn.lock" in written
    assert SETTINGS["PrivateTmp"] == "yes"  # which is what makes /var/tmp writable
    # PostgreSQL reaches its folder through a descriptor.
    writable = (f"{state}/", "/var/tmp/tarn-task-", "/proc/self/fd/", "/dev/")
    assert {path for path in written if not path.startswith(writable)} == set()
