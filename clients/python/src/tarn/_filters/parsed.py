"""Filters in SQL text. Tarn parses them, and the client evaluates the tree that comes back."""

from collections.abc import Sequence
from dataclasses import dataclass

from tarn._filters import predicates
from tarn._filters.literals import Literal
from tarn._filters.predicates import Predicate
from tarn._json import Json
from tarn._values.columns import Column
from tarn.errors import UnsupportedError

_TRUTH_VALUES = {"true": True, "false": False, "null": None}
_COLUMN_TESTS = ("eq", "not-eq", "lt", "lt-eq", "gt", "gt-eq", "in", "between", "is-null", "starts-with")


@dataclass(frozen=True)
class ParsedFilter:
    """`tree` is the `parsed_filter` of a reply, which the OpenAPI document describes."""

    tree: Json

    def column_names(self) -> list[str]:
        """The top-level columns that the filter reads."""
        return _column_names(self.tree)

    def bind(self, columns: Sequence[Column]) -> Predicate:
        return _bind(self.tree, columns)


def _children(node: Json) -> list[Json]:
    return [node["child"]] if "child" in node else node.get("children", [])


def _column_names(node: Json) -> list[str]:
    return node["column"][:1] if "column" in node else [name for c in _children(node) for name in _column_names(c)]


def _bind(node: Json, columns: Sequence[Column]) -> Predicate:
    kind = node["type"]
    if kind in _COLUMN_TESTS:
        literals = [Literal.from_parsed(constant) for constant in node["constants"]]
        return predicates.column_test(kind, node["column"], literals, columns)
    if kind in _TRUTH_VALUES:
        return predicates.constant(_TRUTH_VALUES[kind])
    if kind in ("and", "or"):
        return predicates.junction(kind, [_bind(child, columns) for child in node["children"]])
    if kind == "not":
        return predicates.negation(_bind(node["child"], columns))
    if kind == "is-true":
        return predicates.is_true(_bind(node["child"], columns))
    raise UnsupportedError(f"this client cannot evaluate a filter that holds {kind!r}", "upgrade the client")
