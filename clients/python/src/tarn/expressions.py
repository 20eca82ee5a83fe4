"""Filters: built from `col`, sent to Tarn as a JSON tree, and evaluated on Arrow with DuckDB's semantics."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from tarn._filters.comparisons import bind_comparison, bind_membership
from tarn._filters.literals import Literal, Value
from tarn._json import Json
from tarn._values.columns import Column, find_column
from tarn.errors import InvalidFilterError

Path = tuple[str, ...]
# Takes one array for each column that it was bound to, and their length. Gives true, false or NULL for each row.
Predicate = Callable[[Sequence[pa.Array], int], pa.Array]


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
    value: bool | None

    def to_json(self) -> Json:
        return {"type": "true" if self.value else "false"}

    def column_names(self) -> list[str]:
        return []

    def bind(self, columns: Sequence[Column]) -> Predicate:
        return lambda _, length: pa.repeat(pa.scalar(self.value, pa.bool_()), length)


@dataclass(frozen=True)
class Not(Expression):
    child: Expression

    def to_json(self) -> Json:
        return {"type": "not", "child": self.child.to_json()}

    def column_names(self) -> list[str]:
        return self.child.column_names()

    def bind(self, columns: Sequence[Column]) -> Predicate:
        child = self.child.bind(columns)
        return lambda arrays, length: pc.invert(child(arrays, length))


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
        children = [child.bind(columns) for child in self.children]
        combine = pc.and_kleene if self.operator == "and" else pc.or_kleene
        return lambda arrays, length: reduce(combine, (child(arrays, length) for child in children))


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
        top = find_column(columns, self.path[0])
        column, steps = columns[top], []
        for name in self.path[1:]:
            if column.type != "struct":
                raise InvalidFilterError(f"{column.name!r} is {column.type}, and so has no field {name!r}")
            steps.append(find_column(column.children, name))
            column = column.children[steps[-1]]
        test = self._bind_test(column)
        return lambda arrays, _: test(pc.struct_field(arrays[top], steps) if steps else arrays[top])

    def _bind_test(self, column: Column) -> Callable[[pa.Array], pa.Array]:
        if self.operator == "is-null":
            return lambda array: array.is_null()
        if self.operator == "in":
            return bind_membership(column, self.literals)
        return bind_comparison(column, self.operator, self.literals[0])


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
