/* From a table's columns to shapes, and from the shapes to the columns that the table is to have. */
#include "shape.h"

#include <string.h>

#include "formats.h"
#include "tarn/base/text.h"

#define NEW_FIELD_LIMIT 10000

static Shape *add_child(Arena *arena, Shape *parent, const char *name)
{
    Shape *child = ARENA_NEW(arena, Shape);

    child->name = name;
    child->depth = parent->depth + 1;
    *VECTOR_ADD(arena, &parent->children) = child;
    name_index_add(arena, &parent->names, name);
    return child;
}

static void add_existing(Arena *arena, Shape *parent, const Column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const Column *column = &columns[i];
        TypeId type = column->type.id;
        Shape *child = add_child(arena, parent, column->name);

        child->existing = column;
        child->kind = type == TYPE_STRUCT                             ? SHAPE_STRUCT
                      : type == TYPE_LIST && column->child_count == 1 ? SHAPE_LIST
                      : type == TYPE_MAP && column->child_count == 2  ? SHAPE_MAP
                      : type >= TYPE_INT8 && type <= TYPE_FLOAT32     ? SHAPE_SCALAR
                                                                      : SHAPE_MIXED; /* it cannot be widened */
        add_existing(arena, child, column->children, column->child_count);
    }
}

bool shape_note_kind(ShapeTree *tree, Shape *shape, ShapeKind kind)
{
    if (shape->kind == SHAPE_UNSEEN && (kind == SHAPE_SCALAR || shape->depth < COLUMN_DEPTH_LIMIT)) {
        shape->kind = kind;
        if (kind == SHAPE_LIST || kind == SHAPE_MAP)
            (void)add_child(tree->arena, shape, kind == SHAPE_LIST ? "element" : "key");
        if (kind == SHAPE_MAP)
            (void)add_child(tree->arena, shape, "value");
        tree->new_count += shape->children.count;
    }
    if (shape->kind != kind && shape->existing == NULL)
        shape->kind = SHAPE_MIXED;
    return shape->kind == kind;
}

bool shape_find_field(ShapeTree *tree, Shape *parent, Bytes name, size_t place, Shape **field, Error *error)
{
    size_t position = name_index_find(&parent->names, name, place);

    *field = position == NO_NAME ? NULL : parent->children.items[position];
    if (*field != NULL || !tree->adds_fields)
        return true;
    if (tree->new_count++ >= NEW_FIELD_LIMIT) {
        error_fill(error, ERROR_TOO_LARGE, "the rows have more than the limit of %d new columns and fields",
                   NEW_FIELD_LIMIT);
        return error_hint(error, "an object whose names vary belongs in a column of the type map or json");
    }
    *field = add_child(tree->arena, parent, arena_copy_bytes(tree->arena, name));
    return name_check((*field)->name, error) || error_context(error, "a new column");
}

static Type new_type(const Shape *shape)
{
    switch (shape->kind) {
    case SHAPE_SCALAR:
        return evidence_new_type(&shape->evidence);
    case SHAPE_LIST:
        return (Type){.id = TYPE_LIST};
    case SHAPE_MAP:
        return (Type){.id = TYPE_MAP};
    default:
        return (Type){.id = shape->kind == SHAPE_STRUCT && shape->children.count > 0 ? TYPE_STRUCT : TYPE_VARCHAR};
    }
}

/* `path` is the parent's, or NULL if that is new itself. */
static Column *plan_children(Arena *arena, const Shape *parent, const char *path, ColumnPlan *plan)
{
    Column *columns = ARENA_ARRAY(arena, Column, parent->children.count);

    for (size_t i = 0; i < parent->children.count; i++) {
        const Shape *shape = parent->children.items[i];
        const Column *existing = shape->existing;
        Type type = existing == NULL ? new_type(shape) : evidence_widen(&shape->evidence, existing->type);
        Column *column = &columns[i];

        *column = existing != NULL ? *existing : (Column){.id = NONE, .name = shape->name, .nullable = true};
        if (existing == NULL || !type_equal(type, existing->type)) {
            column->type = type;
            column->type_name = type_name(arena, type);
            if (path != NULL)
                *VECTOR_ADD(arena, &plan->changes) =
                    (ColumnChange){column_path(arena, path, shape->name), column, existing == NULL};
        }
        if (type_is_nested(type)) {
            column->child_count = shape->children.count;
            column->children =
                plan_children(arena, shape, existing == NULL ? NULL : column_path(arena, path, shape->name), plan);
        }
    }
    return columns;
}

bool rows_plan_columns(Arena *arena, const RowBody *body, const Column *columns, size_t count, ColumnPlan *plan,
                       Error *error)
{
    const LoadOptions *options = body->options;

    *plan = (ColumnPlan){.columns = (Column *)columns, .count = count};
    if (count > 0 && !options->merge_schema)
        return true;
    ShapeTree tree = {arena, ARENA_NEW(arena, Shape), count == 0 || !options->ignore_extra_columns, 0};

    add_existing(arena, tree.root, columns, count);
    if (!(options->format == ROW_FORMAT_ARROW ? arrow_find_shapes : json_find_shapes)(body, &tree, error))
        return false;
    plan->count = tree.root->children.count;
    plan->columns = plan_children(arena, tree.root, count == 0 ? NULL : "", plan);
    return plan->count > 0 ||
           error_set(error, ERROR_INVALID_REQUEST, "no row names a column, so there is nothing to make a table from");
}

static void number_columns(Column *columns, size_t count, int64_t *next_id)
{
    for (size_t i = 0; i < count; i++) {
        if (columns[i].id == NONE)
            columns[i].id = (*next_id)++;
        number_columns(columns[i].children, columns[i].child_count, next_id);
    }
}

void column_plan_number(ColumnPlan *plan, int64_t first_id)
{
    number_columns(plan->columns, plan->count, &first_id);
}
