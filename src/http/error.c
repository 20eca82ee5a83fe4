/* The status of each error code, and the JSON document of an error. */
#include "tarn/http/error.h"

static const int STATUSES[] = {
    [ERROR_NONE] = 200,
    [ERROR_INVALID_REQUEST] = 400,
    [ERROR_INVALID_FILTER] = 400,
    [ERROR_COLUMN_NOT_FOUND] = 400,
    [ERROR_SCHEMA_MISMATCH] = 400,
    [ERROR_INVALID_FILE] = 400,
    [ERROR_UNSUPPORTED] = 400,
    [ERROR_UNAUTHENTICATED] = 401,
    [ERROR_FORBIDDEN] = 403,
    [ERROR_NOT_FOUND] = 404,
    [ERROR_LAKE_NOT_FOUND] = 404,
    [ERROR_SCHEMA_NOT_FOUND] = 404,
    [ERROR_TABLE_NOT_FOUND] = 404,
    [ERROR_SNAPSHOT_NOT_FOUND] = 404,
    [ERROR_COMMIT_NOT_FOUND] = 404,
    [ERROR_METHOD_NOT_ALLOWED] = 405,
    [ERROR_CONFLICT] = 409,
    [ERROR_ALREADY_EXISTS] = 409,
    [ERROR_DUPLICATE_FILE] = 409,
    [ERROR_REQUIREMENT_FAILED] = 409,
    [ERROR_REQUIREMENT_UNDECIDED] = 422,
    [ERROR_IDEMPOTENCY_KEY_REUSED] = 409,
    [ERROR_SNAPSHOT_EXPIRED] = 410,
    [ERROR_TOO_LARGE] = 413,
    [ERROR_INTERNAL] = 500,
    [ERROR_UNAVAILABLE] = 503,
    [ERROR_COMMIT_UNKNOWN] = 503,
};

int http_error_status(ErrorCode code)
{
    return STATUSES[code];
}

void http_write_error(JsonWriter *writer, const Error *error)
{
    json_begin_object(writer);
    json_begin_member_object(writer, "error");
    json_write_member_text(writer, "code", error_code_name(error->code));
    json_write_member_text(writer, "message", error->message);
    json_write_member_text(writer, "hint", error->hint[0] != '\0' ? error->hint : NULL);
    json_write_member_text(writer, "pointer", error->pointer[0] != '\0' ? error->pointer : NULL);
    json_end_object(writer);
    json_end_object(writer);
}
