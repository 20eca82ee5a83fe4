#include "paths.h"

/* Half of what a bigint holds, which leaves room for what flushes, restores and other writers add. */
#define TOTAL_LIMIT (INT64_C(1) << 62)

bool append_bind(Draft *draft, const Operation *operation, Append *append, Error *error)
{
    *append = (Append){.operation = operation, .is_rows = operation->kind == OP_INSERT_ROWS};
    return draft_find_table(draft, operation, &append->table, error) &&
           (append->is_rows ? rows_bind : files_bind)(draft, operation, append, error);
}

/* Within a commit's limits these cannot overflow. */
typedef struct {
    UInt128 records, bytes;
} Totals;

static void add_totals(const Append *append, Totals *totals)
{
    totals->records += append->rows.count;
    VECTOR_EACH (added, &append->files) {
        totals->records += (UInt128)added->file.record_count;
        totals->bytes += (UInt128)added->file.size_bytes;
    }
}

static bool fits(const TableStats *stats, Totals added)
{
    return (UInt128)MAX_OF(MAX_OF(stats->record_count, stats->next_row_id), 0) + added.records <= TOTAL_LIMIT &&
           (added.bytes == 0 || (UInt128)MAX_OF(stats->size_bytes, 0) + added.bytes <= TOTAL_LIMIT);
}

bool append_check_totals(const Append *appends, size_t count, Error *error)
{
    Totals of_commit = {0};

    for (size_t i = 0; i < count; i++) {
        const WorkTable *table = appends[i].table;
        Totals of_table = {0};

        add_totals(&appends[i], &of_commit);
        if (fits(&table->stats, of_commit))
            continue;
        for (size_t j = 0; j <= i; j++) {
            if (appends[j].table == table)
                add_totals(&appends[j], &of_table);
        }
        if (!fits(&table->stats, of_table))
            return error_set(error, ERROR_TOO_LARGE,
                             "the files of table %s would add up to more than the limit of 2^62 records or bytes",
                             table->table.version->text);
    }
    return true;
}

static void apply_files(Draft *draft, Append *append)
{
    WorkTable *table = append->table;
    int64_t record_count = 0;

    if (append->files.count > 0) {
        draft_log(draft, CHANGE_INSERTED_INTO_TABLE, table->table.id);
        writer_member_int(&draft->result, "first_file_id", draft->next.next_file_id);
    }
    VECTOR_EACH (added, &append->files) {
        DataFile *file = &added->file;

        file->id = draft->next.next_file_id++;
        file->life = (Lifetime){draft->next.id, FOREVER};
        /* A sorted merge by DuckDB shuffles the ids of files whose ranges touch, which would hide a repeated import. */
        int64_t gap = table->table.sorting != NULL && file->mapping_id != NONE;

        table->stats.next_row_id += gap;
        file->row_id_start = stats_add_rows(draft->workspace, table, file->record_count, file->size_bytes);
        table->stats.next_row_id += gap;
        /* DuckDB's merge numbers the rows anew if the files' ranges of ids seem to follow one another. */
        if (added->has_row_ids)
            file->row_id_start = NONE;
        else if (file->record_count > 0)
            store_add_registration(draft->store, table->table.id, file, added->digest);
        if (added->second_path != NULL) {
            file->path = added->second_path;
            file->path_is_relative = true;
        }
        record_count += file->record_count;
        stats_cover_file(draft->workspace, table, file, added->stats.items, added->stats.count);
        store_add_file(draft->store, table->table.id, file, added->stats.items, added->stats.count);
    }
    writer_member_int(&draft->result, "files", (int64_t)append->files.count);
    writer_member_int(&draft->result, "rows", record_count);
}

