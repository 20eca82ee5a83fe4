/* Shared by the parts of the S3 driver. */
#ifndef TARN_STORAGE_S3_S3_H
#define TARN_STORAGE_S3_S3_H

#include "sigv4.h"
#include "storage/driver.h"

/* ---- s3_address.c ---- */

typedef struct {
    const char *bucket, *key;
    size_t key_start; /* in the path */
    const char *region;
    const char *origin; /* scheme and host */
    const char *host;
    const char *root; /* the bucket's part of a URL's path, without a final slash */
} S3Address;

bool s3_find_address(const S3Options *options, Arena *arena, const char *path, S3Address *address, Error *error);
bool s3_presign(const S3Options *options, Arena *arena, const char *path, time_t now, const char **url, Error *error);

/* ---- s3_request.c ---- */

typedef struct {
    const char *method;
    const char *path; /* of the object, or of what is sought in the bucket */
    bool to_bucket;
    Fields query, headers; /* header names in lower case */
    Bytes body;
    size_t reply_limit; /* 0 for a document of the usual size */
    long also_accepted; /* a status besides those of success */
} S3Request;

typedef struct {
    long status;
    Bytes body;
    const char *etag, *content_range; /* each may be NULL */
} S3Reply;

S3Connections *s3_connections_new(void);
void s3_connections_free(S3Connections *connections);
/* Signs and sends a request, and repeats it after a passing failure. `reply->status` is set after a refusal too. */
bool s3_send(const Storage *storage, Arena *arena, const S3Request *request, S3Reply *reply, Error *error);

/* ---- s3_refusal.c ---- */

typedef struct {
    const S3Request *request;
    const S3Address *address;
    long status;
    const char *bucket_region; /* from the reply's header, or NULL */
    const Fields *document;
} S3Refusal;

/* Always false. */
bool s3_explain_refusal(const S3Options *options, const S3Refusal *refusal, Error *error);

/* ---- s3_xml.c ---- */

/* The elements that hold only text, in order, each named by its path: "ListBucketResult/Contents/Key". */
bool s3_read_xml(Arena *arena, Bytes document, Fields *elements);
/* The first with this path, or NULL. */
const char *s3_find_element(const Fields *elements, const char *path);

/* ---- s3_list.c, s3_glob.c and s3_write.c ---- */

bool s3_glob(const Storage *storage, Arena *arena, const char *pattern, size_t root_size, TextList *paths,
             Error *error);
bool s3_duplicate(const Storage *storage, Arena *arena, Duplicate *files, size_t count, Error *error);
bool s3_create(const Storage *storage, Arena *arena, const char *to, const CopySource *source, bool is_scratch,
               Error *error);
bool s3_put(const Storage *storage, Arena *arena, const char *path, Bytes content, bool replaces, Error *error);
bool s3_remove(const Storage *storage, Arena *arena, const char *path, Error *error);
bool s3_list(const Storage *storage, const char *folder, ListingSink *sink, void *context, Error *error);

#endif
