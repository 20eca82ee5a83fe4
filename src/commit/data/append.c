/* Applying files and rows that have been bound, and checking the columns that their writer saw. */
#include "commit/paths/paths.h"
#include "commit/prepare/layout.h"
#include "commit/prepare/staging.h"
#include "stats.h"
#include "tarn/base/text.h"
#include "tarn/db/staging.h"

/* Half of what a bigint holds, which leaves room for what flushes, restores and other writers add. */
#define TOTAL_LIMIT (INT64_C(1) << 62)
/* Of a staged commit. PostgreSQL inserts these while the next widen the table's bounds. */
#define FILES_PER_STATEMENT 1024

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
        const CachedTable *table = appends[i].table;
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

static void add_details(CommitContext *context, Append *append)
{
    FileDetailsList details = {0};

    VECTOR_EACH (added, &append->files) {
        added->file.id = context->next.next_file_id++;
        *VECTOR_ADD(context->arena, &details) =
            (FileDetails){added->file.id, added->stats, added->file.partition_values};
    }
    staging_add_details(context, append->table->table.id, &details);
}

static void apply_files(CommitContext *context, Append *append)
{
    CachedTable *table = append->table;
    int64_t record_count = 0;

    if (append->files.count > 0) {
        context_log(context, CHANGE_INSERTED_INTO_TABLE, table->table.id);
        context->result->first_file_id = context->next.next_file_id;
    }
    add_details(context, append);
    if (context->commit->needs_staging)
        return;
    VECTOR_EACH (added, &append->files) {
        DataFile *file = &added->file;

        file->life = (Lifetime){context->next.id, FOREVER};
        /* A sorted merge by DuckDB shuffles the ids of files whose ranges touch, which would hide a repeated import. */
        int64_t gap = table->table.sorting != NULL && file->mapping_id != NONE;

        table->stats.next_row_id += gap;
        file->row_id_start = stats_add_rows(context->cache, table, file->record_count, file->size_bytes);
        table->stats.next_row_id += gap;
        /* DuckDB's merge numbers the rows anew if the files' ranges of ids seem to follow one another. */
        if (added->has_row_ids)
            file->row_id_start = NONE;
        else if (file->record_count > 0)
            db_add_registration(context->db, table->table.id, file, added->digest);
        if (added->second_path != NULL) {
            file->path = added->second_path;
            file->path_is_relative = true;
        }
        record_count += file->record_count;
        stats_cover_file(context->cache, table, file, added->stats.items, added->stats.count);
        db_add_data_file(context->db, table->table.id, file);
        if (context->staged_count > 0 && (added - append->files.items + 1) % FILES_PER_STATEMENT == 0)
            db_send_gathered(context->db);
    }
    context->result->files = (int64_t)append->files.count;
    context->result->rows = record_count;
}

static void apply_rows(CommitContext *context, Append *append)
{
    CachedTable *table = append->table;
    NewRows *rows = &append->rows;

    context->result->rows = (int64_t)rows->count;
    if (rows->count == 0)
        return;
    int64_t first_row_id = stats_add_rows(context->cache, table, (int64_t)rows->count, 0);
    ChangedTable *changed = context_note_changed_table(context, &table->table);

    for (size_t i = 0; i < rows->count; i++) {
        if (rows->items[i].row_id == NONE)
            rows->items[i].row_id = first_row_id + (int64_t)i;
        stats_cover_row(context->cache, table, rows->items[i].values);
    }
    *VECTOR_ADD(context->arena, &changed->rows) = *rows;
    context->result->first_row_id = rows->items[0].row_id;
    context_log(context, CHANGE_INLINED_INSERT, table->table.id);
    /* An attached DuckDB rereads a table's statistics, and with them the next row id, only when this has moved. */
    context->next.next_file_id++;
}

void append_apply(CommitContext *context, Append *append)
{
    context->result->table_id = append->table->table.id;
    (append->is_rows ? apply_rows : apply_files)(context, append);
}

bool append_check_and_apply(CommitContext *context, Append *append, Error *error)
{
    PathCheck check = {.cache = context->cache};
    bool are_new;

    if (!staging_check_paths(context, append, &are_new, error))
        return false;
    if (!are_new)
        path_check_add(&check, append);
    bool is_accepted = append_check_totals(append, 1, error) && path_check_load(&check, error) &&
                       path_check_claim(&check, append, &(bool){true}, error) &&
                       paths_refuse_duplicates(context, &check, append, error) &&
                       paths_protect(context, &check, append, error);

    path_check_free(&check);
    if (is_accepted)
        append_apply(context, append);
    return is_accepted;
}

/* The first snapshot after the base in which a version of the column ended or began. */
static int64_t changed_at(const CommitContext *context, const TableHistory *history, int64_t column_id)
{
    int64_t base = context->commit->request->base_snapshot;
    int64_t first = FOREVER;

    VECTOR_EACH (version, &history->columns) {
        if (version->column.id == column_id && version->life.end > base)
            first = MIN_OF(first, version->life.begin > base ? version->life.begin : version->life.end);
    }
    return first;
}

static bool check_unchanged(CommitContext *context, const Table *now, const Column *seen, bool by_name, Error *error)
{
    const Column *column = column_find_id(now->columns, now->column_count, seen->id);
    const char *change = column == NULL                                         ? (by_name ? "was dropped" : NULL)
                         : by_name && !text_same_name(seen->name, column->name) ? "was renamed"
                         : !type_equal(seen->type, column->type)                ? "changed type"
                         : seen->nullable && !column->nullable                  ? "became NOT NULL"
                                                                                : NULL;

    if (change != NULL)
        return context_conflict(context, changed_at(context, now->history, seen->id), error, "column %s of table %s %s",
                                seen->name, now->version->text, change);
    for (size_t i = 0; column != NULL && i < seen->child_count; i++) {
        if (!check_unchanged(context, now, &seen->children[i], by_name, error))
            return false;
    }
    return true;
}

bool append_columns_changed(const CommitContext *context, const CachedTable *table)
{
    int64_t base = context->commit->request->base_snapshot;

    return base != NONE && layout_columns_changed(table->table.history, base, context->head.id);
}

bool append_check_column(CommitContext *context, const CachedTable *table, const char *name, Error *error)
{
    const Column *column;
    Table seen;
    Table head; /* without this commit's own changes */

    if (!append_columns_changed(context, table) || !context_table_at_base(context, table, &seen) ||
        !history_table_at(context->arena, table->table.history, context->head.id, &head))
        return true;
    if (name != NULL)
        return !column_resolve(context->arena, seen.columns, seen.column_count, name, &column, error) ||
               check_unchanged(context, &head, column, true, error);
    for (size_t i = 0; i < seen.column_count; i++) {
        if (!check_unchanged(context, &head, &seen.columns[i], false, error))
            return false;
    }
    return true;
}
