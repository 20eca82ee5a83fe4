/* Shared by the parts of the S3 driver. */
#ifndef TARN_STORAGE_S3_S3_H
#define TARN_STORAGE_S3_S3_H

#include "sigv4.h"
#include "storage/credentials.h"
#include "storage/driver.h"

typedef struct S3Connections S3Connections;

typedef struct {
    Driver driver;
    const S3Options *options;        /* its keys are read only to choose the provider */
    CredentialProvider *credentials; /* NULL if requests are not signed */
    S3Connections *connections;
} S3Driver;

static inline const S3Driver *s3_driver_of(const ResolvedPath *resolved)
{
    return CONTAINER_OF(resolved->driver, S3Driver, driver);
}

/* ---- address.c ---- */

typedef struct {
    const char *bucket, *key;
    size_t key_start; /* in the path */
    const char *region;
    const char *origin; /* scheme and host */
    const char *host;
    const char *root; /* the bucket's part of a URL's path, without a final slash */
} S3Address;

bool s3_find_address(const S3Options *options, Arena *arena, const char *path, S3Address *address, Error *error);
bool s3_presign(const S3Options *options, const Credentials *keys, Arena *arena, const char *path, time_t now,
                const char **url, Error *error);

/* ---- request.c ---- */

typedef struct {
    const char *method;
    const char *path; /* of the object, or of what is sought in the bucket */
    bool to_bucket;
    NameValues query, headers; /* header names in lower case */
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
/* Signs and sends a request, and repeats it after a transient failure. `reply->status` is set after a refusal too. */
bool s3_send(const S3Driver *s3, Arena *arena, const S3Request *request, S3Reply *reply, Error *error);

/* ---- refusal.c ---- */

typedef struct {
    const S3Request *request;
    const S3Address *address;
    long status;
    const char *bucket_region; /* from the reply's header, or NULL */
    const NameValues *document;
    const char *session_token; /* of the request, which the message must not repeat; may be NULL */
} S3Refusal;

/* Always false. */
bool s3_explain_refusal(const S3Refusal *refusal, Error *error);

/* ---- xml.c ---- */

/* The elements that hold only text, in order, each named by its path: "ListBucketResult/Contents/Key". */
bool s3_read_xml(Arena *arena, Bytes document, NameValues *elements);
/* The first with this path, or NULL. */
const char *s3_find_element(const NameValues *elements, const char *path);

/* ---- list.c, glob.c and write.c ---- */

bool s3_glob(const ResolvedPath *pattern, Arena *arena, TextList *paths, Error *error);
bool s3_duplicate(const ResolvedPath *target, Arena *arena, FileDuplicate *files, size_t count, Error *error);
bool s3_create(const ResolvedPath *file, Arena *arena, const CopySource *source, bool is_scratch, Error *error);
bool s3_put(const ResolvedPath *file, Arena *arena, Bytes content, bool replaces, Error *error);
bool s3_remove(const ResolvedPath *file, Arena *arena, Error *error);
bool s3_list(const ResolvedPath *folder, ListingSink *sink, void *context, Error *error);
/* Lists the keys that begin with `prefix`, a whole path that need not end in a slash. */
bool s3_list_prefix(const S3Driver *s3, const char *prefix, ListingSink *sink, void *context, Error *error);

#endif
