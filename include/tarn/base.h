/* What every module needs: errors, memory, text, JSON, logging and threads. */
#ifndef TARN_BASE_H
#define TARN_BASE_H

#include <inttypes.h>
#include <jansson.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
#define MEBIBYTE ((size_t)1024 * 1024)

/* An absent id, count or size. All real ones are zero or more. */
#define NONE ((int64_t)-1)

/* Bytes that someone else owns. They may hold NUL and need not end in one. */
typedef struct {
    const char *data;
    size_t size;
} Bytes;

/* ---- Errors ---- */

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

/* Needs no initialising: a function that returns false has filled it. Text that does not fit is cut. */
typedef struct {
    ErrorCode code;
    char sqlstate[6]; /* empty unless PostgreSQL reported the error */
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
int error_http_status(ErrorCode code);

/* ---- Memory ---- */

/* These abort when memory runs out. Use them for sizes that a stated limit already bounds. */
void *memory_alloc(size_t size); /* zeroed */
void *memory_resize(void *memory, size_t size);
char *memory_copy_text(const char *text);

/* A number of bytes that many threads draw on. */
typedef struct {
    atomic_size_t used;
    size_t limit;
} Budget;

bool budget_take(Budget *budget, size_t size);
void budget_return(Budget *budget, size_t size);

/* Memory that is freed all at once. One thread uses an arena at a time. */
typedef struct Arena Arena;

Arena *arena_new(void);
void arena_free(Arena *arena); /* accepts NULL */
/* Forgets every allocation but keeps a block for reuse. */
void arena_reset(Arena *arena);
size_t arena_size(const Arena *arena);
void *arena_alloc(Arena *arena, size_t size); /* zeroed, aligned for any type */
/* For sizes that come from input: NULL if the arena would grow beyond `limit` bytes. Not zeroed. */
void *arena_try_alloc(Arena *arena, size_t size, size_t limit);
void *arena_copy(Arena *arena, const void *data, size_t size);
char *arena_copy_text(Arena *arena, const char *text); /* NULL stays NULL */
char *arena_copy_bytes(Arena *arena, Bytes bytes);     /* adds a NUL */
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2);

#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

/* A growing array in an arena. Zeroed is empty. VECTOR_ADD returns a new, zeroed item, and may move the others. */
#define VECTOR(type)                                                                                                   \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }
void *vector_make_room(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size);
#define VECTOR_ADD(arena, vector)                                                                                      \
    ((vector)->items =                                                                                                 \
         vector_make_room(arena, (vector)->items, (vector)->count, &(vector)->capacity, sizeof(*(vector)->items)),     \
     &(vector)->items[(vector)->count++])
#define VECTOR_EACH(item, vector)                                                                                      \
    for (__typeof__(*(vector)->items) *item = (vector)->items;                                                         \
         (vector)->count > 0 && (item) < (vector)->items + (vector)->count; (item)++)

typedef VECTOR(int64_t) IdList;
typedef VECTOR(const char *) TextList;

/* Sorts ascending and removes repeats. */
void ids_sort(IdList *ids);
/* The position of the first of `count` ascending ids that is at least `id`. */
size_t ids_lower_bound(const int64_t *ids, size_t count, int64_t id);
bool ids_contain(const IdList *sorted, int64_t id);
/* By bytes. */
void texts_sort(TextList *texts);
bool texts_contain(const TextList *sorted, const char *text);
const void *ids_find_run(const void *items, size_t count, size_t size, size_t offset, int64_t wanted, size_t *length);
/* In a vector that is sorted by the int64_t `member`: the first item in which that is `id`, or NULL, and how many are.
 */
#define RUN_OF(vector, member, id, length)                                                                             \
    ids_find_run((vector)->items, (vector)->count, sizeof(*(vector)->items),                                           \
                 offsetof(__typeof__(*(vector)->items), member), id, length)

/* Growing bytes on the heap. Zeroed is empty. */
typedef struct {
    char *data;
    size_t size, capacity;
} Buffer;

/* Returns room for `size` more bytes; the caller adds what it wrote to `buffer->size`. */
char *buffer_reserve(Buffer *buffer, size_t size);
void buffer_add(Buffer *buffer, const void *data, size_t size);
void buffer_add_char(Buffer *buffer, char character);
void buffer_add_text(Buffer *buffer, const char *text);
void buffer_add_int(Buffer *buffer, int64_t number);
/* Adds `text` between two `quote` characters, doubling those inside, as SQL does. */
void buffer_add_quoted(Buffer *buffer, const char *text, char quote);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
const char *buffer_text(Buffer *buffer); /* NUL-terminated, until the next change */
/* Moves the contents into `arena`, NUL-terminated, and frees the buffer. */
char *buffer_finish(Buffer *buffer, Arena *arena);
void buffer_free(Buffer *buffer);

/* ---- Text ---- */

Bytes bytes_of(const char *text);
int bytes_compare(Bytes a, Bytes b);
/* Equality without regard to ASCII case, which is how DuckDB matches names. */
bool text_same_name(const char *a, const char *b);
bool text_equal(const char *a, const char *b); /* NULL equals only NULL */
bool text_starts_with(const char *text, const char *prefix);
char *text_lower(Arena *arena, const char *text);
bool text_is_utf8(Bytes bytes);
/* Decimal digits only: no sign, no blanks. */
bool text_to_count(const char *text, int64_t *count);
/* Leaves only letters, digits and -._~ as they are. */
const char *text_percent_encode(Arena *arena, const char *text, bool keep_slashes);
/* Replaces each %XX. Any other % stays as it is. */
Bytes text_percent_decode(Arena *arena, Bytes encoded);

