/* Starting threads, and the background thread that sleeps until it is woken or stopped. */
#ifndef TARN_BASE_THREAD_H
#define TARN_BASE_THREAD_H

#include <pthread.h>
#include <stdatomic.h>

#include "tarn/base/common.h"

/* Aborts if the system refuses. */
void thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
/* pthread_cond_wait with a limit. False if the time ran out. */
bool thread_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t micros);

/* One thread that sleeps on `wake` between its turns. Its owner keeps what they share under `mutex`. */
typedef struct {
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    atomic_bool stopping; /* set under the mutex, so a thread that looks at it there before it sleeps cannot miss it */
} Background;

void background_start(Background *background, void *(*run)(void *), void *argument);
/* Sets `stopping` and wakes the thread, without waiting for it. */
void background_dismiss(Background *background);
/* The same, then joins the thread and destroys the mutex. */
void background_stop(Background *background);

#endif
