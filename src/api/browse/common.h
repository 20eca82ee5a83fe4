/* What the routes that browse a lake share. */
#ifndef TARN_API_BROWSE_COMMON_H
#define TARN_API_BROWSE_COMMON_H

#include "api/call/paging.h"
#include "tarn/db/list.h"

/* The id of a table at the newest snapshot, on which the caller must have admin. NULL is the lake, and gives NONE. */
bool get_administered_table(Call *call, DbConnection *db, const char *name, int64_t *table_id);
/* `*label` has no name for an id of NONE, which stands for the lake. */
bool get_is_admin_of(Call *call, DbConnection *db, int64_t table_id, ObjectLabel *label, bool *is_admin);

#endif
