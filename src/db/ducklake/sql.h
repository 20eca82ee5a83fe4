/*
 * Pieces of SQL that several files use. They are macros, so that a statement stays one constant text, which is the key
 * under which a connection finds it prepared.
 */
#ifndef TARN_DB_DUCKLAKE_SQL_H
#define TARN_DB_DUCKLAKE_SQL_H

#include "db/pg/connection.h"

/* The first half of the advisory lock keys counts up from "Tarn" in ASCII. The second half tells lakes apart. */
#define LAKE_KEY "'ducklake_snapshot'::regclass::oid::int"
#define WRITERS_LOCK "1415672430, " LAKE_KEY
#define INDEXES_LOCK "1415672431, " LAKE_KEY
#define LEADER_LOCK_CLASS "1415672433"
#define LEASES_LOCK "1415672434, " LAKE_KEY
#define WORKER_LOCK "1415672435, " LAKE_KEY
#define STAGING_LOCK "1415672436, " LAKE_KEY
#define LOADER_LOCK "1415672437, " LAKE_KEY

#define LOCK_TIMEOUT "30s"
/* How long the holder of the writers' lock or the staging lock may leave PostgreSQL waiting. */
#define STALL_TIMEOUT "15s"
/* PostgreSQL takes the lock from a replica that is paused between two round trips. */
#define LOCK_UNTIL_STALLED(key)                                                                                        \
    "SELECT set_config('idle_in_transaction_session_timeout', '" STALL_TIMEOUT "', true),"                             \
    " pg_advisory_xact_lock(" key ")"

/* The condition that a catalog row holds at the snapshot in a parameter. */
#define LIVE_AT(parameter) "begin_snapshot <= " parameter " AND (end_snapshot IS NULL OR end_snapshot > " parameter ")"
/* The condition that no kept snapshot has the row `r`, whose columns begin with `prefix`. KEPT_PARAMS are $1 and $2. */
#define UNREACHABLE_WITH(prefix)                                                                                       \
    "greatest(r." prefix "begin_snapshot, ($1::bigint[])[width_bucket(r." prefix                                       \
    "begin_snapshot - 1, $2::bigint[]) + 1])"                                                                          \
    " >= r." prefix "end_snapshot"
#define KEPT_PARAMS(db, kept) param_ids(db, &(kept)->from), param_ids(db, &(kept)->through)
#define UNREACHABLE UNREACHABLE_WITH("")
/* A name with ASCII letters lowered, whatever the database's locale. The name indexes hold its NAME_KEY. */
#define FOLDED(name) "lower(" name " COLLATE \"C\")"
#define NAME_KEY(name) "left(" FOLDED(name) ", 200)"
#define SAME_NAME(column, parameter)                                                                                   \
    NAME_KEY(column) " = " NAME_KEY(parameter "::text") " AND " FOLDED(column) " = " FOLDED(parameter "::text")

/* Planned on an empty lake, min() and max() would walk the whole index ever after. */
#define OLDEST_SNAPSHOT "(SELECT snapshot_id FROM ducklake_snapshot ORDER BY 1 LIMIT 1)"
#define NEWEST_SNAPSHOT "(SELECT snapshot_id FROM ducklake_snapshot ORDER BY 1 DESC LIMIT 1)"

/* The condition that a snapshot came with the dump. One statement restored them all, the oldest too. */
#define IS_RESTORED_SNAPSHOT "xmin = (SELECT xmin FROM ducklake_snapshot ORDER BY snapshot_id LIMIT 1)"

/* The snapshot that ducklake_schema_versions gives for inlined table `i`, by `=` or `<`, or else NULL. */
#define BEGIN_OF_VERSION(relation)                                                                                     \
    "(SELECT begin_snapshot FROM ducklake_schema_versions v WHERE v.table_id = i.table_id"                             \
    " AND v.schema_version " relation " i.schema_version ORDER BY v.schema_version DESC LIMIT 1)"

/* Only an error stops a pipelined COMMIT, so a guard divides by zero. */
#define ASSERTION(condition) "SELECT 1 / coalesce(" condition ", false)::int"

