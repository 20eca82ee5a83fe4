/* restore_table: finding the target and the table, and all that is not files. */
#include "restore.h"

static const char *target_key(const SnapshotChoice *choice)
{
    return choice->kind == AT_TIME ? "to_timestamp" : choice->kind == AT_TAG ? "to_tag" : "to_snapshot";
}

static bool hold_target(Restore *restore, SnapshotChoice choice, Error *error)
{
    Draft *draft = restore->draft;
    bool exists;

    if (!store_find_snapshot(draft->store, &choice, &restore->target, error))
        return false;
    store_hold_snapshot(draft->store, restore->target.id, &exists);
    return store_flush(draft->store, error) &&
           (exists || error_set(error, ERROR_SNAPSHOT_EXPIRED, "snapshot %" PRId64 " has expired", restore->target.id));
}

static bool take_table(Restore *restore, const TableHistory *history, const ObjectName *name, Error *error)
{
    Draft *draft = restore->draft;

    restore->scope = (RestoreScope){history->id, restore->target.id, draft->next.id};
    if (history_table_at(draft->arena, history, restore->target.id, &restore->table))
        return true;
    error_fill(error, ERROR_TABLE_NOT_FOUND, "table %s did not exist yet, or was dropped, at snapshot %" PRId64,
               name->text, restore->target.id);
    error_fill_hint(error, "to bring back an earlier table of that name, drop or rename this one first");
    return error_under_key(error, "table");
}

/* Finds the dropped table that the operation means. `error` says that no table has the name now. */
static bool find_dropped(Restore *restore, const Operation *operation, TableHistory *history, Error *error)
{
    Draft *draft = restore->draft;
    const ObjectName *name = &operation->table;
    int64_t id = operation->table_id;
    Error absence = *error;
    NamedObject holder;
    Schema schema;

    if (!store_find_schema(draft->store, draft->arena, &name->schema, draft->visible, &schema, error))
        return false;
    store_read_named_object(draft->store, schema.id, name->name, draft->visible, &holder);
    if (id == NONE)
        store_read_former_table(draft->store, schema.id, name->name, restore->target.id, &id);
    if (!store_flush(draft->store, error) || !store_load_table(draft->store, draft->arena, id, history, error))
        return false;
    const TableVersion *then = history_version_at(history, restore->target.id);
    const TableVersion *now = history_version_at(history, draft->visible);

    if (then == NULL || then->schema.id != schema.id) {
        error_fill(error, ERROR_TABLE_NOT_FOUND, "there is no table %s, and that schema had none at snapshot %" PRId64,
                   name->text, restore->target.id);
        return error_hint(error, "%s", absence.hint);
    }
    if (now != NULL)
        return error_set(error, ERROR_TABLE_NOT_FOUND, "there is no table %s", name->text) ||
               error_hint(error, "it is called %s now", now->text);
    return holder.id == NONE || draft_refuse_taken(draft, "view", name->text, holder.begin, error);
}

static bool revive(Restore *restore, const Operation *operation, Error *error)
{
    Draft *draft = restore->draft;
    TableHistory *history = ARENA_NEW(draft->arena, TableHistory);

    if (!find_dropped(restore, operation, history, error)) {
        error->pointer[0] = '\0';
        return error_under_key(error, "table");
    }
    if (!take_table(restore, history, &operation->table, error))
        return false;
    const char *name = operation->table.name;

    /* The request's spelling counts only if the table never had the name. */
    VECTOR_EACH (version, &history->versions)
        name = text_same_name(version->name, name) ? version->name : name;
    store_revive_table(draft->store, &restore->scope, name);
    draft_log_created(draft, CHANGE_CREATED_TABLE, &restore->table.version->schema.name, name);
    return true;
}

static void note_change(const Draft *draft, Lifetime life, int64_t *rival)
{
    int64_t first = life.begin > draft->commit->base_snapshot ? life.begin : life.end;

    if (first > draft->commit->base_snapshot && first <= draft->head.id)
        *rival = MIN_OF(*rival, first);
}

