"""The SQL that turns a file's fields into a table's columns: matching, filling in defaults, and widening."""

from collections.abc import Sequence

from tarn._reading.fields import FieldMatcher
from tarn._sql.footers import FileField
from tarn._sql.text import constant, pack, quote_text, sql_type
from tarn._values.columns import Column
from tarn.errors import ReadError

_WITHOUT_ZONE = ("date", "timestamp", "timestamp_us", "timestamp_s", "timestamp_ms", "timestamp_ns")


def select_columns(columns: Sequence[Column], root: FileField, matcher: FieldMatcher) -> list[str]:
    return [
        constant(column, column.initial_default)
        if at is None
        else _convert(f"f{at}", root.children[at], column, matcher)
        for column, at in zip(columns, matcher.locate_all(columns, root.arrow_children), strict=True)
    ]


def _convert(value: str, field: FileField, column: Column, matcher: FieldMatcher) -> str:
    """`matcher` describes the level at which `column` itself stands."""
    if not column.children:
        return _convert_scalar(value, field, column)
    if not field.children:  # Parquet's type for a column of NULLs
        return f"CAST({value} AS {sql_type(column)})"
    if field.type.id != column.type:
        raise ReadError(f"column {column.name!r} is {column.type}, and the file has {field.type}")
    inner = matcher.inside(column)
    if column.type == "struct":
        return _convert_struct(value, field, column, inner)
    if column.type == "map":
        entries = ["item['key']", "item['value']"]
        key, item = map(_convert, entries, field.children, column.children, [inner, inner])
        converted = f"list_transform(map_entries({value}), lambda item: {{'key': {key}, 'value': {item}}})"
        return value if [key, item] == entries else f"map_from_entries({converted})"
    (element,), item = field.children, "item"
    # Before Parquet fixed the layout of lists, a group of one field could be the element or a wrapper around it.
    if element.type.id == "struct" and len(element.children) == 1 and column.children[0].type != "struct":
        element, item = element.children[0], _member("item", element.children[0])
    converted = _convert(item, element, column.children[0], inner)
    return value if converted == "item" else f"list_transform({value}, lambda item: {converted})"


def _member(whole: str, field: FileField) -> str:
    return f"struct_extract({whole}, {quote_text(field.member)})"


def _convert_struct(value: str, field: FileField, column: Column, matcher: FieldMatcher) -> str:
    """A cast would match the fields by name, which is wrong after a rename."""
    members = {}
    for child, index in zip(column.children, matcher.locate_all(column.children, field.arrow_children), strict=True):
        if index is None:
            members[child.name] = constant(child, child.initial_default)
        else:
            members[child.name] = _convert(_member(value, field.children[index]), field.children[index], child, matcher)
    is_in_place = list(members.items()) == [(child.member, _member(value, child)) for child in field.children]
    return value if is_in_place else pack(value, members)


def _convert_scalar(value: str, field: FileField, column: Column) -> str:
    """Times in a file are in UTC, where a plain cast would use the session's zone."""
    source, target = field.type.id, sql_type(column)
    if str(field.type) == target:
        return value
    if source == "blob" and column.type in ("varchar", "json", "geometry"):
        value = f"ST_GeomFromWKB({value})" if column.type == "geometry" else f"decode({value})"
    elif source in ("varchar", "geometry") and column.type == "blob":
        value = f"ST_AsWKB({value})" if source == "geometry" else f"encode({value})"
    elif source in _WITHOUT_ZONE and column.type == "timestamptz":
        value = f"timezone('UTC', CAST({value} AS TIMESTAMP))"
    elif source == "timestamp with time zone" and column.type in _WITHOUT_ZONE:
        value = f"timezone('UTC', {value})"
    elif source in ("time", "time_ns") and column.type == "timetz":
        value = f"{value} || '+00'"
    elif source == "time with time zone" and column.type == "time_ns":
        value = f"CAST({value} AS TIME)"
    return f"CAST({value} AS {target})"
