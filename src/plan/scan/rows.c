/* Walking a scan's inlined rows, each brought to the schema of the plan's snapshot. */
#include "scan.h"

#define ROWS_PER_STEP 2048

struct RowCursor {
    VECTOR(const InlinedChunk *) chunks; /* those still to read; the last is the oldest */
    const InlinedChunk *chunk;
    size_t position;
    int effort; /* since the last pause */
    bool same_layout;
    const Column **sources; /* for each of the table's columns, the chunk's column or NULL */
    Value *evolved, *values;
    ColumnFacts *facts;
};

static void open_cursor(Scan *scan)
{
    RowCursor *cursor = ARENA_NEW(scan->arena, RowCursor);

    scan->rows = cursor;
    for (const InlinedChunk *chunk = scan->index->inlined; chunk != NULL; chunk = chunk->older)
        *VECTOR_ADD(scan->arena, &cursor->chunks) = chunk;
    if (cursor->chunks.count == 0)
        return;
    cursor->sources = ARENA_ARRAY(scan->arena, const Column *, scan->info.table.column_count);
    cursor->evolved = ARENA_ARRAY(scan->arena, Value, scan->info.table.column_count);
    cursor->values = ARENA_ARRAY(scan->arena, Value, scan->info.columns.count);
    cursor->facts = ARENA_ARRAY(scan->arena, ColumnFacts, scan->filter.columns.count);
}

static void enter_next_chunk(Scan *scan)
{
    RowCursor *cursor = scan->rows;
    const Table *table = &scan->info.table;
    const InlinedChunk *chunk = cursor->chunks.items[--cursor->chunks.count];

    cursor->chunk = chunk;
    cursor->position = 0;
    cursor->same_layout = columns_same_layout(chunk->columns, chunk->column_count, table->columns, table->column_count);
    for (size_t i = 0; !cursor->same_layout && i < table->column_count; i++)
        cursor->sources[i] = column_find_id(chunk->columns, chunk->column_count, table->columns[i].id);
}

static const Value *evolve(Scan *scan, const InlinedRow *row, Error *error)
{
    RowCursor *cursor = scan->rows;
    const Table *table = &scan->info.table;

    if (cursor->same_layout)
        return row->values;
    Arena *arena = scan_begin_step(scan);

    for (size_t i = 0; i < table->column_count; i++) {
        const Column *source = cursor->sources[i];

        if (!value_evolve(arena, source, source == NULL ? NULL : &row->values[source - cursor->chunk->columns],
                          &table->columns[i], &cursor->evolved[i], error)) {
            error_fill(error, ERROR_UNSUPPORTED, "cannot read column %s of inlined row %" PRId64 " of table %s: %s",
                       table->columns[i].name, row->row_id, table->version->text, error->message);
            return NULL;
        }
    }
    return cursor->evolved;
}

/* The value of a column or struct field, or NULL if it is not among `columns`. A NULL struct has NULL fields. */
static const Value *find_field(const Column *columns, size_t count, const Value *values, const Column *wanted)
{
    static const Value ABSENT = {.is_null = true};

    for (size_t i = 0; i < count; i++) {
        const Value *value = values == NULL ? &ABSENT : &values[i];

        if (&columns[i] == wanted)
            return value;
        if (columns[i].type.id != TYPE_STRUCT)
            continue;
        value = find_field(columns[i].children, columns[i].child_count, value->is_null ? NULL : value->nested.items,
                           wanted);
        if (value != NULL)
            return value;
    }
    return NULL;
}

static bool may_match(Scan *scan, const Value *values)
{
    const Table *table = &scan->info.table;

    for (size_t i = 0; i < scan->filter.columns.count; i++) {
        const Column *column = scan->filter.columns.items[i];
        const Value *value = find_field(table->columns, table->column_count, values, column);

        scan->rows->facts[i].bounds =
            value == NULL ? bounds_unknown(column->type) : bounds_of_value(column->type, value);
    }
    return filter_may_match(&scan->filter, scan->rows->facts);
}

ScanStep scan_next_row(Scan *scan, InlinedRow *row, Error *error)
{
    if (scan->rows == NULL)
        open_cursor(scan);
    RowCursor *cursor = scan->rows;

    for (int most = scan_effort_per_step(scan, ROWS_PER_STEP); cursor->effort++ < most;) {
        if (cursor->chunk == NULL || cursor->position == cursor->chunk->rows.count) {
            if (cursor->chunks.count == 0)
                return STEP_END;
            enter_next_chunk(scan);
        }
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no chunk is empty
        *row = cursor->chunk->rows.items[cursor->position++];
        if (row->life.begin > scan->snapshot || row->life.end <= scan->since ||
            (row->life.begin < scan->request->first_row_snapshot && row->life.end == FOREVER))
            continue;
        const Value *values = evolve(scan, row, error);

        if (values == NULL)
            return STEP_FAILED;
        if (!may_match(scan, values))
            continue;
        for (size_t i = 0; i < scan->info.columns.count; i++)
            cursor->values[i] = values[scan->info.columns.items[i] - scan->info.table.columns];
        row->values = cursor->values;
        return STEP_ITEM;
    }
    cursor->effort = 0;
    return STEP_PAUSE;
}

void scan_rewind_rows(Scan *scan)
{
    scan->rows = NULL;
}
