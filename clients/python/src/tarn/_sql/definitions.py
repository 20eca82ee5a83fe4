"""Finds the lake's tables, views and macros that a query uses, and writes the SQL that declares them to DuckDB."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from tarn._json import Json
from tarn._sql.statements import Name, Statement
from tarn._sql.text import constant, quote_path, quote_text, read_column, sql_type, stand_in
from tarn._tables.names import split_name
from tarn._values.columns import Column, fold_name
from tarn.errors import InvalidRequestError, NotFoundError, TarnError, UnsupportedError
from tarn.expressions import quote_name
from tarn.scan import ROW_ID
from tarn.snapshot import Snapshot

# The variable that maps each table's label to the query that gives its rows. While it is not set, each table is a
# stand-in: see probe.py.
SOURCES = "tarn_sources"
_CATALOG_PLACEHOLDER = "{DUCKLAKE_CATALOG}"
_PARSED_CATALOG = "tarn_catalog"
_DIALECT = "duckdb"


class LakeState(Protocol):
    """A lake at one snapshot, perhaps with a transaction's changes. Names are written as in SQL."""

    snapshot: Snapshot
    # Equal for states that have the same definitions.
    version: Hashable

    def table(self, name: str) -> Json: ...

    def view(self, name: str) -> Json: ...

    def listing(self, kind: str) -> Iterable[Json]:
        """All `tables`, `views` or `macros`."""

    def check_function(self, name: Name) -> None:
        """Raises if this is a macro whose definition is not known."""

    def plan(self, scans: list[Json]) -> list[Json]: ...


@dataclass(frozen=True, eq=False)
class Table:
    """To DuckDB it is a view, whose query is in a variable. So queries can share it, and each read its own files."""

    name: Name
    document: Json
    with_row_ids: bool

    @cached_property
    def label(self) -> str:
        return quote_path(self.name)

    @cached_property
    def columns(self) -> list[Column]:
        return list(map(read_column, self.document["columns"]))

    @cached_property
    def output(self) -> list[Column]:
        """The columns that a query sees."""
        if not self.with_row_ids:
            return self.columns
        if any(fold_name(column.name) == ROW_ID for column in self.columns):
            raise InvalidRequestError(f"table {self.label} has a column {ROW_ID} of its own")
        return [*self.columns, read_column({"id": -1, "name": ROW_ID, "type": "int64"})]

    @cached_property
    def tag(self) -> str:
        """Marks its stand-in in a plan."""
        return f"stand-in for {self.label}"

    def declaration(self, catalog: str) -> str:
        label, sources = quote_text(self.label), f"getvariable('{SOURCES}')::MAP(VARCHAR, VARCHAR)"
        probe = quote_text(stand_in([column.name for column in self.output], map(sql_type, self.output), self.tag))
        missing = f"error('name the table ' || {label} || ' in the text of the query')"
        source = f"CASE WHEN {sources} IS NULL THEN {probe} ELSE coalesce(({sources})[{label}], {missing}) END"
        return f"CREATE VIEW {catalog}.{self.label} AS FROM query({source})"


@dataclass(frozen=True, eq=False)
class View:
    name: Name
    document: Json

    def bodies(self) -> list[str]:
        if fold_name(self.document["dialect"]) != _DIALECT:
            raise UnsupportedError(f"view {quote_path(self.name)} is in the dialect {self.document['dialect']!r}")
        return [self.document["sql"]]

    def declaration(self, catalog: str) -> str:
        aliases = ", ".join(map(quote_name, self.document["column_aliases"]))
        query = self.bodies()[0].replace(_CATALOG_PLACEHOLDER, catalog)
        return f"CREATE VIEW {catalog}.{quote_path(self.name)} {f'({aliases})' if aliases else ''} AS {query}"


@dataclass(frozen=True, eq=False)
class Macro:
    name: Name
    document: Json

    def bodies(self) -> list[str]:
        return [o["sql"] if o["type"] == "table" else f"SELECT {o['sql']}" for o in self._overloads()]

    def declaration(self, catalog: str) -> str:
        overloads = []
        for overload in self._overloads():
            parameters = ", ".join(map(_parameter, overload["parameters"]))
            body = overload["sql"].replace(_CATALOG_PLACEHOLDER, catalog)
            overloads.append(f"({parameters}) AS {'TABLE' if overload['type'] == 'table' else ''} ({body}\n)")
        return f"CREATE MACRO {catalog}.{quote_path(self.name)} {', '.join(overloads)}"

    def _overloads(self) -> list[Json]:
        overloads = [each for each in self.document["implementations"] if fold_name(each["dialect"]) == _DIALECT]
        if not overloads:
            raise UnsupportedError(f"macro {quote_path(self.name)} has no implementation for DuckDB")
        return overloads


Definition = Table | View | Macro


def _parameter(parameter: Json) -> str:
    def column(type_name: str) -> Column:
        return read_column({"id": 0, "name": parameter["name"], "type": type_name})

    text = quote_name(parameter["name"])
    if parameter["type"] != "unknown":
        text += f" {sql_type(column(parameter['type']))}"
    if (default := parameter["default"]) is None:
        return text
    kind = column(parameter["default_type"])
    # As a literal, a text takes the type of whatever it meets.
    return f"{text} := {quote_text(default) if kind.type == 'varchar' else constant(kind, default)}"


def folded(name: Name) -> Name:
    return tuple(map(fold_name, name))


def _full_name(document: Json, is_nested: bool) -> Name:
    """The API gives a schema's own name as it is, but joins the parts of a nested one as SQL does."""
    return (*(split_name(document["schema"]) if is_nested else [document["schema"]]), document["name"])


