/* The steps of a preparation, and the limit on how often a commit repeats them. */
#include "prepare.h"

#include <stdio.h>

#include "commit/operation.h"
#include "staging.h"
#include "storage_tasks.h"

bool prepare_begin(Commit *commit)
{
    const CommitRequest *request = commit->request;

    commit->sql = sql_texts_list(commit);
    VECTOR_EACH (operation, &request->operations) {
        if (operation_type(operation)->prepare != NULL)
            return true;
    }
    return commit->sql != NULL || request->requirements.count > 0;
}

/* What these steps find does not depend on the lake's head. */
static bool run_first_steps(const WriterCache *cache, Commit *commit, Error *error)
{
    if (commit->sql != NULL && !sql_texts_check(cache, commit->sql, error))
        return false;
    commit->prepared = ARENA_ARRAY(commit->arena, const void *, commit->request->operations.count);
    for (size_t i = 0; i < commit->request->operations.count; i++) {
        const Operation *operation = &commit->request->operations.items[i];
        const OperationType *type = operation_type(operation);

        if (type->prepare != NULL && !type->prepare(cache, commit, operation, &commit->prepared[i], error))
            return error_under_item(error, "operations", i);
    }
    return true;
}

static bool run_steps(const WriterCache *cache, Commit *commit, Error *error)
{
    if (commit->preparations == 1 && !run_first_steps(cache, commit, error))
        return false;
    if (commit->needs_reads_loaded)
        reads_prepare(cache, commit);
    if (commit->request->requirements.count > 0 && !requirements_prepare(cache, commit, error))
        return false;
    /* A task's failure is reported by the operation that asked for it. */
    storage_tasks_run(commit, cache->storage);
    return true;
}

void prepare_run_steps(const WriterCache *cache, Commit *commit)
{
    commit->preparations++;
    commit->column_rounds += commit->awaits_columns;
    commit->needs_preparing_again = false;
    /* A resend must get its first result even if its files are gone by now, so a failure waits for the key's look-up.
     */
    commit->prepare_failed = !run_steps(cache, commit, commit->error);
}

bool context_prepare_again(CommitContext *context, Error *error, const char *format, ...)
{
    char cause[sizeof error->message / 2];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    context->commit->needs_preparing_again = true;
    /* `unavailable` here would be taken for a failure of the database. */
    return error_set(error, ERROR_CONFLICT, "%s", cause);
}

void prepare_forget_attempt(Commit *commit)
{
    commit->result = NULL;
    commit->is_refused_permanently = false;
    commit->needs_preparing_again = commit->needs_parsing = commit->needs_staging = commit->awaits_columns = false;
    storage_tasks_drop_pending(commit);
}

bool context_end_checks(CommitContext *context, bool passed, Error *error)
{
    Commit *commit = context->commit;

    if (!passed && error->db_fault != DB_FAULT_NONE)
        return false;
    /* Whatever came after a skipped operation, a refusal included, proves nothing. */
    if (commit->needs_parsing) {
        storage_tasks_drop_pending(commit);
        commit->needs_staging = false;
        return error_set(error, ERROR_CONFLICT, "the values have yet to be parsed");
    }
    if (staging_end_attempt(context, passed))
        passed = error_set(error, ERROR_CONFLICT, "the files have yet to be staged");
    /* What is still to be read can change a refusal's cause or lift it, but no second paths are made until it has. */
    if (!passed && !context->is_provisional)
        storage_tasks_drop_pending_links(commit);
    if (storage_tasks_pending(commit) == 0)
        return passed;
    return context_prepare_again(context, error, "the files that it has to read kept changing");
}

bool prepare_may_repeat(Commit *commit)
{
    Error *error = commit->error;
    int limit = commit->awaits_columns ? COLUMN_PREPARATION_LIMIT : PREPARATION_LIMIT;

    if (!commit->needs_preparing_again || commit->result != NULL || error->code != ERROR_CONFLICT)
        return false;
    if (commit->preparations - (commit->awaits_columns ? 0 : commit->column_rounds) < limit)
        return true;
    error->code = ERROR_UNAVAILABLE;
    error_prefix_message(error, "the lake changed under each of %d attempts to check the commit", commit->preparations);
    return error_hint(error, "nothing was written; send it again");
}
