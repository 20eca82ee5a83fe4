#include "tarn/base.h"

#include <stdio.h>
#include <time.h>

static atomic_int threshold = LOG_INFO;

void log_set_level(LogLevel level)
{
    threshold = (int)level;
}

void log_write(LogLevel level, const char *format, ...)
{
    static const char *const NAMES[] = {"debug", "info", "warning", "error"};
    char message[2048];
    char escaped[sizeof message * 4];
    char stamp[32];
    size_t size = 0;
    time_t now = time(NULL);
    struct tm parts;
    va_list arguments;

    if ((int)level < threshold)
        return;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    for (const char *at = message; *at != '\0'; at++) {
        if ((unsigned char)*at < 0x20 || *at == 0x7F)
            size += (size_t)snprintf(escaped + size, sizeof escaped - size, "\\x%02x", (unsigned)*at);
        else
            escaped[size++] = *at;
    }
    (void)strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    (void)fprintf(stderr, "%s %s %.*s\n", stamp, NAMES[level], (int)size, escaped);
}
