/* The shapes and the values of Arrow's rows. */
#include <inttypes.h>

#include "messages.h"
#include "rows/formats.h"
#include "show.h"
#include "tarn/base/text.h"
#include "tarn/value/convert.h"

/* What a row counts as against the limit on expansion, apart from its values. */
#define ROW_COST 16

/* The fields of a struct, the element of a list, or the key and value of a map. */
static const ArrowField *parent_of_parts(const ArrowField *field)
{
    return field->type.id == TYPE_MAP ? field->children : field;
}

/* ---- Shapes ---- */

static bool add_shape(ShapeTree *tree, Shape *shape, const ArrowField *field, Error *error);

static bool add_parts(ShapeTree *tree, Shape *shape, const ArrowField *field, Error *error)
{
    const ArrowField *parent = parent_of_parts(field);

    for (size_t i = 0; i < parent->child_count; i++) {
        const ArrowField *part = &parent->children[i];
        Shape *child = NULL;

        if (field->type.id != TYPE_STRUCT)
            child = shape->children.items[i];
        else if (!shape_find_field(tree, shape, bytes_of(part->name), i, &child, error))
            return false;
        if (child != NULL && !add_shape(tree, child, arrow_value_field(part), error))
            return false;
    }
    return true;
}

static bool add_shape(ShapeTree *tree, Shape *shape, const ArrowField *field, Error *error)
{
    TypeId type = field->type.id;
    ShapeKind kind = type == TYPE_STRUCT ? SHAPE_STRUCT
                     : type == TYPE_LIST ? SHAPE_LIST
                     : type == TYPE_MAP  ? SHAPE_MAP
                                         : SHAPE_SCALAR;

    if (type == TYPE_NULL || !shape_note_kind(tree, shape, kind))
        return true;
    shape->evidence = evidence_of_type(field->new_type);
    return add_parts(tree, shape, field, error);
}

bool arrow_find_shapes(const RowBody *body, ShapeTree *tree, Error *error)
{
    ArrowMessages messages;
    bool found =
        arrow_open(tree->arena, body, &messages, error) && add_parts(tree, tree->root, &messages.schema.root, error);

    arrow_close(&messages);
    return found;
}

/* ---- Matching fields with columns ---- */

typedef struct FieldMatch {
    const Column *column; /* NULL if the field is left out */
    struct FieldMatch *parts;
} FieldMatch;

static bool match_parts(const RowStream *stream, const ArrowField *field, FieldMatch *match, Error *error);

static bool match_field(const RowStream *stream, const ArrowField *field, FieldMatch *match, Error *error)
{
    const Column *column = match->column;

    if (field->type.id == TYPE_NULL || (!type_is_nested(field->type) && !type_is_nested(column->type)))
        return true;
    if (field->type.id != column->type.id ||
        (field->type.id != TYPE_STRUCT && parent_of_parts(field)->child_count != column->child_count))
        return error_set(error, ERROR_SCHEMA_MISMATCH, "column \"%s\" is a %s, and its Arrow field is a %s",
                         column->name, column->type_name, type_name(stream->arena, field->new_type));
    return match_parts(stream, field, match, error);
}

static bool match_parts(const RowStream *stream, const ArrowField *field, FieldMatch *match, Error *error)
{
    const ArrowField *parent = parent_of_parts(field);
    const Column *columns = match->column->children;
    size_t count = match->column->child_count;
    bool *is_taken = ARENA_ARRAY(stream->arena, bool, count);
    NameIndex names = {0};

    for (size_t i = 0; i < count; i++)
        name_index_add(stream->arena, &names, columns[i].name);
    match->parts = ARENA_ARRAY(stream->arena, FieldMatch, parent->child_count);
    for (size_t i = 0; i < parent->child_count; i++) {
        const char *name = parent->children[i].name;
        size_t position = field->type.id == TYPE_STRUCT ? name_index_find(&names, bytes_of(name), i) : i;
        FieldMatch *part = &match->parts[i];

        if (position == NO_NAME && stream->body->options->ignore_extra_columns)
            continue;
        if (position == NO_NAME) {
            (void)column_require(columns, count, name, &part->column, error);
            return stream_hint_extra_column(error);
        }
        if (is_taken[position])
            return error_set(error, ERROR_INVALID_REQUEST, "the Arrow schema gives \"%s\" twice", name);
        is_taken[position] = true;
        part->column = &columns[position];
        if (!match_field(stream, arrow_value_field(&parent->children[i]), part, error))
            return false;
    }
    return true;
}

/* ---- Values ---- */

typedef struct {
    RowStream *stream;
    ArrowSlot row;
    int64_t row_number;
    size_t row_size; /* of the values that have been read */
    bool is_damaged;
} ArrowReader;

static Bytes show(const ArrowReader *reader, Arena *arena, ArrowSlot slot)
{
    return arrow_show(arena, slot, MIN_OF(ROW_SIZE_LIMIT, reader->stream->body->expansion_limit));
}

static bool refuse_damage(ArrowReader *reader)
{
    reader->is_damaged = true;
    return arrow_refuse("a value lies outside its buffer or dictionary", &reader->stream->fault);
}

static bool count_size(ArrowReader *reader, uint64_t count, size_t item_size)
{
    size_t limit = MIN_OF(ROW_MEMORY_LIMIT, reader->stream->body->expansion_limit);

    if (count > (limit - reader->row_size) / item_size)
        return error_set(&reader->stream->fault, ERROR_TOO_LARGE, "a row is past the limit of %zu bytes in memory",
                         limit);
    reader->row_size += count * item_size;
    return true;
}

static bool read_value(ArrowReader *reader, const FieldMatch *match, ArrowSlot slot, Value *value);

