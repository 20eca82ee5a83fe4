/* Reading a JSON value as a value of a column. Commits and bodies of rows both go by these rules. */
#ifndef TARN_VALUE_NODE_H
#define TARN_VALUE_NODE_H

#include "tarn/json/node.h"
#include "tarn/value.h"

typedef struct {
    Arena *arena;
    size_t memory_limit; /* to which the arena may grow */
    /*
     * The nodes are from json_scan, for rows that need not be inlined. A number then counts with all of its digits, and
     * a value may point to its node's text.
     */
    bool is_scanned;
    bool ignores_extra_fields;
    bool takes_json_as_text; /* a varchar takes any value, as it is written */
    bool rounds_integers;    /* to the nearest float */
} NodeReader;

/* A missing struct field is NULL. Does not check `nullable`. */
bool value_from_node(const NodeReader *reader, const Column *column, const JsonNode *node, Value *value, Error *error);
/* A string's own text, and any other value as JSON. */
Bytes node_to_text(Arena *arena, const JsonNode *node);

#endif
