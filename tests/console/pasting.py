"""Copies a tool's steps from the page, and runs them as a user would."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import duckdb
from playwright.sync_api import expect

from tests.harness.server import tarn_binary


def sign_in(console, server, secret, *view, **query):
    console.open(server, *view, **query).get_by_label("API token or JWT").fill(secret)
    console.press("Sign in")
    expect(console.page.locator("h1")).not_to_have_text("Sign in")
    return console.settled()


def copy_steps(console, tool: str) -> dict[str, str]:
    """The text of each step by its name, in their order."""
    console.press(tool)
    blocks = console.settled().locator(f'pre[aria-label^="{tool} "]').all()
    return {block.get_attribute("aria-label").removeprefix(f"{tool} "): block.text_content() for block in blocks}


class Machine:
    """A user's home, with nothing of Tarn's Python client. It reaches no registry: other packages are there already."""

    def __init__(self, home: Path) -> None:
        self.home, self.installed = home, set()
        packages = Path(sysconfig.get_path("purelib"))
        self.environment = {
            "HOME": str(home),
            "PATH": f"{tarn_binary().parent}:{Path(sys.executable).resolve().parent}:/usr/bin:/bin",
            "PYTHONPATH": str(packages),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_NO_BUILD_ISOLATION": "0",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        [(platform,)] = duckdb.sql("PRAGMA platform").fetchall()
        extensions = home / ".duckdb/extensions" / f"v{duckdb.__version__}" / platform
        extensions.mkdir(parents=True)
        for extension in packages.glob(f"duckdb_extension_*/extensions/v{duckdb.__version__}/*.duckdb_extension"):
            (extensions / extension.name).symlink_to(extension)
        (home / ".duckdbrc").write_text("SET autoinstall_known_extensions = false;\n")

    def shell(self, *commands: str, typed: str | None = None) -> str:
        script = "\n".join(commands)
        ended = subprocess.run(
            ["bash", "-ec", script], input=typed, cwd=self.home, env=self.environment, capture_output=True, text=True
        )
        assert ended.returncode == 0, f"{script}\n{typed}\n{ended.stdout}\n{ended.stderr}"
        return ended.stdout

    def follow(self, tool: str, steps: dict[str, str], **placeholders: str) -> str:
        """What the last step prints. `tarn` and `duckdb` are the build's, so their install lines are left out."""
        for placeholder, value in placeholders.items():
            steps = {name: text.replace(placeholder, value) for name, text in steps.items()}
        token, snippet = steps.get("token", ""), steps["snippet"]
        if tool.startswith("DuckDB"):
            return self.shell(token, "duckdb -bail -csv", typed=snippet)
        if not tool.startswith("Py"):
            return self.shell(token, snippet)
        create, install = steps["install"].split("\n")
        activate = create.partition(" && ")[2]
        # Making the environment takes seconds, so all tools share one.
        self.shell(activate if self.installed else create, "" if install in self.installed else install)
        self.installed.add(install)
        return self.shell(activate, token, "python", typed=snippet)
