/* The "did you mean" of error hints. */
#ifndef TARN_BASE_SUGGESTION_H
#define TARN_BASE_SUGGESTION_H

#include "tarn/base/common.h"

/* Finds the known name that a misspelt one most likely meant: offer every candidate, then read `best`. */
typedef struct {
    const char *typed;
    const char *best; /* NULL while nothing is close */
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *candidate);

#endif
