/* The columns of a table that is made for some files. */
#include "file.h"
#include "tarn/base/text.h"

/* How much a file says about a column's type. Of two types that nothing holds both of, the better founded one wins. */
typedef enum {
    EVIDENCE_NONE,
    EVIDENCE_NULL_FOLDER,
    EVIDENCE_NULLS, /* a writer has to choose some type for them */
    EVIDENCE_FOLDER,
    EVIDENCE_VALUES,
} TypeEvidence;

typedef struct InferredColumn {
    const char *name;
    Type type;
    TypeEvidence evidence;
    VECTOR(struct InferredColumn) children;
} InferredColumn;

typedef struct {
    Arena *arena;
    bool adds_columns;
    Error *error;
} Inference;

/* `likely` is where the child lies if all files have one layout. NULL if it is new, and none may be added. */
static InferredColumn *find_child(const Inference *inference, InferredColumn *parent, const char *name, size_t likely)
{
    if (likely < parent->children.count && text_same_name(parent->children.items[likely].name, name))
        return &parent->children.items[likely];
    VECTOR_EACH (child, &parent->children) {
        if (text_same_name(child->name, name))
            return child;
    }
    if (!inference->adds_columns || parent->children.count >= PARQUET_SCHEMA_LIMIT)
        return NULL;
    InferredColumn *child = VECTOR_ADD(inference->arena, &parent->children);

    *child = (InferredColumn){.name = arena_copy_text(inference->arena, name), .type.id = TYPE_NULL};
    return child;
}

/* A type that conflicts is left out, for parquet_fit_table to report with its file. */
static void add_type(InferredColumn *column, Type type, TypeEvidence evidence)
{
    Type common;

    if (type.id == TYPE_NULL)
        return;
    if (type_find_common(column->type, type, &common))
        column->type = common;
    else if (evidence > column->evidence)
        column->type = type;
    else if (evidence == EVIDENCE_FOLDER && column->evidence == EVIDENCE_FOLDER)
        column->type = (Type){.id = TYPE_VARCHAR};
    column->evidence = MAX_OF(column->evidence, evidence);
}

/* `prefix` is the dotted name of `field` with a dot, or empty for the file itself. */
static bool add_fields(Inference inference, const FileField *field, const char *prefix, InferredColumn *parent)
{
    inference.adds_columns |= parent->children.count == 0;
    for (size_t i = 0; i < field->child_count; i++) {
        const FileField *child = &field->children[i];
        const char *name = field->type.id == TYPE_LIST ? "element" : child->name;
        InferredColumn *column = find_child(&inference, parent, name, i);

        if (column == NULL)
            continue;
        if (child->problem != NULL)
            return error_set(inference.error, ERROR_UNSUPPORTED, "column \"%s%s\" %s", prefix, name, child->problem);
        add_type(column, child->type,
                 prefix[0] == '\0' && field_holds_only_nulls(child) ? EVIDENCE_NULLS : EVIDENCE_VALUES);
        if (type_is_nested(child->type) && child->type.id == column->type.id &&
            !add_fields(inference, child, arena_printf(inference.arena, "%.200s%s.", prefix, name), column))
            return false;
    }
    return true;
}

static void add_folders(const Inference *inference, const ParquetFile *file, const PathValues *folders,
                        InferredColumn *table)
{
    VECTOR_EACH (folder, folders) {
        if (field_find_child(&file->root, folder->name) != NULL)
            continue;
        InferredColumn *column = find_child(inference, table, folder->name, table->children.count - 1);

        if (column != NULL)
            add_type(column, path_value_type(inference->arena, folder),
                     folder->value == NULL ? EVIDENCE_NULL_FOLDER : EVIDENCE_FOLDER);
    }
}

static Column finish_column(Arena *arena, const InferredColumn *inferred)
{
    /* Format 1.0 has no type for a column of nothing but NULLs; this is the one that DuckDB gives it. */
    Type type = inferred->type.id == TYPE_NULL ? (Type){.id = TYPE_INT32} : inferred->type;
    Column column = {
        .id = NONE, .name = inferred->name, .type = type, .type_name = type_name(arena, type), .nullable = true};

    column.child_count = inferred->children.count;
    column.children = ARENA_ARRAY(arena, Column, column.child_count);
    for (size_t i = 0; i < column.child_count; i++)
        column.children[i] = finish_column(arena, &inferred->children.items[i]);
    return column;
}

bool parquet_infer_columns(Arena *arena, ParquetInference *so_far, const ParquetFile *file,
                           const PathValues *path_values, Error *error)
{
    Inference inference = {arena, so_far->table == NULL || !so_far->ignore_extra_columns, error};

    if (so_far->table == NULL) {
        so_far->table = ARENA_NEW(arena, InferredColumn);
        so_far->table->type.id = TYPE_STRUCT;
    }
    if (!add_fields(inference, &file->root, "", so_far->table))
        return false;
    if (path_values != NULL)
        add_folders(&inference, file, path_values, so_far->table);
    return true;
}

Column *parquet_inferred_columns(Arena *arena, const ParquetInference *inference, size_t *count)
{
    Column table = finish_column(arena, inference->table);

    *count = table.child_count;
    return table.children;
}
