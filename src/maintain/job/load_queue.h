/* Running the leader's load jobs, one at a time, beside its other jobs. */
#ifndef TARN_MAINTAIN_JOB_LOAD_QUEUE_H
#define TARN_MAINTAIN_JOB_LOAD_QUEUE_H

#include "tarn/maintain/jobs.h"

typedef struct LoadQueue LoadQueue;

/* It takes jobs only while `metrics` says that this replica leads. */
LoadQueue *load_queue_start(const LakeContext *lake, RightsSource rights, MaintenanceMetrics *metrics);
void load_queue_wake(LoadQueue *queue);
/* The maintainer sees the loads that other replicas queue. While it is busy, the queue looks for itself. These nest. */
void load_queue_begin_polling(LoadQueue *queue);
void load_queue_end_polling(LoadQueue *queue);
void load_queue_dismiss(LoadQueue *queue);
void load_queue_stop(LoadQueue *queue);

#endif
