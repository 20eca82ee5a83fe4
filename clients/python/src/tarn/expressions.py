"""Filters that are built from `col`. Tarn prunes by them, and the client applies them to the rows."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tarn._filters import predicates
from tarn._filters.literals import Literal, Value
from tarn._filters.predicates import Predicate
from tarn._json import Json
from tarn._values.columns import Column

Path = tuple[str, ...]


class Expression(ABC):
    """A condition on rows. Combine with `&`, `|` and `~`."""

    def __and__(self, other: "Expression") -> "Expression":
        return Junction.of("and", [self, other])

    def __or__(self, other: "Expression") -> "Expression":
        return Junction.of("or", [self, other])

    def __invert__(self) -> "Expression":
        return Not(self)

    def __bool__(self) -> bool:
        raise TypeError("combine filters with &, | and ~ in place of and, or and not; put comparisons in parentheses")

    @abstractmethod
    def to_json(self) -> Json:
        """The filter in the shape of Iceberg's REST expressions."""

    @abstractmethod
    def column_names(self) -> list[str]:
        """The top-level columns that the filter reads."""

    @abstractmethod
    def bind(self, columns: Sequence[Column]) -> Predicate:
        """Resolves names and gives values their column's type, raising if either fails."""


@dataclass(frozen=True)
class Constant(Expression):
    value: bool

    def to_json(self) -> Json:
        return {"type": "true" if self.value else "false"}

    def column_names(self) -> list[str]:
        return []

    def bind(self, columns: Sequence[Column]) -> Predicate:
        return predicates.constant(self.value)


@dataclass(frozen=True)
class Not(Expression):
    child: Expression

    def to_json(self) -> Json:
        return {"type": "not", "child": self.child.to_json()}

    def column_names(self) -> list[str]:
        return self.child.column_names()

    def bind(self, columns: Sequence[Column]) -> Predicate:
        return predicates.negation(self.child.bind(columns))


@dataclass(frozen=True)
class Junction(Expression):
    """AND or OR of any number of children, so that a long chain does not nest deeply."""

    operator: str
    children: tuple[Expression, ...]

    @staticmethod
    def of(operator: str, parts: Sequence[Expression]) -> Expression:
        children: list[Expression] = []
        for part in parts:
            if not isinstance(part, Expression):
                raise TypeError(f"{part!r} is not a filter; put comparisons in parentheses")
            children += part.children if isinstance(part, Junction) and part.operator == operator else [part]
        return children[0] if len(children) == 1 else Junction(operator, tuple(children))

    def to_json(self) -> Json:
        middle = len(self.children) // 2
        left, right = (Junction.of(self.operator, half) for half in (self.children[:middle], self.children[middle:]))
        return {"type": self.operator, "left": left.to_json(), "right": right.to_json()}

    def column_names(self) -> list[str]:
        return [name for child in self.children for name in child.column_names()]

    def bind(self, columns: Sequence[Column]) -> Predicate:
        return predicates.junction(self.operator, [child.bind(columns) for child in self.children])


@dataclass(frozen=True)
class Condition(Expression):
    """A test of one column or struct field. `operator` is spelt as in the JSON tree."""

    operator: str
    path: Path
    literals: tuple[Literal, ...] = ()

    def to_json(self) -> Json:
        is_plain = len(self.path) == 1 and re.fullmatch(r"[A-Za-z_]\w*", self.path[0], re.ASCII)
        term = self.path[0] if is_plain else ".".join(quote_name(part) for part in self.path)
        values = [literal.to_json() for literal in self.literals]
        if self.operator == "in":
            return {"type": "in", "term": term, "values": values}
        return {"type": self.operator, "term": term, **({"value": values[0]} if values else {})}

    def column_names(self) -> list[str]:
        return [self.path[0]]

    def bind(self, columns: Sequence[Column]) -> Predicate:
        return predicates.column_test(self.operator, self.path, self.literals, columns)


class ColumnReference:
    """A column or struct field; `reference["name"]` is one of its fields."""

    def __init__(self, path: Path):
        self._path = path

    def __repr__(self) -> str:
        return f"col({', '.join(map(repr, self._path))})"

    def __getitem__(self, field: str) -> "ColumnReference":
        if not isinstance(field, str):
            raise TypeError("a struct field is named by a string")
        return ColumnReference((*self._path, field))

    def __eq__(self, value: Value) -> Expression:  # type: ignore[override]
        return self._compare("eq", value)

    def __ne__(self, value: Value) -> Expression:  # type: ignore[override]
        return self._compare("not-eq", value)

    def __lt__(self, value: Value) -> Expression:
        return self._compare("lt", value)

    def __le__(self, value: Value) -> Expression:
        return self._compare("lt-eq", value)

    def __gt__(self, value: Value) -> Expression:
        return self._compare("gt", value)

    def __ge__(self, value: Value) -> Expression:
        return self._compare("gt-eq", value)

    def between(self, low: Value, high: Value) -> Expression:
        """Both ends are included."""
        return (self >= low) & (self <= high)

    def isin(self, values: Iterable[Value]) -> Expression:
        if isinstance(values, str | bytes):
            raise TypeError("isin takes a list of values")
        literals = tuple(Literal.from_python(value) for value in values)
        return Condition("in", self._path, literals) if literals else Constant(False)

    def is_null(self) -> Expression:
        return Condition("is-null", self._path)

    def is_not_null(self) -> Expression:
        return ~self.is_null()

    def starts_with(self, prefix: str) -> Expression:
        return self._compare("starts-with", prefix)

    def _compare(self, operator: str, value: Value) -> Expression:
        return Condition(operator, self._path, (Literal.from_python(value),))


def col(name: str, *fields: str) -> ColumnReference:
    """Names are taken as they are: `col("a.b")` is a column with a dot in its name, `col("a", "b")` a field."""
    return ColumnReference((name, *fields))


def quote_name(name: str) -> str:
    """Quotes one part of a SQL name."""
    return '"' + name.replace('"', '""') + '"'
