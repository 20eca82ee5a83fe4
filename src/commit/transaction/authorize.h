/* Holding a commit against its caller's rights. docs/operators/access.md gives the rules. */
#ifndef TARN_COMMIT_TRANSACTION_AUTHORIZE_H
#define TARN_COMMIT_TRANSACTION_AUTHORIZE_H

#include "commit/data/append.h"

/* Each of these comes before anything else looks at what is named, so that no other error can speak of it. */
bool authorize_operation(CommitContext *context, const Operation *operation, Error *error);
bool authorize_reading(CommitContext *context, const ObjectName *table, Error *error);

/* Whether the caller may register only files that lie in the table's folder and are no other table's. */
bool commit_is_confined(const Commit *commit);
/* `paths` are normalised. A failure names the position of the path that caused it, unless that is NONE. */
bool confine_paths(const Storage *storage, DbConnection *db, Arena *arena, const Table *table, const TextList *paths,
                   int64_t *position, Error *error);
/* For the files of an operation that has been bound. Passes at once for a caller who is not confined. */
bool confine_files(CommitContext *context, const Table *table, const TextList *paths, Error *error);

#endif
