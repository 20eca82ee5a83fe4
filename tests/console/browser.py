"""The console in Chromium. A script error, a breach of its policy or a request to another site fails a test."""

import shutil
from urllib.parse import quote, urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)
# The tests' reverse proxy has this name on loopback, and signs its own certificate.
PROXY_FLAGS = ["--no-proxy-server", "--host-resolver-rules=MAP tarn.example 127.0.0.1", "--ignore-certificate-errors"]


def fragment(view, name, query):
    path = "/".join(quote(str(part), safe="") for part in ("default", view, name) if part is not None)
    return f"#/{path}?{urlencode(query)}"


class Console:
    def __init__(self, page):
        self.page, self.problems, self.requests = page, [], []
        page.on("pageerror", lambda error: self.problems.append(error))
        page.on("request", lambda request: self.requests.append(request.url))
        # The browser also logs each reply that is an error, which some tests want.
        page.on("console", lambda line: "Failed to load resource" in line.text or self.problems.append(line.text))

    def open(self, server, view=None, name=None, **query):
        self.origin = server.url
        self.page.goto("about:blank")
        self.page.goto(f"{server.url}/ui/" + (fragment(view, name, query) if view else ""))
        return self.settled()

    def visit(self, view, name=None, **query):
        """Goes to another view as a link does, which is quicker than opening the console again."""
        follow = "to => new Promise(done => { onhashchange = () => done(); location.hash = to; })"
        self.page.evaluate(follow, fragment(view, name, query))
        return self.settled()

    def settled(self):
        expect(self.page.locator("h1")).to_be_visible()
        expect(self.page.locator(".loading, .pending")).to_have_count(0)
        return self.page

    def rows(self, label):
        """The text of each cell of a table."""
        region = self.page.get_by_role("region", name=label, exact=True)
        expect(region).to_be_visible()
        self.settled()
        cells = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.replace(/\\s+/g, ' ').trim()))"
        return region.locator("tbody tr").evaluate_all(cells)

    def figures(self):
        figures = self.settled().locator(".figures")
        return dict(zip(figures.locator("dt").all_inner_texts(), figures.locator("dd").all_inner_texts(), strict=True))

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def sign_in(self, secret):
        self.page.get_by_label("API token or JWT").fill(secret)
        self.press("Sign in")
        return self.settled()

    def hold(self, pattern):
        """Keeps the next request that matches from the server. The list gets its route."""
        held = []
        self.page.route(pattern, lambda route: held.append(route), times=1)  # noqa: PLW0108
        return held

    def tab_to(self, name):
        """Moves the focus, by keyboard alone, to what has this label or text."""
        label = "(e => e.ariaLabel ?? e.labels?.[0]?.firstChild.textContent ?? e.textContent)(document.activeElement)"
        for _ in range(60):
            if self.page.evaluate(label) == name:
                return
            self.page.keyboard.press("Tab")
        pytest.fail(f"the keyboard does not reach {name}")


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, "chromium is missing: run this through make"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-quic", *PROXY_FLAGS]
        )


@pytest.fixture
def console(browser):
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        opened = Console(context.new_page())
        yield opened
    assert opened.problems == []
    assert [url for url in opened.requests if not url.startswith(opened.origin)] == []
