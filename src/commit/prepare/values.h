/*
 * Parsing a commit's rows, bounds, partition values and defaults before it takes the writers' lock.
 *
 * Parsing needs the table's layout, which is certain only under the lock. So a commit is parsed for the layout that its
 * table last had (recent_tables.h), and the committer checks that this layout still holds. If it does not, or none was
 * known, the values are parsed for the one that the committer has found:
 *
 *   - on the spot if they are few, which holds the lock for less time than a second transaction would;
 *   - otherwise on another thread, after the attempt has been rolled back. The attempt first goes on to its end,
 *     so that one round finds the layouts for all operations;
 *   - on the spot after PARSING_ROUND_LIMIT such rounds, so that a writer who keeps altering the table cannot
 *     starve it.
 *
 * A value that does not parse is no failure yet. The error is kept, and its operation reports it in its turn: after the
 * idempotency key, the caller's rights and conflicts have been checked.
 */
#ifndef TARN_COMMIT_PREPARE_VALUES_H
#define TARN_COMMIT_PREPARE_VALUES_H

#include "commit/transaction/memory_budget.h"
#include "layout.h"

#define PARSING_ROUND_LIMIT 2
/* What all waiting commits of a lake may hold together. It has room for the largest single commit. */
#define VALUES_MEMORY_LIMIT (TRANSACTION_MEMORY_LIMIT + MEBIBYTE)

/* ---- For an operation's `parse_values`, whose outcome may depend on nothing but the operation and these ---- */

typedef struct {
    Arena *arena;
    TableLayout layout;
    const void *prepared; /* by the operation's `prepare` */
    const void *output;   /* set by the operation; after a failure, it may say how far the parsing got */
    struct ParseBudget *budget;
} ValueParser;

/* Call one of these before each allocation that grows with the input, and fail if it does. */
bool value_parser_reserve(ValueParser *parser, size_t size, Error *error);
bool value_parser_reserve_for(ValueParser *parser, const Column *column, InputValue value, Error *error);

/* ---- For its `apply` or `bind` ---- */

/* A later attempt uses it again, so it must not be changed. */
typedef struct {
    const void *output;
    const Error *failure; /* NULL if every value was parsed */
} ParsedValues;

/* The current operation's values, as they parse for `table`. If this fails, the operation is deferred: just return. */
bool values_find(CommitContext *context, const CachedTable *table, ParsedValues *parsed, Error *error);

/* ---- For the committer ---- */

/*
 * Parses the operations whose layouts are known or can be guessed. It does no I/O. Unless it `may_take_long`, it is fit
 * for the event loop, and returns false if it has left work for another thread.
 */
bool values_parse(const WriterCache *cache, Commit *commit, bool may_take_long);
/* For a commit that goes back to wait: frees what was parsed under the lock beyond its share of the lake's memory. */
void values_trim(const WriterCache *cache, Commit *commit);
void values_free(const WriterCache *cache, Commit *commit);

#endif
