"""A DuckDB connection on which the lake's names mean the lake's objects, for one query at a time.

The objects are declared in an empty in-memory database of the session's own.
"""

import contextlib
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from uuid import uuid4

import duckdb

from tarn._sql.definitions import SOURCES, Definition, Table, folded
from tarn._sql.deletes import DeletedRows
from tarn._sql.quirks import is_duckdb_1
from tarn._sql.statements import Name
from tarn._sql.text import quote_path, quote_text
from tarn.errors import InvalidRequestError, UnsupportedError

_SESSION_ENTRY = re.compile(r',(tarn_[0-9a-f]{32})\.(?:"(?:[^"]|"")*"|[^,])*')


def set_sources(sources: Mapping[Table, str]) -> str:
    entries = ", ".join(f"{quote_text(table.label)}: {quote_text(query)}" for table, query in sources.items())
    return f"SET VARIABLE {SOURCES} = MAP {{{entries}}}::MAP(VARCHAR, VARCHAR)"


class Session:
    """Runs queries on a connection that the client has made, and can be used again for the same `version`."""

    _kept_bits = 2**28

    def __init__(self, connection: duckdb.DuckDBPyConnection, version: Hashable, catalog: str | None = None):
        self.connection = connection
        self.version = version
        self.variables: list[str] = []
        self.deleted_rows = DeletedRows(connection)
        # The statement that had given DuckDB its keys for buckets when the current query began.
        self.secret: str | None = None
        # Why DuckDB refused a declaration. That matters only if the query then misses the object.
        self.refusals: list[duckdb.Error] = []
        self._catalog = catalog or f"tarn_{uuid4().hex}"
        self._declared: set[Definition] = set()
        # A transaction can write to only one database, so the declarations have a connection to themselves.
        self._declarer = connection.cursor()
        self._declarer.execute(f"ATTACH ':memory:' AS {self._catalog} (READ_WRITE); USE {self._catalog}.main")
        self._is_in_use = False

    def declare(self, definitions: Sequence[Definition]) -> None:
        self.refusals = []
        for definition in (each for each in definitions if each not in self._declared):
            self._create_schemas(definition.name[:-1])
            try:
                statement, *others = self._declarer.extract_statements(definition.declaration(self._catalog))
                if others:
                    raise UnsupportedError(f"the SQL of {quote_path(definition.name)} is more than one statement")
                self._declarer.execute(statement)
                self._declared.add(definition)
            except duckdb.Error as error:
                self.refusals.append(error)

    def _create_schemas(self, schema: Name) -> None:
        if len(schema) > 1 and is_duckdb_1():
            raise UnsupportedError(f"DuckDB {duckdb.__version__} has no nested schemas", "install DuckDB 2.0")
        for depth in range(1, len(schema) + 1):
            self._declarer.execute(f"CREATE SCHEMA IF NOT EXISTS {self._catalog}.{quote_path(schema[:depth])}")

    def local_names(self) -> set[Name]:
        """The names, in lower case, that mean one of the user's own tables or views."""
        return set()

    @contextlib.contextmanager
    def transaction(self, qualifiers: set[str]) -> Iterator[None]:
        """Both runs of the query must be in one, so that now() and the local tables are the same for both."""
        self.connection.execute("BEGIN" if self._is_in_use else f"USE {self._catalog}.main; BEGIN")
        self._is_in_use = True
        try:
            yield
        finally:
            self.connection.execute(f"ROLLBACK; {self._forget_variables()}")

    def _forget_variables(self) -> str:
        names, self.variables = [SOURCES, *self.variables, *self.deleted_rows.evict(self._kept_bits)], []
        return "; ".join(f"RESET VARIABLE {name}" for name in names)

    def close(self) -> None:
        self._detach()
        self.connection.close()

    def _detach(self) -> None:
        self._declarer.execute(f"RESET search_path; DETACH {self._catalog}").close()


class GuestSession(Session):
    """Runs one query on the user's connection, and leaves it as it was."""

    _kept_bits = -1

    def __init__(self, connection: duckdb.DuckDBPyConnection):
        query = "SELECT current_setting('search_path'), current_database(), current_schema(), txid_current()"
        [(path, self._database, self._schema, transaction)] = connection.execute(query).fetchall()
        self._path = _SESSION_ENTRY.sub("", path)
        self._is_users_transaction = connection.execute("SELECT txid_current()").fetchall() == [(transaction,)]
        # What an earlier query could not remove: see `close`.
        for catalog in set(_SESSION_ENTRY.findall(path)):
            connection.execute(self._restore_path())
            connection.cursor().execute(f"DETACH DATABASE IF EXISTS {catalog}").close()
        super().__init__(connection, None)

    def _restore_path(self) -> str:
        return f"SET search_path = {quote_text(self._path)}" if self._path else "RESET search_path"

    def local_names(self) -> set[Name]:
        found = self.connection.execute("""
            SELECT schema_name, name, in_search_path(database_name, schema_name) AS is_in_path
            FROM (SELECT database_name, schema_name, table_name AS name FROM duckdb_tables
                UNION ALL SELECT database_name, schema_name, view_name FROM duckdb_views)
            WHERE is_in_path OR database_name = current_database()""").fetchall()
        return {folded(row[:2]) for row in found} | {folded(row[1:2]) for row in found if row[2]}

    @contextlib.contextmanager
    def transaction(self, qualifiers: set[str]) -> Iterator[None]:
        """DuckDB looks for `sales.trips` in the user's database unless the search path has a schema `sales`."""
        schemas = {each.name[:-1] for each in self._declared} | {("main",)}
        wanted = sorted(schema for schema in schemas if folded(schema) == ("main",) or folded(schema)[0] in qualifiers)
        entries = [f"{self._catalog}.{quote_path(schema)}" for schema in sorted(wanted, key=lambda s: s != ("main",))]
        own = self._path or quote_path([self._database, self._schema])
        # A query that aborted the user's transaction has left its sources, which must not pass for stand-ins.
        self.connection.execute(f"RESET VARIABLE {SOURCES}; SET search_path = {quote_text(','.join([own, *entries]))}")
        self._is_in_use = True
        try:
            if not self._is_users_transaction:
                self.connection.execute("BEGIN")
            yield
        finally:
            if not self._is_users_transaction:
                self.connection.execute("ROLLBACK")
            # An error has then aborted the user's transaction, which refuses every statement.
            with contextlib.suppress(duckdb.TransactionException):
                self.connection.execute(f"{self._restore_path()}; {self._forget_variables()}")
                self._is_in_use = False

    def close(self) -> None:
        """While the search path still names the database, detaching it would make every later statement fail."""
        if self._is_in_use:
            self._declarer.close()
        else:
            self._detach()


def refuse_ambiguous(session: Session, names: set[Name]) -> None:
    if shared := names and names & session.local_names():
        name = quote_path(min(shared))
        raise InvalidRequestError(f"both the lake and your connection have a table or view {name}", "rename yours")