static bool check_unaltered(const Draft *draft, const TableHistory *history, const ObjectName *name, Error *error)
{
    int64_t rival = FOREVER;

    if (draft->commit->base_snapshot == NONE)
        return true;
    VECTOR_EACH (column, &history->columns)
        note_change(draft, column->life, &rival);
    VECTOR_EACH (spec, &history->partitionings)
        note_change(draft, spec->life, &rival);
    VECTOR_EACH (spec, &history->sortings)
        note_change(draft, spec->life, &rival);
    VECTOR_EACH (comment, &history->comments)
        note_change(draft, comment->life, &rival);
    return rival == FOREVER || draft_conflict(draft, rival, error, "table %s was altered", name->text) ||
           error_under_key(error, "table");
}

static bool find_table(Restore *restore, const Operation *operation, bool *revived, Error *error)
{
    Draft *draft = restore->draft;
    WorkTable *table;

    *revived = !draft_find_table(draft, operation, &table, error);
    if (*revived)
        return error->code == ERROR_TABLE_NOT_FOUND && revive(restore, operation, error);
    workspace_retire(draft->workspace, table);
    return take_table(restore, &table->history, &operation->table, error);
}

typedef struct {
    int64_t definitions, rows_ended, rows_added;
} CatalogChanges;

static bool restore_catalog(const Restore *restore, CatalogChanges *changes, Error *error)
{
    Draft *draft = restore->draft;
    InlinedTables tables = {0};

    store_restore_definition(draft->store, &restore->scope, &changes->definitions);
    store_read_inlined_tables(draft->store, draft->arena, restore->table.id, &tables);
    if (!store_flush(draft->store, error))
        return false;
    VECTOR_EACH (inlined, &tables)
        store_restore_inlined_rows(draft->store, &restore->scope, inlined, &changes->rows_ended, &changes->rows_added);
    return store_flush(draft->store, error);
}

static void log_changes(const Restore *restore, const CatalogChanges *changes, Touched *touched)
{
    Draft *draft = restore->draft;
    int64_t id = restore->table.id;
    bool files_changed = restore->files_ended + restore->files_added + restore->positions_hidden > 0;

    if (!files_changed && changes->definitions + changes->rows_ended + changes->rows_added == 0)
        return;
    /* Against this, DuckDB refuses its inserts, deletes and alterations. */
    draft_log(draft, CHANGE_ALTERED_TABLE, id);
    draft_raise_schema_version(draft);
    draft->next.next_file_id++;
    if (files_changed || changes->rows_ended + changes->rows_added > 0)
        deletes_log(draft, id, files_changed ? DELETED_FILES : DELETED_INLINED_ROWS);
    if (restore->files_added > 0)
        draft_log(draft, CHANGE_INSERTED_INTO_TABLE, id);
    if (changes->rows_added > 0)
        draft_log(draft, CHANGE_INLINED_INSERT, id);
    /*
     * DuckDB merges only files of one schema version. That must keep the files that came back apart from older ones:
     * their rows may carry their first snapshot ids, and would turn up in those snapshots a second time.
     */
    touched->new_version |= changes->definitions + restore->files_added > 0;
    touched->new_layout |= changes->definitions > 0;
    if (changes->definitions + restore->files_added + changes->rows_added > 0)
        store_count_restored_rows(draft->store, id, restore->records_added + changes->rows_added, restore->bytes_added);
}

bool apply_restore_table(Draft *draft, const Operation *operation, Error *error)
{
    Restore restore = {.draft = draft};
    CatalogChanges changes = {0};
    bool revived;

    if (!hold_target(&restore, operation->target, error))
        return error_under_key(error, target_key(&operation->target));
    if (!find_table(&restore, operation, &revived, error) ||
        !check_unaltered(draft, restore.table.history, &operation->table, error) ||
        !restore_catalog(&restore, &changes, error) || !restore_files(&restore, error))
        return false;
    Touched *touched = draft_touch(draft, &restore.table);

    touched->name = operation->table;
    touched->dropped = false;
    touched->rows.count = 0;
    touched->deleted_count = 0;
    changes.definitions += revived;
    log_changes(&restore, &changes, touched);
    writer_member_int(&draft->result, "table_id", restore.table.id);
    writer_member_int(&draft->result, "to_snapshot", restore.target.id);
    writer_member_int(&draft->result, "files_added", restore.files_added);
    writer_member_int(&draft->result, "files_removed", restore.files_ended);
    writer_member_int(&draft->result, "inlined_rows_added", changes.rows_added);
    writer_member_int(&draft->result, "inlined_rows_removed", changes.rows_ended);
    return true;
}
