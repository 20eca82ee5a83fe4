/*
 * What the committer knows about each kind of operation. The file that implements a kind ends by describing it with
 * DEFINE_OPERATION. The rest of the committer asks that description, and never tests for a particular kind.
 *
 * Pointers in an operation's errors are relative to the operation.
 */
#ifndef TARN_COMMIT_OPERATION_H
#define TARN_COMMIT_OPERATION_H

#include "commit/prepare/sql_syntax.h"
#include "commit/prepare/values.h"
#include "commit/transaction/authorize.h"
#include "commit/transaction/group.h"

/* The functions are in the order in which they run. Each but `apply` may be NULL. */
typedef struct {
    /* ---- Facts ---- */

    Level level;       /* the right that it needs on its target, unless it has `authorize` */
    bool adds_files;   /* it makes or registers files in the data path, which the lake must therefore own */
    bool deletes_rows; /* and so is no append, although it has `bind` */
    /* Whether it may add rows that are not the new versions of an update. */
    bool (*adds_new_rows)(const Operation *operation);
    /* Whether it does away with whatever rows its table has when it commits. */
    bool (*replaces_rows)(const Operation *operation);
    /* Whether it may create its table, which a requirement can then name before it exists. */
    bool (*creates_table)(const Operation *operation);
    /* If it has `bind`: its files and their details. A commit with many shares no transaction (staging.h). */
    size_t (*count_file_rows)(const Operation *operation);

    /* ---- Before the queue. The caller's rights have not been checked yet. ---- */

    /* Lists the SQL that it would store, for DuckDB to parse. */
    void (*list_sql)(const Operation *operation, SqlTexts *texts);
    /* Slow reading, once, on a worker. `apply` gets the outcome from context_prepared. */
    bool (*prepare)(const WriterCache *cache, Commit *commit, const Operation *operation, const void **prepared,
                    Error *error);
    /* Parses its values for a layout of its table. `apply` gets the outcome from values_find. */
    bool (*parse_values)(ValueParser *parser, const Operation *operation, Error *error);

    /* ---- Under the writers' lock ---- */

    /* For an operation that needs other rights than one fixed level on its target. */
    bool (*authorize)(CommitContext *context, const Operation *operation, Error *error);
    /* Checks it and queues its statements, in a transaction that its commit has to itself. */
    bool (*apply)(CommitContext *context, const Operation *operation, Error *error);
    /* Checks it and changes nothing. An operation that has this can share a transaction: see group.h. */
    bool (*bind)(CommitContext *context, const Operation *operation, BoundOperation *bound, Error *error);
} OperationType;

#define DECLARE_OPERATION(kind, name, Struct) extern const OperationType name##_type;

ALL_OPERATIONS(DECLARE_OPERATION)

/* `apply_function` takes the struct of the kind. The further arguments initialise the OperationType. */
#define DEFINE_OPERATION(name, apply_function, ...)                                                                    \
    static bool dispatch_##name(CommitContext *context, const Operation *operation, Error *error)                      \
    {                                                                                                                  \
        return apply_function(context, &operation->name, error);                                                       \
    }                                                                                                                  \
    const OperationType name##_type = {.apply = dispatch_##name, __VA_ARGS__}

const OperationType *operation_type(const Operation *operation);
/* For a fact that holds for every operation of a kind. */
bool operation_always(const Operation *operation);

#endif
