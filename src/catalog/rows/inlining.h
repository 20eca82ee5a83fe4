/*
 * How many rows of one body each table inlines. That is an option, and options change without a snapshot. So it is
 * remembered for a second, or until this server sets any option. Any thread may call these, and none blocks.
 */
#ifndef TARN_CATALOG_ROWS_INLINING_H
#define TARN_CATALOG_ROWS_INLINING_H

#include <pthread.h>

#include "tarn/catalog.h"

#define INLINING_SLOTS 4096

typedef struct {
    const LakeHandle *lake; /* only compared */
    int64_t table_id, row_limit;
    int64_t read_at; /* on the monotonic clock */
    bool is_being_read;
} InliningSlot;

typedef struct {
    pthread_mutex_t mutex;
    int64_t forgotten_at;
    InliningSlot slots[INLINING_SLOTS]; /* tables share them */
} InliningLimits;

/* NONE if the caller has to read it. When it is about to get too old, one caller is told so, and the others go on. */
int64_t inlining_find(InliningLimits *limits, const LakeHandle *lake, int64_t table_id);
void inlining_note(InliningLimits *limits, InliningSlot read);
void inlining_forget(InliningLimits *limits);

#endif
