"""The rows of docs/reference/limits.md.

A case takes its number and its error from its row, so the page is what is tested.
"""

import re
from dataclasses import dataclass

import pytest

from tests.harness import REPOSITORY

TEXT = (REPOSITORY / "docs/reference/limits.md").read_text()
UNITS = {None: 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
TRIED = set()


@dataclass(frozen=True)
class Limit:
    name: str
    stated: str
    flag: str
    past: str

    @property
    def value(self):
        if power := re.match(r"2\^(\d+)( - 1)?", self.stated):
            return 2 ** int(power[1]) - bool(power[2])
        digits, unit = re.match(r"(\d+(?:,\d{3})*)(?: ([KMG]iB))?", self.stated).groups()
        return int(digits.replace(",", "")) * UNITS[unit]

    def refuses(self, reply, naming=None, way=0):
        """`reply` must be the row's error, or its second if `way` is 1, and must name the value or else `naming`."""
        status, code = re.findall(r"(\d{3}) `(\w+)`", self.past)[way]
        message = reply.error(int(status), code)["message"]
        spellings = [naming] if naming else [str(self.value), self.stated.split(";")[0].split(", ")[0]]
        spellings += [] if naming else [f"{self.value / 2**20:g} MiB", *re.findall(r"^2\^\d+", self.stated)]
        assert any(re.search(rf"(?<!\d){re.escape(text)}(?!\d)", message) for text in spellings), message


ROWS = [
    Limit(*(cell.strip() for cell in line.strip("|").split("|")))
    for line in TEXT.splitlines()
    if line.startswith("| ") and not line.startswith("| limit |")
]
LIMITS = {row.name: row for row in ROWS}


def tries(name, argument="limit"):
    """Marks a test as a case of that row, which it gets as `argument`."""
    TRIED.add(name)
    return pytest.mark.parametrize(argument, [LIMITS[name]], ids=[""])
