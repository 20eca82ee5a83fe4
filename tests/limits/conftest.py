import shlex

import pytest

from tests.harness import tarn_binary

pytest.register_assert_rewrite("tests.limits.page", "tests.limits.trying")

from tests.blackbox.support import create, insert  # noqa: E402

CAPS = ["prlimit", f"--data={2 * 2**30}", "--cpu=30", "--core=0"]


def wrap(script, command):
    script.write_text(f'#!/bin/sh\nexec {shlex.join([*command, str(tarn_binary())])} "$@"\n')
    script.chmod(0o755)
    return str(script)


@pytest.fixture(scope="session", autouse=True)
def capped_binary(tmp_path_factory):
    """Every `tarn` that these tests start runs under the caps, and dies if it reaches one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TARN_BINARY", wrap(tmp_path_factory.mktemp("capped") / "tarn", CAPS))
        yield


@pytest.fixture
def also_cap(monkeypatch, tmp_path):
    """Adds a cap for the servers that the test starts from then on."""
    return lambda cap: monkeypatch.setenv("TARN_BINARY", wrap(tmp_path / "tarn", ["prlimit", cap]))


@pytest.fixture
def lake(new_lake):
    """Has a table `t`. Its server must still commit and plan after the test."""
    with new_lake() as created:
        created.tarn.commit(create("t")).ok()
        yield created
        created.tarn.commit(create("afterwards"), insert("afterwards", [1])).ok()
        assert created.scan("afterwards")["inlined"]["rows"] == [["1"]]
