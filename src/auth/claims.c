/* Flattening a JWT's payload into claims. */
#include "claims.h"

#include <stdlib.h>
#include <string.h>

#include "tarn/base/text.h"
#include "tarn/lake/names.h"

static void add_claim(Arena *arena, Claims *claims, const char *name, Bytes value)
{
    if (memchr(value.data, '\0', value.size) == NULL)
        *VECTOR_ADD(arena, claims) = (Claim){name, arena_copy_bytes(arena, value)};
}

static void add_scalar(Arena *arena, Claims *claims, const char *name, const json_t *json)
{
    if (json_is_string(json))
        add_claim(arena, claims, name, (Bytes){json_string_value(json), json_string_length(json)});
    else if (json_is_boolean(json))
        add_claim(arena, claims, name, bytes_of(json_is_true(json) ? "true" : "false"));
    else if (json_is_integer(json))
        add_claim(arena, claims, name,
                  bytes_of(arena_printf(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(json))));
}

static void add_words(Arena *arena, Claims *claims, const char *name, const char *words)
{
    for (size_t size = 0; words != NULL && *words != '\0'; words += size + (words[size] == ' ')) {
        size = strcspn(words, " ");
        add_claim(arena, claims, name, (Bytes){words, size});
    }
}

/* Cognito and Apple write the flag as a string. */
static bool is_denial(const json_t *flag)
{
    return flag != NULL && !json_is_true(flag) && !text_equal(json_string_value(flag), "true");
}

/*
 * Users can enter any email address or phone number. A provider that has not checked one says so in a claim beside it.
 */
static bool is_unverified(Arena *arena, const json_t *object, const char *key)
{
    if (is_denial(json_object_get(object, arena_printf(arena, "%s_verified", key))))
        return true;
    /* Microsoft's flag for "the domain's owner is verified". */
    return text_equal(key, "email") && is_denial(json_object_get(object, "xms_edov"));
}

static void add_members(Arena *arena, Claims *claims, const char *prefix, json_t *object)
{
    const char *key;
    json_t *value;

    json_object_foreach (object, key, value) {
        /* No grant has a longer name. */
        if (strlen(prefix) + strlen(key) > NAME_LENGTH_LIMIT || is_unverified(arena, object, key))
            continue;
        const char *name = arena_printf(arena, "%s%s", prefix, key);

        add_scalar(arena, claims, name, value);
        for (size_t i = 0; i < json_array_size(value); i++)
            add_scalar(arena, claims, name, json_array_get(value, i));
        if (text_equal(key, "scope") || text_equal(key, "scp"))
            add_words(arena, claims, name, json_string_value(value));
        if (json_is_object(value))
            add_members(arena, claims, arena_printf(arena, "%s.", name), value);
    }
}

int claim_compare(const void *a, const void *b)
{
    const Claim *first = a;
    const Claim *second = b;
    int order = strcmp(first->name, second->name);

    return order != 0 ? order : strcmp(first->value, second->value);
}

const Claims *claims_from_json(Arena *arena, json_t *payload)
{
    Claims *claims = ARENA_NEW(arena, Claims);
    size_t kept = 0;

    add_members(arena, claims, "", payload);
    if (claims->count > 1)
        qsort(claims->items, claims->count, sizeof(Claim), claim_compare);
    VECTOR_EACH (claim, claims) {
        if (kept == 0 || claim_compare(claim, &claims->items[kept - 1]) != 0)
            claims->items[kept++] = *claim;
    }
    claims->count = kept;
    return claims;
}
