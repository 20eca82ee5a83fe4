/*
 * Reading JSON with jansson: parsing into an arena, and checking the members of an object against a list. The modules
 * `plan`, `commit` and `catalog` may not include this.
 */
#ifndef TARN_JSON_H
#define TARN_JSON_H

#include <jansson.h>

#include "tarn/base/arena.h"
#include "tarn/base/error.h"

/* Parses a document into `arena`, which may grow to `memory_limit` bytes. Never call json_decref on the result. */
bool json_parse(Arena *arena, Bytes text, size_t memory_limit, json_t **document, Error *error);
/* The text with quotes around each integer that 64 bits cannot hold. It need not be valid JSON. */
Bytes json_quote_wide_integers(Arena *arena, Bytes text);
/* A real number of such a document as it was written, with the digits that a double lacks. */
const char *json_real_text(const json_t *json);

typedef enum {
    MEMBER_TEXT,   /* const char *: a string without NUL */
    MEMBER_COUNT,  /* int64_t: zero or more */
    MEMBER_BOOL,   /* bool */
    MEMBER_ARRAY,  /* json_t * */
    MEMBER_OBJECT, /* json_t * */
    MEMBER_ANY,    /* json_t *, JSON null included */
} JsonMemberKind;

typedef struct {
    const char *name;
    JsonMemberKind kind;
    void *target; /* left alone when the member is absent or null */
    bool required;
} JsonMember;

/* Reads the listed members of `object`, and refuses any other with a hint. */
bool json_read_members(json_t *object, const JsonMember *members, size_t count, Error *error);
bool json_read_value(json_t *json, JsonMemberKind kind, void *target, Error *error);
/* "a string", "an array" and so on, for messages. */
const char *json_describe(const json_t *json);

#endif
