/* Loading a table's newest definition and options, and the options that maintenance goes by. */
#include "state.h"

#include "tarn/base/text.h"
#include "tarn/lake/option_defaults.h"
#include "tarn/plan/definitions.h"

bool table_state_load(DbConnection *db, Arena *arena, int64_t table_id, TableState *state, Error *error)
{
    ReadTransaction transaction = {.db = db, .arena = arena};

    *state = (TableState){0};
    if (!read_transaction_begin(&transaction, NULL, error))
        return false;
    /* A table that has left the catalog is not live, and has no versions. */
    if (!definition_find_by_id(&transaction, NULL, table_id, &state->history, error) &&
        error->code != ERROR_TABLE_NOT_FOUND)
        return false;
    state->head = transaction.head;
    state->is_live = history_table_at(arena, state->history, state->head.id, &state->table);
    if (!state->is_live)
        return true;
    db_read_options(db, arena, state->table.version->schema.id, table_id, &state->options);
    return db_flush(db, error);
}

bool table_opts_out(const TableState *state)
{
    const char *value = options_find(&state->options, "auto_compact");

    return value != NULL && !text_same_name(value, "true");
}

int64_t small_file_size(const ListedOptions *options)
{
    return options_target_file_size(options) / 4 * 3;
}
