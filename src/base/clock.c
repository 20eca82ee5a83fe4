#include "tarn/base/clock.h"

#include <errno.h>
#include <time.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

int64_t clock_monotonic_micros(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t clock_wall_micros(void)
{
    return read_clock(CLOCK_REALTIME);
}

void clock_sleep_micros(int64_t micros)
{
    struct timespec left = {micros / 1000000, micros % 1000000 * 1000};

    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}
