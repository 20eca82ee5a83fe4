"""The manual as the server shows it. The console's tests install the Python client that comes with it."""

from html.parser import HTMLParser
from urllib.parse import urldefrag, urljoin

from tests.harness import REPOSITORY


class Page(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.links: list[str] = []
        self.ids: set[str] = set()
        self.text = ""
        self.feed(text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.links += [value for name, value in attrs if value and name in ("href", "src") and "://" not in value]
        self.ids |= {value for name, value in attrs if value and name == "id"}

    def handle_data(self, data: str) -> None:
        self.text += data


def test_every_page_is_reached_and_every_link_leads_somewhere_also_behind_a_prefix(shared_lake):
    replies, pages, waiting = {}, {}, ["/prefix/ui/manual.html"]
    while waiting:
        path, fragment = urldefrag(waiting.pop())
        if path not in replies:
            assert path.startswith("/prefix/")
            reply = replies[path] = shared_lake.tarn.get(path.removeprefix("/prefix"))
            assert reply.status == 200, path
            if path.endswith(".html"):
                pages[path] = Page(reply.body.decode())
                waiting += [urljoin(path, link) for link in pages[path].links]
        assert not fragment or fragment in pages[path].ids, f"{path}#{fragment}"
    for source in REPOSITORY.glob("docs/*/*.*"):
        path = f"/prefix/ui/{source.parent.name}-{source.name}"
        if source.suffix == ".md":
            text = pages[path.removesuffix("md") + "html"].text
            commands = [block.partition("\n")[2] for block in source.read_text().split("\n```")[1::2]]
            assert [command for command in commands if command not in text] == []
        else:
            assert replies[path].body == source.read_bytes()
