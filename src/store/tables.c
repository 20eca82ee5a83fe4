/* Loading every definition that a table has had, and the columns and comments of a page of tables. */
#include "connection.h"
#include "tarn/store/list.h"

/* What take_column reads, and the order that a history needs. */
#define COLUMN_CELLS                                                                                                   \
    "begin_snapshot, end_snapshot, parent_column, column_order, column_id, coalesce(column_name, ''),"                 \
    " coalesce(column_type, ''), nulls_allowed, initial_default, default_value, default_value_type = 'expression'"
#define COLUMN_ORDER "parent_column NULLS FIRST, column_order, begin_snapshot"

/* The details of a page count as their texts, and COLUMN_SIZE more for each column or field. */
#define DETAILS_SIZE_LIMIT (INT64_C(16) << 20)
#define COLUMN_SIZE 256

typedef struct {
    Arena *arena;
    TableHistory *history;
    VECTOR(bool) path_is_relative; /* of each version, until its schema is known */
} TableLoad;

static bool take_version(void *context, const Row *row, Error *error)
{
    TableLoad *load = context;

    (void)error;
    *VECTOR_ADD(load->arena, &load->history->versions) = (TableVersion){
        .life = row_lifetime(row, 0),
        .schema.id = row_int(row, 2),
        .name = row_text(load->arena, row, 3),
        .path = row_text(load->arena, row, 4),
    };
    *VECTOR_ADD(load->arena, &load->path_is_relative) = row_bool(row, 5);
    load->history->uuid = row_text(load->arena, row, 6);
    return true;
}

static bool take_column(void *context, const Row *row, Error *error)
{
    TableLoad *load = context;
    ColumnVersion *version = VECTOR_ADD(load->arena, &load->history->columns);
    Column *column = &version->column;

    (void)error;
    version->life = row_lifetime(row, 0);
    version->parent = row_int(row, 2);
    version->order = row_int(row, 3);
    column->id = row_int(row, 4);
    column->name = row_text(load->arena, row, 5);
    column->type_name = row_text(load->arena, row, 6);
    column->type = type_from_catalog(column->type_name);
    /* DuckDB marks a struct field added by ALTER as NOT NULL although it holds NULLs, and enforces that for none. */
    column->nullable = row_truth(row, 7) != TRUTH_FALSE || version->parent != NONE;
    column->initial_default = row_text(load->arena, row, 8);
    column->default_value = row_text(load->arena, row, 9);
    if (text_equal(column->default_value, "NULL"))
        column->default_value = NULL;
    column->default_is_expression = column->default_value != NULL && row_bool(row, 10);
    return true;
}

static bool take_comment(void *context, const Row *row, Error *error)
{
    TableLoad *load = context;

    (void)error;
    *VECTOR_ADD(load->arena, &load->history->comments) =
        (Comment){row_lifetime(row, 0), row_int(row, 2), row_text(load->arena, row, 3)};
    return true;
}

static bool take_partitioning(void *context, const Row *row, Error *error)
{
    TableLoad *load = context;

    (void)error;
    *VECTOR_ADD(load->arena, &load->history->partitionings) =
        (PartitionSpec){.id = row_int(row, 0), .life = row_lifetime(row, 1)};
    return true;
}

static bool take_partition_key(void *context, const Row *row, Error *error)
{
    TableLoad *load = context;

    (void)error;
    VECTOR_EACH (spec, &load->history->partitionings) {
        /* A key that is out of place would pair files' values with the wrong column. */
        if (spec->id == row_int(row, 0) && (int64_t)spec->keys.count == row_int(row, 1))
            *VECTOR_ADD(load->arena, &spec->keys) =
                (PartitionKey){row_int(row, 2), transform_from_catalog(row_text(load->arena, row, 3))};
    }
    return true;
}

static bool take_sorting(void *context, const Row *row, Error *error)
{
    TableLoad *load = context;

    (void)error;
    *VECTOR_ADD(load->arena, &load->history->sortings) =
        (SortSpec){.id = row_int(row, 0), .life = row_lifetime(row, 1)};
    return true;
}

static bool take_sort_key(void *context, const Row *row, Error *error)
{
    TableLoad *load = context;

    (void)error;
    VECTOR_EACH (spec, &load->history->sortings) {
        if (spec->id == row_int(row, 0))
            *VECTOR_ADD(load->arena, &spec->keys) =
                (SortKey){row_text(load->arena, row, 1), row_text(load->arena, row, 2), row_text(load->arena, row, 3),
                          row_text(load->arena, row, 4)};
    }
    return true;
}

static const struct {
    const char *sql;
    RowHandler *handler;
} PARTS[] = {
    {"SELECT begin_snapshot, end_snapshot, schema_id, coalesce(table_name, ''), path, path_is_relative, "
     "table_uuid::text"
     " FROM ducklake_table WHERE table_id = $1 ORDER BY begin_snapshot",
     take_version},
    {"SELECT " COLUMN_CELLS " FROM ducklake_column WHERE table_id = $1 ORDER BY " COLUMN_ORDER, take_column},
    {"SELECT begin_snapshot, end_snapshot, NULL, value FROM ducklake_tag WHERE object_id = $1 AND key = 'comment'"
     " UNION ALL SELECT begin_snapshot, end_snapshot, column_id, value FROM ducklake_column_tag"
     " WHERE table_id = $1 AND key = 'comment'",
     take_comment},
    {"SELECT partition_id, begin_snapshot, end_snapshot FROM ducklake_partition_info WHERE table_id = $1",
     take_partitioning},
    {"SELECT partition_id, partition_key_index, column_id, coalesce(transform, '') FROM ducklake_partition_column"
     " WHERE table_id = $1 ORDER BY partition_key_index",
     take_partition_key},
    {"SELECT sort_id, begin_snapshot, end_snapshot FROM ducklake_sort_info WHERE table_id = $1", take_sorting},
    {"SELECT sort_id, expression, dialect, sort_direction, null_order FROM ducklake_sort_expression"
     " WHERE table_id = $1 ORDER BY sort_key_index",
     take_sort_key},
};

bool store_load_table(Store *store, Arena *arena, int64_t table_id, TableHistory *history, Error *error)
{
    TableLoad load = {.arena = arena, .history = history};

    *history = (TableHistory){.id = table_id};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        store_queue(store, PARTS[i].sql, PARAMS(param_int(store, table_id)), PARTS[i].handler, &load);
    if (!store_flush(store, error))
        return false;
    for (size_t i = 0; i < load.path_is_relative.count; i++) {
        TableVersion *version = &history->versions.items[i];

        if (i > 0 && version[-1].schema.id == version->schema.id)
            version->schema = version[-1].schema;
        else if (!store_load_schema(store, arena, version->schema.id, &version->schema, error))
            return false;
        version->text = name_join(arena, &version->schema.name, version->name);
        version->path = path_resolve(arena, version->schema.path, version->path, load.path_is_relative.items[i]);
    }
    return true;
}

/* ---- A page of tables ---- */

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
static TableLoad table_of_row(const PageLoad *load, const Row *row)
{
    size_t position = ids_lower_bound(load->ids.items, load->ids.count, row_int(row, row->count - 1));

    return (TableLoad){.arena = load->arena, .history = &load->histories[position]};
}

static bool take_page_column(void *context, const Row *row, Error *error)
{
    TableLoad load = table_of_row(context, row);

    return take_column(&load, row, error);
}

static bool take_page_comment(void *context, const Row *row, Error *error)
{
    TableLoad load = table_of_row(context, row);

    return take_comment(&load, row, error);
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
