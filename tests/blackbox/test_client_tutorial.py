"""The examples in the docs run as written, and print what the docs say."""

import json
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)


def read_page(name, lake):
    return (ROOT / name).read_text().replace("http://127.0.0.1:7474", lake.tarn.url)


def run_shell(script):
    return subprocess.run(["bash", "-euc", script], check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.parametrize("page", ["docs/tutorial.md", "docs/python.md"])
def test_the_blocks_of_a_page_print_what_follows_them(lake, page, capsys, monkeypatch):
    """In an expected output, `...` stands for any text, and line breaks do not count."""
    monkeypatch.chdir(ROOT)
    blocks, variables = BLOCK.findall(read_page(page, lake)), {}
    assert blocks
    for language, code, expected in blocks:
        if language == "python":
            exec(code, variables)
        printed = run_shell(code) if language == "sh" else capsys.readouterr().out
        pattern = ".*".join(re.escape("".join(part.split())) for part in expected.split("..."))
        assert re.fullmatch(pattern, "".join(printed.split())), f"{code}printed\n{printed}"


def test_the_readmes_curl_example_plans_the_row_that_matches(lake):
    (example,) = re.findall(r"^    LAKE=.*\n(?:    .*\n)+", read_page("README.md", lake), re.MULTILINE)
    printed = run_shell(example).strip()
    _, end = json.JSONDecoder().raw_decode(printed)
    assert json.loads(printed[end:])["scans"][0]["inlined"]["rows"] == [["2"]]
    assert lake.duck.rows("events") == [(1,), (2,)]
