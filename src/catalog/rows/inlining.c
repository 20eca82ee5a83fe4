#include "inlining.h"

#include "tarn/base/clock.h"

#define LIFETIME_MICROS 1000000
#define RENEWAL_MICROS 800000

static InliningSlot *slot_of(InliningLimits *limits, const LakeHandle *lake, int64_t table_id)
{
    return &limits->slots[((uintptr_t)lake / sizeof(max_align_t) + (uint64_t)table_id) % INLINING_SLOTS];
}

int64_t inlining_find(InliningLimits *limits, const LakeHandle *lake, int64_t table_id)
{
    InliningSlot *slot = slot_of(limits, lake, table_id);
    int64_t now = clock_monotonic_micros();

    pthread_mutex_lock(&limits->mutex);
    bool is_known = slot->lake == lake && slot->table_id == table_id && slot->read_at > limits->forgotten_at &&
                    now - slot->read_at < (slot->is_being_read ? LIFETIME_MICROS : RENEWAL_MICROS);
    int64_t row_limit = is_known ? slot->row_limit : NONE;

    slot->is_being_read |= !is_known;
    pthread_mutex_unlock(&limits->mutex);
    return row_limit;
}

void inlining_note(InliningLimits *limits, InliningSlot read)
{
    pthread_mutex_lock(&limits->mutex);
    *slot_of(limits, read.lake, read.table_id) = read;
    pthread_mutex_unlock(&limits->mutex);
}

void inlining_forget(InliningLimits *limits)
{
    pthread_mutex_lock(&limits->mutex);
    limits->forgotten_at = clock_monotonic_micros();
    pthread_mutex_unlock(&limits->mutex);
}