/* A format for the name of the table that holds a table's inlined deletes. */
#define INLINED_DELETES "ducklake_inlined_delete_%" PRId64

/*
 * The statistics rows that fit a B-tree entry, and so the index that covers them. DuckDB and Tarn cut bounds far
 * shorter. Planning reads no others, which can only make it keep more files.
 */
#define SHORT_BOUNDS "coalesce(octet_length(min_value), 0) + coalesce(octet_length(max_value), 0) <= 2000"
/* Together, every statistics row of table $1. With a condition on data_file_id, each uses one of the partial indexes.
 */
#define SHORT_STATS_OF_TABLE                                                                                           \
    "table_id = $1 AND column_id = ANY (ARRAY(SELECT column_id FROM ducklake_column WHERE table_id = $1)) "            \
    "AND " SHORT_BOUNDS
#define LONG_STATS_OF_TABLE "table_id = $1 AND NOT " SHORT_BOUNDS

/* The gaps of tarn/db/history.h: the last sure snapshot, and the two empty ones. */
#define GAPS "(SELECT value::bigint[] AS gap FROM tarn_metadata WHERE starts_with(key, 'gap ') OFFSET 0) gaps"
/* The snapshot after the gap, if `id` is one that the gap makes ambiguous. Otherwise NULL. */
#define END_OF_GAP(id) "(SELECT max(gap[3]) FROM " GAPS " WHERE " id " > gap[1] AND " id " < gap[3])"

/* What row_logged_changes reads, from ducklake_snapshot_changes. */
#define LOGGED_CHANGES                                                                                                 \
    "snapshot_id, changes_made, CASE WHEN changes_made IS NULL THEN"                                                   \
    " (SELECT least(gap[2], snapshot_id - 1) FROM " GAPS " WHERE snapshot_id IN (gap[2], gap[3])) END"

/* For a table that a lake which is served read-only may lack, or may not show to Tarn's role. */
void db_read_is_readable(DbConnection *db, const char *table, bool *is_readable);

/* A subquery is hashed, where a parameter's array would be searched from its start for every row. */
#define AMONG(parameter) " IN (SELECT unnest(" parameter "::bigint[])) IS TRUE"

/* What row_snapshot reads. */
#define SNAPSHOT_COLUMNS "snapshot_id, snapshot_time, schema_version, next_catalog_id, next_file_id"
#define VERSION_QUERY "(SELECT value FROM ducklake_metadata WHERE key = 'version' LIMIT 1)"

/* The schema in which the table or view of row `o` is now, or was when it was dropped. */
#define LAST_SCHEMA(kind)                                                                                              \
    "CASE WHEN o.end_snapshot IS NULL THEN o.schema_id ELSE (SELECT n.schema_id FROM ducklake_" kind                   \
    " n WHERE n." kind "_id = o." kind "_id ORDER BY n.begin_snapshot DESC LIMIT 1) END"

/* The tables that now have one of the names in an array, each in the schema at the same place in another. */
#define TABLES_NAMED(schema_ids, names)                                                                                \
    "SELECT table_id FROM unnest(" schema_ids "::bigint[], " names                                                     \
    "::text[]) given (schema_id, name) JOIN ducklake_table USING (schema_id) WHERE end_snapshot IS NULL "              \
    "AND " SAME_NAME("table_name", "name")

/* What row_path reads for a file `f`, and the join that it needs. Every row of a table leads to the same folder. */
#define PATH_STEPS "s.path, s.path_is_relative, t.path, t.path_is_relative, f.path, f.path_is_relative"
#define JOIN_FOLDERS                                                                                                   \
    " LEFT JOIN LATERAL (SELECT * FROM ducklake_table WHERE table_id = f.table_id LIMIT 1) t ON true"                  \
    " LEFT JOIN LATERAL (SELECT * FROM ducklake_schema WHERE schema_id = t.schema_id LIMIT 1) s ON true"

/*
 * Ends the live rows of `table` that meet `condition` at the snapshot in $1. Those that began at it are deleted, since
 * no reader can have seen them.
 */
void db_end_rows(DbConnection *db, const char *table, const char *condition, Params params);

#endif
