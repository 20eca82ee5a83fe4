#include "tarn/base/suggestion.h"

#include <strings.h>

#include "tarn/base/text.h"

#define SUGGESTION_LENGTH_LIMIT 64

/* Edits between two short names, where swapping neighbours is one edit and case is none. */
static size_t edit_distance(Bytes a, Bytes b)
{
    uint8_t cost[SUGGESTION_LENGTH_LIMIT + 1][SUGGESTION_LENGTH_LIMIT + 1];

    for (size_t i = 0; i <= a.size; i++) {
        for (size_t j = 0; j <= b.size; j++) {
            int best = (int)(i + j);

            if (i > 0 && j > 0) {
                best = cost[i - 1][j - 1] + (strncasecmp(a.data + i - 1, b.data + j - 1, 1) != 0);
                best = MIN_OF(best, MIN_OF(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                best = MIN_OF(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a.size][b.size];
}

void suggestion_offer(Suggestion *suggestion, const char *candidate)
{
    Bytes typed = bytes_of(suggestion->typed);
    Bytes known = bytes_of(candidate);

    if (typed.size > SUGGESTION_LENGTH_LIMIT || known.size > SUGGESTION_LENGTH_LIMIT)
        return;
    size_t distance = edit_distance(typed, known);

    if (distance <= MAX_OF(typed.size / 3, 1) && (suggestion->best == NULL || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
