from tests.console.browser import browser, console  # noqa: F401
