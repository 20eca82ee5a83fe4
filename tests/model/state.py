"""The model: what one history's part of the lake holds. It knows nothing of files or snapshots."""

from dataclasses import dataclass, field

# Every table has this column. Its values are unique within a history and never updated, so they identify rows.
KEY = "k"


@dataclass
class Column:
    """`default` fills rows written without the column; `initial` is what rows older than the column read as."""

    id: int
    name: str
    type: str
    children: list["Column"] = field(default_factory=list)
    default: object = None
    initial: object = None
    nullable: bool = True
    comment: str | None = None


@dataclass
class Table:
    """`id` survives a rename but not a replacement. `rows` maps keys to rows; a row or struct maps ids to values.

    Iceberg's writers change a row by removing it and adding another. `incarnations` numbers those, by key.
    `writes` counts the operations that may have changed the rows or the definition. A clone's `origin` is its original
    as it was when the two were last the same, and `cloned_at` the snapshot that was asked for, if any.
    """

    id: int
    schema: str
    name: str
    columns: list[Column]
    rows: dict[int, dict] = field(default_factory=dict)
    partition_by: list[tuple[int, str]] = field(default_factory=list)
    sort_by: list[tuple[int, str]] = field(default_factory=list)
    comment: str | None = None
    incarnations: dict[int, int] = field(default_factory=dict)
    writes: int = 0
    origin: "Table | None" = None
    cloned_at: int | None = None

    @property
    def sql_name(self):
        return f"{self.schema}.{quoted(self.name)}"

    @property
    def key(self):
        return next(column for column in self.columns if column.name == KEY)

    def column(self, column_id):
        return next(column for column in self.columns if column.id == column_id)

    def identity(self, key):
        """What keeps one row id for good."""
        return key, self.incarnations.get(key, 0)

    def read(self, columns=None):
        """The rows by key, as values by name."""
        return {key: read_fields(columns or self.columns, row) for key, row in self.rows.items()}


@dataclass
class View:
    value: int
    comment: str | None = None


@dataclass
class State:
    """Views and macros lie in the first schema. Each stands for one number."""

    schemas: list[str] = field(default_factory=list)
    tables: dict[int, Table] = field(default_factory=dict)
    views: dict[str, View] = field(default_factory=dict)
    macros: dict[str, int] = field(default_factory=dict)


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def read_fields(columns, stored):
    return {column.name: read_value(column, stored.get(column.id, column.initial)) for column in columns}


def read_value(column, stored):
    if stored is None or not column.children:
        return stored
    if column.type == "struct":
        return read_fields(column.children, stored)
    if column.type == "list":
        return [read_value(column.children[0], item) for item in stored]
    return [(key, read_value(column.children[1], value)) for key, value in stored]
