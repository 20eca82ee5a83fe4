"""Recognises that a write with a user's idempotency key has run before.

Two runs of a job send different requests, so each sends a receipt, and Tarn refuses the second of two that share a
target. The receipt of the first then says whether it was the same write. docs/api/basics.md has the protocol.
"""

import json
from collections.abc import Collection, Iterable
from hashlib import sha256
from urllib.parse import quote
from uuid import uuid4

from tarn._json import Json
from tarn._tables.names import name_key
from tarn._transport.http import Transport
from tarn.commit import CommitResult
from tarn.errors import IdempotencyKeyReusedError, InvalidRequestError, NotFoundError, TooLargeError
from tarn.snapshot import Snapshot, with_times

# Such as ("table_id", "5") or ("table", "main", "trips").
Target = tuple[str, ...]

_MAX_KEY_BYTES = 255
_NAME_MEMBERS = ("consumer", "table", "view", "macro", "schema", "tag")
# These change which table has a name, so a second run must find the first by that name.
_BY_NAME = ("create_table", "drop_table", "rename_table", "restore_table", "clone_table")


def target_of(operation: Json) -> Target:
    if "table_id" in operation and "consumer" not in operation:
        return "table_id", str(operation["table_id"])
    noun = next((noun for noun in _NAME_MEMBERS if noun in operation), None)
    return ("lake",) if noun is None else (noun, *name_key(operation[noun]))


def describe_operation(operation: Json) -> str:
    """What must be the same in a second run. Values may differ, as a path or a comment with the time in it does."""
    part = operation.get("column") or operation.get("name")
    return f"{operation['op']} {part or ''}".rstrip()


class Run:
    """One attempt at a keyed write. `kind` is "transaction", or describes a single call."""

    def __init__(self, transport: Transport, lake_path: str, key: str, kind: str):
        self.key = _check_key(key)
        self.kind = kind
        self._transport = transport
        self._lake_path = lake_path
        self._id = str(uuid4())

    def pin_table(self, operation: Json, snapshot: Snapshot | None = None) -> Json:
        """Adds the table's id, so that a write to a new table of an old name is not taken for a second run."""
        if "table" not in operation or operation["op"] in _BY_NAME:
            return operation
        path = f"{self._lake_path}/tables/{quote(operation['table'], safe='')}"
        try:
            table = self._transport.request("GET", path, query=with_times({"snapshot": snapshot}))
        except NotFoundError:
            return operation
        return operation | {"table_id": table["id"]}

    def receipt(self, rows: int = 0, counted: Iterable[int] = (0,), read: Iterable[Target] = ()) -> str:
        """The write's row count is `rows` plus the server's for the operations at the indexes `counted`."""
        members = {"run": self._id, "kind": self.kind, "rows": rows, "counted": list(counted)}
        return json.dumps(members | {"read": sorted(map(_digest, read))}, separators=(",", ":"))

    def find_first(self, targets: Collection[Target]) -> CommitResult | None:
        """The result of an earlier run of this write. Raises if the key was used on these targets for another."""
        runs = self._transport.request("GET", f"{self._lake_path}/commits/{quote(self.key, safe='')}/runs")["runs"]
        refusal = None
        for run in runs:
            receipt, written = _read_receipt(run["receipt"]), set(map(_parse_target, run["targets"]))
            if written and targets and written.isdisjoint(targets):
                continue
            is_covered = written.issuperset(targets) or set(receipt["read"]).issuperset(map(_digest, targets))
            if receipt["kind"] == self.kind and is_covered:
                results = run["results"]
                rows = receipt["rows"] + sum(results[index].get("rows", 0) for index in receipt["counted"])
                return CommitResult(Snapshot.from_json(run["snapshot"]), results, rows, self.key, replayed=True)
            names = ", ".join(text for text in run["targets"] if not text.startswith("table_id "))
            refusal = IdempotencyKeyReusedError(
                f"the key {self.key!r} was used for another write: {receipt['kind']} on {names or 'no table'}",
                "nothing was written; give each write its own key, or make them one transaction",
            )
        if refusal is not None:
            raise refusal
        return None


def _check_key(key: str) -> str:
    """A header would lose the blanks around a key, and cannot hold a line break."""
    if not isinstance(key, str):
        raise TypeError(f"idempotency_key is a string, not {type(key).__name__}")
    if not key or key != key.strip() or not key.isprintable():
        raise InvalidRequestError(f"the idempotency key {key!r} must be printable text, with no blank at either end")
    if len(key.encode()) > _MAX_KEY_BYTES:
        raise TooLargeError(f"the idempotency key is longer than the limit of {_MAX_KEY_BYTES} bytes")
    return key


def _parse_target(text: str) -> Target:
    noun, _, name = text.partition(" ")
    if noun in _NAME_MEMBERS:
        return noun, *name_key(name)
    return (noun, name) if name else (noun,)


def _digest(target: Target) -> str:
    """Whoever knows the key can read a receipt, even one who may not know the tables that its run read."""
    return sha256(json.dumps(target).encode()).hexdigest()[:32]


def _read_receipt(text: str) -> Json:
    try:
        receipt = json.loads(text)
    except ValueError:
        receipt = None
    if isinstance(receipt, dict) and receipt.keys() >= {"kind", "rows", "counted", "read"}:
        return receipt
    return {"kind": "another client's commit", "read": []}
