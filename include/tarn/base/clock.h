/* Clocks, in microseconds. */
#ifndef TARN_BASE_CLOCK_H
#define TARN_BASE_CLOCK_H

#include "tarn/base/common.h"

int64_t clock_monotonic_micros(void);
int64_t clock_wall_micros(void); /* from 1970 */
void clock_sleep_micros(int64_t micros);

#endif
