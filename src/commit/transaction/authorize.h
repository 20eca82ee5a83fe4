/* Checking a commit against its caller's rights. docs/operators/access.md gives the rules. */
#ifndef TARN_COMMIT_TRANSACTION_AUTHORIZE_H
#define TARN_COMMIT_TRANSACTION_AUTHORIZE_H

#include "context.h"
#include "tarn/commit/confine.h"

/* Call it before anything else looks at what the operation names, so that no other error can reveal a hidden object. */
bool authorize_operation(CommitContext *context, const Operation *operation, Error *error);

/* ---- For an operation's own `authorize` ---- */

/* A view or a macro goes by the rights on its schema, and a tag by those on the lake. */
bool authorize_target(CommitContext *context, const OperationTarget *target, Level needed, Error *error);
/* A schema that does not exist gives LEVEL_NONE. */
bool authorize_find_schema_level(CommitContext *context, const TextList *name, Level *level, Error *error);
/* The refusal is the same whether or not the schema exists. An empty name stands for the lake. */
bool authorize_schema(CommitContext *context, const TextList *name, Level needed, Error *error);

/* For one with the level `write`: the right to make an object includes finishing it, and any other needs admin. */
bool authorize_alteration(CommitContext *context, const OperationTarget *target, int64_t id, Error *error);

/* What an operation that creates a table does if the table exists. */
typedef enum {
    EXISTING_TABLE_REFUSED,
    EXISTING_TABLE_USED,
    EXISTING_TABLE_REPLACED,
} ExistingTable;

bool authorize_new_table(CommitContext *context, const ObjectName *name, ExistingTable existing, Error *error);

/* ---- The files that a caller may name ---- */

/* Whether the caller may register only files that lie in the table's folder and are no other table's. */
bool commit_is_confined(const Commit *commit);

/* For the files of an operation that has been bound. Passes at once for a caller who is not confined. */
bool confine_files(CommitContext *context, const Table *table, const TextList *paths, Error *error);

#endif
