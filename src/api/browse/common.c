#include "common.h"

bool get_administered_table(Call *call, DbConnection *db, const char *name, int64_t *table_id)
{
    Grant object;
    bool found =
        access_find_object(db, call->arena, call->rights, &(GrantRequest){.table = name}, &object, &call->error);

    *table_id = object.table_id;
    return found;
}

bool get_is_admin_of(Call *call, DbConnection *db, int64_t table_id, ObjectLabel *label, bool *is_admin)
{
    if (!db_label_object(db, call->arena, NONE, table_id, label, &call->error))
        return false;
    *is_admin = rights_level(call->rights, &label->lineage, table_id) == LEVEL_ADMIN;
    return true;
}
