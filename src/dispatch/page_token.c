/* Page cursors to and from tokens. */
#include "tarn/dispatch/page_token.h"

#include <stdlib.h>

#include "tarn/base/text.h"

static uint64_t fnv1a(const char *text)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);

    for (; *text != '\0'; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return hash;
}

const char *page_token_format(Arena *arena, const char *list, const PageCursor *cursor)
{
    const char *numbers =
        arena_printf(arena, "%" PRId64 "-%" PRId64 "-%" PRId64, cursor->snapshot, cursor->snapshot_time, cursor->start);

    return arena_printf(arena, "%s-%016" PRIx64, numbers, fnv1a(arena_printf(arena, "%s %s", numbers, list)));
}

bool page_token_parse(Arena *arena, const char *list, const char *token, PageCursor *cursor)
{
    char *end;

    cursor->snapshot = strtoll(token, &end, 10);
    cursor->snapshot_time = *end == '-' ? strtoll(end + 1, &end, 10) : NONE;
    cursor->start = *end == '-' ? strtoll(end + 1, NULL, 10) : NONE;
    return cursor->snapshot >= 0 && cursor->snapshot_time >= 0 && cursor->start >= 0 &&
           text_equal(token, page_token_format(arena, list, cursor));
}
