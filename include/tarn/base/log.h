/* The log on standard error, as text or as JSON lines. */
#ifndef TARN_BASE_LOG_H
#define TARN_BASE_LOG_H

#include "tarn/base/common.h"

typedef enum {
    LOG_DEBUG,
    LOG_INFO,
    LOG_WARNING,
    LOG_ERROR,
} LogLevel;

/* Left out of its line if `text` is NULL and `number` is NONE. */
typedef struct {
    const char *name, *text;
    int64_t number;
} LogField;

#define LOG_TEXT(name, text) ((LogField){name, text, NONE})
#define LOG_NUMBER(name, number) ((LogField){name, NULL, number})

void log_set_level(LogLevel level);
void log_use_json(bool json);
/* Each of these writes one line to standard error. Control characters are escaped. */
void log_write(LogLevel level, const char *format, ...) PRINTF_LIKE(2);
void log_event(LogLevel level, const char *message, const LogField *fields, size_t count);
/* From now on a thread writes the lines, so that a reader who stalls cannot stop the server. Call it once. */
void log_detach(void);
/* Waits, for a second at most, until that thread has caught up. */
void log_flush(void);

#endif
