/* What every request of an Iceberg reader begins with. */
#ifndef TARN_CATALOG_ICEBERG_FIND_H
#define TARN_CATALOG_ICEBERG_FIND_H

#include "catalog/lake.h"
#include "tarn/catalog/iceberg.h"

/* Refuses a lake that is served read-only, and says what Iceberg readers need. */
bool iceberg_check_mirror(const CatalogSession *session, Error *error);
/* The table that has the name at the head, which the follower has just found. Does not block. */
bool iceberg_find_cached(const CatalogSession *session, const ObjectName *name, int64_t head, Table *table);
/* The same, if need be from the database. */
bool iceberg_find_table(const CatalogSession *session, const ObjectName *name, int64_t head, Table *table,
                        Error *error);

#endif
