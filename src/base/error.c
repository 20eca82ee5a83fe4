#include "tarn/base/error.h"

#include <stdio.h>
#include <string.h>

#include "tarn/base/buffer.h"
#include "tarn/base/text.h"

static const char *const CODE_NAMES[] = {
    [ERROR_NONE] = "none",
    [ERROR_INVALID_REQUEST] = "invalid_request",
    [ERROR_INVALID_FILTER] = "invalid_filter",
    [ERROR_COLUMN_NOT_FOUND] = "column_not_found",
    [ERROR_SCHEMA_MISMATCH] = "schema_mismatch",
    [ERROR_INVALID_FILE] = "invalid_file",
    [ERROR_UNSUPPORTED] = "unsupported",
    [ERROR_UNAUTHENTICATED] = "unauthenticated",
    [ERROR_FORBIDDEN] = "forbidden",
    [ERROR_NOT_FOUND] = "not_found",
    [ERROR_LAKE_NOT_FOUND] = "lake_not_found",
    [ERROR_SCHEMA_NOT_FOUND] = "schema_not_found",
    [ERROR_TABLE_NOT_FOUND] = "table_not_found",
    [ERROR_SNAPSHOT_NOT_FOUND] = "snapshot_not_found",
    [ERROR_COMMIT_NOT_FOUND] = "commit_not_found",
    [ERROR_METHOD_NOT_ALLOWED] = "method_not_allowed",
    [ERROR_CONFLICT] = "conflict",
    [ERROR_ALREADY_EXISTS] = "already_exists",
    [ERROR_DUPLICATE_FILE] = "duplicate_file",
    [ERROR_REQUIREMENT_FAILED] = "requirement_failed",
    [ERROR_REQUIREMENT_UNDECIDED] = "requirement_undecided",
    [ERROR_IDEMPOTENCY_KEY_REUSED] = "idempotency_key_reused",
    [ERROR_SNAPSHOT_EXPIRED] = "snapshot_expired",
    [ERROR_TOO_LARGE] = "too_large",
    [ERROR_INTERNAL] = "internal",
    [ERROR_UNAVAILABLE] = "unavailable",
    [ERROR_COMMIT_UNKNOWN] = "commit_unknown",
};

const char *error_code_name(ErrorCode code)
{
    return CODE_NAMES[code];
}

void error_fill(Error *error, ErrorCode code, const char *format, ...)
{
    /* The arguments may point into the error that is being replaced. */
    char message[sizeof error->message];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(error->message, message, strlen(message) + 1);
    error->code = code;
    error->storage_fault = STORAGE_FAULT_NONE;
    error->db_fault = DB_FAULT_NONE;
    error->hint[0] = error->pointer[0] = '\0';
}

void error_fill_hint(Error *error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(error->hint, sizeof error->hint, format, arguments);
    va_end(arguments);
}

/* Frees `prefix`. */
static void prepend(char *text, size_t capacity, Buffer *prefix)
{
    buffer_add_text(prefix, text);
    (void)snprintf(text, capacity, "%s", buffer_text(prefix));
    buffer_free(prefix);
}

void error_prefix_message(Error *error, const char *format, ...)
{
    char context[sizeof error->message / 2];
    Buffer prefix = {0};
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    buffer_printf(&prefix, "%s: ", context);
    prepend(error->message, sizeof error->message, &prefix);
}

void error_prefix_key(Error *error, const char *key)
{
    Buffer prefix = {0};

    buffer_add_char(&prefix, '/');
    for (; *key != '\0'; key++) {
        if (*key == '~' || *key == '/')
            buffer_add_text(&prefix, *key == '~' ? "~0" : "~1");
        else
            buffer_add_char(&prefix, *key);
    }
    prepend(error->pointer, sizeof error->pointer, &prefix);
}

void error_prefix_index(Error *error, size_t index)
{
    Buffer prefix = {0};

    buffer_printf(&prefix, "/%zu", index);
    prepend(error->pointer, sizeof error->pointer, &prefix);
}

void error_rename_first_key(Error *error, const char *from, const char *to)
{
    size_t size = strlen(from) + 1;

    if (error->pointer[0] != '/' || strcspn(error->pointer + 1, "/") != size - 1 ||
        !text_starts_with(error->pointer + 1, from))
        return;
    memmove(error->pointer, error->pointer + size, strlen(error->pointer + size) + 1);
    error_prefix_key(error, to);
}
