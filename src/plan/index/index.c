/* Building an index, or a newer one from the parts of an older. */
#include "index.h"

/* Each refresh adds a chunk of inlined rows. Once most are tiny, one new read replaces them all. */
#define SHORT_CHAIN 64
#define ROWS_PER_CHUNK 32

Definition *definition_load(IndexLoad *load, int64_t table_id, Error *error)
{
    Definition *definition = shared_new_with_arena(load->account, sizeof(Definition));

    definition->as_of = load->head.id;
    if (!db_load_table(load->db, definition->shared.arena, table_id, &definition->history, error)) {
        shared_release(definition);
        return NULL;
    }
    shared_charge_arena(definition);
    return definition;
}

static Shared *let_go_of_index(Shared *self)
{
    TableIndex *index = (TableIndex *)self;

    list_release(&index->files);
    VECTOR_EACH (column, &index->columns)
        list_release(&column->bounds);
    shared_release(index->definition);
    shared_release(index->deletes);
    shared_release(index->mappings);
    return (Shared *)index->inlined;
}

static TableIndex *index_copy(IndexLoad *load, Definition *definition, const TableIndex *base)
{
    TableIndex *index = shared_new_with_arena(load->account, sizeof(TableIndex));
    Arena *arena = index->shared.arena;

    index->shared.let_go = let_go_of_index;
    index->as_of = load->head;
    index->definition = shared_hold(definition);
    if (base == NULL)
        return index;
    index->load_sequence = base->load_sequence;
    index->deletes = shared_hold(base->deletes);
    index->mappings = shared_hold(base->mappings);
    index->inlined = shared_hold(base->inlined);
    list_share(arena, &index->files, &base->files);
    VECTOR_EACH (column, &base->columns) {
        IndexColumn *copy = VECTOR_ADD(arena, &index->columns);

        *copy = (IndexColumn){.id = column->id, .type = column->type};
        list_share(arena, &copy->bounds, &column->bounds);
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

bool index_check_room(IndexLoad *load, Error *error)
{
    load->out_of_room = load->has_room != NULL && !load->has_room(load->context);
    return !load->out_of_room || error_set(error, ERROR_UNAVAILABLE, "the table does not fit the cache");
}

static bool load_deletes(IndexLoad *load, TableIndex *index, Error *error)
{
    DeleteSet *deletes = shared_new_with_arena(load->account, sizeof(DeleteSet));

    shared_release(index->deletes);
    index->deletes = deletes;
    bool loaded = db_load_deletes(load->db, deletes->shared.arena, index->definition->history.id, NULL, &deletes->files,
                                  &deletes->positions, error);

    shared_charge_arena(deletes);
    return loaded;
}

static Shared *let_go_of_chunk(Shared *self)
{
    InlinedChunk *chunk = (InlinedChunk *)self;

    shared_release(chunk->definition);
    return (Shared *)chunk->older;
}

static bool load_chunk(IndexLoad *load, TableIndex *index, const InlinedTable *table, int64_t after, Error *error)
{
    InlinedChunk *chunk = shared_new_with_arena(load->account, sizeof(InlinedChunk));
    Arena *arena = chunk->shared.arena;

    chunk->shared.let_go = let_go_of_chunk;
    chunk->definition = shared_hold(index->definition);
    chunk->columns = history_inlined_columns(arena, &index->definition->history, table, &chunk->column_count);
    db_read_inlined_rows(load->db, arena, table, chunk->columns, chunk->column_count, after, &chunk->rows);
    bool loaded = db_flush(load->db, error);

    if (!loaded || chunk->rows.count == 0) {
        shared_release(chunk);
        return loaded;
    }
    shared_charge_arena(chunk);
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
        shared_release(index->inlined);
        index->inlined = NULL;
    }
    /* Inlined tables come and go without a trace in changes_made, so their list is never cached. */
    db_read_inlined_tables(load->db, index->shared.arena, index->definition->history.id, &tables);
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
            *VECTOR_ADD(index->shared.arena, &index->columns) =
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
        shared_release(index);
        return NULL;
    }
    shared_charge_arena(index);
    return index;
}

TableIndex *index_keep_columns(const TableIndex *base, const ColumnList *wanted)
{
    TableIndex *index =
        index_copy(&(IndexLoad){.account = base->shared.account, .head = base->as_of}, base->definition, base);
    size_t kept = 0;

    VECTOR_EACH (column, &index->columns) {
        bool is_wanted = false;

        VECTOR_EACH (other, wanted)
            is_wanted |= index_column(base, *other) == &base->columns.items[column - index->columns.items];
        if (is_wanted)
            index->columns.items[kept++] = *column;
        else
            list_release(&column->bounds);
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

TableIndex *index_refresh(IndexLoad *load, Definition *definition, const TableIndex *base, unsigned stale, Error *error)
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

TableIndex *index_load_frame(IndexLoad *load, Definition *definition, Error *error)
{
    TableIndex *index = index_copy(load, definition, NULL);

    return finish(index, load_deletes(load, index, error) && load_inlined(load, index, NONE, error));
}

TableIndex *index_load_window(IndexLoad *load, const TableIndex *frame, IdRange ids, Error *error)
{
    TableIndex *index = index_copy(load, frame->definition, frame);

    return finish(index, index_add_files_with_bounds(load, index, ids, error));
}
