/* What the routes that browse a lake share. */
#ifndef TARN_API_BROWSE_COMMON_H
#define TARN_API_BROWSE_COMMON_H

#include "api/call/paging.h"
#include "tarn/db/list.h"

/* A query parameter that is true or false, and false by default. */
bool get_switch(Call *call, const char *parameter, bool *is_on);
bool get_snapshot_id(Call *call, const char *text, int64_t *id);
/* Each of these three also refuses a lake whose format has become one that Tarn does not know. */
bool get_chosen_snapshot(Call *call, DbConnection *db, const SnapshotChoice *choice, Snapshot *snapshot);
/* The one that the query's snapshot, timestamp or tag asks for. */
bool get_queried_snapshot(Call *call, DbConnection *db, Snapshot *snapshot);
/* The same for a first page, which pins it. A later page gets the one in its token. */
bool get_page_snapshot(Call *call, DbConnection *db, ListPage *page, Snapshot *snapshot);

/* The id of a table at the newest snapshot, on which the caller must have admin. NULL is the lake, and gives NONE. */
bool get_administered_table(Call *call, DbConnection *db, const char *name, int64_t *table_id);
/* `*label` has no name for an id of NONE, which stands for the lake. */
bool get_is_admin_of(Call *call, DbConnection *db, int64_t table_id, ObjectLabel *label, bool *is_admin);

void get_write_snapshot(JsonWriter *out, const char *key, const Snapshot *snapshot);
/* One part as it is; several as an SQL name. */
void get_write_schema_name(Call *call, JsonWriter *out, const char *key, const TextList *parts);
void get_write_columns(Call *call, JsonWriter *out, const Column *columns, size_t count);
void get_write_options(JsonWriter *out, const ListedOptions *options);

#endif
