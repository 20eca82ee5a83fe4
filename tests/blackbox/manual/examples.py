"""Finds the examples in the manual, and runs them."""

import os
import re
import shlex
import subprocess

from tests.blackbox.support import Duck
from tests.harness import REPOSITORY, Server, tarn_binary

ADDRESS = "http://127.0.0.1:7474"
FENCED = re.compile(r"^```(sh|python|sql)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)
INDENTED = re.compile(r"\n\n((?:    .*\n)+)")


def read_page(name):
    return (REPOSITORY / name).read_text()


def section(name, heading):
    return read_page(name).split(f"\n## {heading}\n")[1].split("\n## ")[0]


def indented_blocks(name):
    return INDENTED.findall(FENCED.sub("", read_page(name)))


def run_shell(script, **options):
    command = ["bash", "-euo", "pipefail", "-c", script]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def command_line(server):
    """An environment in which `tarn` is the program under test, and finds this server."""
    return os.environ | {"PATH": f"{tarn_binary().parent}:{os.environ['PATH']}", "TARN_URL": server.url}


def run_sql(duck, script):
    """A comment after a statement is the one value that it returns."""
    for statement, expected in re.findall(r"(.*?);(?: *-- (\S+))?\n", script, re.DOTALL):
        rows = duck(statement)
        assert not expected or str(rows[0][0]) == expected, statement


def serve_as(make_run, folder):
    """Serves as this `make run` would, but with the program under test, a free port and the lake in `folder`."""
    recipe = run_shell(f"{make_run.strip()} --dry-run DATA_DIR={shlex.quote(str(folder))}", cwd=REPOSITORY)
    (arguments,) = re.findall(r"^\S*tarn serve (.*)", recipe, re.MULTILINE)
    return Server(*shlex.split(arguments), cwd=REPOSITORY)


def follow(text, server, capsys):
    """Runs the examples in `text`, in order.

    In an expected output, `...` stands for any text, and blanks and line breaks do not count.
    """
    text = text.replace(ADDRESS, server.url)
    blocks, variables = FENCED.findall(text), {}
    assignments = "".join(re.findall(r"^LAKE=.*\n", text, re.MULTILINE))
    assert blocks
    for language, code, expected in blocks:
        if language == "python":
            exec(code, variables)
        elif language == "sql":
            with Duck(re.search(r"ATTACH .*", server.stdout)[0], "lake") as duck:
                run_sql(duck, code)
        if language == "sh":
            printed = run_shell(assignments + code, env=command_line(server))
        else:
            printed = capsys.readouterr().out
        pattern = ".*".join(re.escape("".join(part.split())) for part in expected.split("..."))
        assert re.fullmatch(pattern, "".join(printed.split())), f"{code}printed\n{printed}"
