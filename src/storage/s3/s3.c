/* The S3 driver, and its ranged reads. */
#include "s3.h"

#include <string.h>

#include "tarn/base/text.h"

typedef struct {
    int64_t first, last, total;
} ContentRange;

/* bytes FIRST-LAST/TOTAL */
static bool parse_content_range(Arena *arena, const char *header, ContentRange *range)
{
    if (header == NULL || !text_starts_with(header, "bytes "))
        return false;
    char *rest = arena_copy_text(arena, header + strlen("bytes "));
    const char *first = strsep(&rest, "-");
    const char *last = strsep(&rest, "/");

    return rest != NULL && text_to_count(first, &range->first) && text_to_count(last, &range->last) &&
           text_to_count(rest, &range->total);
}

/* An empty object has no range to give, so it reads as no bytes. */
static bool get_range(const Storage *storage, Arena *arena, const char *path, const char *wanted, size_t size,
                      Bytes *bytes, ContentRange *range, Error *error)
{
    S3Request request = {.method = "GET",
                         .path = path,
                         .headers = {&(Field){"range", wanted}, 1, 1},
                         .reply_limit = size,
                         .also_accepted = 416};
    S3Reply reply;

    if (!s3_send(storage, arena, &request, &reply, error))
        return false;
    *bytes = (Bytes){reply.body.data, reply.status == 416 ? 0 : reply.body.size};
    *range = (ContentRange){0, (int64_t)bytes->size - 1, (int64_t)bytes->size};
    /* A 200 is the whole object, and that is no more than was asked for. */
    if (reply.status == 200 || reply.status == 416 ||
        (reply.status == 206 && parse_content_range(arena, reply.content_range, range) &&
         range->last - range->first == (int64_t)bytes->size - 1))
        return true;
    return storage_fail(error, STORAGE_FAULT_OTHER, "the storage server did not say which part of %.1500s it sent",
                        path);
}

static bool read_tail(const Storage *storage, Arena *arena, const char *path, size_t size, Bytes *tail,
                      int64_t *file_size, Error *error)
{
    ContentRange range;

    if (!get_range(storage, arena, path, arena_printf(arena, "bytes=-%zu", size), size, tail, &range, error))
        return false;
    *file_size = range.total;
    return (range.last == range.total - 1 && (tail->size == size || range.first == 0)) ||
           storage_fail(error, STORAGE_FAULT_OTHER, "the storage server sent another part of %.1500s than its end",
                        path);
}

static bool read_range(const Storage *storage, Arena *arena, const char *path, int64_t offset, size_t size,
                       Bytes *bytes, Error *error)
{
    const char *wanted = arena_printf(arena, "bytes=%" PRId64 "-%" PRId64, offset, offset + (int64_t)size - 1);
    ContentRange range;

    *bytes = (Bytes){"", 0};
    if (size == 0)
        return true;
    return get_range(storage, arena, path, wanted, size, bytes, &range, error) &&
           ((range.first == offset && bytes->size == size) ||
            error_set(error, ERROR_INVALID_FILE, "%.1500s became shorter while it was read", path));
}

const StorageDriver STORAGE_S3_DRIVER = {.glob = s3_glob,
                                         .read_tail = read_tail,
                                         .read_range = read_range,
                                         .duplicate = s3_duplicate,
                                         .create = s3_create,
                                         .put = s3_put,
                                         .remove = s3_remove,
                                         .list = s3_list};
