/* What the API counts for GET /metrics. */
#ifndef TARN_API_SERVER_METRICS_H
#define TARN_API_SERVER_METRICS_H

#include "tarn/base/metrics.h"

typedef struct {
    Histogram duration;
    Counter successes, refusals, failures; /* 2xx, 4xx and 5xx */
} RouteMetrics;

void metrics_count_request(RouteMetrics *metrics, int status, int64_t micros);

#endif
