/* What the API counts for GET /metrics. */
#ifndef TARN_API_SERVER_METRICS_H
#define TARN_API_SERVER_METRICS_H

#include "tarn/commit.h"

typedef struct {
    Histogram duration;
    Counter successes, refusals, failures; /* 2xx, 4xx and 5xx */
} RouteMetrics;

typedef enum {
    OUTCOME_COMMITTED,
    OUTCOME_REPLAYED,
    OUTCOME_CONFLICT,
    OUTCOME_REFUSED,
    OUTCOME_FAILED,
    OUTCOME_UNKNOWN,
    OUTCOME_COUNT,
} CommitOutcome;

typedef struct {
    Counter commits[OUTCOME_COUNT];
    Counter files_planned, files_pruned;
    Counter cache_hits, cache_misses;
} LakeMetrics;

void metrics_count_request(RouteMetrics *metrics, int status, int64_t micros);
void metrics_count_commit(LakeMetrics *metrics, const Commit *commit);

#endif
