#include "tarn/base/metrics.h"

#include "tarn/base/vector.h"

static const struct {
    double unit;
    int64_t bounds[HISTOGRAM_BOUND_COUNT];
} SCALES[] = {
    [SCALE_MICROS] = {1e6, {250, 500, 1000, 2500, 5000, 10000, 25000, 100000, 250000, 1000000, 5000000, 30000000}},
    [SCALE_COUNT] = {1, {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048}},
};

void histogram_observe(Histogram *histogram, HistogramScale scale, int64_t value)
{
    histogram->buckets[ids_lower_bound(SCALES[scale].bounds, HISTOGRAM_BOUND_COUNT, value)]++;
    histogram->sum += value;
}

const char *metrics_label(Arena *arena, const char *labels, const char *name, const char *value)
{
    Buffer out = {0};

    buffer_printf(&out, "%s%s%s=\"", labels, labels[0] == '\0' ? "" : ",", name);
    for (; *value != '\0'; value++) {
        if (*value == '"' || *value == '\\' || *value == '\n')
            buffer_add_char(&out, '\\');
        buffer_add(&out, *value == '\n' ? "n" : value, 1);
    }
    buffer_add_char(&out, '"');
    return buffer_finish(&out, arena);
}

void metrics_begin(Buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void begin_sample(Buffer *out, const char *name, const char *suffix, const char *labels)
{
    if (labels[0] == '\0')
        buffer_printf(out, "%s%s ", name, suffix);
    else
        buffer_printf(out, "%s%s{%s} ", name, suffix, labels);
}

void metrics_write(Buffer *out, const char *name, const char *labels, int64_t value)
{
    begin_sample(out, name, "", labels);
    buffer_printf(out, "%" PRId64 "\n", value);
}

void metrics_write_histogram(Buffer *out, const char *name, const char *labels, const Histogram *histogram,
                             HistogramScale scale)
{
    int64_t count = 0;

    for (size_t i = 0; i <= HISTOGRAM_BOUND_COUNT; i++) {
        count += histogram->buckets[i];
        buffer_printf(out, "%s_bucket{%s%sle=\"", name, labels, labels[0] == '\0' ? "" : ",");
        if (i < HISTOGRAM_BOUND_COUNT)
            buffer_printf(out, "%g", (double)SCALES[scale].bounds[i] / SCALES[scale].unit);
        else
            buffer_add_text(out, "+Inf");
        buffer_printf(out, "\"} %" PRId64 "\n", count);
    }
    begin_sample(out, name, "_sum", labels);
    buffer_printf(out, "%.15g\n", (double)histogram->sum / SCALES[scale].unit);
    begin_sample(out, name, "_count", labels);
    buffer_printf(out, "%" PRId64 "\n", count);
}
