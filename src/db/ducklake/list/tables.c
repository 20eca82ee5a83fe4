/* The columns and comments of a page of tables. */
#include "db/ducklake/tables.h"
#include "page.h"

#define PAGE_COLUMNS " FROM ducklake_column WHERE " LIVE_IN_PAGE("table_id")
#define PAGE_TABLE_COMMENTS " FROM ducklake_tag WHERE key = 'comment' AND " LIVE_IN_PAGE("object_id")
#define PAGE_COLUMN_COMMENTS " FROM ducklake_column_tag WHERE key = 'comment' AND " LIVE_IN_PAGE("table_id")

/* clang-format off */
/* It measures no more columns than are sure to pass the limit. */
#define TABLE_SIZES \
    "(SELECT table_id, " ITEM_SIZE " + " SIZE_OF("column_name") " + " SIZE_OF("column_type") \
    "  + " SIZE_OF("initial_default") " + " SIZE_OF("nullif(default_value, 'NULL')") PAGE_COLUMNS \
    "  ORDER BY table_id LIMIT $5::bigint / " ITEM_SIZE " + 1)" \
    " UNION ALL SELECT object_id, " SIZE_OF("value") PAGE_TABLE_COMMENTS \
    " UNION ALL SELECT table_id, " SIZE_OF("value") PAGE_COLUMN_COMMENTS
/* clang-format on */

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

bool db_load_table_details(DbConnection *db, Arena *arena, ObjectPage *page, int64_t snapshot, TableDetails **details,
                           Error *error)
{
    PageLoad load = {.arena = arena};

    *details = ARENA_ARRAY(arena, TableDetails, page->objects.count);
    if (!page_fit_to_limit(db, arena, TABLE_SIZES, snapshot, page, &load.ids, error))
        return false;
    if (load.ids.count == 0)
        return true;
    load.histories = ARENA_ARRAY(arena, TableHistory, load.ids.count);
    db_queue(db, "SELECT " COLUMN_CELLS ", table_id" PAGE_COLUMNS " ORDER BY " COLUMN_ORDER,
             PARAMS(PAGE_PARAMS(db, &load.ids), param_int(db, snapshot)), take_page_column, &load);
    db_queue(db,
             "SELECT begin_snapshot, end_snapshot, NULL, value, object_id" PAGE_TABLE_COMMENTS
             " UNION ALL SELECT begin_snapshot, end_snapshot, column_id, value, table_id" PAGE_COLUMN_COMMENTS,
             PARAMS(PAGE_PARAMS(db, &load.ids), param_int(db, snapshot)), take_page_comment, &load);
    if (!db_flush(db, error))
        return false;
    for (size_t i = 0; i < load.ids.count; i++) {
        TableDetails *table = &(*details)[i];

        table->comment = history_comment_at(&load.histories[i], NONE, snapshot);
        table->columns = history_columns_at(arena, &load.histories[i], snapshot, &table->column_count);
    }
    return true;
}
