/*
 * Errors as values. A function that can fail returns `bool` and fills an Error: a code that programs test, a message
 * that names the cause, a hint that says what to do, and a pointer to the part of the request at fault.
 */
#ifndef TARN_BASE_ERROR_H
#define TARN_BASE_ERROR_H

#include <stdarg.h>

#include "tarn/base/common.h"

typedef enum {
    ERROR_NONE,
    ERROR_INVALID_REQUEST,
    ERROR_INVALID_FILTER,
    ERROR_COLUMN_NOT_FOUND,
    ERROR_SCHEMA_MISMATCH,
    ERROR_INVALID_FILE,
    ERROR_UNSUPPORTED,
    ERROR_UNAUTHENTICATED,
    ERROR_FORBIDDEN,
    ERROR_NOT_FOUND,
    ERROR_LAKE_NOT_FOUND,
    ERROR_SCHEMA_NOT_FOUND,
    ERROR_TABLE_NOT_FOUND,
    ERROR_SNAPSHOT_NOT_FOUND,
    ERROR_COMMIT_NOT_FOUND,
    ERROR_METHOD_NOT_ALLOWED,
    ERROR_CONFLICT,
    ERROR_ALREADY_EXISTS,
    ERROR_DUPLICATE_FILE,
    ERROR_REQUIREMENT_FAILED,
    ERROR_REQUIREMENT_UNDECIDED,
    ERROR_IDEMPOTENCY_KEY_REUSED,
    ERROR_SNAPSHOT_EXPIRED,
    ERROR_TOO_LARGE,
    ERROR_INTERNAL,
    ERROR_UNAVAILABLE,
    ERROR_COMMIT_UNKNOWN,
} ErrorCode;

/* Why storage did not do what it was asked. Only STORAGE_FAULT_MISSING says anything about the file. */
typedef enum {
    STORAGE_FAULT_NONE, /* the error is not the storage's: a file's contents, say, or a path that is not allowed */
    STORAGE_FAULT_MISSING,
    STORAGE_FAULT_NO_BUCKET,
    STORAGE_FAULT_DENIED, /* S3 also answers so for a missing file, to keys that may not list the bucket */
    STORAGE_FAULT_BAD_CREDENTIALS,
    STORAGE_FAULT_EXPIRED_CREDENTIALS,
    STORAGE_FAULT_WRONG_REGION,
    STORAGE_FAULT_UNREACHABLE, /* no answer, or one that says to try later */
    STORAGE_FAULT_UNSUPPORTED, /* Tarn has no driver or no settings for the path */
    STORAGE_FAULT_OTHER,       /* any other refusal, or an answer that makes no sense */
} StorageFault;

/* Why PostgreSQL did not run a statement. The db module derives it from the SQLSTATE, which nothing else sees. */
typedef enum {
    DB_FAULT_NONE,             /* the error is not the database's */
    DB_FAULT_LOST_CONNECTION,  /* the connection broke, or could not be made */
    DB_FAULT_LOST_RACE,        /* another writer took the snapshot id, or won a deadlock */
    DB_FAULT_FAILED_ASSERTION, /* something that the transaction asserted about the catalog is no longer true */
    DB_FAULT_PAST_TIME,        /* the limit that db_limit_time set has passed */
    DB_FAULT_LOCK_TIMEOUT,     /* another transaction held a lock for too long */
    DB_FAULT_MISSING_TABLE,    /* as after DuckDB's flush, which drops the inlined tables that it has emptied */
    DB_FAULT_DUPLICATE,        /* the key or the table exists already */
    DB_FAULT_OTHER,            /* any other refusal */
} DbFault;

/* Needs no initialising: a function that returns false has filled it. Text that does not fit is cut. */
typedef struct {
    ErrorCode code;
    DbFault db_fault;
    StorageFault storage_fault;
    char message[2048];
    char hint[384];
    char pointer[256]; /* JSON Pointer into the request */
} Error;

void error_fill(Error *error, ErrorCode code, const char *format, ...) PRINTF_LIKE(3);
void error_fill_hint(Error *error, const char *format, ...) PRINTF_LIKE(2);
void error_prefix_message(Error *error, const char *format, ...) PRINTF_LIKE(2);
void error_prefix_key(Error *error, const char *key);
void error_prefix_index(Error *error, size_t index);
/* Renames the first step of the pointer, if it is `from`. */
void error_rename_first_key(Error *error, const char *from, const char *to);

static inline bool error_failure(void)
{
    return false;
}

/* Each of these is false, so that a function can fail in one statement. */
#define error_set(...) (error_fill(__VA_ARGS__), error_failure())
#define error_hint(...) (error_fill_hint(__VA_ARGS__), error_failure())
/* Puts "context: " before the message. */
#define error_context(...) (error_prefix_message(__VA_ARGS__), error_failure())
/* The pointer grows at its front as the error travels out of the document. */
#define error_under_key(error, key) (error_prefix_key(error, key), error_failure())
#define error_under_index(error, index) (error_prefix_index(error, index), error_failure())
#define error_under_item(error, key, index) (error_prefix_index(error, index), error_under_key(error, key))

const char *error_code_name(ErrorCode code);

#endif
