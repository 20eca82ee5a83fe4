/* Reading which page a request wants, and telling it of the next. */
#include "paging.h"

#include "tarn/base/text.h"
#include "tarn/dispatch/page_token.h"

bool page_begin(Call *call, const char *filter, ListPage *page)
{
    const char *limit = call_query(call, "limit");
    const char *token = call_query(call, "page_token");
    /* Replicas may call a lake by different names, but agree on its data path. */
    const char *lake = call->session.lake == NULL ? "" : lake_data_path(call->session.lake);
    PageRequest *request = &page->request;

    *request = (PageRequest){.limit = PAGE_DEFAULT_LIMIT, .cursor.start = NONE};
    page->list = arena_printf(call->arena, "%s %s %s", call->route->http.path, lake,
                              filter == NULL ? "" : text_lower(call->arena, filter));
    if (limit != NULL &&
        (!text_to_count(limit, &request->limit) || request->limit < 1 || request->limit > PAGE_LARGEST_LIMIT))
        return error_set(&call->error, ERROR_INVALID_REQUEST, "limit must be a whole number from 1 to %d, not \"%s\"",
                         PAGE_LARGEST_LIMIT, limit);
    if (token == NULL || token[0] == '\0' || page_token_parse(call->arena, page->list, token, &request->cursor))
        return true;
    error_fill(&call->error, ERROR_INVALID_REQUEST, "the page_token is damaged, or belongs to another list");
    return error_hint(&call->error, "send next_page_token unchanged, with the same schema or table as before");
}

bool page_begin_by_table(Call *call, const char *other, ListPage *page)
{
    const char *table = call_query(call, "table");
    const char *value = other == NULL ? NULL : call_query(call, other);

    return page_begin(call, arena_printf(call->arena, "%s/%s", table == NULL ? "" : table, value == NULL ? "" : value),
                      page);
}

void page_end(Call *call, JsonWriter *out, const ListPage *page, const PageCursor *next)
{
    json_end_array(out);
    json_write_member_text(out, "next_page_token",
                           next->start == NONE ? NULL : page_token_format(call->arena, page->list, next));
    json_end_object(out);
}

void page_end_unversioned(Call *call, JsonWriter *out, const ListPage *page, int64_t next_start)
{
    page_end(call, out, page, &(PageCursor){.start = next_start});
}
