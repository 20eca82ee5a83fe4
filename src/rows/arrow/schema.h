/* An Arrow schema: how each field is laid out, and what its values are in DuckLake's types. */
#ifndef TARN_ROWS_ARROW_SCHEMA_H
#define TARN_ROWS_ARROW_SCHEMA_H

#include "flatbuffer.h"
#include "tarn/value.h"

typedef enum {
    LAYOUT_NULL,
    LAYOUT_BITS,
    LAYOUT_SIGNED,
    LAYOUT_UNSIGNED,
    LAYOUT_FLOAT,
    LAYOUT_DURATION,
    LAYOUT_INTERVAL,
    LAYOUT_FIXED_BYTES,
    LAYOUT_BYTES,
    LAYOUT_BYTES_VIEW,
    LAYOUT_LIST, /* a map too, whose items are structs of two fields */
    LAYOUT_LIST_VIEW,
    LAYOUT_FIXED_LIST,
    LAYOUT_STRUCT,
} ArrowLayout;

typedef struct ArrowDictionary ArrowDictionary;

typedef struct ArrowField {
    const char *name;
    ArrowLayout layout;
    size_t width;  /* the bytes of a value or an offset, or the items of a fixed list */
    int64_t nanos; /* in one unit of a time or a duration; otherwise zero */
    Type type;     /* of its values as they are read */
    Type new_type; /* of a column that is made for it */
    struct ArrowField *children;
    size_t child_count;
    ArrowDictionary *dictionary; /* NULL, or what its numbers are positions in */
} ArrowField;

/* A part of a dictionary. */
typedef struct {
    int64_t first;
    const struct ArrowArray *values;
} DictionaryChunk;

struct ArrowDictionary {
    int64_t id;
    ArrowField field; /* of its values */
    Arena *arena;     /* NULL until it has been read */
    VECTOR(DictionaryChunk) chunks;
    int64_t length;
};

typedef struct {
    ArrowField root; /* a struct */
    VECTOR(ArrowDictionary *) dictionaries;
} ArrowSchema;

bool arrow_read_schema(Arena *arena, FlatTable table, ArrowSchema *schema, Error *error);
/* The field itself, or that of its dictionary. */
const ArrowField *arrow_value_field(const ArrowField *field);
/* Fails with invalid_request. */
bool arrow_refuse(const char *problem, Error *error);

#endif
