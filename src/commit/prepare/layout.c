/* Deriving and comparing layouts. */
#include "layout.h"

#include "tarn/base/text.h"

bool layout_columns_changed(const TableHistory *history, int64_t after, int64_t through)
{
    VECTOR_EACH (version, &history->columns) {
        Lifetime life = version->life;

        if ((life.begin > after && life.begin <= through) ||
            (life.end > after && life.end <= through && life.end != FOREVER))
            return true;
    }
    return false;
}

/* The count at the base matters only if the table has done nothing since but gain columns at its end. */
static size_t count_base_columns(const Table *table, int64_t base)
{
    if (!layout_columns_changed(table->history, base, FOREVER))
        return table->column_count;
    Arena *scratch = arena_new();
    size_t count;
    const Column *columns = history_columns_at(scratch, table->history, base, &count);
    bool is_prefix = count < table->column_count && columns_same_layout(columns, count, table->columns, count);

    arena_free(scratch);
    return is_prefix ? count : table->column_count;
}

static const PartitionSpec *find_partitioning(const TableHistory *history, int64_t snapshot)
{
    const PartitionSpec *found = NULL;

    VECTOR_EACH (spec, &history->partitionings) {
        if (lifetime_holds(spec->life, snapshot) && spec->keys.count > 0)
            found = spec;
    }
    return found;
}

TableLayout layout_of(const Table *table, int64_t base, int64_t head)
{
    TableLayout layout = {table, table->column_count, table->partitioning};

    if (base == NONE || history_version_at(table->history, base) == NULL)
        return layout;
    layout.base_column_count = count_base_columns(table, base);
    /* A writer knows the partitioning that its own commit sets. */
    if (table->partitioning == NULL || table->partitioning->life.begin <= head)
        layout.partitioning = find_partitioning(table->history, base);
    return layout;
}

static bool columns_equal(const Column *a, size_t a_count, const Column *b, size_t b_count)
{
    for (size_t i = 0; i < a_count && a_count == b_count; i++) {
        if (a[i].id != b[i].id || !text_equal(a[i].name, b[i].name) || !type_equal(a[i].type, b[i].type) ||
            !text_equal(a[i].type_name, b[i].type_name) || a[i].nullable != b[i].nullable ||
            !text_equal(a[i].initial_default, b[i].initial_default) ||
            !text_equal(a[i].default_value, b[i].default_value) ||
            a[i].default_is_expression != b[i].default_is_expression ||
            !columns_equal(a[i].children, a[i].child_count, b[i].children, b[i].child_count))
            return false;
    }
    return a_count == b_count;
}

/* A file may name any partitioning that the table has had. */
static bool partitionings_equal(const TableHistory *a, const TableHistory *b)
{
    VECTOR_EACH (spec, &a->partitionings) {
        const PartitionSpec *other = history_partitioning(b, spec->id);

        if (other == NULL || !partition_keys_equal(spec, other))
            return false;
    }
    return a->partitionings.count == b->partitionings.count;
}

static int64_t partitioning_id(const TableLayout *layout)
{
    return layout->partitioning == NULL ? NONE : layout->partitioning->id;
}

bool layouts_equal(const TableLayout *a, const TableLayout *b)
{
    const Table *first = a->table;
    const Table *second = b->table;

    if (a->base_column_count != b->base_column_count || partitioning_id(a) != partitioning_id(b))
        return false;
    /* The name counts, because errors quote it. */
    return first == second ||
           (text_equal(first->version->text, second->version->text) &&
            columns_equal(first->columns, first->column_count, second->columns, second->column_count) &&
            partitionings_equal(first->history, second->history));
}
