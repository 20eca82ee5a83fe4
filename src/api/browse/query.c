/* Decoding the query parameters that several GET routes share. */
#include "query.h"

#include <ctype.h>
#include <string.h>

#include "api/codec/codec.h"
#include "tarn/base/text.h"

bool query_read_flag(Call *call, const char *parameter, bool *is_set)
{
    const char *text = call_query(call, parameter);

    *is_set = text != NULL && text_same_name(text, "true");
    return text == NULL || *is_set || text_same_name(text, "false") ||
           error_set(&call->error, ERROR_INVALID_REQUEST, "%s must be true or false, not \"%s\"", parameter, text);
}

bool query_parse_snapshot_id(Call *call, const char *text, int64_t *id)
{
    return text_to_count(text, id) ||
           error_set(&call->error, ERROR_INVALID_REQUEST, "a snapshot id is a whole number, not \"%s\"", text);
}

/* A + that the client did not escape arrives as a blank. After a time of day, a blank before digits must be one. */
static const char *restore_offset_sign(Arena *arena, const char *timestamp)
{
    char *restored = arena_copy_text(arena, timestamp);
    char *time = restored == NULL ? NULL : strchr(restored, ':');
    char *blank = time == NULL ? NULL : strrchr(time, ' ');

    if (blank != NULL && isdigit((unsigned char)blank[1]))
        *blank = '+';
    return restored;
}

bool query_read_snapshot_choice(Call *call, SnapshotChoice *choice)
{
    const char *text = call_query(call, "snapshot");
    RawChoice raw = {.id = NONE,
                     .time_of_id = restore_offset_sign(call->arena, call_query(call, "snapshot_time")),
                     .timestamp = restore_offset_sign(call->arena, call_query(call, "timestamp")),
                     .tag = call_query(call, "tag")};

    return (text == NULL || query_parse_snapshot_id(call, text, &raw.id)) &&
           decode_snapshot_choice(call->arena, "", &raw, choice, &call->error);
}

bool query_read_page(Call *call, const char *filter, SnapshotChoice *choice, ListPage *page)
{
    const PageCursor *cursor = &page->request.cursor;

    if (!page_begin(call, filter, page) || !query_read_snapshot_choice(call, choice))
        return false;
    /* A time or a tag may have come to mean another snapshot since the first page. An id cannot. */
    if (cursor->start != NONE && choice->kind == AT_ID && choice->number != cursor->snapshot)
        return error_set(&call->error, ERROR_INVALID_REQUEST,
                         "the page_token continues a list at snapshot %" PRId64 ", not %" PRId64, cursor->snapshot,
                         choice->number);
    return true;
}
