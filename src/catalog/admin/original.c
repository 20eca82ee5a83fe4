/* The table that a clone was made from. */
#include "checks.h"
#include "tarn/db/clones.h"

static bool find_original(const CatalogSession *session, DbConnection *db, int64_t clone_id, CloneOriginal *original,
                          Error *error)
{
    CloneBase base;

    if (!db_find_clone_base(db, clone_id, &base, error))
        return false;
    if (base.original_id == NONE)
        return true;
    original->snapshot = base.original_snapshot;
    return admin_describe_table(session, db, base.original_id, &original->table, error);
}

bool catalog_find_original(const CatalogSession *session, int64_t clone_id, CloneOriginal *original, Error *error)
{
    DbConnection *db;

    *original = (CloneOriginal){0};
    if (!session_borrow_db(session, &db, error))
        return false;
    bool is_read = find_original(session, db, clone_id, original, error);

    db_release(db);
    if (original->table.is_dropped)
        original->table.level = LEVEL_NONE;
    return is_read;
}
