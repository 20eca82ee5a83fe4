/* Turning columns into the nodes of a schema, and writing those into a footer. */
#include "tree.h"

#include "tarn/base/text.h"
#include "tarn/parquet/writer.h"

#define VARIANT_SPECIFICATION 1

enum {
    ELEMENT_TYPE = 1,
    ELEMENT_TYPE_LENGTH,
    ELEMENT_REPETITION,
    ELEMENT_NAME,
    ELEMENT_CHILD_COUNT,
    ELEMENT_CONVERTED_TYPE,
    ELEMENT_SCALE,
    ELEMENT_PRECISION,
    ELEMENT_FIELD_ID,
    ELEMENT_LOGICAL_TYPE,
};

static bool can_write(const Column *column, int depth)
{
    TypeId type = column->type.id;

    if (type == TYPE_UNKNOWN || type == TYPE_GEOMETRY || depth > COLUMN_DEPTH_LIMIT)
        return false;
    if (!type_is_nested(column->type))
        return true;
    for (size_t i = 0; i < column->child_count; i++) {
        if (!can_write(&column->children[i], depth + 1))
            return false;
    }
    if (type == TYPE_MAP)
        return column->child_count == 2 && column->children[0].type.id != TYPE_NULL;
    return type == TYPE_LIST ? column->child_count == 1 : column->child_count > 0;
}

bool parquet_can_write(const Column *column)
{
    return can_write(column, 0);
}

static void free_entries(void *object)
{
    SchemaNode *leaf = object;

    buffer_free(&leaf->definitions);
    buffer_free(&leaf->repetitions);
    buffer_free(&leaf->values);
}

/* `parent` must have room for it. */
static SchemaNode *add_node(SchemaTree *tree, SchemaNode *parent, const char *name, Type type, int repetition)
{
    SchemaNode *node = &parent->children[parent->child_count++];

    *node = (SchemaNode){.name = name,
                         .id = NONE,
                         .type = type,
                         .stored = stored_type_of(type),
                         .repetition = repetition,
                         .definition_level = parent->definition_level + (repetition != REPETITION_REQUIRED),
                         .repetition_level = parent->repetition_level + (repetition == REPETITION_REPEATED),
                         .parent = parent};
    tree->node_count++;
    return node;
}

static void add_leaf(Arena *arena, SchemaTree *tree, SchemaNode *leaf)
{
    *VECTOR_ADD(arena, &tree->leaves) = leaf;
    arena_on_free(arena, free_entries, leaf);
}

static void add_variant_parts(Arena *arena, SchemaTree *tree, SchemaNode *variant)
{
    static const char *const PARTS[] = {"metadata", "value"};

    variant->children = ARENA_ARRAY(arena, SchemaNode, COUNT_OF(PARTS));
    for (size_t i = 0; i < COUNT_OF(PARTS); i++) {
        SchemaNode *part = add_node(tree, variant, PARTS[i], (Type){.id = TYPE_BLOB}, REPETITION_REQUIRED);

        part->stored.form = BOUND_UNUSABLE;
        add_leaf(arena, tree, part);
    }
}

static void add_fields(Arena *arena, SchemaTree *tree, SchemaNode *parent, const Column *fields, size_t count)
{
    TypeId outer = parent->type.id;

    if (outer != TYPE_STRUCT) {
        parent->children = ARENA_NEW(arena, SchemaNode);
        parent = add_node(tree, parent, outer == TYPE_LIST ? "list" : "key_value", (Type){.id = TYPE_STRUCT},
                          REPETITION_REPEATED);
    }
    parent->children = ARENA_ARRAY(arena, SchemaNode, count);
    for (size_t i = 0; i < count; i++) {
        const Column *field = &fields[i];
        bool is_key = outer == TYPE_MAP && i == 0;
        bool is_optional = !is_key && (field->nullable || field->type.id == TYPE_NULL);
        const char *name = outer == TYPE_STRUCT ? arena_copy_text(arena, field->name)
                           : outer == TYPE_LIST ? "element"
                           : is_key             ? "key"
                                                : "value";
        SchemaNode *node =
            add_node(tree, parent, name, field->type, is_optional ? REPETITION_OPTIONAL : REPETITION_REQUIRED);

        node->id = field->id;
        if (type_is_nested(field->type))
            add_fields(arena, tree, node, field->children, field->child_count);
        else if (field->type.id == TYPE_VARIANT)
            add_variant_parts(arena, tree, node);
        else
            add_leaf(arena, tree, node);
    }
}

