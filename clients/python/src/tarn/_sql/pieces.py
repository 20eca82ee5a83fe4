"""Expressions that give each row of read_parquet something of its own file, at a cost that stays small.

DuckDB copies a constant for every 2,048 rows, so one long list or string would take quadratic time. It is cut into
pieces, and a tree of CASE expressions picks the piece. Only the branch that is taken is copied.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from tarn._sql.text import quote_text

FILES_PER_PIECE = 64

Item = TypeVar("Item")


@dataclass(frozen=True)
class Piece:
    """`value` is the SQL for the rows from this file and row on, until the next piece."""

    file: int
    row: int
    value: str


def choose(pieces: Sequence[Piece]) -> str:
    if len(pieces) == 1:
        return pieces[0].value
    # A file's own pieces stay together for as long as there are other files.
    starts = [index for index, piece in enumerate(pieces) if index and not piece.row]
    middle = starts[len(starts) // 2] if starts else len(pieces) // 2
    test = f"file_index < {pieces[middle].file}" if starts else f"file_row_number < {pieces[middle].row}"
    return f"CASE WHEN {test} THEN {choose(pieces[:middle])} ELSE {choose(pieces[middle:])} END"


def item_per_file(values: Sequence[Item], write_list: Callable[[Sequence[Item]], str], first: int = 0) -> str:
    """`values` are those of the files from `first` on."""
    pieces = []
    for start in range(0, len(values), FILES_PER_PIECE):
        listed, file = write_list(values[start : start + FILES_PER_PIECE]), first + start
        pieces.append(Piece(file, 0, f"({listed})[file_index::BIGINT + {1 - file}]"))
    return choose(pieces)


def number_per_file(values: Sequence[int | None], first: int = 0) -> str:
    texts = ["NULL" if value is None else str(value) for value in values]
    if len(set(texts)) == 1:
        return f"{texts[0]}::BIGINT"
    return item_per_file(texts, lambda part: f"{quote_text('[' + ','.join(part) + ']')}::BIGINT[]", first)
