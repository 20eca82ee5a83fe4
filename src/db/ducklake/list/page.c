/* Keeping a page of tables, views or macros within the limit on its size, before its texts are read. */
#include "page.h"

bool page_fit_to_limit(DbConnection *db, Arena *arena, const char *sizes, int64_t snapshot, ObjectPage *page,
                       IdList *ids, Error *error)
{
    int64_t past_limit = NONE;

    VECTOR_EACH (object, &page->objects)
        *VECTOR_ADD(arena, ids) = object->id;
    if (ids->count <= 1)
        return true;
    /* The test of $4 gives it a type where `sizes` has no use for it. */
    db_queue(db,
             arena_printf(db->scratch,
                          "SELECT id FROM (SELECT id, sum(sum(size)) OVER (ORDER BY id) AS total"
                          " FROM (%s) parts (id, size) GROUP BY id) totals"
                          " WHERE total > $5::bigint AND $4::bigint IS NOT NULL ORDER BY id LIMIT 1",
                          sizes),
             PARAMS(PAGE_PARAMS(db, ids), param_int(db, snapshot), param_int(db, PAGE_TEXT_LIMIT)), take_int,
             &past_limit);
    if (!db_flush(db, error))
        return false;
    size_t kept = past_limit == NONE ? ids->count : MAX_OF(ids_lower_bound(ids->items, ids->count, past_limit), 1);

    if (kept < ids->count) {
        page->next_id = ids->items[kept];
        page->objects.count = ids->count = kept;
    }
    return true;
}
