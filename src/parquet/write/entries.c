/* Taking a row apart into entries: for each leaf, values with their definition and repetition levels. */
#include <stdlib.h>

#include "tree.h"

static void add_levels(SchemaTree *tree, SchemaNode *leaf, uint8_t definition, uint8_t repetition)
{
    if (leaf->definition_level > 0)
        buffer_add_char(&leaf->definitions, (char)definition);
    if (leaf->repetition_level > 0)
        buffer_add_char(&leaf->repetitions, (char)repetition);
    leaf->entry_count++;
    tree->held_bytes += (size_t)(leaf->definition_level > 0) + (leaf->repetition_level > 0);
}

/* A NULL or an empty list still has one entry in each leaf below it. */
static void add_absence(SchemaTree *tree, SchemaNode *node, uint8_t definition, uint8_t repetition)
{
    if (node->child_count == 0)
        add_levels(tree, node, definition, repetition);
    for (size_t i = 0; i < node->child_count; i++)
        add_absence(tree, &node->children[i], definition, repetition);
}

static void add_scalar(SchemaTree *tree, SchemaNode *leaf, const Value *value, uint8_t repetition)
{
    size_t before = leaf->values.size;

    add_levels(tree, leaf, leaf->definition_level, repetition);
    stored_type_add_value(&leaf->values, leaf->type, &leaf->stored, value);
    leaf->value_count++;
    tree->held_bytes += leaf->values.size - before;
}

static void add_variant(SchemaTree *tree, SchemaNode *node, Bytes variant, uint8_t repetition)
{
    size_t split = variant_metadata_size(variant);

    add_scalar(tree, &node->children[0], &(Value){.bytes = {variant.data, split}}, repetition);
    add_scalar(tree, &node->children[1], &(Value){.bytes = {variant.data + split, variant.size - split}}, repetition);
}

static void add_value(SchemaTree *tree, SchemaNode *node, const Value *value, uint8_t repetition);

static void add_members(SchemaTree *tree, SchemaNode *group, const Value *members, uint8_t repetition)
{
    for (size_t i = 0; i < group->child_count; i++)
        add_value(tree, &group->children[i], &members[i], repetition);
}

static void add_items(SchemaTree *tree, SchemaNode *node, const Value *value, uint8_t repetition)
{
    SchemaNode *repeated = node->children;

    if (value->nested.count == 0)
        add_absence(tree, repeated, node->definition_level, repetition);
    for (size_t i = 0; i < value->nested.count; i += repeated->child_count)
        add_members(tree, repeated, &value->nested.items[i], i == 0 ? repetition : repeated->repetition_level);
}

static void add_value(SchemaTree *tree, SchemaNode *node, const Value *value, uint8_t repetition)
{
    TypeId type = node->type.id;

    if (value->is_null || type == TYPE_NULL) {
        /* No level can say so, and any value in its place would be made up. */
        if (node->repetition != REPETITION_OPTIONAL)
            abort();
        add_absence(tree, node, node->definition_level - 1, repetition);
    } else if (type == TYPE_STRUCT) {
        add_members(tree, node, value->nested.items, repetition);
    } else if (type == TYPE_LIST || type == TYPE_MAP) {
        add_items(tree, node, value, repetition);
    } else if (type == TYPE_VARIANT) {
        add_variant(tree, node, value->bytes, repetition);
    } else {
        add_scalar(tree, node, value, repetition);
    }
}

void tree_add_row(SchemaTree *tree, const Value *values)
{
    add_members(tree, tree->root, values, 0);
}

void tree_forget_rows(SchemaTree *tree)
{
    VECTOR_EACH (item, &tree->leaves) {
        SchemaNode *leaf = *item;

        leaf->definitions.size = leaf->repetitions.size = leaf->values.size = 0;
        leaf->entry_count = leaf->value_count = 0;
    }
    tree->held_bytes = 0;
}
