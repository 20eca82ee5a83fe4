/* Errors that come from the storage itself, as opposed to a file's contents or a path that is not allowed. */
#include <stdio.h>

#include "driver.h"

static const struct {
    const char *name;
    ErrorCode code;
} FAULTS[] = {
    [STORAGE_FAULT_NONE] = {"none", ERROR_INTERNAL},
    [STORAGE_FAULT_MISSING] = {"missing", ERROR_INVALID_FILE},
    [STORAGE_FAULT_NO_BUCKET] = {"no_bucket", ERROR_INVALID_FILE},
    [STORAGE_FAULT_DENIED] = {"access_denied", ERROR_FORBIDDEN},
    [STORAGE_FAULT_BAD_CREDENTIALS] = {"bad_credentials", ERROR_FORBIDDEN},
    [STORAGE_FAULT_EXPIRED_CREDENTIALS] = {"expired_credentials", ERROR_FORBIDDEN},
    [STORAGE_FAULT_WRONG_REGION] = {"wrong_region", ERROR_FORBIDDEN},
    [STORAGE_FAULT_UNREACHABLE] = {"unreachable", ERROR_UNAVAILABLE},
    [STORAGE_FAULT_UNSUPPORTED] = {"unsupported", ERROR_UNSUPPORTED},
    [STORAGE_FAULT_OTHER] = {"other", ERROR_UNAVAILABLE},
};

const char *storage_fault_name(StorageFault fault)
{
    return FAULTS[fault].name;
}

bool storage_could_not_look(const Error *error)
{
    return error->storage_fault != STORAGE_FAULT_NONE && error->storage_fault != STORAGE_FAULT_MISSING;
}

void storage_fill_error(Error *error, StorageFault fault, const char *format, ...)
{
    char message[sizeof error->message];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_fill(error, FAULTS[fault].code, "%s", message);
    error->storage_fault = fault;
}

bool storage_fail_as_absent(const char *path, Error *error)
{
    return storage_fail(error, STORAGE_FAULT_MISSING, "%.1500s does not exist", path);
}
