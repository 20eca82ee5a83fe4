/* The two forms of a log line: text with name=value fields, and JSON. */
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "log_output.h"
#include "tarn/base/json_writer.h"
#include "tarn/base/log.h"

static const char *const LEVEL_NAMES[] = {"debug", "info", "warning", "error"};

static atomic_int threshold = LOG_INFO;
static atomic_bool uses_json;

void log_set_level(LogLevel level)
{
    threshold = (int)level;
}

void log_use_json(bool json)
{
    uses_json = json;
}

static void write_json(Buffer *line, const char *time, LogLevel level, const char *message, const LogField *fields,
                       size_t count)
{
    JsonWriter writer = {.out = line};

    json_begin_object(&writer);
    json_write_member_text(&writer, "time", time);
    json_write_member_text(&writer, "level", LEVEL_NAMES[level]);
    json_write_member_text(&writer, "message", message);
    for (size_t i = 0; i < count; i++) {
        json_write_optional_text(&writer, fields[i].name, fields[i].text);
        json_write_optional_int(&writer, fields[i].name, fields[i].number);
    }
    json_end_object(&writer);
}

static bool needs_quotes(const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0'; at++) {
        if (*at <= ' ' || *at >= 0x7F || *at == '"' || *at == '=' || *at == '\\')
            return true;
    }
    return text[0] == '\0';
}

static void write_field(Buffer *line, const LogField *field)
{
    if (field->text == NULL && field->number == NONE)
        return;
    buffer_add_char(line, ' ');
    buffer_add_text(line, field->name);
    buffer_add_char(line, '=');
    if (field->text == NULL)
        buffer_add_int(line, field->number);
    else if (needs_quotes(field->text))
        json_write_text(&(JsonWriter){.out = line}, field->text);
    else
        buffer_add_text(line, field->text);
}

static void write_text(Buffer *line, const char *time, LogLevel level, const char *message, const LogField *fields,
                       size_t count)
{
    buffer_printf(line, "%s %s ", time, LEVEL_NAMES[level]);
    for (const char *at = message; *at != '\0'; at++) {
        if ((unsigned char)*at < 0x20 || *at == 0x7F)
            buffer_printf(line, "\\x%02x", (unsigned)*at);
        else
            buffer_add_char(line, *at);
    }
    for (size_t i = 0; i < count; i++)
        write_field(line, &fields[i]);
}

void log_event(LogLevel level, const char *message, const LogField *fields, size_t count)
{
    char stamp[32];
    time_t now = time(NULL);
    struct tm parts;
    Buffer line = {0};

    if ((int)level < threshold)
        return;
    (void)strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    (uses_json ? write_json : write_text)(&line, stamp, level, message, fields, count);
    buffer_add_char(&line, '\n');
    log_output(&line);
    buffer_free(&line);
}

void log_write(LogLevel level, const char *format, ...)
{
    char message[2048];
    va_list arguments;

    if ((int)level < threshold)
        return;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log_event(level, message, NULL, 0);
    /* It may be the program's last word. */
    if (level == LOG_ERROR)
        log_flush();
}
