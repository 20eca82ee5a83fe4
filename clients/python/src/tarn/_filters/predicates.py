"""Evaluates a filter on Arrow arrays, in SQL's three-valued logic."""

from collections.abc import Callable, Sequence
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from tarn._filters.comparisons import bind_test
from tarn._filters.literals import Literal
from tarn._values.columns import Column, find_column
from tarn.errors import InvalidFilterError

# Takes one array for each column that it was bound to, and their length. Gives true, false or NULL for each row.
Predicate = Callable[[Sequence[pa.Array], int], pa.Array]


def constant(value: bool | None) -> Predicate:
    return lambda _, length: pa.repeat(pa.scalar(value, pa.bool_()), length)


def negation(child: Predicate) -> Predicate:
    return lambda arrays, length: pc.invert(child(arrays, length))


def is_true(child: Predicate) -> Predicate:
    """False where the child is NULL."""
    return lambda arrays, length: child(arrays, length).fill_null(False)


def junction(operator: str, children: Sequence[Predicate]) -> Predicate:
    combine = pc.and_kleene if operator == "and" else pc.or_kleene
    return lambda arrays, length: reduce(combine, (child(arrays, length) for child in children))


def column_test(
    operator: str, path: Sequence[str], literals: Sequence[Literal], columns: Sequence[Column]
) -> Predicate:
    """Tests the column or struct field at `path`. Raises if there is none, or if a literal does not suit its type."""
    top = find_column(columns, path[0])
    column, steps = columns[top], []
    for name in path[1:]:
        if column.type != "struct":
            raise InvalidFilterError(f"{column.name!r} is {column.type}, and so has no field {name!r}")
        steps.append(find_column(column.children, name))
        column = column.children[steps[-1]]
    test = bind_test(column, operator, literals)
    return lambda arrays, _: test(pc.struct_field(arrays[top], steps) if steps else arrays[top])
