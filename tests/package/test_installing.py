"""`make install`, `make dist` and `make deb`."""

import json
import re
import shutil
import tarfile

import pytest

from tests.blackbox.support import create, insert
from tests.harness import Server
from tests.package.dpkg import Root
from tests.package.support import attempt, example, files_under, run, unit_settings


@pytest.fixture
def root(deb, tmp_path):
    root = Root(tmp_path)
    root.dpkg("--install", deb)
    return root


@pytest.fixture(params=["clone", "package"])
def installed(request):
    return (
        request.getfixturevalue("prefix") if request.param == "clone" else request.getfixturevalue("root").path / "usr"
    )


def test_the_installed_program_runs_the_example_of_the_readme(installed, folder):
    with Server("--data-dir", "tarn-data", binary=installed / "bin/tarn", cwd=folder) as server:
        commands = example("README.md", "curl $LAKE/commit").replace("http://127.0.0.1:7474", server.url)
        assert server.url in commands
        output = run("bash", "-euc", commands, cwd=folder, env={"no_proxy": "*"})
    commit, end = json.JSONDecoder().raw_decode(output)
    plan = json.loads(output[end:])
    assert commit["snapshot"]["id"] == plan["snapshot"]["id"] == 1
    assert plan["scans"][0]["inlined"]["rows"] == [["2"]]


def test_a_warning_stops_only_a_build_for_tests(origin, tmp_path):
    def compiles(kind, *settings):
        target = tmp_path / kind / "src/base/clock.o"
        warning = "CPPFLAGS=-DTWICE=1 -DTWICE=2"
        return (
            attempt("make", target, f"BUILD={tmp_path}", warning, *settings, cwd=origin, env={"WERROR": ""}).returncode
            == 0
        )

    assert [compiles("sanitize"), compiles("objects", "WERROR=-Werror"), compiles("objects")] == [False, False, True]


def test_the_man_page_renders_without_warnings_and_explains_every_flag_and_command(installed):
    manual = {"MANPATH": str(installed / "share/man"), "MANWIDTH": "80", "LC_ALL": "C.UTF-8"}
    shown = attempt("man", "--warnings=w", "tarn", env=manual)
    assert (shown.returncode, shown.stderr) == (0, "")
    program = installed / "bin/tarn"
    overview = run(program, "--help")
    names = set(re.findall(r"^  tarn (\w+)", overview, re.MULTILINE))
    usage = overview + "".join(run(program, name, "--help") for name in names)
    assert {"--data-dir", "--read-only", "--merge-schema", "--url"} <= set(
        re.findall(r"^  (--\S+)", usage, re.MULTILINE)
    )
    page = "".join(shown.stdout.lower().split())
    for line in re.findall(r"^  (.*)", usage, re.MULTILINE):
        assert "".join(line.lower().split()) in page


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_package_puts_its_completion_where_the_shell_looks(root, shell):
    share = root.path / "usr/share"
    places = {
        "bash": "bash-completion/completions/tarn",
        "zsh": "zsh/vendor-completions/_tarn",
        "fish": "fish/vendor_completions.d/tarn.fish",
    }
    assert "--complete" in (share / places[shell]).read_text()


def test_systemd_finds_no_fault_in_the_installed_unit(prefix):
    unit = prefix / "lib/systemd/system/tarn.service"
    assert unit_settings(unit)["ExecStart"].startswith(f'"{prefix}/bin/tarn" ')
    result = attempt("systemd-analyze", "verify", unit, env={"MANPATH": str(prefix / "share/man")})
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_uninstall_takes_away_all_that_was_installed(prefix, origin, tmp_path):
    shutil.copytree(prefix, tmp_path / "opt")
    (tmp_path / "opt/bin/other").touch()
    run("make", "uninstall", f"DESTDIR={tmp_path}", "PREFIX=/opt", cwd=origin)
    assert files_under(tmp_path) == {"opt/bin/other"}


def test_the_tarball_holds_the_sources_and_a_configure_script(tarball, origin):
    with tarfile.open(tarball) as archive:
        modes = {member.name.split("/", 1)[1]: member.mode for member in archive if member.isfile()}
    assert set(modes) == {"configure", *run("git", "ls-files", cwd=origin).splitlines()}
    assert modes["configure"] == 0o755


def test_the_package_depends_on_every_library_that_its_programs_name(deb, root):
    program, duckdb = root.path / "usr/bin/tarn", root.path / "usr/lib/tarn/duckdb"
    depends = re.findall(r"(?:^|, )([^ ,\n]+)", run("dpkg-deb", "--field", deb, "Depends"))
    provided = {path.rsplit("/", 1)[-1] for path in run("dpkg-query", "--listfiles", *depends).splitlines()}
    needed = set(re.findall(r"NEEDED +(\S+)", run("objdump", "--private-headers", program, duckdb)))
    assert {"libpq.so.5", "libstdc++.so.6"} <= needed
    assert needed <= provided
    assert run(program, "--version") == "tarn " + run("dpkg-deb", "--field", deb, "Version")


