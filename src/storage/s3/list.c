/* Lists the keys that begin with a prefix, a page at a time. */
#include <stdlib.h>
#include <string.h>

#include "s3.h"
#include "tarn/base/memory.h"
#include "tarn/base/text.h"

/* A server may send pages without keys, but not without end. */
#define EMPTY_PAGE_LIMIT 10000

typedef struct {
    const S3Driver *s3;
    const char *prefix; /* as a whole path */
    size_t key_start;
    char *token;
    size_t empty_pages;
    ListingSink *sink;
    void *context;
} BucketListing;

/* XML cannot hold every character of a key, so keys are asked for in the encoding of a form. */
static const char *decode_key(Arena *arena, const char *encoded)
{
    char *text = arena_copy_text(arena, encoded);

    for (char *plus = strchr(text, '+'); plus != NULL; plus = strchr(plus, '+'))
        *plus = ' ';
    return arena_copy_bytes(arena, text_percent_decode(arena, bytes_of(text)));
}

/* A time that cannot be read counts as just now, which keeps the file. */
static int64_t read_time(const char *text)
{
    struct tm parts = {0};
    const char *rest = text == NULL ? NULL : strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);

    if (rest == NULL || rest[strspn(rest, ".0123456789")] != 'Z')
        return INT64_MAX;
    return timegm(&parts) * INT64_C(1000000) + (int64_t)(strtod(rest, NULL) * 1e6);
}

static bool take_objects(BucketListing *listing, Arena *arena, const NameValues *elements, Error *error)
{
    static const char *const MEMBERS[] = {"ListBucketResult/Contents/Key", "ListBucketResult/Contents/Size",
                                          "ListBucketResult/Contents/LastModified"};
    bool is_encoded = text_equal(s3_find_element(elements, "ListBucketResult/EncodingType"), "url");
    TextList values[COUNT_OF(MEMBERS)] = {0};

    VECTOR_EACH (element, elements) {
        for (size_t i = 0; i < COUNT_OF(MEMBERS); i++) {
            if (text_equal(element->name, MEMBERS[i]))
                *VECTOR_ADD(arena, &values[i]) = element->value;
        }
    }
    bool is_complete = values[1].count == values[0].count && values[2].count == values[0].count;

    for (size_t i = 0; i < values[0].count; i++) {
        const char *key = is_encoded ? decode_key(arena, values[0].items[i]) : values[0].items[i];
        ListedFile file = {arena_printf(arena, "%.*s%s", (int)listing->key_start, listing->prefix, key), 0,
                           read_time(is_complete ? values[2].items[i] : NULL)};

        if (is_complete)
            (void)text_to_count(values[1].items[i], &file.size);
        if (!listing->sink(listing->context, &file, error))
            return false;
    }
    listing->empty_pages = values[0].count == 0 ? listing->empty_pages + 1 : 0;
    return true;
}

/* Moves the token on, to NULL after the last page. */
static bool read_page(BucketListing *listing, Arena *arena, Error *error)
{
    NameValue query[] = {{"list-type", "2"},
                         {"encoding-type", "url"},
                         {"prefix", listing->prefix + listing->key_start},
                         {"continuation-token", listing->token}};
    S3Request request = {.method = "GET",
                         .path = listing->prefix,
                         .to_bucket = true,
                         .query = {.items = query, .count = COUNT_OF(query) - (listing->token == NULL)}};
    NameValues elements;
    S3Reply reply;

    if (!s3_send(listing->s3, arena, &request, &reply, error))
        return false;
    bool is_whole = s3_read_xml(arena, reply.body, &elements);
    bool is_last = text_equal(s3_find_element(&elements, "ListBucketResult/IsTruncated"), "false");
    const char *next = s3_find_element(&elements, "ListBucketResult/NextContinuationToken");

    /* Taking part of a listing for all of it would lose rows. */
    if (!is_whole || listing->empty_pages > EMPTY_PAGE_LIMIT ||
        (!is_last && (next == NULL || next[0] == '\0' || text_equal(next, listing->token))))
        return storage_fail(error, STORAGE_FAULT_OTHER, "the storage server's listing for %.1500s is incomplete",
                            listing->prefix);
    free(listing->token);
    listing->token = is_last ? NULL : memory_copy_text(next);
    return take_objects(listing, arena, &elements, error);
}

bool s3_list_prefix(const S3Driver *s3, const char *prefix, ListingSink *sink, void *context, Error *error)
{
    Arena *arena = arena_new();
    S3Address address = {0};
    bool listed = s3_find_address(s3->options, arena, prefix, &address, error);
    BucketListing listing = {
        .s3 = s3, .prefix = prefix, .key_start = address.key_start, .sink = sink, .context = context};

    for (bool more = listed; more; arena_reset(arena)) {
        listed = read_page(&listing, arena, error);
        more = listed && listing.token != NULL;
    }
    free(listing.token);
    arena_free(arena);
    return listed;
}

bool s3_list(const ResolvedPath *folder, ListingSink *sink, void *context, Error *error)
{
    return s3_list_prefix(s3_driver_of(folder), folder->path, sink, context, error);
}