@dataclass(eq=False)
class DefinitionCache:
    """What has been looked up for one version of the definitions. An absence is never kept: a grant can end it."""

    relations: dict[Name, Table | View] = field(default_factory=dict)
    macros: list[Macro] | None = None


class Dependencies:
    """All that one query uses, in an order in which it can be declared."""

    def __init__(
        self, lake: LakeState, cache: DefinitionCache, parse: Callable[[str], Statement], with_row_ids: bool
    ) -> None:
        self._lake, self._cache, self._parse, self._with_row_ids = lake, cache, parse, with_row_ids
        self._seen: set[Definition] = set()
        # Those that may take the name of a table from their callers, to pass it to query_table.
        self._hiding: set[Definition] = set()
        # Whether the query's own text may name tables in that way.
        self.hides_names = False
        self.ordered: list[Definition] = []
        # The tables whose rows the query may read.
        self.tables: list[Table] = []
        # Why the lake has nothing of a name that the query uses. It may be a local table.
        self.missing: dict[Name, TarnError] = {}
        # In lower case: the names that mean a table or view of the lake, and the schemas that are named.
        self.found: set[Name] = set()
        self.qualifiers: set[str] = set()

    def add_query(self, statement: Statement, parameters: Iterable[object]) -> None:
        texts = " ".join(value for value in parameters if isinstance(value, str))
        self.hides_names = self._add_uses(statement, (), texts)
        self.tables = [each for each in self.ordered if isinstance(each, Table)]
        if statement.lists_objects:
            # SHOW TABLES would list each schema that a view happens to name.
            qualifiers = set(self.qualifiers)
            self._add_listed(lambda _: True)
            self.qualifiers = qualifiers

    def _add_uses(self, statement: Statement, schema: Name, more_text: str = "") -> bool:
        """In a view or macro, a name without a schema is first looked for in that object's `schema`.

        True if the statement hides names, or calls a macro that does.
        """
        for written in sorted(statement.relations):
            errors = [error for name in _candidates(written, schema) if (error := self._add_relation(name))]
            if len(errors) == len(_candidates(written, schema)):
                self.missing[written] = errors[0]
            else:
                self.found.add(folded(written))
        self.qualifiers |= {fold_name(name[0]) for name in statement.relations | statement.functions if len(name) > 1}
        called = {folded(name) for written in statement.functions for name in _candidates(written, schema)}
        # In `zone.twice()`, zone is a column.
        called |= {("main", fold_name(written[-1])) for written in statement.functions}
        for name in called:
            self._lake.check_function(name)
        hides_names = statement.hides_names
        for macro in self._macros() if called else ():
            if folded(macro.name) in called:
                self._add(macro)
                hides_names |= macro in self._hiding
        if hides_names:
            text = _without_quotes(f"{statement.text} {more_text}")
            known = len(self.ordered)
            self._add_listed(lambda name: _without_quotes(name) in text)
            words = set(re.findall(r"\w+", text))
            for name in (folded(each.name) for each in self.ordered[known:]):
                self.qualifiers.add(name[0])
                self.found |= {name, name[-1:]} if name[-1] in words else set()
        return hides_names

    def _add_listed(self, is_wanted: Callable[[str], bool]) -> None:
        for document in (*self._lake.listing("tables"), *self._lake.listing("views")):
            if is_wanted(document["name"]):
                for name in _spellings(document):
                    if self._add_relation(name, tolerant=True) is None:
                        break
        for macro in self._macros():
            if is_wanted(macro.name[-1]):
                self._add(macro, tolerant=True)

    def _add_relation(self, name: Name, tolerant: bool = False) -> TarnError | None:
        if (found := self._cache.relations.get(folded(name))) is None:
            try:
                found = self._cache.relations.setdefault(folded(name), self._fetch(name))
            except (NotFoundError, InvalidRequestError) as error:
                return error
        self._add(found, tolerant)
        return None

    def _fetch(self, name: Name) -> Table | View:
        try:
            document = self._lake.table(quote_path(name))
            return Table(_full_name(document, len(name) > 2), document, self._with_row_ids)
        except NotFoundError as no_table:
            try:
                document = self._lake.view(quote_path(name))
            except NotFoundError:
                raise no_table from None
            return View(_full_name(document, len(name) > 2), document)

    def _macros(self) -> list[Macro]:
        if self._cache.macros is None:
            self._cache.macros = [Macro(_full_name(each, False), each) for each in self._lake.listing("macros")]
        return self._cache.macros

    def _add(self, definition: Definition, tolerant: bool = False) -> None:
        """`tolerant` leaves out what DuckDB cannot use, since the query may not need it."""
        if definition in self._seen:
            return
        self._seen.add(definition)
        try:
            for body in () if isinstance(definition, Table) else definition.bodies():
                statement = self._parse(body.replace(_CATALOG_PLACEHOLDER, _PARSED_CATALOG))
                if self._add_uses(statement, definition.name[:-1]):
                    self._hiding.add(definition)
        except UnsupportedError:
            if not tolerant:
                raise
        else:
            self.ordered.append(definition)


def _candidates(written: Name, schema: Name) -> list[Name]:
    name = written[1:] if len(written) > 1 and written[0] == _PARSED_CATALOG else written
    return [name] if len(name) > 1 else list(dict.fromkeys([(*(schema or ["main"]), *name), ("main", *name)]))


def _spellings(document: Json) -> Iterator[Name]:
    yield _full_name(document, False)
    if "." in document["schema"]:
        yield _full_name(document, True)


def _without_quotes(text: str) -> str:
    return fold_name(text).replace("'", "").replace('"', "")
