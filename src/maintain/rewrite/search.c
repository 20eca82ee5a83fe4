/* What the searches for flush tasks and for compaction tasks share. */
#include "search.h"

bool search_offer_task(TaskSearch *search, Task *task, Error *error)
{
    bool taken =
        task->rewrite.outputs.count + task->rewrite.file_ids.count == 0 || search->on_task(search, task, error);

    arena_free(task->arena);
    return taken;
}

bool search_may_rewrite(TaskSearch *search, const TableState *state)
{
    const char *reason = database_is_encrypted(search->lake->database)
                             ? "the lake is encrypted, and Tarn cannot encrypt files"
                         : search->respects_opt_out && table_opts_out(state) ? "its option auto_compact is off"
                                                                             : NULL;

    if (state->is_live && reason != NULL)
        search->on_skip(search, state->table.version->text, reason);
    return state->is_live && reason == NULL;
}
