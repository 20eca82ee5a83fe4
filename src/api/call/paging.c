#include "paging.h"

#include <stdlib.h>

#include "tarn/base/text.h"

#define DEFAULT_LIMIT 1000
#define LARGEST_LIMIT 10000

/* FNV-1a. It catches a damaged or misplaced token. A forged one reaches nothing that a query cannot. */
static uint64_t checksum(const char *text)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);

    for (; *text != '\0'; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return hash;
}

static const char *make_token(Arena *arena, const ListPage *page, int64_t start)
{
    const char *place =
        arena_printf(arena, "%" PRId64 "-%" PRId64 "-%" PRId64, page->snapshot, page->snapshot_time, start);

    return arena_printf(arena, "%s-%016" PRIx64, place, checksum(arena_printf(arena, "%s %s", place, page->list)));
}

static bool read_token(Call *call, const char *token, ListPage *page)
{
    char *end;

    page->snapshot = strtoll(token, &end, 10);
    page->snapshot_time = *end == '-' ? strtoll(end + 1, &end, 10) : NONE;
    page->start = *end == '-' ? strtoll(end + 1, NULL, 10) : NONE;
    if (page->snapshot >= 0 && page->snapshot_time >= 0 && page->start >= 0 &&
        text_equal(token, make_token(call->arena, page, page->start)))
        return true;
    error_fill(&call->error, ERROR_INVALID_REQUEST, "the page_token is damaged, or belongs to another list");
    return error_hint(&call->error, "send next_page_token unchanged, with the same schema or table as before");
}

bool page_begin(Call *call, const char *filter, ListPage *page)
{
    const char *limit = call_query(call, "limit");
    const char *token = call_query(call, "page_token");
    /* Replicas may call a lake by different names, but agree on its data path. */
    const char *lake = call->lake == NULL ? "" : database_data_path(call->lake->database);

    *page = (ListPage){.limit = DEFAULT_LIMIT,
                       .snapshot = NONE,
                       .start = NONE,
                       .list = arena_printf(call->arena, "%s %s %s", call->route->path, lake,
                                            filter == NULL ? "" : text_lower(call->arena, filter))};
    if (limit != NULL && (!text_to_count(limit, &page->limit) || page->limit < 1 || page->limit > LARGEST_LIMIT))
        return error_set(&call->error, ERROR_INVALID_REQUEST, "limit must be a whole number from 1 to %d, not \"%s\"",
                         LARGEST_LIMIT, limit);
    return token == NULL || token[0] == '\0' || read_token(call, token, page);
}

void page_write_token(Call *call, JsonWriter *out, const ListPage *page, int64_t next_start)
{
    json_write_member_text(out, "next_page_token",
                           next_start == NONE ? NULL : make_token(call->arena, page, next_start));
}

void page_end_unversioned(Call *call, JsonWriter *out, ListPage *page, int64_t next)
{
    json_end_array(out);
    page->snapshot = 0;
    page_write_token(call, out, page, next);
    json_end_object(out);
}
