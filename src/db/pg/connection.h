/* What the files of the store share: the connection, parameters, result rows and bulk statements. */
#ifndef TARN_DB_PG_CONNECTION_H
#define TARN_DB_PG_CONNECTION_H

#include <libpq-fe.h>
#include <pthread.h>

#include "db/ducklake/format.h"
#include "tarn/base/metrics.h"
#include "tarn/base/thread.h"
#include "tarn/db.h"

/* The first half of the advisory lock keys counts up from "Tarn" in ASCII. The second half tells lakes apart. */
#define WRITERS_LOCK "1415672430, 'ducklake_snapshot'::regclass::oid::int"
#define JOBS_LOCK "1415672433, 'ducklake_snapshot'::regclass::oid::int"
#define LEASES_LOCK "1415672434, 'ducklake_snapshot'::regclass::oid::int"
#define INDEXES_LOCK "1415672431, 'ducklake_snapshot'::regclass::oid::int"

#define LOCK_TIMEOUT "30s"
/* How long the holder of the writers' lock may leave PostgreSQL waiting. */
#define STALL_TIMEOUT "15s"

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
/* The snapshot after the gap, if `id` is one of those in doubt. Otherwise NULL. */
#define END_OF_DOUBT(id) "(SELECT max(gap[3]) FROM " GAPS " WHERE " id " > gap[1] AND " id " < gap[3])"

/* PostgreSQL's system identifier, and the timeline that each promotion raises. NONE if unknown. */
typedef struct {
    int64_t cluster, number;
} Timeline;

typedef struct IndexBuilder IndexBuilder;

typedef struct {
    const char *lake_owner;  /* NULL if it has the rights of Tarn's role anyway */
    const char *own_setting; /* of `role` */
    bool can_act_as_owner;
} LakeRoles;

struct Database {
    Arena *arena;
    const char *url;
    const char *schema; /* NULL until the lake has been found */
    const char *data_path;
    bool encrypted, read_only;
    bool has_tarn_tables; /* false only for a read-only lake that no Tarn has written */
    LakeRoles roles;
    _Atomic(const DucklakeFormat *) format;
    IndexBuilder *index_builder;
    bool is_open;                /* set up, so that each new connection checks the history */
    bool accepts_standby;        /* a read-only server that was started on one */
    _Atomic(int64_t) generation; /* connections from before its last rise lead to a former primary */
    pthread_mutex_t mutex;       /* for the next four */
    Timeline timeline;
    Snapshot newest_seen;
    DbConnection *idle;
    size_t idle_count;
    _Atomic(int64_t) last_reply_at; /* on any connection */
    _Atomic(int64_t) backoff_until; /* a server that has just kept someone waiting in vain is not tried */
};

/* One result row, in binary format unless the statement asked for text. A NULL cell has NULL data. */
typedef struct {
    const Bytes *cells;
    int count;
} Row;

typedef bool RowHandler(void *context, const Row *row, Error *error);

typedef struct PendingResult PendingResult;
typedef struct PreparedStatement PreparedStatement;
typedef struct Bulk Bulk;

struct DbConnection {
    Database *database;
    PGconn *connection;
    char session[17]; /* random, and new for each connection */
    bool is_pooled, is_standby;
    bool is_probe;   /* it looks into why another one waits */
    bool is_guarded; /* the open transaction has had its SESSION_GUARD */
    Timeline timeline;
    int64_t generation;
    Arena *scratch; /* for parameters and handler contexts; reset by each flush */
    VECTOR(PendingResult) pending;
    PreparedStatement *prepared;
    int statement_counter;
    Bulk *bulks;
    bool in_script;   /* which may build an index, and so has no limit on its time */
    size_t sent_size; /* of parameters, since libpq last was known to have sent all */
    int64_t deadline; /* on the monotonic clock; 0 for none */
    int64_t time_limit_seconds;
    size_t queued_size; /* of the statements since the last round trip */
    bool failed;        /* since the last flush */
    Error failure;
    DbConnection *next_idle;
};

typedef struct {
    const char *const *values; /* text, or NULL */
    int count;
} Params;

#define PARAMS(...) ((Params){(const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__}))})
#define NO_PARAMS ((Params){0})

const char *param_int(DbConnection *db, int64_t number);
const char *param_optional(DbConnection *db, int64_t number); /* NULL for NONE and FOREVER */
const char *param_time(DbConnection *db, int64_t time);
const char *param_ids(DbConnection *db, const IdList *ids);
const char *param_texts(DbConnection *db, const TextList *texts);
/* A quoted identifier. */
const char *sql_name(DbConnection *db, const char *name);

/* Queues a statement, prepared on first use. `handler`, if any, sees each row during the next flush. */
void db_queue(DbConnection *db, const char *sql, Params params, RowHandler *handler, void *context);
void db_execute(DbConnection *db, const char *sql, Params params);
/* The same, unprepared and with rows in text format: for DDL and for tables that come and go. */
void db_queue_once(DbConnection *db, const char *sql, Params params, RowHandler *handler, void *context);
/* Flushes, then streams a SELECT whose parameters are all integers through COPY. A failure waits for the next flush. */
void db_stream(DbConnection *db, const char *sql, Params params, RowHandler *handler, void *context);
/* Runs a script, or a statement that cannot be pipelined. */
bool db_run_script(DbConnection *db, const char *sql, Error *error);
/* If the connection is lost from here on, the flush fails with commit_unknown. */
void db_queue_commit(DbConnection *db);
void db_disconnect(DbConnection *db);
/* Fills `store->failure` from a failed result, or from the connection if `result` is NULL, unless it is filled. */
void db_note_failure(DbConnection *db, const PGresult *result);

