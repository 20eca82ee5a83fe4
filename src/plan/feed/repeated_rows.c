/* Finding the inlined rows that a snapshot ended and began again unchanged, and joining their versions into one. */
#include <stdlib.h>
#include <string.h>

#include "tarn/base/digest.h"
#include "tarn/plan/feed.h"

/* Of a SHA-256, which leaves 128 bits. */
#define DIGEST_DIGITS 32

/* One end of the life of a row's version. */
typedef struct {
    RepeatedRow row;
    bool begins;
    char digest[DIGEST_DIGITS]; /* of its values */
} RowEvent;

typedef VECTOR(RowEvent) RowEvents;

/* Also for a RowEvent, which starts with one. */
static int compare_rows(const void *left, const void *right)
{
    const RepeatedRow *a = left;
    const RepeatedRow *b = right;

    if (a->row_id != b->row_id)
        return a->row_id < b->row_id ? -1 : 1;
    return (a->snapshot > b->snapshot) - (a->snapshot < b->snapshot);
}

static void digest_values(const ColumnList *columns, const Value *values, char *digest)
{
    Buffer text = {0};
    char hash[SHA256_TEXT_SIZE];

    for (size_t i = 0; i < columns->count; i++) {
        size_t start = text.size;

        if (!values[i].is_null)
            value_format_cell(&text, columns->items[i], &values[i]);
        size_t size = values[i].is_null ? SIZE_MAX : text.size - start;

        buffer_add(&text, &size, sizeof size);
    }
    text_sha256((Bytes){text.data, text.size}, hash);
    memcpy(digest, hash, DIGEST_DIGITS);
    buffer_free(&text);
}

static void note_row(Arena *arena, const FeedPage *page, const ColumnList *columns, const InlinedRow *row,
                     RowEvents *events)
{
    const int64_t ends[] = {row->life.begin, row->life.end};

    for (size_t i = 0; row->life.begin < row->life.end && i < COUNT_OF(ends); i++) {
        if (!ids_contain(&page->repeating, ends[i]))
            continue;
        RowEvent *event = VECTOR_ADD(arena, events);

        event->row = (RepeatedRow){row->row_id, ends[i], row->life.end};
        event->begins = i == 0;
        digest_values(columns, row->values, event->digest);
    }
}

static void pair_events(Arena *arena, RowEvents *events, FeedPage *page)
{
    if (events->count > 1)
        qsort(events->items, events->count, sizeof(RowEvent), compare_rows);
    for (size_t first = 0, end = 0; first < events->count; first = end) {
        const RowEvent *pair = &events->items[first];

        while (end < events->count && compare_rows(pair, &events->items[end]) == 0)
            end++;
        if (end - first == 2 && pair[0].begins != pair[1].begins &&
            memcmp(pair[0].digest, pair[1].digest, DIGEST_DIGITS) == 0)
            *VECTOR_ADD(arena, &page->repeated_rows) = pair[pair[0].begins ? 0 : 1].row;
    }
}

bool feed_find_repeated_rows(Scan *scan, Arena *arena, FeedPage *page, Error *error)
{
    if (page->repeating.count == 0)
        return true;
    Arena *scratch = arena_new();
    RowEvents events = {0};
    InlinedRow row;
    ScanStep step;

    while ((step = scan_next_row(scan, &row, error)) == STEP_ITEM || step == STEP_PAUSE) {
        if (step == STEP_ITEM)
            note_row(scratch, page, &scan_info(scan)->columns, &row, &events);
    }
    scan_rewind_rows(scan);
    pair_events(arena, &events, page);
    arena_free(scratch);
    return step == STEP_END;
}

static const RepeatedRow *find_repeat(const FeedPage *page, int64_t row_id, int64_t snapshot)
{
    RepeatedRow key = {.row_id = row_id, .snapshot = snapshot};

    if (page->repeated_rows.count == 0)
        return NULL;
    return bsearch(&key, page->repeated_rows.items, page->repeated_rows.count, sizeof key, compare_rows);
}

bool feed_needs_row(const FeedPage *page, InlinedRow *row)
{
    if (row->life.begin >= row->life.end || find_repeat(page, row->row_id, row->life.begin) != NULL)
        return false;
    for (const RepeatedRow *repeat; (repeat = find_repeat(page, row->row_id, row->life.end)) != NULL;)
        row->life.end = repeat->end;
    return ids_contain(&page->inserting, row->life.begin) || ids_contain(&page->deleting, row->life.end);
}
