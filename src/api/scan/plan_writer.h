/* Writes a prepared plan as JSON, a piece at a time. */
#ifndef TARN_API_SCAN_PLAN_WRITER_H
#define TARN_API_SCAN_PLAN_WRITER_H

#include "api/server/metrics.h"

typedef struct PlanWriter PlanWriter;

typedef struct {
    bool summary_only;
    const Storage *signer; /* NULL unless files are to have URLs */
} ScanManner;

/* `manners` has an item for each of the `count` scans. Free it before `arena`. */
PlanWriter *plan_writer_new(Arena *arena, Plan *plan, const Snapshot *snapshot, const ScanManner *manners, size_t count,
                            LakeCounters *metrics);
void plan_writer_free(PlanWriter *writer);
/* Adds to `out` until it has `size` bytes or has paused `pauses` times, which gives STEP_PAUSE, or until the end. */
ScanStep plan_writer_write(PlanWriter *writer, Buffer *out, size_t size, int pauses, Error *error);

#endif
