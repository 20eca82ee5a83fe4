/* restore_table: finding the target and the table, and all that is not files. */
#include "restore.h"

#include "commit/clone/summary.h"
#include "commit/operation.h"
#include "tarn/base/text.h"
#include "tarn/db/loaded_files.h"

static const char *target_key(const SnapshotChoice *choice)
{
    return choice->kind == AT_TIME ? "to_timestamp" : choice->kind == AT_TAG ? "to_tag" : "to_snapshot";
}

static bool hold_target(Restore *restore, SnapshotChoice choice, Error *error)
{
    CommitContext *context = restore->context;
    bool exists;

    if (!db_find_snapshot(context->db, &choice, &restore->target, error))
        return false;
    db_hold_snapshot(context->db, restore->target.id, &exists);
    return db_flush(context->db, error) &&
           (exists || error_set(error, ERROR_SNAPSHOT_EXPIRED, "snapshot %" PRId64 " has expired", restore->target.id));
}

static bool take_table(Restore *restore, const TableHistory *history, const ObjectName *name, Error *error)
{
    CommitContext *context = restore->context;

    restore->scope = (RestoreScope){history->id, restore->target.id, context->next.id};
    if (history_table_at(context->arena, history, restore->target.id, &restore->table))
        return true;
    error_fill(error, ERROR_TABLE_NOT_FOUND, "table %s did not exist yet, or was dropped, at snapshot %" PRId64,
               name->text, restore->target.id);
    error_fill_hint(error, "to bring back an earlier table of that name, drop or rename this one first");
    return error_under_key(error, "table");
}

/*
 * Finds the dropped table that the operation means, which comes back only in the schema from which it was dropped.
 * `error` says that no table has the name now.
 */
static bool find_dropped(Restore *restore, const RestoreTable *request, TableHistory *history, Error *error)
{
    CommitContext *context = restore->context;
    const ObjectName *name = &request->table.name;
    int64_t id = request->table.id;
    Error absence = *error;
    NamedObject holder;
    Schema schema;

    if (!db_find_schema(context->db, context->arena, &name->schema, context->visible, &schema, error))
        return false;
    db_read_named_object(context->db, schema.id, name->name, context->visible, &holder);
    if (id == NONE)
        db_read_former_table(context->db, schema.id, name->name, restore->target.id, &id);
    /* The table is a dropped one, perhaps dropped by this transaction, so no cache can answer. */
    if (!db_flush(context->db, error) || !db_load_table(context->db, context->arena, id, history, error))
        return false;
    const TableVersion *then = history_version_at(history, restore->target.id);
    const TableVersion *now = history_version_at(history, context->visible);

    if (then == NULL || history_newest_version(history)->schema.id != schema.id) {
        error_fill(error, ERROR_TABLE_NOT_FOUND, "there is no table %s, and that schema had none at snapshot %" PRId64,
                   name->text, restore->target.id);
        return error_hint(error, "%s", absence.hint);
    }
    if (now != NULL) {
        error_fill(error, ERROR_TABLE_NOT_FOUND, "there is no table %s", name->text);
        return error_hint(error, "it is called %s now", now->text);
    }
    return holder.id == NONE || context_refuse_taken(context, "table", "view", name->text, holder.begin, error);
}

static bool revive(Restore *restore, const RestoreTable *request, Error *error)
{
    CommitContext *context = restore->context;
    TableHistory *history = ARENA_NEW(context->arena, TableHistory);

    if (!find_dropped(restore, request, history, error)) {
        error->pointer[0] = '\0';
        return error_under_key(error, "table");
    }
    if (!take_table(restore, history, &request->table.name, error) ||
        !context_check_unaltered(context, &restore->table, error))
        return false;
    const char *name = request->table.name.name;

    /* The request's spelling counts only if the table never had the name. */
    VECTOR_EACH (version, &history->versions)
        name = text_same_name(version->name, name) ? version->name : name;
    const Schema *schema = &history_newest_version(history)->schema;

    db_revive_table(context->db, &restore->scope, schema->id, name);
    restore->definitions_changed++;
    context_log_created(context, CHANGE_CREATED_TABLE, &schema->name, name);
    return true;
}

static bool find_table(Restore *restore, const RestoreTable *request, Error *error)
{
    CommitContext *context = restore->context;
    CachedTable *table;

    if (!context_find_table(context, &request->table, &table, error))
        return error->code == ERROR_TABLE_NOT_FOUND && revive(restore, request, error);
    writer_cache_retire(context->cache, table);
    if (!take_table(restore, table->table.history, &request->table.name, error))
        return false;
    restore->same_layout = columns_same_layout(table->table.columns, table->table.column_count, restore->table.columns,
                                               restore->table.column_count);
    return context_check_unaltered(context, &table->table, error);
}

