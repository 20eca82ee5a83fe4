/* The list of migrations. src/db/README.md says how to add one. */
#include "migrate.h"

#include "db/pg/connection.h"
#include "tarn/db/write.h"

extern const char embedded_tarn_sql[], embedded_tarn_3_to_4_sql[];

/* Each takes the tables one version further, and records that in tarn_metadata. A released script never changes. */
static const char *const MIGRATIONS[] = {embedded_tarn_3_to_4_sql};

#define OLDEST_VERSION 3
#define CURRENT_VERSION (OLDEST_VERSION + (int)COUNT_OF(MIGRATIONS))

static bool run_script(DbConnection *db, const char *script, Error *error)
{
    return db_run_script(db, script, error) ||
           error_context(error, "cannot create Tarn's tables (--read-only needs none)");
}

static bool refuse_too_old(int64_t version, Error *error)
{
    error_fill(error, ERROR_UNSUPPORTED,
               "the tarn_* tables have version %" PRId64
               ", from before Tarn's first release; this Tarn needs version %d or later",
               version, OLDEST_VERSION);
    return error_hint(error,
                      "let the first release of Tarn migrate them, or drop the tarn_* tables and lose what they hold");
}

bool db_migrate(DbConnection *db, Error *error)
{
    Database *database = db->database;
    int64_t version = 0;

    if (!database->has_tarn_tables) {
        database->has_tarn_tables = !database->read_only;
        return database->read_only || run_script(db, embedded_tarn_sql, error);
    }
    db_queue(db, "SELECT value::bigint FROM tarn_metadata WHERE key = 'version'", NO_PARAMS, take_int, &version);
    if (!db_flush(db, error))
        return false;
    if (version < OLDEST_VERSION)
        return refuse_too_old(version, error);
    if (database->read_only || version == CURRENT_VERSION)
        return true;
    if (version > CURRENT_VERSION)
        return error_set(error, ERROR_UNSUPPORTED,
                         "a newer Tarn has migrated the tarn_* tables to version %" PRId64 "; this one knows %d",
                         version, CURRENT_VERSION);
    /* A script locks tables that the commits of older replicas lock in another order. */
    db_lock_writers(db);
    for (; version < CURRENT_VERSION; version++) {
        if (!run_script(db, MIGRATIONS[version - OLDEST_VERSION], error))
            return false;
    }
    return true;
}
