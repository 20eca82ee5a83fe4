/* Recording that a lake's files have a new place. */
#include "db/pg/connection.h"
#include "tarn/base/log.h"

bool db_relocate(DbConnection *db, const char *from, const char *to, Error *error)
{
    static const char *const TABLES_WITH_PATHS[] = {"ducklake_schema",
                                                    "ducklake_table",
                                                    "ducklake_data_file",
                                                    "ducklake_delete_file",
                                                    "ducklake_files_scheduled_for_deletion",
                                                    "tarn_registration"};
    bool has_registrations = false;

    /* This runs before the migration, so Tarn's tables may be missing or of version 3. */
    db_queue(db, "SELECT to_regclass('tarn_registration') IS NOT NULL", NO_PARAMS, take_bool, &has_registrations);
    if (!db_flush(db, error))
        return false;
    db_execute(db, "UPDATE ducklake_metadata SET value = $1 WHERE key = 'data_path'", PARAMS(to));
    /* A file in the data path but outside its table's folder is stored by its whole path. */
    for (size_t i = 0; i < COUNT_OF(TABLES_WITH_PATHS) - !has_registrations; i++)
        db_queue_once(db,
                      arena_printf(db->scratch,
                                   "UPDATE %s SET path = $2::text || substr(path, length($1::text) + 1)"
                                   " WHERE NOT path_is_relative AND starts_with(path, $1::text)",
                                   TABLES_WITH_PATHS[i]),
                      PARAMS(from, to), NULL, NULL);
    log_write(LOG_INFO, "the lake's data path has moved from %s to %s", from, to);
    return db_flush(db, error);
}