static void apply_rows(Draft *draft, Append *append)
{
    WorkTable *table = append->table;
    NewRows *rows = &append->rows;

    writer_member_int(&draft->result, "rows", (int64_t)rows->count);
    if (rows->count == 0)
        return;
    int64_t first_row_id = stats_add_rows(draft->workspace, table, (int64_t)rows->count, 0);
    Touched *touched = draft_touch(draft, &table->table);

    for (size_t i = 0; i < rows->count; i++) {
        if (rows->row_ids[i] == NONE)
            rows->row_ids[i] = first_row_id + (int64_t)i;
        stats_cover_row(draft->workspace, table, &rows->values[i * rows->column_count]);
    }
    *VECTOR_ADD(draft->arena, &touched->rows) = *rows;
    writer_member_int(&draft->result, "first_row_id", rows->row_ids[0]);
    draft_log(draft, CHANGE_INLINED_INSERT, table->table.id);
    /* An attached DuckDB rereads a table's statistics, and with them the next row id, only when this has moved. */
    draft->next.next_file_id++;
}

void append_apply(Draft *draft, Append *append)
{
    writer_member_int(&draft->result, "table_id", append->table->table.id);
    (append->is_rows ? apply_rows : apply_files)(draft, append);
}

bool append_check_and_apply(Draft *draft, Append *append, Error *error)
{
    PathCheck check = {.workspace = draft->workspace};

    path_check_add(&check, append);
    bool is_accepted = append_check_totals(append, 1, error) && path_check_load(&check, error) &&
                       path_check_claim(&check, append, &(bool){true}, error) &&
                       paths_refuse_duplicates(draft, &check, append, error) &&
                       paths_protect(draft, &check, append, error);

    path_check_free(&check);
    if (is_accepted)
        append_apply(draft, append);
    return is_accepted;
}

bool apply_append(Draft *draft, const Operation *operation, Error *error)
{
    Append append;

    return append_bind(draft, operation, &append, error) && append_check_and_apply(draft, &append, error);
}

/* The first snapshot after the base in which a version of the column ended or began. */
static int64_t changed_at(const Draft *draft, const TableHistory *history, int64_t column_id)
{
    int64_t base = draft->commit->base_snapshot;
    int64_t first = FOREVER;

    VECTOR_EACH (version, &history->columns) {
        if (version->column.id == column_id && version->life.end > base)
            first = MIN_OF(first, version->life.begin > base ? version->life.begin : version->life.end);
    }
    return first;
}

static bool check_unchanged(Draft *draft, const Table *now, const Column *seen, bool by_name, Error *error)
{
    const Column *column = column_find_id(now->columns, now->column_count, seen->id);
    const char *change = column == NULL                                         ? (by_name ? "was dropped" : NULL)
                         : by_name && !text_same_name(seen->name, column->name) ? "was renamed"
                         : !type_equal(seen->type, column->type)                ? "changed type"
                         : seen->nullable && !column->nullable                  ? "became NOT NULL"
                                                                                : NULL;

    if (change != NULL)
        return draft_conflict(draft, changed_at(draft, now->history, seen->id), error, "column %s of table %s %s",
                              seen->name, now->version->text, change);
    for (size_t i = 0; column != NULL && i < seen->child_count; i++) {
        if (!check_unchanged(draft, now, &seen->children[i], by_name, error))
            return false;
    }
    return true;
}

bool append_check_column(Draft *draft, const WorkTable *table, const char *name, Error *error)
{
    int64_t base = draft->commit->base_snapshot;
    bool altered = false;
    const Column *column;
    Table seen;
    Table head; /* without this commit's own changes */

    for (size_t i = 0; base != NONE && i < table->history.columns.count && !altered; i++) {
        Lifetime life = table->history.columns.items[i].life;

        altered =
            (life.begin > base && life.begin <= draft->head.id) || (life.end > base && life.end <= draft->head.id);
    }
    if (!altered || !draft_table_at_base(draft, table, &seen) ||
        !history_table_at(draft->arena, &table->history, draft->head.id, &head))
        return true;
    if (name != NULL)
        return !column_resolve(draft->arena, seen.columns, seen.column_count, name, &column, error) ||
               check_unchanged(draft, &head, column, true, error);
    for (size_t i = 0; i < seen.column_count; i++) {
        if (!check_unchanged(draft, &head, &seen.columns[i], false, error))
            return false;
    }
    return true;
}
