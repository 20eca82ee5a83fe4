#include "tarn/base.h"

#include <errno.h>
#include <time.h>

int64_t clock_monotonic_micros(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

void clock_sleep_micros(int64_t micros)
{
    struct timespec left = {micros / 1000000, micros % 1000000 * 1000};

    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}
