/* Recording that a lake's files have a new place. */
#include "connection.h"

bool store_relocate(Store *store, const char *from, const char *to, Error *error)
{
    static const char *const TABLES_WITH_PATHS[] = {"ducklake_schema",
                                                    "ducklake_table",
                                                    "ducklake_data_file",
                                                    "ducklake_delete_file",
                                                    "ducklake_files_scheduled_for_deletion",
                                                    "tarn_registration"};
    bool has_registrations = false;

    /* Tarn's own tables have not been migrated yet. */
    store_queue(store, "SELECT to_regclass('tarn_registration') IS NOT NULL", NO_PARAMS, take_bool, &has_registrations);
    if (!store_flush(store, error))
        return false;
    store_execute(store, "UPDATE ducklake_metadata SET value = $1 WHERE key = 'data_path'", PARAMS(to));
    /* A file in the data path but outside its table's folder is stored by its whole path. */
    for (size_t i = 0; i < COUNT_OF(TABLES_WITH_PATHS) - !has_registrations; i++)
        store_queue_once(store,
                         arena_printf(store->scratch,
                                      "UPDATE %s SET path = $2::text || substr(path, length($1::text) + 1)"
                                      " WHERE NOT path_is_relative AND starts_with(path, $1::text)",
                                      TABLES_WITH_PATHS[i]),
                         PARAMS(from, to), NULL, NULL);
    log_write(LOG_INFO, "the lake's data path has moved from %s to %s", from, to);
    return store_flush(store, error);
}
