/* Checking that a lake can be written, and that a caller is an admin. */
#include "checks.h"

#include "tarn/auth/access.h"

bool admin_borrow_db_to_write(const CatalogSession *session, DbConnection **db, Error *error)
{
    return catalog_check_writable(session, error) && session_borrow_db(session, db, error);
}

bool admin_check_lake_admin(const CatalogSession *session, Error *error)
{
    return rights_cover_lake(session->rights, LEVEL_ADMIN) ||
           rights_refuse(LEVEL_ADMIN, "lake", session->admission.lake_name, error);
}

bool admin_find_table(const CatalogSession *session, DbConnection *db, const char *name, int64_t *table_id,
                      Error *error)
{
    Grant object;

    if (!access_find_object(db, session->arena, session->rights, &(GrantRequest){.table = name}, &object, error))
        return false;
    *table_id = object.table_id;
    return true;
}

bool admin_describe_table(const CatalogSession *session, DbConnection *db, int64_t id, RelatedTable *table,
                          Error *error)
{
    ObjectLabel label;
    ObjectName name;

    if (!db_label_object(db, session->arena, NONE, id, &label, error))
        return false;
    *table = (RelatedTable){.id = id,
                            .name = label.name,
                            .is_dropped = label.dropped,
                            .level = rights_level(session->rights, &label.lineage, id)};
    if (!label.dropped && object_name_parse(session->arena, label.name, &name, &(Error){0}))
        table->level = rights_table_level(session->rights, &label.lineage, id, name.name);
    return true;
}

bool admin_label_table(const CatalogSession *session, DbConnection *db, int64_t table_id, const char **name,
                       bool *is_admin, Error *error)
{
    ObjectLabel label;

    if (!db_label_object(db, session->arena, NONE, table_id, &label, error))
        return false;
    *name = label.name;
    *is_admin = rights_level(session->rights, &label.lineage, table_id) == LEVEL_ADMIN;
    return true;
}
