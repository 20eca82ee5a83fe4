"""A lake's tokens and grants."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from tarn._json import Json
from tarn._transport.routes import LakeRoutes, segment
from tarn._values.to_wire import python_to_wire

Level = Literal["read", "write", "admin"]


class AccessControl(LakeRoutes):
    def whoami(self) -> Json:
        """The caller's name and grants."""
        return self._get("/whoami")

    def tokens(self) -> Iterator[Json]:
        return self._list("tokens", {})

    def create_token(
        self, name: str, grants: Sequence[Mapping[str, Any]] = (), *, expires: datetime | str | None = None
    ) -> str:
        """Returns the secret, which Tarn does not keep. A grant is like {"level": "read", "table": "trips"}."""
        members = {"name": name, "grants": list(map(dict, grants)), "expires": python_to_wire(expires)}
        return str(self._create("/tokens", members)["token"])

    def revoke_token(self, name: str) -> None:
        self._transport.request("DELETE", f"{self._lake_path}/tokens/{segment(name)}")

    def grants(self, *, schema: str | None = None, table: str | None = None) -> Iterator[Json]:
        return self._list("grants", {"schema": schema, "table": table})

    def grant(
        self,
        level: Level,
        *,
        token: str | None = None,
        claim: str | None = None,
        value: str | None = None,
        schema: str | None = None,
        table: str | None = None,
        by_name: bool = False,
    ) -> Json:
        """To the token of that name, or to whoever has `value` in `claim`. Without `schema` or `table`, on the lake."""
        holder = {"token": token, "claim": claim, "value": value}
        return self._create(
            "/grants", {"level": level, **holder, "schema": schema, "table": table, "by_name": by_name or None}
        )

    def revoke_grant(self, grant_id: int) -> None:
        self._transport.request("DELETE", f"{self._lake_path}/grants/{grant_id:d}")
