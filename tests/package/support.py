"""Running the programs that an operator runs."""

import os
import re
import subprocess
from pathlib import Path

from tests.harness import REPOSITORY

# Those of the make that runs the tests would steer the one under test.
INHERITED = ("MAKE", "MFLAGS", "TARN_", "GIT_", "BUILD", "VENV", "PREFIX", "DESTDIR")


def attempt(*command, env=None, **options):
    kept = {name: value for name, value in os.environ.items() if not name.startswith(INHERITED)}
    kept["PATH"] += ":/usr/sbin:/sbin"
    return subprocess.run(command, env=kept | (env or {}), capture_output=True, text=True, timeout=900, **options)


def run(*command, **options):
    """The output of a command that must succeed."""
    result = attempt(*command, **options)
    assert result.returncode == 0, f"{command}:\n{result.stdout[-3000:]}{result.stderr[-3000:]}"
    return result.stdout


def example(page, marker):
    """The one block of code in a Markdown page that holds `marker`."""
    text = (REPOSITORY / page).read_text()
    blocks = re.findall(r"^```\w*\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    blocks += re.findall(r"\n\n((?:    .*\n)+)", text)
    (block,) = [block for block in blocks if marker in block]
    return block


def follow(marker, **options):
    """Runs the commands of docs/operators/recovery.md that hold `marker`."""
    return run("bash", "-euc", example("docs/operators/recovery.md", marker), **options)


def files_under(root):
    return {str(path.relative_to(root)) for path in Path(root).rglob("*") if not path.is_dir()}


def unit_settings(path):
    """The values of each setting of a systemd unit, joined by blanks."""
    settings = {}
    for name, value in re.findall(r"^(\w+)=(.*)$", path.read_text(), re.MULTILINE):
        settings[name] = f"{settings.get(name, '')} {value}".strip()
    return settings
