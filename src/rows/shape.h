/* What a body has shown of a column or a field so far, on top of what the table has. */
#ifndef TARN_ROWS_SHAPE_H
#define TARN_ROWS_SHAPE_H

#include "names.h"
#include "tarn/rows.h"
#include "tarn/value/evidence.h"

typedef enum {
    SHAPE_UNSEEN, /* only NULLs */
    SHAPE_SCALAR,
    SHAPE_STRUCT,
    SHAPE_LIST,
    SHAPE_MAP,
    SHAPE_MIXED, /* several of those, which only text holds */
} ShapeKind;

typedef struct Shape {
    const char *name;
    const Column *existing; /* NULL if it is new */
    ShapeKind kind;
    int depth;
    ScalarEvidence evidence;
    VECTOR(struct Shape *) children;
    NameIndex names; /* of those */
} Shape;

typedef struct {
    Arena *arena;
    Shape *root;
    bool adds_fields;
    size_t new_count;
} ShapeTree;

/* Notes a value of this kind. False if there is nothing to learn from it, because the shape has another. */
bool shape_note_kind(ShapeTree *tree, Shape *shape, ShapeKind kind);
/* Finds or adds the field of a struct. `*field` is NULL if it may not be added. */
bool shape_find_field(ShapeTree *tree, Shape *parent, Bytes name, size_t place, Shape **field, Error *error);

#endif
