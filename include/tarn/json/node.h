/*
 * A scanner for JSON that is too large for jansson, which is many times slower. It takes one value at a time, and makes
 * a tree that points into the text. Numbers stay as they were written.
 */
#ifndef TARN_JSON_NODE_H
#define TARN_JSON_NODE_H

#include "tarn/base/arena.h"

typedef enum {
    NODE_NULL,
    NODE_BOOLEAN,
    NODE_INTEGER,
    NODE_REAL, /* NaN and Infinity too, which Python writes */
    NODE_STRING,
    NODE_ARRAY,
    NODE_OBJECT,
} JsonKind;

typedef struct JsonNode {
    JsonKind kind;
    size_t count; /* of an array's items or an object's members */
    Bytes key;    /* of a member; it holds no NUL */
    Bytes text;   /* a string without its escapes, which is UTF-8, or how any other scalar is spelt */
    struct JsonNode *first, *next;
} JsonNode;

#define NODE_EACH(child, parent) for (const JsonNode *child = (parent)->first; (child) != NULL; (child) = (child)->next)

typedef struct {
    const char *at, *end;
    Arena *arena;
    size_t memory_limit; /* to which the arena may grow */
    const char *problem; /* after a failure, what is wrong at `at` */
    bool is_too_large;   /* that failure is the limit's */
} JsonScanner;

void json_skip_blanks(JsonScanner *scanner);
/* Takes any blanks and one value. */
bool json_scan(JsonScanner *scanner, JsonNode *node);
/* "a string", "an array" and so on, for messages. */
const char *json_describe_kind(JsonKind kind);

#endif
