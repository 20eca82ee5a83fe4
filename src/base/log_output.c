#include "log_output.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "tarn/base/clock.h"
#include "tarn/base/log.h"
#include "tarn/base/thread.h"

#define BACKLOG_LIMIT (8 * MEBIBYTE)
/* Lines that follow one another closely share a system call. */
#define GATHER_MICROS 2000
#define FLUSH_MICROS 1000000

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t wake, caught_up;
    bool detached, writing, stalled;
    Buffer backlog, in_hand;
    int64_t dropped;
} output = {
    .mutex = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER, .caught_up = PTHREAD_COND_INITIALIZER};

static void write_whole(const Buffer *text)
{
    for (size_t done = 0; done < text->size;) {
        ssize_t count = write(STDERR_FILENO, text->data + done, text->size - done);

        if (count < 0 && errno == EAGAIN)
            (void)poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, -1);
        else if (count < 0 && errno != EINTR)
            return;
        done += (size_t)MAX_OF(count, 0);
    }
}

static void *run(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&output.mutex);
        while (output.backlog.size == 0) {
            output.writing = false;
            pthread_cond_broadcast(&output.caught_up);
            pthread_cond_wait(&output.wake, &output.mutex);
        }
        int64_t dropped = output.dropped;

        output.in_hand = output.backlog;
        output.backlog = (Buffer){0};
        output.dropped = 0;
        output.stalled = false;
        pthread_mutex_unlock(&output.mutex);
        if (dropped > 0)
            log_write(LOG_WARNING, "%" PRId64 " lines of the log are lost: its reader fell behind", dropped);
        write_whole(&output.in_hand);
        buffer_free(&output.in_hand);
        clock_sleep_micros(GATHER_MICROS);
    }
    return unused;
}

void log_output(const Buffer *line)
{
    pthread_mutex_lock(&output.mutex);
    if (!output.detached) {
        write_whole(line);
    } else if (output.backlog.size > BACKLOG_LIMIT) {
        output.dropped++;
    } else {
        buffer_add(&output.backlog, line->data, line->size);
        output.writing = true;
        pthread_cond_signal(&output.wake);
    }
    pthread_mutex_unlock(&output.mutex);
}

void log_detach(void)
{
    pthread_t thread;

    thread_start(&thread, run, NULL);
    pthread_detach(thread);
    pthread_mutex_lock(&output.mutex);
    output.detached = true;
    pthread_mutex_unlock(&output.mutex);
}

void log_flush(void)
{
    pthread_mutex_lock(&output.mutex);
    while (output.writing && !output.stalled)
        output.stalled = !thread_wait(&output.caught_up, &output.mutex, FLUSH_MICROS);
    pthread_mutex_unlock(&output.mutex);
}
