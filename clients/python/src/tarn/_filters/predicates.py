"""Evaluates a filter in SQL's three-valued logic, on Arrow arrays or on the bounds of rows that have not been read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import pyarrow as pa
import pyarrow.compute as pc

from tarn._filters.bounds import BoundsOf, Outcomes, combine
from tarn._filters.comparisons import bind_test
from tarn._filters.literals import Literal
from tarn._values.columns import Column, find_column
from tarn.errors import InvalidFilterError


@dataclass(frozen=True)
class Predicate:
    """`outcomes` includes the result of every row within the bounds. `paths` are those whose bounds it asks for."""

    evaluate: Callable[[Sequence[pa.Array], int], pa.Array]
    outcomes: Callable[[BoundsOf], Outcomes]
    paths: frozenset[tuple[int, ...]] = frozenset()

    def __call__(self, arrays: Sequence[pa.Array], length: int) -> pa.Array:
        """Takes one array for each column that it was bound to. Gives true, false or NULL for each row."""
        return self.evaluate(arrays, length)


def constant(value: bool | None) -> Predicate:
    return Predicate(lambda _, length: pa.repeat(pa.scalar(value, pa.bool_()), length), lambda _: {value})


def negation(child: Predicate) -> Predicate:
    return Predicate(
        lambda arrays, length: pc.invert(child.evaluate(arrays, length)),
        lambda bounds: {None if outcome is None else not outcome for outcome in child.outcomes(bounds)},
        child.paths,
    )


def is_true(child: Predicate) -> Predicate:
    """False where the child is NULL."""
    return Predicate(
        lambda arrays, length: child.evaluate(arrays, length).fill_null(False),
        lambda bounds: {bool(outcome) for outcome in child.outcomes(bounds)},
        child.paths,
    )


def junction(operator: str, children: Sequence[Predicate]) -> Predicate:
    kernel = pc.and_kleene if operator == "and" else pc.or_kleene
    return Predicate(
        lambda arrays, length: reduce(kernel, (child.evaluate(arrays, length) for child in children)),
        lambda bounds: reduce(partial(combine, operator), (child.outcomes(bounds) for child in children)),
        frozenset(path for child in children for path in child.paths),
    )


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
    test, indexes = bind_test(column, operator, literals), (top, *steps)
    return Predicate(
        lambda arrays, _: test.evaluate(pc.struct_field(arrays[top], steps) if steps else arrays[top]),
        lambda bounds: test.outcomes(bounds(indexes)),
        frozenset([indexes]),
    )
