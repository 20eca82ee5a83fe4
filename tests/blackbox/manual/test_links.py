"""The manual's links lead somewhere, and its lists are complete."""

import json
import re
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.blackbox.manual.examples import read_page, section
from tests.harness import REPOSITORY, run_tarn

PATTERNS = ["*.md", "docs/**/*.md", "bench/*.md", "clients/*/*.md", "src/**/*.md", "tests/*/*.md"]
PAGES = sorted(page for pattern in PATTERNS for page in REPOSITORY.glob(pattern))
MARKDOWN = MarkdownIt().enable("table")


def links(text):
    tokens = [child for token in MARKDOWN.parse(text) for child in token.children or []]
    return [token.attrs[name] for token in tokens for name in ("href", "src") if name in token.attrs]


def anchors(page):
    """As GitHub makes them from headings."""
    tokens = MARKDOWN.parse(page.read_text())
    headings = [tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    parts = urlsplit(link)
    if parts.scheme:
        return True
    target = page.parent / unquote(parts.path) if parts.path else page
    return target.exists() and (not parts.fragment or parts.fragment in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_every_relative_link_and_anchor_resolves(page):
    assert [link for link in links(page.read_text()) if not resolves(page, link)] == []


def test_the_readmes_table_names_every_page():
    pages = {str(page.relative_to(REPOSITORY)) for page in REPOSITORY.glob("docs/**/*.md")}
    assert pages - set(links(section("README.md", "Docs"))) == set()


def test_the_readmes_figures_are_those_of_the_page_on_performance():
    def rows_of_figures(text):
        figure = r"\d[\d,.]* (?:ms|s|a second)\b"
        return [re.findall(figure, line)[:2] for line in text.splitlines() if line.startswith("|")]

    _, _, *headlines = rows_of_figures(section("README.md", "Speed"))
    measured = rows_of_figures(read_page("docs/reference/performance.md"))
    assert {len(pair) for pair in headlines} == {2}
    assert [pair for pair in headlines if pair not in measured] == []


def test_the_page_on_deploying_names_every_table_that_tarn_adds():
    listed = re.findall(r"`(tarn_\w+)`", section("docs/operators/deploying.md", "What Tarn adds"))
    assert set(listed) == set(re.findall(r"CREATE TABLE (\w+)", read_page("sql/tarn.sql")))


def test_the_api_page_names_every_group_of_routes():
    paths = [line.split()[1].removeprefix("/v1/lakes/{lake}") for line in run_tarn("routes").stdout.splitlines()]
    groups = {path.split("/")[1] for path in paths if path} - {"", "openapi.json"}
    assert groups - set(re.findall(r"`(?:GET |POST )?/?([\w-]+)", section("docs/api/basics.md", "Routes"))) == set()


def test_the_api_page_names_every_error_code():
    error = json.loads((REPOSITORY / "docs/openapi.json").read_text())["components"]["schemas"]["Error"]
    cells = re.findall(r"^\| \d+ \|(.*?)\|", section("docs/api/basics.md", "Errors"), re.MULTILINE)
    assert set(re.findall(r"\w+", "".join(cells))) == set(error["properties"]["error"]["properties"]["code"]["enum"])
