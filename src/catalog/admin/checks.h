/* The checks that come before a call on access, jobs, tasks or consumers does its own work. */
#ifndef TARN_CATALOG_ADMIN_CHECKS_H
#define TARN_CATALOG_ADMIN_CHECKS_H

#include "catalog/lake.h"
#include "tarn/catalog/related.h"
#include "tarn/db/access.h"

/* session_borrow_db for a call that writes. Fails with `forbidden` if the lake is served read-only. */
bool admin_borrow_db_to_write(const CatalogSession *session, DbConnection **db, Error *error);
bool admin_check_lake_admin(const CatalogSession *session, Error *error);
/* The id of a table on which the caller has admin. A NULL `name` asks for admin on the lake, and gives NONE. */
bool admin_find_table(const CatalogSession *session, DbConnection *db, const char *name, int64_t *table_id,
                      Error *error);
bool admin_describe_table(const CatalogSession *session, DbConnection *db, int64_t id, RelatedTable *table,
                          Error *error);
/* Names a table, even a dropped one, and says whether the caller has admin on it. NONE stands for the lake. */
bool admin_label_table(const CatalogSession *session, DbConnection *db, int64_t table_id, const char **name,
                       bool *is_admin, Error *error);

#endif
