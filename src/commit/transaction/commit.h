/*
 * What the committer keeps about one commit, from its submission to its answer. This lasts through every attempt,
 * whereas a CommitContext lasts for one.
 */
#ifndef TARN_COMMIT_TRANSACTION_COMMIT_H
#define TARN_COMMIT_TRANSACTION_COMMIT_H

#include "tarn/commit.h"
#include "tarn/commit/rewrite.h"
#include "tarn/db/define.h"
#include "tarn/db/idempotency.h"

typedef struct CommitValues CommitValues;
typedef struct SqlTexts SqlTexts;
typedef struct Staging Staging;
typedef struct StorageTasks StorageTasks;
typedef struct RequirementsProof RequirementsProof;

typedef struct Commit {
    CommitSubmission *submission;
    /* These are the submission's. */
    Arena *arena;
    const CommitRequest *request;
    const Rights *rights;
    const char *caller;
    Error *error;

    bool can_share;        /* a transaction with others, as far as is known */
    bool only_appends;     /* each of its operations is an append that can share one */
    bool is_dependent;     /* on the rows that it finds, by its conditions or by replacing them all */
    bool may_be_dependent; /* an Iceberg client does not say whether it has read the table */
    bool adds_new_rows;    /* and not only new versions of the rows that it deletes */
    bool precedes_appends; /* plain appends since its base do not count against its reads */

    const CommitResult *result;         /* of the latest attempt; NULL if that has filled `error` */
    OperationResult *operation_results; /* each attempt fills them anew */
    bool transaction_failed;            /* `error` is the database's, and says nothing about the commit */
    bool is_refused_permanently;        /* no later change to the lake could lift `error` */

    /* Preparation: see prepare.h. */
    int preparations;
    int column_rounds; /* those of them that read columns of files */
    bool prepare_failed, needs_preparing_again;
    bool needs_reads_loaded, has_loaded_reads; /* the indexes of the tables in its `reads` */
    bool awaits_columns;                       /* the latest attempt has asked for columns of files */
    struct ColumnTask *column_tasks;           /* all that it has asked for, which it holds until its answer */
    bool needs_row_search;                     /* only reading rows can decide its requirements */
    SqlTexts *sql;                             /* NULL if it stores none */
    const void **prepared;                     /* for each operation, what its `prepare` has read */
    RequirementsProof *proof;                  /* NULL until its requirements have been prepared */
    StorageTasks *storage_tasks;               /* NULL until an operation has needed one */
    WorkItem preparation;

    /* Parsed values: see values.h. */
    CommitValues *values; /* NULL until an operation has needed them */
    bool needs_parsing;   /* the latest attempt was given up, to parse values outside the lock */
    int parsing_rounds;   /* how often that has happened */

    /* Details of files that are written ahead: see staging.h. */
    Staging *staging;   /* NULL until an attempt has had too many */
    bool needs_staging; /* the latest attempt was given up for that */

    /* The queue. */
    Committer *committer;
    int64_t queued_at; /* on the monotonic clock */
    struct Commit *next;
} Commit;

#endif
