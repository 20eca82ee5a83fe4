/* The shapes and the values of rows of JSON. */
#include "formats.h"
#include "json_cursor.h"
#include "tarn/value/node.h"

/* ---- Shapes ---- */

static bool add_shape(ShapeTree *tree, Shape *shape, const JsonNode *node, Error *error);

static bool add_members(ShapeTree *tree, Shape *parent, const JsonNode *object, Error *error)
{
    size_t place = 0;
    Shape *field;

    NODE_EACH (member, object) {
        if (!shape_find_field(tree, parent, member->key, place++, &field, error) ||
            (field != NULL && !add_shape(tree, field, member, error)))
            return false;
    }
    return true;
}

/* Only a column that exists is a map. */
static bool add_entries(ShapeTree *tree, const Shape *map, const JsonNode *node, Error *error)
{
    NODE_EACH (entry, node) {
        const JsonNode *value = node->kind == NODE_OBJECT ? entry : entry->count == 2 ? entry->first->next : NULL;

        if (value != NULL && !add_shape(tree, map->children.items[1], value, error))
            return false;
    }
    return true;
}

static bool add_shape(ShapeTree *tree, Shape *shape, const JsonNode *node, Error *error)
{
    ShapeKind kind = node->kind == NODE_OBJECT ? SHAPE_STRUCT : node->kind == NODE_ARRAY ? SHAPE_LIST : SHAPE_SCALAR;

    if (shape->kind == SHAPE_MAP)
        return add_entries(tree, shape, node, error);
    if (node->kind == NODE_NULL || !shape_note_kind(tree, shape, kind))
        return true;
    if (kind == SHAPE_STRUCT)
        return add_members(tree, shape, node, error);
    if (kind == SHAPE_SCALAR)
        evidence_add(&shape->evidence, node);
    NODE_EACH (item, node) {
        if (!add_shape(tree, shape->children.items[0], item, error))
            return false;
    }
    return true;
}

static bool add_row(ShapeTree *tree, const JsonNode *row, Error *error)
{
    size_t place = 0;

    if (row->kind == NODE_OBJECT)
        return add_members(tree, tree->root, row, error);
    if (row->count != tree->root->children.count)
        return true;
    NODE_EACH (item, row) {
        if (!add_shape(tree, tree->root->children.items[place++], item, error))
            return false;
    }
    return true;
}

static bool add_row_shapes(JsonCursor *cursor, Arena *scratch, const RowBody *body, ShapeTree *tree, Error *error)
{
    PageRelease release = {0};
    int bad_line_count = 0;
    JsonNode row;

    for (JsonStep step; (step = json_cursor_next(cursor, scratch, &row, error)) != JSON_END; arena_reset(scratch)) {
        if (step == JSON_FAILED)
            return false;
        if (step == JSON_BAD_LINE ? !body->options->skip_bad_rows : !add_row(tree, &row, error))
            return error_context(error, "%s", json_cursor_locate(cursor, scratch).place);
        if (step == JSON_BAD_LINE && ++bad_line_count > BAD_ROW_LIMIT)
            return error_context(error, "%s", json_cursor_locate(cursor, scratch).place) ||
                   stream_refuse_bad_rows(error);
        body_release_pages(body, &release);
    }
    return true;
}

bool json_find_shapes(const RowBody *body, ShapeTree *tree, Error *error)
{
    Arena *scratch = arena_new();
    JsonCursor cursor;
    bool found = json_cursor_open(body, &cursor, error) && add_row_shapes(&cursor, scratch, body, tree, error);

    arena_free(scratch);
    return found;
}

/* ---- Values ---- */

static bool blame(RowStream *stream, const char *column, const JsonNode *node)
{
    stream->fault_column = column;
    stream->fault_text = node_to_text(stream->scratch, node);
    return false;
}

static bool read_cell(RowStream *stream, const NodeReader *reader, size_t position, const JsonNode *node)
{
    const Column *column = &stream->receiver->columns[position];
    bool is_read = stream->is_given[position]
                       ? error_set(&stream->fault, ERROR_INVALID_REQUEST, "the row gives it twice")
                       : value_from_node(reader, column, node, &stream->values[position], &stream->fault);

    stream->is_given[position] = true;
    return is_read || blame(stream, column->name, node);
}

static bool refuse_member(RowStream *stream, const JsonNode *member)
{
    const char *name = arena_copy_bytes(stream->scratch, member->key);
    const Column *ignored;

    (void)column_require(stream->receiver->columns, stream->receiver->count, name, &ignored, &stream->fault);
    return blame(stream, name, member);
}

static bool read_row(RowStream *stream, const NodeReader *reader, const JsonNode *row)
{
    size_t count = stream->receiver->count;
    size_t place = 0;

    if (row->kind != NODE_OBJECT && row->kind != NODE_ARRAY)
        return error_set(&stream->fault, ERROR_INVALID_REQUEST, "a row is an object or an array, not %s",
                         json_describe_kind(row->kind));
    if (row->kind == NODE_ARRAY && row->count != count)
        return error_set(&stream->fault, ERROR_SCHEMA_MISMATCH, "the row has %zu values, and the table has %zu columns",
                         row->count, count);
    NODE_EACH (member, row) {
        size_t position = row->kind == NODE_ARRAY ? place : name_index_find(&stream->names, member->key, place);

        place++;
        if (position == NO_NAME && !reader->ignores_extra_fields)
            return refuse_member(stream, member);
        if (position != NO_NAME && !read_cell(stream, reader, position, member))
            return false;
    }
    return true;
}

/* A row of a few bytes still takes time for each column that it leaves out. */
static bool check_value_count(const RowStream *stream, int64_t row_count, Error *error)
{
    if ((size_t)row_count * stream->receiver->count <= stream->body->expansion_limit)
        return true;
    error_fill(error, ERROR_TOO_LARGE, "the rows times the table's columns are past the limit of %zu values",
               stream->body->expansion_limit);
    return error_hint(error, "split them into smaller requests, or raise --max-upload");
}

bool json_read_rows(RowStream *stream, Error *error)
{
    const LoadOptions *options = stream->body->options;
    NodeReader reader = {.arena = stream->scratch,
                         .memory_limit = MIN_OF(ROW_MEMORY_LIMIT, stream->body->expansion_limit),
                         .is_scanned = true,
                         .ignores_extra_fields = options->ignore_extra_columns,
                         .takes_json_as_text = options->create || options->merge_schema};
    JsonCursor cursor;
    JsonNode row;

    if (!json_cursor_open(stream->body, &cursor, error))
        return false;
    for (;;) {
        stream_begin_row(stream);
        JsonStep step = json_cursor_next(&cursor, stream->scratch, &row, &stream->fault);

        if (step == JSON_FAILED)
            *error = stream->fault;
        if (step == JSON_FAILED || step == JSON_END)
            return step == JSON_END;
        if (!check_value_count(stream, cursor.row_number, error) ||
            !stream_end_row(stream, step == JSON_ROW && read_row(stream, &reader, &row), json_cursor_locate, &cursor,
                            error))
            return false;
    }
}
