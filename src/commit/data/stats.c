/* Widening the bounds of a table, column by column, and deciding which of them are still exact. */
#include "stats.h"

#include <stdlib.h>

#include "tarn/base/text.h"
#include "tarn/commit/rewrite.h"

typedef struct {
    const Column *column;
    bool in_list;
    bool stored; /* it has a row in the catalog */
    bool keep, changed;
    bool hides_values; /* its bounds are NULL although the table has rows */
    Bounds bounds;
} Leaf;

struct StatsEdit {
    VECTOR(Leaf) leaves; /* in the order of a depth-first walk */
};

bool stats_parse_bound(Arena *arena, Type type, const char *text, Value *value)
{
    Error ignored;

    /* Inlined inserts write another text form than files do, and the two get mixed. */
    return text != NULL &&
           (value_parse(arena, type, TEXT_STATS, bytes_of(text), value, &ignored) ||
            value_parse(arena, type, TEXT_DUCKDB, bytes_of(text), value, &ignored)) &&
           !value_is_nan(type, value);
}

ColumnStatsList stats_copy(Arena *arena, const ColumnStatsList *list)
{
    ColumnStatsList copy = {ARENA_ARRAY(arena, ColumnStats, list->count), list->count, list->count};

    for (size_t i = 0; i < list->count; i++) {
        copy.items[i] = list->items[i];
        copy.items[i].min = arena_copy_text(arena, list->items[i].min);
        copy.items[i].max = arena_copy_text(arena, list->items[i].max);
    }
    return copy;
}

static void read_row(Arena *arena, const TableStats *stats, const TableColumnStats *row, Leaf *leaf)
{
    Type type = leaf->column->type;
    Bounds *bounds = &leaf->bounds;

    leaf->stored = true;
    leaf->keep = !row->has_extra;
    bounds->may_have_null = row->contains_null != TRUTH_FALSE;
    bounds->may_have_nan = type_is_float(type) && row->contains_nan != TRUTH_FALSE;
    if (!type_is_ordered(type))
        return;
    if (row->min == NULL && row->max == NULL) {
        leaf->hides_values = stats->record_count > 0;
        return;
    }
    bounds->may_have_value = bounds->has_min = bounds->has_max = true;
    leaf->keep &= stats_parse_bound(arena, type, row->min, &bounds->min) &&
                  stats_parse_bound(arena, type, row->max, &bounds->max);
}

static void add_leaves(Arena *arena, CachedTable *table, const Column *columns, size_t count, bool in_list)
{
    for (const Column *column = columns; column < columns + count; column++) {
        TypeId type = column->type.id;

        if (type_is_nested(column->type)) {
            add_leaves(arena, table, column->children, column->child_count, in_list || type != TYPE_STRUCT);
            continue;
        }
        Leaf *leaf = VECTOR_ADD(arena, &table->edit->leaves);

        *leaf = (Leaf){.column = column, .in_list = in_list};
        /* A row can start only with the table's first data. Variants and geometries need extra statistics. */
        leaf->keep = !table->stats.exists && type != TYPE_VARIANT && type != TYPE_GEOMETRY && type != TYPE_UNKNOWN;
    }
}

typedef struct {
    int64_t column_id;
    Leaf *leaf;
} LeafById;

static int compare_ids(const void *a, const void *b)
{
    int64_t first = ((const LeafById *)a)->column_id;
    int64_t second = ((const LeafById *)b)->column_id;

    return (first > second) - (first < second);
}

static void read_rows(Arena *arena, CachedTable *table)
{
    size_t count = table->edit->leaves.count;
    LeafById *index = ARENA_ARRAY(arena, LeafById, count);

    for (size_t i = 0; i < count; i++)
        index[i] = (LeafById){table->edit->leaves.items[i].column->id, &table->edit->leaves.items[i]};
    qsort(index, count, sizeof *index, compare_ids);
    VECTOR_EACH (row, &table->stats.columns) {
        const LeafById *found =
            bsearch(&(LeafById){.column_id = row->column_id}, index, count, sizeof *index, compare_ids);

        if (found != NULL)
            read_row(arena, &table->stats, row, found->leaf);
    }
}

static StatsEdit *begin_edit(WriterCache *cache, CachedTable *table)
{
    if (table->edit == NULL) {
        table->edit = ARENA_NEW(cache->arena, StatsEdit);
        add_leaves(cache->arena, table, table->table.columns, table->table.column_count, false);
        read_rows(cache->arena, table);
        *VECTOR_ADD(cache->arena, &cache->edited) = table;
    }
    return table->edit;
}

int64_t stats_add_rows(WriterCache *cache, CachedTable *table, int64_t record_count, int64_t size_bytes)
{
    (void)begin_edit(cache, table);
    table->stats.record_count += record_count;
    table->stats.size_bytes += size_bytes;
    table->stats.next_row_id += record_count;
    return table->stats.next_row_id - record_count;
}