def test_the_packaged_program_is_hardened(root):
    linking = run("readelf", "--wide", "--dynamic", "--dyn-syms", root.path / "usr/bin/tarn")
    assert all(mark in linking for mark in ("BIND_NOW", "PIE", "__stack_chk_fail", "printf_chk"))


def test_the_package_makes_the_user_and_keeps_the_settings_from_others(root):
    (user,) = [line.split(":") for line in (root.path / "etc/passwd").read_text().splitlines() if line[:5] == "tarn:"]
    assert user[5:] == ["/var/lib/tarn", "/usr/sbin/nologin"]
    assert root.run("stat", "--format=%a %u %g", root.path / "etc/tarn").split() == ["750", "0", user[3]]


def test_the_packaged_service_is_off_and_serves_nothing_until_it_is_configured(root):
    assert attempt("systemctl", f"--root={root.path}", "is-enabled", "tarn").stdout == "disabled\n"
    unit = unit_settings(root.path / "usr/lib/systemd/system/tarn.service")
    command = [f"{root.path}{word}" if word[0] == "/" else word for word in unit["ExecStart"].replace('"', "").split()]
    result = attempt(*command)
    assert "there is no lake to serve" in result.stderr
    assert str(result.returncode) == unit["RestartPreventExitStatus"]


def test_a_new_installation_asks_for_the_operators_token_and_compacts_with_the_packaged_duckdb(root, folder):
    settings, token = root.path / "etc/tarn/tarn.conf", "the-first-token-of-this-test"
    settings.write_text(f'{settings.read_text()}data_dir = "{folder}/lake"\n')
    environment = {"TARN_ADMIN_TOKEN": token, "PATH": "/nonexistent"}
    with Server("--config", settings, binary=root.path / "usr/bin/tarn", env=environment) as server:
        server.get("tables").error(401, "unauthenticated")
        admin = server.using(token)
        admin.commit(create("t")).ok()
        for value in (1, 2):
            admin.commit(insert("t", [value])).ok()
            assert admin.post("jobs", {"type": "flush", "wait": True}).ok()["result"]["rows"] == 1
        job = admin.post("jobs", {"type": "compact", "wait": True}).ok()
        assert (job["state"], job["result"]["rows"]) == ("done", 2), job


def test_the_package_has_the_licence_of_its_duckdb_and_keeps_that_program_off_the_path(root):
    copyright = (root.path / "usr/share/doc/tarn/copyright").read_text()
    assert "Stichting DuckDB Foundation" in copyright
    assert "Permission is hereby granted" in copyright
    assert files_under(root.path / "usr/bin") == {"tarn"}


@pytest.mark.parametrize("addition", ["", 'data_dir = "/var/lib/tarn"\n'], ids=["unedited", "edited"])
def test_an_upgrade_from_the_release_keeps_its_settings_and_asks_nothing(released_deb, deb, tmp_path, addition):
    root = Root(tmp_path)
    root.dpkg("--install", released_deb)
    settings = root.path / "etc/tarn/tarn.conf"
    settings.write_text(before := settings.read_text() + addition)
    root.dpkg("--install", deb)
    assert (root.path / "usr/lib/tarn/duckdb").exists()
    assert (files_under(settings.parent), settings.read_text()) == ({"tarn.conf"}, before)


def test_settings_that_were_there_before_the_package_are_kept(deb, tmp_path):
    root = Root(tmp_path)
    settings = root.path / "etc/tarn/tarn.conf"
    settings.parent.mkdir()
    settings.write_text("workers = 2\n")
    root.dpkg("--install", deb)
    assert settings.read_text() == "workers = 2\n"


def test_settings_outlast_an_upgrade_and_a_removal_and_a_lake_outlasts_a_purge(deb, root):
    settings, lake = root.path / "etc/tarn/tarn.conf", root.path / "var/lib/tarn/data/file.parquet"
    settings.write_text('data_dir = "/var/lib/tarn"\n')
    lake.parent.mkdir(parents=True)
    lake.touch()
    root.run("systemctl", f"--root={root.path}", "enable", "tarn")
    root.dpkg("--install", deb)
    root.dpkg("--remove", "tarn")
    assert settings.read_text() == 'data_dir = "/var/lib/tarn"\n'
    root.dpkg("--purge", "tarn")
    assert {name for name in files_under(root.path) if "tarn" in name} == {"var/lib/tarn/data/file.parquet"}
