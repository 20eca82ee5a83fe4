"""A snapshot's identity: its id and its time."""

from collections.abc import Mapping
from typing import Any, Self


class Snapshot(int):
    """A snapshot's id, which also carries its `time` as the server wrote it.

    After a failover or a restore an id can mean another snapshot. Given one of these in place of a plain id, the server
    can tell, and the call raises ConflictError. To keep one between runs, store both parts.
    """

    time: str | None

    def __new__(cls, id: int, time: str | None = None) -> Self:
        snapshot = super().__new__(cls, id)
        snapshot.time = time
        return snapshot

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Self:
        """Takes a snapshot as the API describes it, such as an item of Client.snapshots."""
        return cls(document["id"], document.get("time"))


def with_times(members: Mapping[str, Any]) -> dict[str, Any]:
    """Beside each member that is a Snapshot, puts the member that gives its time."""
    times = {f"{name}_time": value.time for name, value in members.items() if isinstance(value, Snapshot)}
    return {name: time for name, time in times.items() if time is not None} | dict(members)