static bool read_scalar(ArrowReader *reader, const Column *column, ArrowSlot slot, Value *value)
{
    RowStream *stream = reader->stream;
    Type type = slot.array->field->type;
    Value sent;
    SlotState state = arrow_scalar(slot, &sent);

    if (state == SLOT_DAMAGED)
        return refuse_damage(reader);
    if (state == SLOT_UNFIT)
        return error_set(&stream->fault, ERROR_SCHEMA_MISMATCH, "the value is too large or too precise for a %s",
                         type_name(stream->scratch, type));
    return (!type_holds_bytes(type) || count_size(reader, sent.bytes.size, 1)) &&
           value_convert(stream->scratch, type, &sent, column->type, value, &stream->fault);
}

static bool read_struct(ArrowReader *reader, const FieldMatch *match, ArrowSlot slot, Value *value)
{
    const Column *column = match->column;

    if (!count_size(reader, MAX_OF(column->child_count, slot.array->field->child_count), sizeof(Value)))
        return false;
    Value *fields = ARENA_ARRAY(reader->stream->scratch, Value, column->child_count);

    *value = (Value){.nested = {fields, column->child_count}};
    for (size_t i = 0; i < column->child_count; i++)
        fields[i].is_null = true;
    for (size_t i = 0; i < slot.array->field->child_count; i++) {
        const FieldMatch *part = &match->parts[i];

        if (part->column != NULL && !read_value(reader, part, (ArrowSlot){&slot.array->children[i], slot.index},
                                                &fields[part->column - column->children]))
            return false;
    }
    return true;
}

static bool read_items(ArrowReader *reader, const FieldMatch *match, ArrowSlot slot, Value *value)
{
    RowStream *stream = reader->stream;
    size_t width = match->column->child_count;
    bool is_map = match->column->type.id == TYPE_MAP;
    const ArrowArray *parts = is_map ? slot.array->children->children : slot.array->children;
    int64_t first;
    int64_t count;

    if (!arrow_items(slot, &first, &count))
        return refuse_damage(reader);
    if (!count_size(reader, (uint64_t)count, width * sizeof(Value)))
        return false;
    Value *items = ARENA_ARRAY(stream->scratch, Value, width * (size_t)count);

    *value = (Value){.nested = {items, width * (size_t)count}};
    for (size_t i = 0; i < value->nested.count; i++) {
        ArrowSlot item = {&parts[i % width], first + (int64_t)(i / width)};

        if (!read_value(reader, &match->parts[i % width], item, &items[i]))
            return false;
        if (is_map && i % width == 0 && items[i].is_null)
            return error_set(&stream->fault, ERROR_SCHEMA_MISMATCH, "a key of a map cannot be NULL");
    }
    return !is_map || value_check_map_keys(stream->scratch, match->column->children, value, &stream->fault);
}

static bool read_value(ArrowReader *reader, const FieldMatch *match, ArrowSlot slot, Value *value)
{
    SlotState state = arrow_resolve(&slot);

    *value = (Value){.is_null = true};
    if (state != SLOT_VALUE)
        return state == SLOT_NULL || refuse_damage(reader);
    if (!type_is_nested(match->column->type))
        return read_scalar(reader, match->column, slot, value);
    return (match->column->type.id == TYPE_STRUCT ? read_struct : read_items)(reader, match, slot, value);
}

static bool read_row(ArrowReader *reader, const FieldMatch *root)
{
    RowStream *stream = reader->stream;

    for (size_t i = 0; i < reader->row.array->field->child_count; i++) {
        const FieldMatch *match = &root->parts[i];
        ArrowSlot slot = {&reader->row.array->children[i], reader->row.index};

        if (match->column == NULL)
            continue;
        ptrdiff_t position = match->column - stream->receiver->columns;

        stream->is_given[position] = true;
        if (!read_value(reader, match, slot, &stream->values[position])) {
            stream->fault_column = match->column->name;
            stream->fault_text = show(reader, stream->scratch, slot);
            return false;
        }
    }
    return true;
}

static RowOrigin locate(void *format, Arena *arena)
{
    const ArrowReader *reader = format;

    return (RowOrigin){reader->row_number, arena_printf(arena, "line %" PRId64, reader->row_number),
                       show(reader, arena, reader->row)};
}

static bool read_batch(ArrowReader *reader, ArrowMessages *messages, const FieldMatch *root, Error *error)
{
    RowStream *stream = reader->stream;
    size_t least_size = ROW_COST + MAX_OF(stream->receiver->count, reader->row.array->field->child_count);

    for (reader->row.index = 0; reader->row.index < reader->row.array->length; reader->row.index++) {
        stream_begin_row(stream);
        reader->row_number++;
        reader->row_size = 0;
        bool is_good = read_row(reader, root);

        if (reader->is_damaged) {
            *error = stream->fault;
            return false;
        }
        if (!arrow_spend(messages, least_size + reader->row_size, error) ||
            !stream_end_row(stream, is_good, locate, reader, error))
            return false;
    }
    return true;
}

bool arrow_read_rows(RowStream *stream, Error *error)
{
    Column table = {.children = (Column *)stream->receiver->columns, .child_count = stream->receiver->count};
    FieldMatch root = {.column = &table};
    ArrowArray batch = {0};
    ArrowReader reader = {.stream = stream, .row.array = &batch};
    ArrowMessages messages;
    bool read = arrow_open(stream->arena, stream->body, &messages, error) &&
                match_parts(stream, &messages.schema.root, &root, error);

    while (read && batch.length != NONE)
        read = arrow_next_batch(&messages, &batch, error) &&
               (batch.length == NONE || read_batch(&reader, &messages, &root, error));
    arrow_close(&messages);
    return read;
}
