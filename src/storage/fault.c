/* Errors that come from the storage itself, as opposed to a file's contents or a path that is not allowed. */
#include <stdio.h>

#include "driver.h"

static const ErrorCode CODES[] = {
    [STORAGE_FAULT_NONE] = ERROR_INTERNAL,
    [STORAGE_FAULT_MISSING] = ERROR_INVALID_FILE,
    [STORAGE_FAULT_NO_BUCKET] = ERROR_INVALID_FILE,
    [STORAGE_FAULT_DENIED] = ERROR_FORBIDDEN,
    [STORAGE_FAULT_BAD_CREDENTIALS] = ERROR_FORBIDDEN,
    [STORAGE_FAULT_EXPIRED_CREDENTIALS] = ERROR_FORBIDDEN,
    [STORAGE_FAULT_WRONG_REGION] = ERROR_FORBIDDEN,
    [STORAGE_FAULT_UNREACHABLE] = ERROR_UNAVAILABLE,
    [STORAGE_FAULT_UNSUPPORTED] = ERROR_UNSUPPORTED,
    [STORAGE_FAULT_OTHER] = ERROR_UNAVAILABLE,
};

bool storage_error_is_inconclusive(const Error *error)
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
    error_fill(error, CODES[fault], "%s", message);
    error->storage_fault = fault;
}

bool storage_fail_as_absent(const char *path, Error *error)
{
    return storage_fail(error, STORAGE_FAULT_MISSING, "%.1500s does not exist", path);
}
