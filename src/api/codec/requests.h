/* The bodies of POST plan and POST commit, from JSON to the model. No I/O. */
#ifndef TARN_API_CODEC_REQUESTS_H
#define TARN_API_CODEC_REQUESTS_H

#include "api/scan/plan_writer.h"
#include "tarn/commit.h"

typedef struct {
    SnapshotChoice choice;
    ScanRequests scans;
    ScanManner *manners; /* one for each scan */
} PlanRequest;

/* `plan` is zeroed. `storage` signs the URLs of a scan that asks for them. */
bool decode_plan(Arena *arena, json_t *body, const Storage *storage, PlanRequest *plan, Error *error);
/* `commit` has its arena, its rights, and a `base_snapshot` of NONE. */
bool decode_commit(json_t *body, Commit *commit, Error *error);

#endif
