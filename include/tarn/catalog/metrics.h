/* What the catalog counts. */
#ifndef TARN_CATALOG_METRICS_H
#define TARN_CATALOG_METRICS_H

typedef enum {
    OUTCOME_COMMITTED,
    OUTCOME_REPLAYED,
    OUTCOME_CONFLICT,
    OUTCOME_REFUSED,
    OUTCOME_FAILED,
    OUTCOME_UNKNOWN,
    OUTCOME_COUNT,
} CommitOutcome;

#endif