/* `localhost`, or a numeric loopback address. An IPv6 one may be in brackets. */
bool host_is_loopback(const char *host);
bool host_is_numeric(const char *host);

/* The bytes are fit for a secret. Aborts if the system has none to give. */
void random_fill(void *bytes, size_t size);
/* `size` such bytes, at most 256, in hexadecimal. */
char *text_random(Arena *arena, size_t size);

#define SHA256_TEXT_SIZE 65

/* In upper-case hexadecimal. */
void text_sha256(Bytes bytes, char hash[SHA256_TEXT_SIZE]);

/* Finds the known name that a misspelt one most likely meant: offer every candidate, then read `best`. */
typedef struct {
    const char *typed;
    const char *best; /* NULL while nothing is close */
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *candidate);

/* ---- Writing JSON ---- */

/* Appends to `out`, placing commas itself. Invalid UTF-8 is written as U+FFFD. */
typedef struct {
    Buffer *out;
    bool needs_comma;
} JsonWriter;

void writer_begin_object(JsonWriter *writer);
void writer_end_object(JsonWriter *writer);
void writer_begin_array(JsonWriter *writer);
void writer_end_array(JsonWriter *writer);
void writer_key(JsonWriter *writer, const char *key);
void writer_null(JsonWriter *writer);
void writer_bool(JsonWriter *writer, bool value);
void writer_int(JsonWriter *writer, int64_t value);
void writer_text(JsonWriter *writer, const char *text); /* NULL is written as null */
void writer_bytes(JsonWriter *writer, Bytes text);
void writer_raw(JsonWriter *writer, Bytes json); /* one value that is JSON already */
/* A key and its value. */
void writer_member_int(JsonWriter *writer, const char *key, int64_t value);
void writer_member_bool(JsonWriter *writer, const char *key, bool value);
void writer_member_text(JsonWriter *writer, const char *key, const char *text);
void writer_member_object(JsonWriter *writer, const char *key); /* begins it */
void writer_member_array(JsonWriter *writer, const char *key);  /* begins it */
/* The same, but nothing is written for NONE or NULL. The key must need no escaping. */
void writer_optional_int(JsonWriter *writer, const char *key, int64_t value);
void writer_optional_text(JsonWriter *writer, const char *key, const char *text);
/* The whole error document of the API. */
void writer_error(JsonWriter *writer, const Error *error);

/* ---- Reading JSON ---- */

/* Parses a document into `arena`, which may grow to `memory_limit` bytes. Never call json_decref on the result. */
bool reader_parse(Arena *arena, Bytes text, size_t memory_limit, json_t **document, Error *error);
/* A real number of such a document as it was written, with the digits that a double lacks. */
const char *reader_real_text(const json_t *json);

typedef enum {
    MEMBER_TEXT,   /* const char *: a string without NUL */
    MEMBER_COUNT,  /* int64_t: zero or more */
    MEMBER_BOOL,   /* bool */
    MEMBER_ARRAY,  /* json_t * */
    MEMBER_OBJECT, /* json_t * */
    MEMBER_ANY,    /* json_t *, JSON null included */
} MemberKind;

typedef struct {
    const char *name;
    MemberKind kind;
    void *target; /* left alone when the member is absent or null */
    bool required;
} Member;

/* Reads the listed members of `object`, and refuses any other with a hint. */
bool reader_read_members(json_t *object, const Member *members, size_t count, Error *error);
bool reader_read_value(json_t *json, MemberKind kind, void *target, Error *error);
/* "a string", "an array" and so on, for messages. */
const char *reader_describe(const json_t *json);

/* ---- Logging and time ---- */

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

int64_t clock_monotonic_micros(void);
int64_t clock_wall_micros(void); /* from 1970 */
void clock_sleep_micros(int64_t micros);

/* ---- Threads ---- */

/* Aborts if the system refuses. */
void thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
/* pthread_cond_wait with a limit. False if the time ran out. */
bool thread_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t micros);

/* One thread that sleeps on `wake` between its turns. Its owner keeps what they share under `mutex`. */
typedef struct {
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    atomic_bool stopping; /* set under the mutex, so a thread that looks at it there before it sleeps cannot miss it */
} Background;

void background_start(Background *background, void *(*run)(void *), void *argument);
/* Sets `stopping` and wakes the thread, without waiting for it. */
void background_dismiss(Background *background);
/* The same, then joins the thread and destroys the mutex. */
void background_stop(Background *background);

/* A piece of work. Embed it in the object it works on, and find that object with CONTAINER_OF. */
typedef struct Job {
    void (*run)(struct Job *job);
    struct Job *next;
    const char *owner; /* whose share of a pool it counts against, or NULL */
} Job;

#define CONTAINER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* A fixed number of threads that run jobs in the order of arrival. One owner gets three quarters of them. */
typedef struct Pool Pool;

Pool *pool_start(size_t thread_count);
void pool_submit(Pool *pool, Job *job);

typedef struct {
    size_t running, waiting;
} PoolUse;

PoolUse pool_use(Pool *pool);
/* Runs the jobs still queued, then joins the threads. */
void pool_stop(Pool *pool);

#endif
