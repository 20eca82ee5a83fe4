/* The columns and comments of a page of tables. */
#include "tables.h"
#include "tarn/store/list.h"

/* The details of a page count as their texts, and COLUMN_SIZE more for each column or field. */
#define DETAILS_SIZE_LIMIT (INT64_C(16) << 20)
#define COLUMN_SIZE 256

/* IS TRUE keeps the ids a hashed filter on one pass over their range. A join could make a pass for each. */
#define IN_PAGE(id) id " BETWEEN $1 AND $2 AND (" id " IN (SELECT unnest($3::bigint[]))) IS TRUE AND " LIVE_AT("$4")
#define PAGE_COLUMNS " FROM ducklake_column WHERE " IN_PAGE("table_id")
#define PAGE_TABLE_COMMENTS " FROM ducklake_tag WHERE key = 'comment' AND " IN_PAGE("object_id")
#define PAGE_COLUMN_COMMENTS " FROM ducklake_column_tag WHERE key = 'comment' AND " IN_PAGE("table_id")
#define PAGE_PARAMS(store, ids, snapshot)                                                                              \
    param_int(store, (ids)->items[0]), param_int(store, (ids)->items[(ids)->count - 1]), param_ids(store, ids),        \
        param_int(store, snapshot)

typedef struct {
    Arena *arena;
    IdList ids;
    TableHistory *histories; /* of each of `ids`, with only the columns and comments of one snapshot */
} PageLoad;

/* The row's last cell is the id of its table. */
static TableHistory *history_of_row(const PageLoad *load, const Row *row)
{
    size_t position = ids_lower_bound(load->ids.items, load->ids.count, row_int(row, row->count - 1));

    return &load->histories[position];
}

static bool take_page_column(void *context, const Row *row, Error *error)
{
    const PageLoad *load = context;

    (void)error;
    row_add_column(load->arena, row, history_of_row(load, row));
    return true;
}

static bool take_page_comment(void *context, const Row *row, Error *error)
{
    const PageLoad *load = context;

    (void)error;
    row_add_comment(load->arena, row, history_of_row(load, row));
    return true;
}

/* Leaves `*id` alone if all fit. It measures no more columns than are sure to pass the limit. */
static void read_first_table_past_limit(Store *store, const IdList *ids, int64_t snapshot, int64_t *id)
{
    store_queue(
        store,
        "SELECT table_id FROM (SELECT table_id, sum(sum(size)) OVER (ORDER BY table_id) AS total FROM ("
        " (SELECT table_id, $5::bigint + coalesce(octet_length(column_name), 0)"
        "  + coalesce(octet_length(column_type), 0) + coalesce(octet_length(initial_default), 0)"
        "  + coalesce(octet_length(nullif(default_value, 'NULL')), 0) AS size" PAGE_COLUMNS
        "  ORDER BY table_id LIMIT $6::bigint / $5 + 1)"
        " UNION ALL SELECT object_id, octet_length(value)" PAGE_TABLE_COMMENTS
        " UNION ALL SELECT table_id, octet_length(value)" PAGE_COLUMN_COMMENTS
        ") parts GROUP BY table_id) totals WHERE total > $6 ORDER BY table_id LIMIT 1",
        PARAMS(PAGE_PARAMS(store, ids, snapshot), param_int(store, COLUMN_SIZE), param_int(store, DETAILS_SIZE_LIMIT)),
        take_int, id);
}

static bool shorten_page(Store *store, ObjectPage *page, IdList *ids, int64_t snapshot, Error *error)
{
    int64_t past_limit = NONE;

    read_first_table_past_limit(store, ids, snapshot, &past_limit);
    if (!store_flush(store, error))
        return false;
    size_t kept = past_limit == NONE ? ids->count : ids_lower_bound(ids->items, ids->count, past_limit);

    kept = MAX_OF(kept, 1);
    if (kept < ids->count) {
        page->next_id = ids->items[kept];
        page->objects.count = ids->count = kept;
    }
    return true;
}

bool store_load_table_details(Store *store, Arena *arena, ObjectPage *page, int64_t snapshot, TableDetails **details,
                              Error *error)
{
    PageLoad load = {.arena = arena};

    *details = ARENA_ARRAY(arena, TableDetails, page->objects.count);
    VECTOR_EACH (object, &page->objects)
        *VECTOR_ADD(arena, &load.ids) = object->id;
    if (load.ids.count == 0)
        return true;
    if (!shorten_page(store, page, &load.ids, snapshot, error))
        return false;
    load.histories = ARENA_ARRAY(arena, TableHistory, load.ids.count);
    store_queue(store, "SELECT " COLUMN_CELLS ", table_id" PAGE_COLUMNS " ORDER BY " COLUMN_ORDER,
                PARAMS(PAGE_PARAMS(store, &load.ids, snapshot)), take_page_column, &load);
    store_queue(store,
                "SELECT begin_snapshot, end_snapshot, NULL, value, object_id" PAGE_TABLE_COMMENTS
                " UNION ALL SELECT begin_snapshot, end_snapshot, column_id, value, table_id" PAGE_COLUMN_COMMENTS,
                PARAMS(PAGE_PARAMS(store, &load.ids, snapshot)), take_page_comment, &load);
    if (!store_flush(store, error))
        return false;
    for (size_t i = 0; i < load.ids.count; i++) {
        TableDetails *table = &(*details)[i];

        table->comment = history_comment_at(&load.histories[i], NONE, snapshot);
        table->columns = history_columns_at(arena, &load.histories[i], snapshot, &table->column_count);
    }
    return true;
}
