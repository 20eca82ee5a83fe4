"""What is known of a column in a set of rows that has not been read."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

# The results that a filter may have on the rows. None is SQL's NULL.
Outcomes = set[bool | None]


@dataclass(frozen=True)
class Bounds:
    """`ends` holds a lower and an upper bound, in the column's type, of the values other than NULL and NaN.

    Neither need occur in the rows. Whatever is unknown counts as possible.
    """

    ends: pa.Array | None = None
    may_hold_values: bool = True
    may_hold_null: bool = True
    may_hold_nan: bool = True


# Takes the index of a column, followed by those of the struct fields that lead to a field.
BoundsOf = Callable[[tuple[int, ...]], Bounds]


def combine(operator: str, lefts: Outcomes, rights: Outcomes) -> Outcomes:
    """The outcomes of an AND or an OR."""
    pick = min if operator == "and" else max
    return {pick(left, right, key=(False, None, True).index) for left in lefts for right in rights}
