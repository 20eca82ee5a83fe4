/* Writing, copying and removing objects. */
#include "s3.h"
#include "tarn/base/buffer.h"

#define PART_SIZE (16 * MEBIBYTE)
#define PART_COUNT_LIMIT 10000

/* A file in any driver, to be uploaded. */
typedef struct {
    const S3Driver *s3;
    const char *to;
    CopySource source;
} Upload;

static bool put_part(const Upload *upload, int64_t offset, size_t size, NameValues query, Arena *arena, S3Reply *reply,
                     Error *error)
{
    S3Request request = {.method = "PUT", .path = upload->to, .query = query};

    return copy_source_read(&upload->source, arena, offset, size, &request.body, error) &&
           s3_send(upload->s3, arena, &request, reply, error);
}

static bool put_parts(const Upload *upload, const char *id, Buffer *list, Error *error)
{
    int64_t part_size = MAX_OF((int64_t)PART_SIZE, upload->source.size / PART_COUNT_LIMIT + 1);
    Arena *scratch = arena_new();
    bool sent = true;

    for (int64_t offset = 0, number = 1; sent && offset < upload->source.size; offset += part_size, number++) {
        NameValue query[] = {{"partNumber", arena_printf(scratch, "%" PRId64, number)}, {"uploadId", id}};
        S3Reply reply;

        sent = put_part(upload, offset, (size_t)MIN_OF(part_size, upload->source.size - offset),
                        (NameValues){query, COUNT_OF(query), 0}, scratch, &reply, error) &&
               (reply.etag != NULL || storage_fail(error, STORAGE_FAULT_OTHER,
                                                   "the storage server gave a part of %.1500s no ETag", upload->to));
        if (sent)
            buffer_printf(list, "<Part><PartNumber>%" PRId64 "</PartNumber><ETag><![CDATA[%s]]></ETag></Part>", number,
                          reply.etag);
        arena_reset(scratch);
    }
    arena_free(scratch);
    return sent;
}

/* Sends a request whose reply is a document, and fails unless that has a certain element. */
static bool send_for(const S3Driver *s3, Arena *arena, const S3Request *request, const char *element,
                     const char **value, Error *error)
{
    NameValues elements;
    S3Reply reply;

    if (!s3_send(s3, arena, request, &reply, error))
        return false;
    *value = s3_read_xml(arena, reply.body, &elements) ? s3_find_element(&elements, element) : NULL;
    return *value != NULL || storage_fail(error, STORAGE_FAULT_OTHER,
                                          "the storage server's reply about %.1500s has no %s", request->path, element);
}

static bool upload_in_parts(const Upload *upload, Arena *arena, Error *error)
{
    S3Request request = {.method = "POST", .path = upload->to, .query = {&(NameValue){"uploads", ""}, 1, 1}};
    Buffer list = {0};
    const char *id;
    const char *etag;

    if (!send_for(upload->s3, arena, &request, "InitiateMultipartUploadResult/UploadId", &id, error))
        return false;
    request.query.items[0] = (NameValue){"uploadId", id};
    buffer_add_text(&list, "<CompleteMultipartUpload>");
    bool done = put_parts(upload, id, &list, error);

    buffer_add_text(&list, "</CompleteMultipartUpload>");
    request.body = (Bytes){list.data, list.size};
    done = done && send_for(upload->s3, arena, &request, "CompleteMultipartUploadResult/ETag", &etag, error);
    buffer_free(&list);
    /* The parts of an unfinished upload are invisible, and paid for. */
    if (!done)
        (void)s3_send(upload->s3, arena, &(S3Request){.method = "DELETE", .path = upload->to, .query = request.query},
                      &(S3Reply){0}, &(Error){0});
    return done;
}

static bool upload_file(const Upload *upload, Arena *arena, Error *error)
{
    const CopySource *source = &upload->source;

    if (source->size <= 1)
        return storage_fail(error, STORAGE_FAULT_OTHER, "%.1500s reads as empty, which no file of a table is",
                            source->path);
    if (source->size > (int64_t)PART_SIZE)
        return upload_in_parts(upload, arena, error);
    return put_part(upload, 0, (size_t)source->size, (NameValues){0}, arena, &(S3Reply){0}, error);
}

bool s3_create(const ResolvedPath *file, Arena *arena, const CopySource *source, bool is_scratch, Error *error)
{
    (void)is_scratch;
    return upload_file(&(Upload){s3_driver_of(file), file->path, *source}, arena, error);
}

bool s3_put(const ResolvedPath *file, Arena *arena, Bytes content, bool replaces, Error *error)
{
    S3Request request = {.method = "PUT", .path = file->path, .body = content, .also_accepted = 412};
    S3Reply reply;

    if (!replaces)
        *VECTOR_ADD(arena, &request.headers) = (NameValue){"if-none-match", "*"};
    if (s3_send(s3_driver_of(file), arena, &request, &reply, error))
        return true;
    /* A server without conditional writes. */
    return !replaces && reply.status == 501 && s3_put(file, arena, content, true, error);
}

bool s3_remove(const ResolvedPath *file, Arena *arena, Error *error)
{
    return s3_send(s3_driver_of(file), arena, &(S3Request){.method = "DELETE", .path = file->path}, &(S3Reply){0},
                   error) ||
           error->storage_fault == STORAGE_FAULT_MISSING;
}

static bool duplicate_one(const ResolvedPath *target, Arena *arena, FileDuplicate *file, Error *error)
{
    Upload upload = {s3_driver_of(target), file->to, {.storage = target->storage, .path = file->from}};
    Bytes last;

    if (storage_read_tail(target->storage, arena, file->from, 1, &last, &upload.source.size, error))
        return upload_file(&upload, arena, error);
    file->missing = error->storage_fault == STORAGE_FAULT_MISSING;
    return file->missing;
}

bool s3_duplicate(const ResolvedPath *target, Arena *arena, FileDuplicate *files, size_t count, Error *error)
{
    Arena *scratch = arena_new();
    bool copied = true;
    size_t begun = 0;

    for (; copied && begun < count; arena_reset(scratch))
        copied = duplicate_one(target, scratch, &files[begun++], error);
    arena_free(scratch);
    /* A write that failed may have landed all the same. Once one removal fails, the rest are left as orphans. */
    for (bool removed = !copied; removed && begun > 0;) {
        S3Request request = {.method = "DELETE", .path = files[--begun].to, .also_accepted = 404};

        removed = s3_send(s3_driver_of(target), arena, &request, &(S3Reply){0}, &(Error){0});
    }
    return copied;
}