static bool restore_catalog(Restore *restore, Error *error)
{
    CommitContext *context = restore->context;
    InlinedTables tables = {0};

    db_restore_definition(context->db, &restore->scope, &restore->definitions_changed);
    db_read_inlined_tables(context->db, context->arena, restore->table.id, &tables);
    if (!db_flush(context->db, error))
        return false;
    VECTOR_EACH (inlined, &tables)
        db_restore_inlined_rows(context->db, &restore->scope, inlined, &restore->rows_ended, &restore->rows_added);
    return db_flush(context->db, error);
}

/* The table's bounds covered the target's rows then, so they still do if the log shows that they have only widened. */
static bool check_bounds(const Restore *restore, bool *hold, Error *error)
{
    CommitContext *context = restore->context;
    Arena *arena = arena_new();
    ChangeLog log = {0};

    db_read_change_log(context->db, context->arena, restore->target.id, context->head.id, CHANGE_LOG_LIMIT, &log);
    bool ok = db_flush(context->db, error);

    *hold = (int64_t)log.count == context->head.id - restore->target.id;
    for (size_t i = 0; *hold && i < log.count; i++) {
        Changes changes = changes_parse(arena, log.items[i].text);

        *hold = !(changes_effects_on_table(&changes, restore->table.id).possible & EFFECT_NARROWS_BOUNDS);
        arena_reset(arena);
    }
    arena_free(arena);
    return ok;
}

/* Counting the rows that came back keeps record_count above the live rows, so DuckDB takes no bound for an answer. */
static bool update_statistics(const Restore *restore, Error *error)
{
    int64_t returned = restore->records_added + restore->rows_added;
    /* DuckDB after 1.5 starts the bounds afresh when dropped files leave a table empty, and logs only a delete. */
    bool bounds_hold = restore->same_layout && !restore->revives_file;

    if (bounds_hold && returned > 0 && !check_bounds(restore, &bounds_hold, error))
        return false;
    if (returned > 0)
        db_count_restored_rows(restore->context->db, restore->table.id, returned, restore->bytes_added);
    if (!bounds_hold)
        db_forget_table_bounds(restore->context->db, restore->table.id);
    return true;
}

static void log_changes(const Restore *restore, ChangedTable *changed)
{
    CommitContext *context = restore->context;
    int64_t id = restore->table.id;
    bool files_changed = restore->files_ended + restore->files_added + restore->positions_hidden > 0;
    bool rows_changed = files_changed || restore->rows_ended + restore->rows_added > 0;

    if (!rows_changed && restore->definitions_changed == 0)
        return;
    context_summarize(context, arena_printf(context->arena, "Restore table %s to snapshot %" PRId64, changed->name.text,
                                            restore->target.id));
    db_copy_loaded_files(context->db, id, restore->target.id, id, context->next.id);
    /* Against this, DuckDB refuses its inserts, deletes and alterations. */
    context_log(context, CHANGE_ALTERED_TABLE, id);
    context_raise_schema_version(context);
    context->next.next_file_id++;
    if (rows_changed)
        deletes_log(context, id, files_changed ? DELETED_FILES : DELETED_INLINED_ROWS);
    if (restore->files_added > 0)
        context_log(context, CHANGE_INSERTED_INTO_TABLE, id);
    if (restore->rows_added > 0)
        context_log(context, CHANGE_INLINED_INSERT, id);
    /*
     * DuckDB merges only files of one schema version. That must keep the files that came back apart from older ones:
     * their rows may carry their first snapshot ids, and would turn up in those snapshots a second time.
     */
    changed->new_version |= restore->definitions_changed + restore->files_added > 0;
    changed->new_layout |= !restore->same_layout;
}

static bool apply_restore_table(CommitContext *context, const RestoreTable *request, Error *error)
{
    Restore restore = {.context = context};

    if (!hold_target(&restore, request->to, error))
        return error_under_key(error, target_key(&request->to));
    if (!find_table(&restore, request, error) || !restore_catalog(&restore, error) || !restore_files(&restore, error) ||
        !update_statistics(&restore, error))
        return false;
    ChangedTable *changed = context_note_changed_table(context, &restore.table);

    changed->name = request->table.name;
    changed->dropped = false;
    changed->rows.count = 0;
    changed->deleted_count = 0;
    changed->is_truncated = false;
    changed->deleted_inlined_ids.count = changed->deleted_from_files.count = 0;
    log_changes(&restore, changed);
    context->result->table_id = restore.table.id;
    context->result->restore.to_snapshot = restore.target.id;
    context->result->restore.files_added = restore.files_added;
    context->result->restore.files_removed = restore.files_ended;
    context->result->restore.inlined_rows_added = restore.rows_added;
    context->result->restore.inlined_rows_removed = restore.rows_ended;
    return true;
}

DEFINE_OPERATION(restore_table, apply_restore_table, .level = LEVEL_ADMIN, .adds_files = true,
                 .replaces_rows = operation_always);
