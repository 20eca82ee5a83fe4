#include "unit/unit.h"

#include "tarn/http/error.h"

START_TEST(an_error_has_a_status_and_a_document)
{
    Error error;
    Buffer out = {0};

    error_fill(&error, ERROR_SNAPSHOT_EXPIRED, "gone");
    error_prefix_key(&error, "snapshot");
    http_write_error(&(JsonWriter){.out = &out}, &error);
    ck_assert_int_eq(http_error_status(error.code), 410);
    ck_assert_str_eq(
        buffer_finish(&out, arena),
        "{\"error\":{\"code\":\"snapshot_expired\",\"message\":\"gone\",\"hint\":null,\"pointer\":\"/snapshot\"}}");
}

START_TEST(every_failure_has_a_failing_status)
{
    for (ErrorCode code = ERROR_NONE + 1; code <= ERROR_COMMIT_UNKNOWN; code++)
        ck_assert_int_ge(http_error_status(code), 400);
}

UNIT_MAIN("http errors", an_error_has_a_status_and_a_document, every_failure_has_a_failing_status)
