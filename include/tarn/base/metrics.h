/* Counting, and Prometheus's text format. Any thread may count. */
#ifndef TARN_BASE_METRICS_H
#define TARN_BASE_METRICS_H

#include "tarn/base/buffer.h"

typedef _Atomic(int64_t) Counter;

typedef enum {
    SCALE_MICROS, /* shown in seconds */
    SCALE_COUNT,
} HistogramScale;

#define HISTOGRAM_BOUND_COUNT 12

/* Zeroed is empty. Give every call for one histogram the same scale. */
typedef struct {
    Counter buckets[HISTOGRAM_BOUND_COUNT + 1];
    Counter sum;
} Histogram;

void histogram_observe(Histogram *histogram, HistogramScale scale, int64_t value);

/* Adds `name="value"` to `labels`, which may be empty. */
const char *metrics_label(Arena *arena, const char *labels, const char *name, const char *value);
/* Stands before all samples of one name. */
void metrics_begin(Buffer *out, const char *name, const char *type, const char *help);
void metrics_write(Buffer *out, const char *name, const char *labels, int64_t value);
void metrics_write_histogram(Buffer *out, const char *name, const char *labels, const Histogram *histogram,
                             HistogramScale scale);

#endif
