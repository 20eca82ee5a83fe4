/* The claims of a JWT as a flat list of names and values, which is the form in which grants name them. */
#ifndef TARN_AUTH_CLAIMS_H
#define TARN_AUTH_CLAIMS_H

#include "tarn/json.h"
#include "tarn/lake/caller.h"

/* Sorted and distinct. Leaves out a claim that the provider marks as not verified. */
const Claims *claims_from_json(Arena *arena, json_t *payload);
/* For qsort: by name, and then by value. */
int claim_compare(const void *a, const void *b);

#endif
