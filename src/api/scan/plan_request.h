/* The body of POST plan, from JSON to the model. No I/O. */
#ifndef TARN_API_SCAN_PLAN_REQUEST_H
#define TARN_API_SCAN_PLAN_REQUEST_H

#include "tarn/catalog/scan.h"
#include "tarn/json.h"

typedef struct {
    PlanRequest request;
    Bytes *parsed_filters; /* for each scan: its filter's tree as JSON if it has `parse_filter`, or else empty */
} DecodedPlan;

bool decode_plan(Arena *arena, json_t *body, DecodedPlan *plan, Error *error);

#endif