SchemaTree tree_new(Arena *arena, const Column *columns, size_t count)
{
    SchemaTree tree = {.root = ARENA_NEW(arena, SchemaNode), .node_count = 1};

    *tree.root = (SchemaNode){.name = "schema", .id = NONE, .type.id = TYPE_STRUCT, .stored.converted = NONE};
    add_fields(arena, &tree, tree.root, columns, count);
    return tree;
}

/* The numbers of the details are those that element.c reads. */
static void emit_logical_type(OpenStruct *element, const LogicalType *logical)
{
    OpenStruct choice = emit_struct(element, ELEMENT_LOGICAL_TYPE);
    OpenStruct details = emit_struct(&choice, logical->kind);

    if (logical->kind == LOGICAL_DECIMAL) {
        emit_i32(&details, 1, logical->scale);
        emit_i32(&details, 2, logical->precision);
    } else if (logical->kind == LOGICAL_INTEGER) {
        emit_i8(&details, 1, logical->bit_width);
        emit_bool(&details, 2, logical->is_signed);
    } else if (logical->kind == LOGICAL_TIME || logical->kind == LOGICAL_TIMESTAMP) {
        emit_bool(&details, 1, logical->is_utc);
        OpenStruct unit = emit_struct(&details, 2);

        emit_empty_struct(&unit, logical->unit);
        emit_end(&unit);
    } else if (logical->kind == LOGICAL_VARIANT) {
        emit_i8(&details, 1, VARIANT_SPECIFICATION);
    }
    emit_end(&details);
    emit_end(&choice);
}

static void emit_elements(Buffer *out, const SchemaNode *node)
{
    const StoredType *stored = &node->stored;
    OpenStruct element = {.out = out};

    if (node->child_count == 0)
        emit_i32(&element, ELEMENT_TYPE, stored->physical);
    if (stored->physical == PHYSICAL_FIXED_BYTES)
        emit_i32(&element, ELEMENT_TYPE_LENGTH, (int64_t)stored->width);
    emit_i32(&element, ELEMENT_REPETITION, node->repetition);
    emit_bytes(&element, ELEMENT_NAME, bytes_of(node->name));
    if (node->child_count > 0)
        emit_i32(&element, ELEMENT_CHILD_COUNT, (int64_t)node->child_count);
    if (stored->converted != NONE)
        emit_i32(&element, ELEMENT_CONVERTED_TYPE, stored->converted);
    if (stored->converted == CONVERTED_DECIMAL) {
        emit_i32(&element, ELEMENT_SCALE, stored->logical.scale);
        emit_i32(&element, ELEMENT_PRECISION, stored->logical.precision);
    }
    if (node->id != NONE)
        emit_i32(&element, ELEMENT_FIELD_ID, node->id);
    if (stored->logical.kind != LOGICAL_ABSENT)
        emit_logical_type(&element, &stored->logical);
    emit_end(&element);
    for (size_t i = 0; i < node->child_count; i++)
        emit_elements(out, &node->children[i]);
}

void tree_emit_schema(const SchemaTree *tree, OpenStruct *footer, int id)
{
    emit_list(footer, id, THRIFT_STRUCT, tree->node_count);
    emit_elements(footer->out, tree->root);
}

static void emit_names(Buffer *out, const SchemaNode *node)
{
    if (node->parent == NULL)
        return;
    emit_names(out, node->parent);
    emit_sized_bytes(out, bytes_of(node->name));
}

void tree_emit_path(const SchemaNode *leaf, OpenStruct *metadata, int id)
{
    size_t depth = 0;

    for (const SchemaNode *node = leaf; node->parent != NULL; node = node->parent)
        depth++;
    emit_list(metadata, id, THRIFT_BINARY, depth);
    emit_names(metadata->out, leaf);
}
