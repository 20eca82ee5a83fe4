/* Reading what belongs to the objects of one page, and to no other object in their range of ids. */
#ifndef TARN_DB_DUCKLAKE_LIST_PAGE_H
#define TARN_DB_DUCKLAKE_LIST_PAGE_H

#include "db/ducklake/sql.h"
#include "db/pg/connection.h"
#include "tarn/db/list.h"

/* IS TRUE keeps the ids a hashed filter on one pass over their range. A join could make a pass for each. */
#define IN_PAGE(id) id " BETWEEN $1 AND $2 AND (" id " IN (SELECT unnest($3::bigint[]))) IS TRUE"
#define LIVE_IN_PAGE(id) IN_PAGE(id) " AND " LIVE_AT("$4")
#define PAGE_PARAMS(db, ids)                                                                                           \
    param_int(db, (ids)->items[0]), param_int(db, (ids)->items[(ids)->count - 1]), param_ids(db, ids)

/* PostgreSQL knows the size of a long text without reading it. */
#define SIZE_OF(text) "coalesce(octet_length(" text "), 0)::bigint"
/* What a column, a field or a parameter counts for, besides its texts. */
#define ITEM_SIZE "256"

/*
 * Ends the page before the object that would take it past PAGE_TEXT_LIMIT, and gives the ids of those that stay. The
 * first always does. `sizes` selects rows of an id and a size. It may use $1 to $4, and $5, which is the limit.
 */
bool page_fit_to_limit(DbConnection *db, Arena *arena, const char *sizes, int64_t snapshot, ObjectPage *page,
                       IdList *ids, Error *error);

#endif
