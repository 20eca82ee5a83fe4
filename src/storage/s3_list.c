/* Matches a pattern against a bucket's keys, as if their slashes made folders. */
#include <string.h>

#include "s3.h"

typedef struct {
    const char *pattern;
    S3Address address;
    size_t root_size;
    TextList segments; /* of the pattern, after the root */
    size_t keys_seen;
    bool found_itself;
    Arena *arena;
    TextList *paths;
} Search;

static bool matches_from(const TextList *segments, size_t segment, const TextList *names, size_t name)
{
    if (segment == segments->count || name == names->count)
        return segment == segments->count && name == names->count;
    const char *text = names->items[name];

    if (glob_is_any_depth(segments->items[segment]))
        return matches_from(segments, segment + 1, names, name) ||
               (text[0] != '.' && matches_from(segments, segment, names, name + 1));
    return glob_name_matches(segments->items[segment], text) && matches_from(segments, segment + 1, names, name + 1);
}

static bool consider_key(Search *search, Arena *scratch, const char *key, Error *error)
{
    const char *path = arena_printf(scratch, "%.*s%s", (int)search->address.key_start, search->pattern, key);
    TextList names = {0};

    if (!glob_count_entry(search->pattern, &search->keys_seen, error))
        return false;
    search->found_itself |= text_equal(path, search->pattern);
    /* Consoles mark a folder with an empty object whose key ends in a slash. */
    if (strncmp(path, search->pattern, search->root_size) != 0 || path[strlen(path) - 1] == '/')
        return true;
    for (char *rest = arena_copy_text(scratch, path + search->root_size); rest != NULL;)
        *VECTOR_ADD(scratch, &names) = strsep(&rest, "/");
    return !matches_from(&search->segments, 0, &names, 0) ||
           glob_add_match(search->arena, search->pattern, path, search->paths, error);
}

/* XML cannot hold every character of a key, so keys are asked for in the encoding of a form. */
static const char *decode_key(Arena *arena, const char *encoded)
{
    char *text = arena_copy_text(arena, encoded);

    for (char *plus = strchr(text, '+'); plus != NULL; plus = strchr(plus, '+'))
        *plus = ' ';
    return arena_copy_bytes(arena, text_percent_decode(arena, bytes_of(text)));
}

/* Moves `*token` on, to NULL after the last page. */
static bool read_page(const Storage *storage, Search *search, Arena *scratch, const char *prefix, const char **token,
                      Error *error)
{
    Field query[] = {{"list-type", "2"}, {"encoding-type", "url"}, {"prefix", prefix}, {"continuation-token", *token}};
    S3Request request = {"GET", search->pattern, .to_bucket = true,
                         .query = {query, COUNT_OF(query) - (*token == NULL)}};
    Fields elements;
    S3Reply reply;

    if (!s3_send(storage, scratch, &request, &reply, error))
        return false;
    bool is_whole = s3_read_xml(scratch, reply.body, &elements);
    bool is_last = text_equal(s3_find_element(&elements, "ListBucketResult/IsTruncated"), "false");
    bool is_encoded = text_equal(s3_find_element(&elements, "ListBucketResult/EncodingType"), "url");
    const char *next = s3_find_element(&elements, "ListBucketResult/NextContinuationToken");

    /* Taking part of a listing for all of it would lose rows. */
    if (!is_whole || (!is_last && (next == NULL || next[0] == '\0' || text_equal(next, *token))))
        return error_set(error, ERROR_UNAVAILABLE, "the storage server's listing for %.1500s is incomplete",
                         search->pattern);
    VECTOR_EACH (element, &elements) {
        if (text_equal(element->name, "ListBucketResult/Contents/Key") &&
            !consider_key(search, scratch, is_encoded ? decode_key(scratch, element->value) : element->value, error))
            return false;
    }
    *token = is_last ? NULL : arena_copy_text(search->arena, next);
    return glob_count_entry(search->pattern, &search->keys_seen, error);
}

bool s3_glob(const Storage *storage, Arena *arena, const char *pattern, size_t root_size, TextList *paths, Error *error)
{
    Search search = {.pattern = pattern, .arena = arena, .paths = paths};

    if (!s3_find_address(storage->s3, arena, pattern, &search.address, error))
        return false;
    search.root_size = MAX_OF(root_size, search.address.key_start);
    size_t plain_size = search.root_size + strcspn(pattern + search.root_size, GLOB_WILDCARDS);

    /* Reading it will show whether it exists, and needs no right to list. */
    if (pattern[plain_size] == '\0')
        return glob_add_match(arena, pattern, pattern, paths, error);
    const char *prefix = arena_copy_bytes(arena, (Bytes){search.address.key, plain_size - search.address.key_start});
    const char *token = NULL;
    bool listed = glob_split(arena, pattern, search.root_size, &search.segments, error);
    Arena *scratch = arena_new();

    for (bool more = listed; more; arena_reset(scratch)) {
        listed = read_page(storage, &search, scratch, prefix, &token, error);
        more = listed && token != NULL;
    }
    arena_free(scratch);
    if (!listed || !search.found_itself)
        return listed;
    paths->count = 0;
    return glob_add_match(arena, pattern, pattern, paths, error);
}
