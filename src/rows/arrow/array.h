/* The arrays of a record batch, and the values in them. Every position and offset is checked when it is used. */
#ifndef TARN_ROWS_ARROW_ARRAY_H
#define TARN_ROWS_ARROW_ARRAY_H

#include "schema.h"

typedef struct ArrowArray {
    const ArrowField *field;
    int64_t length;
    Bytes validity; /* empty if none is NULL */
    Bytes values;   /* or their offsets or views */
    Bytes *extra;   /* the bytes that those point to, or the sizes of a list view */
    size_t extra_count;
    struct ArrowArray *children;
} ArrowArray;

typedef struct {
    const ArrowArray *array;
    int64_t index;
} ArrowSlot;

typedef enum {
    SLOT_VALUE,
    SLOT_NULL,
    SLOT_UNFIT, /* no Value can hold it */
    SLOT_DAMAGED,
} SlotState;

/* Call it before the two below. It moves the slot into the array's dictionary, if there is one. */
SlotState arrow_resolve(ArrowSlot *slot);
/* In the field's `type`, whose range it may be outside of. */
SlotState arrow_scalar(ArrowSlot slot, Value *value);
/* Where the items of a list or map are in its child. False if it is damaged. */
bool arrow_items(ArrowSlot slot, int64_t *first, int64_t *count);

#endif
