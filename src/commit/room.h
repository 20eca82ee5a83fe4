/* How much more memory a transaction may take. What it holds can be thousands of times the size of its requests. */
#ifndef TARN_COMMIT_ROOM_H
#define TARN_COMMIT_ROOM_H

#include "draft.h"

typedef struct {
    const Arena *arena;
    size_t beside; /* the definitions that alterations have replaced, which last until the end */
} Room;

/* Valid until the next alteration. */
Room room_of(const Draft *draft);
/* Fails if `wanted` more bytes would pass the limit. */
bool room_check(Room room, size_t wanted, Error *error);
/* Fails if a nested value would pass it, once every field that `json` leaves out has its name and a NULL. */
bool room_check_value(Room room, const Column *column, json_t *json, Error *error);

#endif
