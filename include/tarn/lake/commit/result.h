/*
 * What a commit did. A result is stored under the commit's idempotency key, and is read back without the request.
 * So its form does not depend on the kinds of the operations.
 */
#ifndef TARN_LAKE_COMMIT_RESULT_H
#define TARN_LAKE_COMMIT_RESULT_H

#include "tarn/value.h"

/* What one operation did. A number that does not apply to it is NONE. */
typedef struct {
    /* The object that it worked on, and the part of it. */
    int64_t schema_id, table_id, view_id, macro_id;
    int64_t column_id, partition_id;
    Truth created; /* false if `if_not_exists` found the object */
    /* The data that it added or removed. */
    int64_t files, rows, inlined_rows;
    int64_t first_file_id, first_row_id;
    struct {
        bool is_present;
        const char *value; /* as it is stored; NULL if the option was removed */
    } option;
    struct {
        int64_t to_snapshot;
        int64_t files_added, files_removed;
        int64_t files_not_found; /* only in results that an earlier release stored */
        int64_t inlined_rows_added, inlined_rows_removed;
    } restore;
} OperationResult;

/* The result of an operation that has nothing to report. */
extern const OperationResult EMPTY_OPERATION_RESULT;

typedef struct {
    /* The snapshot that the commit made, or the head if it made none. */
    int64_t snapshot_id;
    int64_t snapshot_time; /* NONE if a stored result lacks it */
    VECTOR(OperationResult) operations;
    const char *receipt; /* NULL unless the request had one */
    TextList targets;    /* with a receipt: sorted, from commit_list_targets */
    bool is_replay;      /* it was found under an idempotency key, and nothing was written this time */
} CommitResult;

typedef VECTOR(CommitResult) CommitResults;

/* What the error of a commit says about other copies of its request, which have the same idempotency key. */
typedef enum {
    REFUSAL_OF_THIS_COPY, /* nothing: the key was not looked up */
    REFUSAL_SO_FAR,       /* none has landed, but one that is still on its way could */
    REFUSAL_PERMANENT,    /* none has landed, and none will */
} RefusalScope;

CommitResult *commit_result_copy(Arena *arena, const CommitResult *result);

#endif
