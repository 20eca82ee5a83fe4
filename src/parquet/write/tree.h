/* The schema of a file that is being written, with the entries of the present row group at its leaves. */
#ifndef TARN_PARQUET_WRITE_TREE_H
#define TARN_PARQUET_WRITE_TREE_H

#include "emit.h"
#include "stored_type.h"

/* An element of the schema. Unlike a Column, the repeated group inside a list or a map is one too. */
typedef struct SchemaNode {
    const char *name;
    int64_t id; /* or NONE */
    Type type;
    StoredType stored;
    int repetition;
    uint8_t definition_level, repetition_level; /* the highest that it can have */
    const struct SchemaNode *parent;            /* NULL for the root */
    struct SchemaNode *children;
    size_t child_count;

    /* Of a leaf. A kind of level that can only be zero is not kept. */
    Buffer definitions, repetitions; /* a byte for each entry */
    Buffer values;                   /* from stored_type_add_value, for each entry that is not NULL */
    size_t entry_count, value_count;
} SchemaNode;

typedef struct {
    SchemaNode *root;
    size_t node_count;
    VECTOR(SchemaNode *) leaves;
    size_t held_bytes; /* by all leaves */
} SchemaTree;

/* ---- tree.c ---- */

/* The leaves' buffers are freed with the arena. */
SchemaTree tree_new(Arena *arena, const Column *columns, size_t count);
/* Writes the list of schema elements as the field `id`. */
void tree_emit_schema(const SchemaTree *tree, OpenStruct *footer, int id);
/* Writes the list of the names that lead to a leaf. */
void tree_emit_path(const SchemaNode *leaf, OpenStruct *metadata, int id);

/* ---- entries.c ---- */

void tree_add_row(SchemaTree *tree, const Value *values);
void tree_forget_rows(SchemaTree *tree);

#endif