static void cover(Leaf *leaf, const Bounds *added, bool exact)
{
    Type type = leaf->column->type;
    Bounds *bounds = &leaf->bounds;

    leaf->changed |= (added->may_have_null && !bounds->may_have_null) || (added->may_have_nan && !bounds->may_have_nan);
    bounds->may_have_null |= added->may_have_null;
    bounds->may_have_nan |= added->may_have_nan;
    if (!leaf->keep || !added->may_have_value || !type_is_ordered(type))
        return;
    if (!added->has_min || !added->has_max || leaf->hides_values) {
        leaf->keep = false;
    } else if (!bounds->may_have_value || value_compare(type, &added->min, &bounds->min) < 0 ||
               value_compare(type, &added->max, &bounds->max) > 0) {
        bounds_widen(type, bounds, added);
        leaf->keep = exact;
        leaf->changed = true;
    }
}

bool stats_would_blank_bounds(const ColumnStats *stats)
{
    return (stats->min == NULL || stats->max == NULL) && (stats->value_count != 0 || stats->null_count == NONE);
}

void stats_cover_file(WriterCache *cache, CachedTable *table, const DataFile *file, const ColumnStats *stats,
                      size_t count)
{
    StatsEdit *edit = begin_edit(cache, table);
    size_t next = 0;

    VECTOR_EACH (leaf, &edit->leaves) {
        const ColumnStats *found = NULL;

        if (!leaf->keep || file->record_count == 0)
            continue;
        /* Statistics usually come in column order, so the search goes on from the last find. */
        for (size_t tried = 0; tried < count && found == NULL; tried++, next = (next + 1) % count)
            found = stats[next].column_id == leaf->column->id ? &stats[next] : NULL;
        Bounds bounds = found == NULL ? bounds_unknown(leaf->column->type)
                                      : bounds_from_stats(cache->arena, leaf->column->type, found,
                                                          leaf->in_list ? NONE : file->record_count, false);

        bounds.may_have_null |= leaf->in_list;
        cover(leaf, &bounds, found != NULL && found->exact);
        if (found != NULL && type_is_ordered(leaf->column->type) && stats_would_blank_bounds(found))
            leaf->keep = false;
    }
}

/* Returns the leaf after the column's last. `value` NULL stands for a NULL or empty parent. */
static Leaf *cover_value(Leaf *leaf, const Column *column, const Value *value)
{
    if (!type_is_nested(column->type)) {
        Bounds bounds = bounds_of_value(column->type, value == NULL ? &(Value){.is_null = true} : value);

        cover(leaf, &bounds, true);
        return leaf + 1;
    }
    size_t count = value == NULL || value->is_null ? 0 : value->nested.count;
    Leaf *next = leaf;

    for (size_t i = 0; i < MAX_OF(count, column->child_count); i++) {
        size_t child = i % column->child_count; // NOLINT(clang-analyzer-core.DivideZero): a nested column has children

        next =
            cover_value(child == 0 ? leaf : next, &column->children[child], i < count ? &value->nested.items[i] : NULL);
    }
    return next;
}

void stats_cover_row(WriterCache *cache, CachedTable *table, const Value *values)
{
    Leaf *leaf = begin_edit(cache, table)->leaves.items;

    for (size_t i = 0; i < table->table.column_count; i++)
        leaf = cover_value(leaf, &table->table.columns[i], &values[i]);
}

static TableColumnStats to_row(Arena *arena, Leaf *leaf)
{
    const Bounds *bounds = &leaf->bounds;
    Type type = leaf->column->type;
    TableColumnStats row = {.column_id = leaf->column->id,
                            .contains_null = bounds->may_have_null ? TRUTH_TRUE : TRUTH_FALSE};

    if (type_is_float(type))
        row.contains_nan = bounds->may_have_nan ? TRUTH_TRUE : TRUTH_FALSE;
    if (leaf->keep && bounds->may_have_value) {
        row.min = bounds_format(arena, type, &bounds->min, false, &leaf->keep);
        row.max = bounds_format(arena, type, &bounds->max, true, &leaf->keep);
        leaf->keep &= row.min != NULL && row.max != NULL;
    }
    return row;
}

StatsChanges stats_end_edit(WriterCache *cache, CachedTable *table)
{
    Arena *arena = arena_new();
    StatsChanges changes = {0};

    table->stats.exists = true;
    table->stats.columns = (__typeof__(table->stats.columns)){0};
    VECTOR_EACH (leaf, &table->edit->leaves) {
        TableColumnStats row = to_row(arena, leaf);
        RowChange kind = !leaf->keep ? ROW_DELETE : leaf->stored ? ROW_UPDATE : ROW_INSERT;

        if (leaf->keep)
            *VECTOR_ADD(arena, &table->stats.columns) = row;
        if (leaf->keep ? !leaf->stored || leaf->changed : leaf->stored)
            *VECTOR_ADD(cache->arena, &changes) = (StatsChange){row, kind};
    }
    arena_free(table->stats_arena);
    table->stats_arena = arena;
    table->edit = NULL;
    return changes;
}

void stats_write(WriterCache *cache, CachedTable *table)
{
    if (table->edit == NULL)
        return;
    /* `exists` must still say whether the catalog has the table's row. */
    db_put_table_stats(cache->db, table->table.id, &table->stats);
    StatsChanges changes = stats_end_edit(cache, table);

    VECTOR_EACH (change, &changes)
        db_put_column_stats(cache->db, table->table.id, &change->row, change->kind);
}
