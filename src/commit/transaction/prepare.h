/*
 * Slow reading for a commit, kept off the committer's thread. A step reads what it needs at the lake's head and stores
 * it in the commit. Under the writers' lock the commit checks that what was read still decides, and otherwise asks to
 * be prepared again.
 */
#ifndef TARN_COMMIT_TRANSACTION_PREPARE_H
#define TARN_COMMIT_TRANSACTION_PREPARE_H

#include "context.h"

#define PREPARATION_LIMIT 8

/*
 * A step uses only those members of the writer cache that never change. It runs again at each further preparation, so
 * it should keep what is still good. It has checked no rights unless it does so itself. A failure is the commit's
 * outcome, unless the idempotency key shows that the commit has landed before.
 */
typedef bool PreparationStep(const WriterCache *cache, Commit *commit, Error *error);

PreparationStep imports_prepare, requirements_prepare, reads_prepare, sql_grammar_prepare;

/* Whether the commit stores SQL that DuckDB will parse. */
bool commit_has_sql(const Commit *commit);

/* Whether the commit needs any step before it is queued. */
bool commit_needs_preparing(const Commit *commit);
void prepare_run_steps(const WriterCache *cache, Commit *commit);
/* For a commit whose transaction has ended: whether to prepare and queue it again, instead of answering it. */
bool prepare_may_repeat(Commit *commit);

/*
 * Rolls the commit back, to be prepared and queued again. Always false. After PREPARATION_LIMIT preparations the
 * commit fails with `unavailable` and this message, which should say what kept changing.
 */
bool context_prepare_again(CommitContext *context, Error *error, const char *format, ...) PRINTF_LIKE(3);

#endif
