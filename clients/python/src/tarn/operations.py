"""One method for each operation of a commit, shared by a client and a transaction."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from datetime import datetime
from os import PathLike, fspath
from types import EllipsisType
from typing import Any, Generic, Literal, TypedDict, TypeVar, Unpack

import pyarrow as pa

from tarn._json import Json
from tarn._tables.declarations import Schema, describe_columns, describe_type
from tarn._values.to_wire import python_to_wire, row_to_wire

Result = TypeVar("Result")
Keys = Sequence[str | Mapping[str, Any]]


class CommitOptions(TypedDict, total=False):
    """What a commit says besides its operations."""

    author: str | None
    message: str | None
    extra_info: str | None
    base_snapshot: int | None
    idempotency_key: str | None
    isolation: Literal["serializable", "write_serializable"] | None


def check_commit_options(members: CommitOptions) -> Json:
    if unknown := members.keys() - CommitOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return {name: value for name, value in members.items() if value is not None}


def as_list(items: Any) -> list[Any]:
    """A single name is a list of one, and not of its letters."""
    return [items] if isinstance(items, str | PathLike) else list(items)


def _op(kind: str, /, **members: object) -> Json:
    """Leaves out what is None or False, which is what the server assumes."""
    return {"op": kind} | {name: value for name, value in members.items() if value is not None and value is not False}


class Operations(ABC, Generic[Result]):
    """Names are written as in SQL. The OpenAPI document describes each operation in full."""

    @abstractmethod
    def _apply(self, operation: Json, members: CommitOptions) -> Result: ...

    def create_schema(self, schema: str, *, if_not_exists: bool = False, **members: Unpack[CommitOptions]) -> Result:
        return self._apply(_op("create_schema", schema=schema, if_not_exists=if_not_exists), members)

    def drop_schema(self, schema: str, *, if_exists: bool = False, **members: Unpack[CommitOptions]) -> Result:
        return self._apply(_op("drop_schema", schema=schema, if_exists=if_exists), members)

    def create_table(
        self,
        name: str,
        schema: Schema,
        *,
        partition_by: Keys = (),
        sort_by: Keys = (),
        comment: str | None = None,
        if_not_exists: bool = False,
        replace: bool = False,
        **members: Unpack[CommitOptions],
    ) -> Result:
        """`schema` is an Arrow schema, a dict of types by name, or a list of columns as the API describes them."""
        operation = _op(
            "create_table",
            table=name,
            columns=describe_columns(schema),
            partition_by=as_list(partition_by or ()) or None,
            sort_by=as_list(sort_by or ()) or None,
            comment=comment,
            if_not_exists=if_not_exists,
            replace=replace,
        )
        return self._apply(operation, members)

    def drop_table(self, table: str, *, if_exists: bool = False, **members: Unpack[CommitOptions]) -> Result:
        return self._apply(_op("drop_table", table=table, if_exists=if_exists), members)

    def rename_table(self, table: str, to: str, **members: Unpack[CommitOptions]) -> Result:
        return self._apply(_op("rename_table", table=table, to=to), members)

    def add_column(
        self,
        table: str,
        column: str,
        type: str | pa.DataType,
        *,
        children: Sequence[Mapping[str, Any]] | None = None,
        default: object = None,
        default_is_expression: bool = False,
        nullable: bool = True,
        comment: str | None = None,
        if_not_exists: bool = False,
        **members: Unpack[CommitOptions],
    ) -> Result:
        operation = _op(
            "add_column",
            table=table,
            column=column,
            children=children,
            default_is_expression=default_is_expression,
            comment=comment,
            if_not_exists=if_not_exists,
        )
        operation |= describe_type(type) | ({} if nullable else {"nullable": False})
        return self._apply(operation | ({} if default is None else {"default": python_to_wire(default)}), members)

    def drop_column(
        self, table: str, column: str, *, if_exists: bool = False, **members: Unpack[CommitOptions]
    ) -> Result:
        return self._apply(_op("drop_column", table=table, column=column, if_exists=if_exists), members)

    def rename_column(self, table: str, column: str, to: str, **members: Unpack[CommitOptions]) -> Result:
        return self._apply(_op("rename_column", table=table, column=column, to=to), members)

    def alter_column(
        self,
        table: str,
        column: str,
        *,
        type: str | pa.DataType | None = None,
        default: object = ...,
        default_is_expression: bool = False,
        nullable: bool | None = None,
        **members: Unpack[CommitOptions],
    ) -> Result:
        """Changes only what is given. `default=None` drops the default."""
        operation = _op("alter_column", table=table, column=column, default_is_expression=default_is_expression)
        operation |= {} if type is None else describe_type(type)
        operation |= {} if isinstance(default, EllipsisType) else {"default": python_to_wire(default)}
        return self._apply(operation | ({} if nullable is None else {"nullable": nullable}), members)

    def set_partitioning(self, table: str, partition_by: Keys, **members: Unpack[CommitOptions]) -> Result:
        return self._apply(_op("set_partitioning", table=table, partition_by=as_list(partition_by)), members)

    def set_sorting(self, table: str, sort_by: Keys, **members: Unpack[CommitOptions]) -> Result:
        return self._apply(_op("set_sorting", table=table, sort_by=as_list(sort_by)), members)

    def set_comment(
        self,
        table: str | None = None,
        comment: str | None = None,
        *,
        view: str | None = None,
        column: str | None = None,
        **members: Unpack[CommitOptions],
    ) -> Result:
        """A `comment` of None clears it."""
        return self._apply(_op("set_comment", table=table, view=view, column=column) | {"comment": comment}, members)

    def set_option(
        self,
        name: str,
        value: str | float | bool | None,
        *,
        schema: str | None = None,
        table: str | None = None,
        **members: Unpack[CommitOptions],
    ) -> Result:
        """A `value` of None resets it."""
        text = str(value).lower() if isinstance(value, bool) else python_to_wire(value)
        return self._apply(_op("set_option", name=name, schema=schema, table=table) | {"value": text}, members)

    def create_view(
        self,
        view: str,
        sql: str,
        *,
        dialect: str | None = None,
        column_aliases: Sequence[str] | None = None,
        comment: str | None = None,
        replace: bool = False,
        if_not_exists: bool = False,
        **members: Unpack[CommitOptions],
    ) -> Result:
        operation = _op("create_view", view=view, sql=sql, dialect=dialect, column_aliases=column_aliases)
        return self._apply(
            operation | _op("create_view", comment=comment, replace=replace, if_not_exists=if_not_exists), members
        )

    def drop_view(self, view: str, *, if_exists: bool = False, **members: Unpack[CommitOptions]) -> Result:
        return self._apply(_op("drop_view", view=view, if_exists=if_exists), members)

    def rename_view(self, view: str, to: str, **members: Unpack[CommitOptions]) -> Result:
        return self._apply(_op("rename_view", view=view, to=to), members)

    def create_macro(
        self,
        macro: str,
        implementations: Sequence[Mapping[str, Any]],
        *,
        replace: bool = False,
        if_not_exists: bool = False,
        **members: Unpack[CommitOptions],
    ) -> Result:
        operation = _op(
            "create_macro", macro=macro, implementations=implementations, replace=replace, if_not_exists=if_not_exists
        )
        return self._apply(operation, members)

    def drop_macro(self, macro: str, *, if_exists: bool = False, **members: Unpack[CommitOptions]) -> Result:
        return self._apply(_op("drop_macro", macro=macro, if_exists=if_exists), members)

    def create_tag(
        self, tag: str, snapshot: int | None = None, *, replace: bool = False, **members: Unpack[CommitOptions]
    ) -> Result:
        return self._apply(_op("create_tag", tag=tag, snapshot=snapshot, replace=replace), members)

    def drop_tag(self, tag: str, *, if_exists: bool = False, **members: Unpack[CommitOptions]) -> Result:
        return self._apply(_op("drop_tag", tag=tag, if_exists=if_exists), members)

    def truncate_table(self, table: str, **members: Unpack[CommitOptions]) -> Result:
        return self._apply(_op("truncate_table", table=table), members)

    def restore_table(
        self,
        table: str,
        to_snapshot: int | None = None,
        *,
        to_timestamp: datetime | str | None = None,
        to_tag: str | None = None,
        **members: Unpack[CommitOptions],
    ) -> Result:
        time = python_to_wire(to_timestamp)
        operation = _op("restore_table", table=table, to_snapshot=to_snapshot, to_timestamp=time, to_tag=to_tag)
        return self._apply(operation, members)

    def clone_table(
        self,
        table: str,
        source: str,
        *,
        snapshot: int | None = None,
        timestamp: datetime | str | None = None,
        tag: str | None = None,
        **members: Unpack[CommitOptions],
    ) -> Result:
        """Makes `table` an independent copy of `source`, without reading its data."""
        operation = _op("clone_table", table=table, snapshot=snapshot, timestamp=python_to_wire(timestamp), tag=tag)
        return self._apply(operation | {"from": source}, members)

    def publish_table(self, table: str, clone: str, **members: Unpack[CommitOptions]) -> Result:
        """Gives `table` the rows and columns of its clone. Raises ConflictError if `table` has changed meanwhile."""
        return self._apply(_op("publish_table", table=table) | {"from": clone}, members)

    def revert_snapshot(self, table: str, snapshot: int, **members: Unpack[CommitOptions]) -> Result:
        """Takes back what one snapshot did to the table's rows, and leaves what later ones did."""
        return self._apply(_op("revert_snapshot", table=table, snapshot=snapshot), members)

    def import_files(
        self,
        table: str,
        paths: str | PathLike[str] | Sequence[str | PathLike[str]],
        *,
        create: bool = False,
        allow_missing: bool = False,
        ignore_extra_columns: bool = False,
        skip_loaded: bool = False,
        **members: Unpack[CommitOptions],
    ) -> Result:
        """The paths are the server's."""
        operation = _op(
            "import_files",
            table=table,
            paths=[fspath(path) for path in as_list(paths)],
            create=create,
            allow_missing=allow_missing,
            ignore_extra_columns=ignore_extra_columns,
            skip_loaded=skip_loaded,
        )
        return self._apply(operation, members)

    def insert_rows(
        self,
        table: str,
        rows: Sequence[object],
        *,
        row_ids: Sequence[int] | None = None,
        **members: Unpack[CommitOptions],
    ) -> Result:
        return self._apply(_op("insert_rows", table=table, rows=list(map(row_to_wire, rows)), row_ids=row_ids), members)

    def append_files(self, table: str, files: Sequence[Mapping[str, Any]], **members: Unpack[CommitOptions]) -> Result:
        return self._apply(_op("append_files", table=table, files=files), members)

    def delete_rows(
        self,
        table: str,
        files: Sequence[Mapping[str, Any]] | None = None,
        row_ids: Sequence[int] | None = None,
        **members: Unpack[CommitOptions],
    ) -> Result:
        return self._apply(_op("delete_rows", table=table, files=files, row_ids=row_ids), members)

    def add_delete_files(
        self, table: str, files: Sequence[Mapping[str, Any]], **members: Unpack[CommitOptions]
    ) -> Result:
        return self._apply(_op("add_delete_files", table=table, files=files), members)

    def drop_files(self, table: str, file_ids: Sequence[int], **members: Unpack[CommitOptions]) -> Result:
        return self._apply(_op("drop_files", table=table, file_ids=file_ids), members)