/* Copies a handler's context, given as a compound literal, to where it lasts until the flush. */
#define CONTEXT(db, ...) arena_copy((db)->scratch, &(__VA_ARGS__), sizeof(__VA_ARGS__))

/* The usual context: where rows go, and the arena that holds them. */
typedef struct {
    Arena *arena;
    void *target;
} Into;

#define INTO(db, arena, target) CONTEXT(db, (Into){arena, target})

bool row_is_null(const Row *row, int column);
int64_t row_int(const Row *row, int column); /* NONE for NULL */
bool row_bool(const Row *row, int column);   /* false for NULL */
Truth row_truth(const Row *row, int column);
int64_t row_time(const Row *row, int column);
char *row_text(Arena *arena, const Row *row, int column); /* NULL for NULL */
Lifetime row_lifetime(const Row *row, int first_column);  /* begin_snapshot, end_snapshot */
/* A complete path, from the pairs of path and path_is_relative that end the row, outermost first. */
const char *row_path(Arena *arena, const char *data_path, const Row *row, int first_column);
/* Those pairs for a file `f`. */
#define PATH_STEPS "s.path, s.path_is_relative, t.path, t.path_is_relative, f.path, f.path_is_relative"
#define JOIN_FOLDERS                                                                                                   \
    " LEFT JOIN LATERAL (SELECT * FROM ducklake_table WHERE table_id = f.table_id LIMIT 1) t ON true"                  \
    " LEFT JOIN LATERAL (SELECT * FROM ducklake_schema WHERE schema_id = t.schema_id LIMIT 1) s ON true"
/* snapshot_id, snapshot_time, schema_version, next_catalog_id, next_file_id */
Snapshot row_snapshot(const Row *row, int first_column);
#define SNAPSHOT_COLUMNS "snapshot_id, snapshot_time, schema_version, next_catalog_id, next_file_id"

/* Handlers for a first column. The context is an int64_t, a bool, or Into an IdList or a TextList. */
RowHandler take_int, take_time, take_bool, take_ids, take_texts;
/* Adds the first column to an int64_t. */
RowHandler add_count;
/* For a row id and a lifetime, Into InlinedRows. */
RowHandler take_row_lifetime;

/*
 * A bulk statement takes one array parameter for each column. Begin a row with bulk_row and add each of its cells in
 * order. Rows gather under `key` until another kind of statement is queued. If the bulk is new, `bulk->sql` is NULL and
 * the caller sets it to text that lasts until the flush; bulk_row_of does that for constant statements.
 */
struct Bulk {
    const char *key, *sql;
    Buffer *columns;
    int column_count, next_column;
    Bulk *next;
};

Bulk *bulk_row(DbConnection *db, const char *key, int column_count);
Bulk *bulk_row_of(DbConnection *db, const char *sql, int column_count);
/* Makes a bulk run before the others that have gathered. */
void bulk_move_first(DbConnection *db, Bulk *bulk);
void bulk_int(Bulk *bulk, int64_t number);
void bulk_optional(Bulk *bulk, int64_t number); /* NULL for NONE and FOREVER */
void bulk_text(Bulk *bulk, const char *text);
void bulk_bool(Bulk *bulk, bool value);
void bulk_truth(Bulk *bulk, Truth value);
void bulk_queue_all(DbConnection *db);
void bulk_discard_all(DbConnection *db);

/*
 * Ends the live rows of `table` that meet `condition` at the snapshot in $1. Those that began at it are deleted, since
 * no reader can have seen them.
 */
void db_end_rows(DbConnection *db, const char *table, const char *condition, Params params);

/* Whether the table INLINED_DELETES exists. It is made on first use and registered nowhere. */
void db_read_has_inlined_deletes(DbConnection *db, int64_t table_id, bool *exists);

/* Fails unless the row's version is one that Tarn knows, and makes it the database's. */
bool database_note_version(Database *database, const Row *row, int column, bool *changed, Error *error);
#define VERSION_QUERY "(SELECT value FROM ducklake_metadata WHERE key = 'version' LIMIT 1)"

/* Fills the database's `roles`, and gives the lake's owner the inlined tables that it cannot read. */
bool database_find_roles(DbConnection *db, Error *error);
/* Queues the CREATE TABLE of an inlined table, which the lake's owner can then use. */
void db_create_shared_table(DbConnection *db, const char *table, const char *statement);

/* Records a new data path, also in the absolute paths that lie in the old one. Both end in a slash. */
bool db_relocate(DbConnection *db, const char *from, const char *to, Error *error);

IndexBuilder *index_builder_start(Database *database);
void index_builder_stop(IndexBuilder *builder);
/* For a lake that nobody else can see yet. */
void indexes_create(DbConnection *db);

#endif
