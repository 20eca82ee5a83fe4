/* The way of a finished line to standard error. */
#ifndef TARN_BASE_LOG_OUTPUT_H
#define TARN_BASE_LOG_OUTPUT_H

#include "tarn/base/buffer.h"

void log_output(const Buffer *line);

#endif
