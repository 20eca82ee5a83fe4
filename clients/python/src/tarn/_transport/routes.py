"""What the parts of a client share: the way to one lake's routes."""

from collections.abc import Iterator
from urllib.parse import quote

from tarn._json import Json
from tarn._transport.http import Transport


def segment(name: str) -> str:
    return quote(name, safe="")


class LakeRoutes:
    _transport: Transport
    _lake_path: str

    def _get(self, route: str, query: Json | None = None) -> Json:
        return self._transport.request("GET", self._lake_path + route, query=query)

    def _create(self, route: str, members: Json) -> Json:
        """Is sent again only if the first copy cannot have had an effect. Leaves out the members that are None."""
        body = {name: value for name, value in members.items() if value is not None}
        return self._transport.request("POST", self._lake_path + route, body=body, repeatable=False)

    def _list(self, kind: str, query: Json) -> Iterator[Json]:
        return self._pages(f"{self._lake_path}/{kind}", kind, query)

    def _pages(self, path: str, member: str, query: Json) -> Iterator[Json]:
        token = None
        while True:
            page = self._transport.request("GET", path, query={**query, "page_token": token})
            yield from page[member]
            if (token := page.get("next_page_token")) is None:
                return
