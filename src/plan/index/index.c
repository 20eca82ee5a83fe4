/* Building an index, or a newer one from the parts of an older. */
#include "index.h"

/* Each refresh adds a chunk of inlined rows. Once most are tiny, one new read replaces them all. */
#define SHORT_CHAIN 64
#define ROWS_PER_CHUNK 32

CachedDefinition *definition_load(IndexLoad *load, int64_t table_id, Error *error)
{
    CachedDefinition *definition = refcount_new_with_arena(load->bytes_used, sizeof(CachedDefinition));

    definition->as_of = load->head.id;
    if (!db_load_table(load->db, definition->counted.arena, table_id, &definition->history, error)) {
        refcount_release(definition);
        return NULL;
    }
    refcount_charge_arena(definition);
    return definition;
}

static RefCounted *release_index_parts(RefCounted *self)
{
    TableIndex *index = (TableIndex *)self;

    segment_list_release(&index->files);
    VECTOR_EACH (column, &index->columns)
        segment_list_release(&column->bounds);
    refcount_release(index->definition);
    refcount_release(index->deletes);
    refcount_release(index->mappings);
    return (RefCounted *)index->inlined;
}

static TableIndex *index_copy(IndexLoad *load, CachedDefinition *definition, const TableIndex *base)
{
    TableIndex *index = refcount_new_with_arena(load->bytes_used, sizeof(TableIndex));
    Arena *arena = index->counted.arena;

    index->counted.release_parts = release_index_parts;
    index->as_of = load->head;
    index->definition = refcount_hold(definition);
    if (base == NULL)
        return index;
    index->load_sequence = base->load_sequence;
    index->deletes = refcount_hold(base->deletes);
    index->mappings = refcount_hold(base->mappings);
    index->inlined = refcount_hold(base->inlined);
    segment_list_share(arena, &index->files, &base->files);
    VECTOR_EACH (column, &base->columns) {
        IndexColumn *copy = VECTOR_ADD(arena, &index->columns);

        *copy = (IndexColumn){.id = column->id, .type = column->type};
        segment_list_share(arena, &copy->bounds, &column->bounds);
    }
    return index;
}

const IndexColumn *index_column(const TableIndex *index, const Column *column)
{
    VECTOR_EACH (loaded, &index->columns) {
        if (loaded->id == column->id && type_equal(loaded->type, column->type))
            return loaded;
    }
    return NULL;
}

bool index_has_columns(const TableIndex *index, const ColumnList *columns)
{
    VECTOR_EACH (column, columns) {
        if (index_column(index, *column) == NULL)
            return false;
    }
    return true;
}

bool index_check_budget(IndexLoad *load, Error *error)
{
    load->over_budget = load->fits_budget != NULL && !load->fits_budget(load->context);
    return !load->over_budget || error_set(error, ERROR_UNAVAILABLE, "the table does not fit the cache");
}

static bool load_deletes(IndexLoad *load, TableIndex *index, Error *error)
{
    DeleteSet *deletes = refcount_new_with_arena(load->bytes_used, sizeof(DeleteSet));

    refcount_release(index->deletes);
    index->deletes = deletes;
    bool loaded = db_load_deletes(load->db, deletes->counted.arena, index->definition->history.id, NULL,
                                  &deletes->files, &deletes->positions, error);

    refcount_charge_arena(deletes);
    return loaded;
}

static RefCounted *release_chunk_parts(RefCounted *self)
{
    InlinedChunk *chunk = (InlinedChunk *)self;

    refcount_release(chunk->definition);
    return (RefCounted *)chunk->older;
}

static bool load_chunk(IndexLoad *load, TableIndex *index, const InlinedTable *table, int64_t after, Error *error)
{
    InlinedChunk *chunk = refcount_new_with_arena(load->bytes_used, sizeof(InlinedChunk));
    Arena *arena = chunk->counted.arena;

    chunk->counted.release_parts = release_chunk_parts;
    chunk->definition = refcount_hold(index->definition);
    chunk->columns = history_inlined_columns(arena, &index->definition->history, table, &chunk->column_count);
    db_read_inlined_rows(load->db, arena, table, chunk->columns, chunk->column_count, after, &chunk->rows);
    bool loaded = db_flush(load->db, error);

    if (!loaded || chunk->rows.count == 0) {
        refcount_release(chunk);
        return loaded;
    }
    refcount_charge_arena(chunk);
    chunk->older = index->inlined;
    chunk->chain_length = 1 + (chunk->older == NULL ? 0 : chunk->older->chain_length);
    chunk->chain_rows = chunk->rows.count + (chunk->older == NULL ? 0 : chunk->older->chain_rows);
    index->inlined = chunk;
    return true;
}

