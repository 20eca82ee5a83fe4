#include <stdlib.h>

#include "tarn/base/clock.h"
#include "tarn/base/log.h"
#include "tarn/base/thread.h"

bool thread_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t micros)
{
    int64_t end = clock_monotonic_micros() + micros;
    struct timespec deadline = {end / 1000000, end % 1000000 * 1000};

    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &deadline) == 0;
}

void thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    if (pthread_create(thread, NULL, run, argument) != 0) {
        log_write(LOG_ERROR, "cannot start a thread");
        abort();
    }
}

void background_start(Background *background, void *(*run)(void *), void *argument)
{
    pthread_mutex_init(&background->mutex, NULL);
    pthread_cond_init(&background->wake, NULL);
    background->stopping = false;
    thread_start(&background->thread, run, argument);
}

void background_dismiss(Background *background)
{
    pthread_mutex_lock(&background->mutex);
    background->stopping = true;
    pthread_cond_signal(&background->wake);
    pthread_mutex_unlock(&background->mutex);
}

void background_stop(Background *background)
{
    background_dismiss(background);
    pthread_join(background->thread, NULL);
    pthread_cond_destroy(&background->wake);
    pthread_mutex_destroy(&background->mutex);
}
