#include "prepare.h"

#include <stdio.h>

#include "storage_tasks.h"

static bool has_imports(const Commit *commit)
{
    VECTOR_EACH (operation, &commit->request->operations) {
        if (operation->kind == OP_IMPORT_FILES)
            return true;
    }
    return false;
}

static bool has_requirements(const Commit *commit)
{
    return commit->request->requirements.count > 0;
}

static bool has_reads(const Commit *commit)
{
    return commit->request->reads.count > 0;
}

static bool has_storage_tasks(const Commit *commit)
{
    return storage_tasks_pending(commit) > 0;
}

/* A task's failure is reported by the operation that asked for it. */
static bool run_storage_tasks(const WriterCache *cache, Commit *commit, Error *error)
{
    (void)error;
    storage_tasks_run(commit, cache->storage);
    return true;
}

static const struct {
    bool (*is_needed)(const Commit *commit); /* quick: it may run on the event loop */
    PreparationStep *run;
} STEPS[] = {
    {commit_has_sql, sql_grammar_prepare},    {has_imports, imports_prepare},         {has_reads, reads_prepare},
    {has_requirements, requirements_prepare}, {has_storage_tasks, run_storage_tasks},
};

bool commit_needs_preparing(const Commit *commit)
{
    for (size_t i = 0; i < COUNT_OF(STEPS); i++) {
        if (STEPS[i].is_needed(commit))
            return true;
    }
    return false;
}

void prepare_run_steps(const WriterCache *cache, Commit *commit)
{
    commit->preparations++;
    commit->needs_preparing_again = false;
    /* A resend must get its first reply even if its files are gone by now, so a failure waits for the key's lookup. */
    for (size_t i = 0; i < COUNT_OF(STEPS) && !commit->prepare_failed; i++)
        commit->prepare_failed = STEPS[i].is_needed(commit) && !STEPS[i].run(cache, commit, commit->error);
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

bool prepare_may_repeat(Commit *commit)
{
    Error *error = commit->error;

    if (!commit->needs_preparing_again || commit->result != NULL || error->code != ERROR_CONFLICT)
        return false;
    if (commit->preparations < PREPARATION_LIMIT)
        return true;
    error->code = ERROR_UNAVAILABLE;
    error_prefix_message(error, "the lake changed under each of %d attempts to check the commit", PREPARATION_LIMIT);
    return error_hint(error, "nothing was written; send it again");
}