/* Adds the rows inserted after a snapshot. With NONE, replaces all rows. */
static bool load_inlined(IndexLoad *load, TableIndex *index, int64_t after, Error *error)
{
    const InlinedChunk *newest = index->inlined;
    InlinedTables tables = {0};

    if (newest != NULL && newest->chain_length > MAX_OF(SHORT_CHAIN, newest->chain_rows / ROWS_PER_CHUNK))
        after = NONE;
    if (after == NONE) {
        refcount_release(index->inlined);
        index->inlined = NULL;
    }
    /* Inlined tables come and go without a trace in changes_made, so their list is never cached. */
    db_read_inlined_tables(load->db, index->counted.arena, index->definition->history.id, &tables);
    if (!db_flush(load->db, error))
        return false;
    VECTOR_EACH (table, &tables) {
        if (!load_chunk(load, index, table, after, error))
            return false;
    }
    return true;
}

void index_want_columns(const IndexLoad *load, TableIndex *index)
{
    VECTOR_EACH (column, load->wanted) {
        if (index_column(index, *column) == NULL)
            *VECTOR_ADD(index->counted.arena, &index->columns) =
                (IndexColumn){(*column)->id, (*column)->type, {.holds_bounds = true}};
    }
}

bool index_add_files_with_bounds(IndexLoad *load, TableIndex *index, IdRange ids, Error *error)
{
    index_want_columns(load, index);
    return (ids.first > ids.last || index_add_files(load, index, ids, error)) && index_fill_bounds(load, index, error);
}

static TableIndex *finish(TableIndex *index, bool loaded)
{
    if (!loaded) {
        refcount_release(index);
        return NULL;
    }
    refcount_charge_arena(index);
    return index;
}

TableIndex *index_keep_columns(const TableIndex *base, const ColumnList *wanted)
{
    TableIndex *index =
        index_copy(&(IndexLoad){.bytes_used = base->counted.bytes_used, .head = base->as_of}, base->definition, base);
    size_t kept = 0;

    VECTOR_EACH (column, &index->columns) {
        bool is_wanted = false;

        VECTOR_EACH (other, wanted)
            is_wanted |= index_column(base, *other) == &base->columns.items[column - index->columns.items];
        if (is_wanted)
            index->columns.items[kept++] = *column;
        else
            segment_list_release(&column->bounds);
    }
    index->columns.count = kept;
    return finish(index, true);
}

static bool is_mostly_removed(const TableIndex *index)
{
    FileSummary all = EMPTY_FILE_SUMMARY;

    for (size_t i = 0; i < index->files.segments.count; i++)
        file_summary_widen(&all, &index_segment(index, i)->summary);
    return all.removed_count > SEGMENT_CAPACITY && all.removed_count > all.count / 2;
}

TableIndex *index_refresh(IndexLoad *load, CachedDefinition *definition, const TableIndex *base, unsigned stale,
                          Error *error)
{
    if (base == NULL || (stale & STALE_EVERYTHING) != 0 || ((stale & STALE_HISTORY) != 0 && is_mostly_removed(base))) {
        TableIndex *index = index_copy(load, definition, NULL);

        return finish(index, load_deletes(load, index, error) && load_inlined(load, index, NONE, error) &&
                                 index_add_all_files(load, index, error));
    }
    TableIndex *index = index_copy(load, definition, base);
    bool rewritten = (stale & (STALE_DELETES | STALE_HISTORY)) != 0;
    /* Whoever adds a file, even backdated by a flush or merge, takes its id from next_file_id. */
    IdRange added = {base->as_of.next_file_id, load->head.next_file_id - 1};
    bool loaded = true;

    if (rewritten)
        loaded = index_update_lifetimes(load, index, base->as_of.id, (stale & STALE_HISTORY) != 0, error) &&
                 load_deletes(load, index, error);
    if (loaded && (rewritten || (stale & STALE_ROWS) != 0))
        loaded = load_inlined(load, index, rewritten ? NONE : base->as_of.id, error);
    if (!rewritten && (stale & STALE_FILES) == 0)
        added.last = NONE;
    return finish(index, loaded && index_add_files_with_bounds(load, index, added, error));
}

TableIndex *index_load_without_files(IndexLoad *load, CachedDefinition *definition, Error *error)
{
    TableIndex *index = index_copy(load, definition, NULL);

    return finish(index, load_deletes(load, index, error) && load_inlined(load, index, NONE, error));
}

TableIndex *index_load_window(IndexLoad *load, const TableIndex *without_files, IdRange ids, Error *error)
{
    TableIndex *index = index_copy(load, without_files->definition, without_files);

    return finish(index, index_add_files_with_bounds(load, index, ids, error));
}
