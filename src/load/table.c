/* Finding a load's table, or the place for a new one, and checking the caller's rights on it. */
#include <limits.h>

#include "run.h"
#include "tarn/db/define.h"
#include "tarn/db/list.h"
#include "tarn/plan/definitions.h"

static bool find_by_id(ReadTransaction *transaction, const LoadTask *task, Table *table, Error *error)
{
    const TableHistory *history;

    if (!definition_find_by_id(transaction, task->rights, task->table_id, &history, error))
        return false;
    return history_table_at(transaction->arena, history, transaction->head.id, table) ||
           error_set(error, ERROR_TABLE_NOT_FOUND, "table %s has been dropped or replaced since the load was started",
                     task->table.text);
}

/* The folder is the one that create_table would choose, or else a random one as it would be. */
static bool place_new_table(ReadTransaction *transaction, const LoadTask *task, Table *table, Error *error)
{
    Arena *arena = transaction->arena;
    const ObjectName *name = &task->table;
    TableVersion *version = ARENA_NEW(arena, TableVersion);
    NamedObject holder;

    if (task->upload == NULL && !rights_cover_lake(task->rights, LEVEL_ADMIN))
        return error_hint(error, "only an admin of the lake may load files into a table that does not exist yet");
    bool has_schema =
        db_find_schema(transaction->db, arena, &name->schema, transaction->head.id, &version->schema, error);

    if (!rights_check_found_schema(task->rights, has_schema ? &version->schema.lineage : NULL,
                                   name_join(arena, &name->schema, NULL), error))
        return false;
    db_read_named_object(transaction->db, version->schema.id, name->name, transaction->head.id, &holder);
    if (!db_flush(transaction->db, error))
        return false;
    if (holder.id != NONE && holder.is_view && !holder.is_former)
        return error_set(error, ERROR_ALREADY_EXISTS, "%s is a view", name->text);
    version->name = name->name;
    version->text = name->text;
    version->path = arena_printf(
        arena, "%s%s/", version->schema.path,
        name_is_plain(name->name) && name_plain_size(name->name) <= NAME_MAX ? name->name : uuid_random(arena));
    *table = (Table){.id = NONE, .version = version};
    return true;
}

static bool find_table(ReadTransaction *transaction, LoadTask *task, Table *table, Error *error)
{
    if (!read_transaction_begin(transaction, NULL, error))
        return false;
    if (task->table_id != NONE) {
        if (!find_by_id(transaction, task, table, error))
            return false;
    } else if (!definition_find(transaction, task->rights, &task->table, transaction->head.id, table, error)) {
        if (task->options.create && error_is_unknown_name(error))
            return place_new_table(transaction, task, table, error);
        if (error->code == ERROR_TABLE_NOT_FOUND && error->hint[0] == '\0')
            error_fill_hint(error, "set create to make it");
        return false;
    }
    task->table_id = table->id;
    return history_check_level(table->history, task->rights, LEVEL_WRITE, task->table.text, error);
}

bool load_find_table(DbConnection *db, Arena *arena, LoadTask *task, Error *error)
{
    bool is_found = find_table(&(ReadTransaction){.db = db, .arena = arena}, task, &(Table){0}, error);

    db_rollback(db);
    return is_found || error_under_key(error, "table");
}

bool load_read_table(LoadRun *run, DbConnection *db, Error *error)
{
    ReadTransaction transaction = {.db = db, .arena = run->arena};
    const Table *table = &run->table;

    if (!find_table(&transaction, run->task, &run->table, error))
        return false;
    run->task->head = transaction.head;
    db_read_options(db, run->arena, table->version->schema.id, table->id, &run->table_options);
    if (table->history != NULL && run->options->merge_schema)
        db_read_highest_field_id(db, table->id, transaction.head.next_file_id, &run->last_column_id);
    if (!db_flush(db, error))
        return false;
    if (table->history != NULL)
        run->last_column_id = MAX_OF(run->last_column_id, history_last_column_id(table->history));
    return true;
}
