/* The numbers here are those of Arrow's Schema.fbs. */
#include "schema.h"

#include <string.h>

#include "tarn/base/text.h"
#include "tarn/lake/names.h"

#define FIELD_LIMIT 20000
#define METADATA_LIMIT 100
#define DECIMAL_DIGITS 38
#define UNIT_MILLISECOND 1
#define UNIT_NANOSECOND 3

enum {
    SCHEMA_ENDIANNESS,
    SCHEMA_FIELDS
};
enum {
    FIELD_NAME,
    FIELD_KIND = 2,
    FIELD_TYPE,
    FIELD_DICTIONARY,
    FIELD_CHILDREN,
    FIELD_METADATA
};
enum {
    ENCODING_ID,
    ENCODING_INDEX_TYPE
};

typedef enum {
    ARROW_NULL = 1,
    ARROW_INT,
    ARROW_FLOAT,
    ARROW_BINARY,
    ARROW_UTF8,
    ARROW_BOOL,
    ARROW_DECIMAL,
    ARROW_DATE,
    ARROW_TIME,
    ARROW_TIMESTAMP,
    ARROW_INTERVAL,
    ARROW_LIST,
    ARROW_STRUCT,
    ARROW_UNION,
    ARROW_FIXED_BINARY,
    ARROW_FIXED_LIST,
    ARROW_MAP,
    ARROW_DURATION,
    ARROW_LARGE_BINARY,
    ARROW_LARGE_UTF8,
    ARROW_LARGE_LIST,
    ARROW_RUN_END_ENCODED,
    ARROW_BINARY_VIEW,
    ARROW_UTF8_VIEW,
    ARROW_LIST_VIEW,
    ARROW_LARGE_LIST_VIEW,
    ARROW_KIND_COUNT,
} ArrowKind;

/* The types that have no parameters. */
static const struct {
    ArrowLayout layout;
    TypeId type;
    size_t width;
} PLAIN_TYPES[ARROW_KIND_COUNT] = {
    [ARROW_NULL] = {LAYOUT_NULL, TYPE_NULL, 0},
    [ARROW_BOOL] = {LAYOUT_BITS, TYPE_BOOLEAN, 0},
    [ARROW_BINARY] = {LAYOUT_BYTES, TYPE_BLOB, 4},
    [ARROW_LARGE_BINARY] = {LAYOUT_BYTES, TYPE_BLOB, 8},
    [ARROW_BINARY_VIEW] = {LAYOUT_BYTES_VIEW, TYPE_BLOB, 16},
    [ARROW_UTF8] = {LAYOUT_BYTES, TYPE_VARCHAR, 4},
    [ARROW_LARGE_UTF8] = {LAYOUT_BYTES, TYPE_VARCHAR, 8},
    [ARROW_UTF8_VIEW] = {LAYOUT_BYTES_VIEW, TYPE_VARCHAR, 16},
    [ARROW_LIST] = {LAYOUT_LIST, TYPE_LIST, 4},
    [ARROW_LARGE_LIST] = {LAYOUT_LIST, TYPE_LIST, 8},
    [ARROW_LIST_VIEW] = {LAYOUT_LIST_VIEW, TYPE_LIST, 4},
    [ARROW_LARGE_LIST_VIEW] = {LAYOUT_LIST_VIEW, TYPE_LIST, 8},
    [ARROW_MAP] = {LAYOUT_LIST, TYPE_MAP, 4},
    [ARROW_STRUCT] = {LAYOUT_STRUCT, TYPE_STRUCT, 0},
};

static const int64_t NANOS_PER_UNIT[] = {1000000000, 1000000, 1000, 1};

typedef struct {
    Arena *arena;
    ArrowSchema *schema;
    size_t field_count;
    Error *error;
} SchemaReader;

bool arrow_refuse(const char *problem, Error *error)
{
    return error_set(error, ERROR_INVALID_REQUEST, "the body is not valid Arrow IPC: %s", problem);
}

const ArrowField *arrow_value_field(const ArrowField *field)
{
    return field->dictionary != NULL ? &field->dictionary->field : field;
}

static bool set_type(ArrowField *field, ArrowLayout layout, int64_t width, TypeId type)
{
    field->layout = layout;
    field->width = (size_t)width;
    field->type = field->new_type = (Type){.id = type};
    return width >= 0 && type != TYPE_UNKNOWN;
}

static bool read_decimal(int64_t precision, int64_t scale, int64_t bits, ArrowField *field)
{
    (void)set_type(field, LAYOUT_SIGNED, bits / 8, TYPE_DECIMAL);
    field->type = field->new_type = (Type){TYPE_DECIMAL, (uint8_t)precision, (uint8_t)scale};
    return (bits == 32 || bits == 64 || bits == 128 || bits == 256) && precision >= 1 && precision <= DECIMAL_DIGITS &&
           scale >= 0 && scale <= precision;
}

static bool read_integer(FlatTable type, ArrowField *field)
{
    int64_t bits = flat_number(type, 0, 4, 0);
    bool is_signed = flat_number(type, 1, 1, 0) != 0;

    for (int step = 0; step < 4; step++) {
        if (bits == 8 << step)
            return set_type(field, is_signed ? LAYOUT_SIGNED : LAYOUT_UNSIGNED, bits / 8,
                            (TypeId)((is_signed ? TYPE_INT8 : TYPE_UINT8) + step));
    }
    /* Polars has these. */
    return is_signed && bits == 128 && read_decimal(DECIMAL_DIGITS, 0, bits, field);
}

static bool read_temporal(ArrowKind kind, FlatTable type, ArrowField *field)
{
    static const TypeId TIMESTAMPS[] = {TYPE_TIMESTAMP_S, TYPE_TIMESTAMP_MS, TYPE_TIMESTAMP, TYPE_TIMESTAMP_NS};
    int64_t unit = flat_number(type, 0, 2, kind == ARROW_TIMESTAMP || kind == ARROW_INTERVAL ? 0 : UNIT_MILLISECOND);

    if (unit < 0 || unit > UNIT_NANOSECOND)
        return false;
    if (kind == ARROW_INTERVAL)
        return unit <= 2 && set_type(field, LAYOUT_INTERVAL, 4 << unit, TYPE_INTERVAL);
    if (kind == ARROW_DURATION || kind == ARROW_TIME)
        field->nanos = NANOS_PER_UNIT[unit];
    if (kind == ARROW_DURATION)
        return set_type(field, LAYOUT_DURATION, 8, TYPE_INTERVAL);
    if (kind == ARROW_TIME) {
        (void)set_type(field, LAYOUT_SIGNED, unit <= UNIT_MILLISECOND ? 4 : 8, TYPE_TIME_NS);
        field->new_type.id = TYPE_TIME;
    } else if (kind == ARROW_DATE) {
        (void)set_type(field, LAYOUT_SIGNED, unit == 0 ? 4 : 8, unit == 0 ? TYPE_DATE : TYPE_TIMESTAMP_MS);
        field->new_type.id = TYPE_DATE;
    } else {
        (void)set_type(field, LAYOUT_SIGNED, 8, TIMESTAMPS[unit]);
        field->new_type.id = flat_string(type, 1).size > 0 ? TYPE_TIMESTAMPTZ
                             : unit == UNIT_NANOSECOND     ? TYPE_TIMESTAMP_NS
                                                           : TYPE_TIMESTAMP;
    }
    return true;
}

static bool read_type(int64_t kind, FlatTable type, ArrowField *field)
{
    int64_t precision = kind == ARROW_FLOAT ? flat_number(type, 0, 2, 0) : 0;

    switch (kind) {
    case ARROW_INT:
        return read_integer(type, field);
    case ARROW_FLOAT:
        return precision >= 0 && precision <= 2 &&
               set_type(field, LAYOUT_FLOAT, 2 << precision, precision == 2 ? TYPE_FLOAT64 : TYPE_FLOAT32);
    case ARROW_DECIMAL:
        return read_decimal(flat_number(type, 0, 4, 0), flat_number(type, 1, 4, 0), flat_number(type, 2, 4, 128),
                            field);
    case ARROW_DATE:
    case ARROW_TIME:
    case ARROW_TIMESTAMP:
    case ARROW_INTERVAL:
    case ARROW_DURATION:
        return read_temporal((ArrowKind)kind, type, field);
    case ARROW_FIXED_BINARY:
        return set_type(field, LAYOUT_FIXED_BYTES, flat_number(type, 0, 4, 0), TYPE_BLOB);
    case ARROW_FIXED_LIST:
        return set_type(field, LAYOUT_FIXED_LIST, flat_number(type, 0, 4, 0), TYPE_LIST);
    default:
        return kind > 0 && kind < ARROW_KIND_COUNT &&
               set_type(field, PLAIN_TYPES[kind].layout, (int64_t)PLAIN_TYPES[kind].width, PLAIN_TYPES[kind].type);
    }
}

static bool is_text(Bytes bytes, const char *text)
{
    return bytes_compare(bytes, bytes_of(text)) == 0;
}

static void read_extension(FlatVector metadata, ArrowField *field)
{
    for (size_t i = 0; i < MIN_OF(metadata.count, METADATA_LIMIT); i++) {
        FlatTable entry = flat_table_at(metadata, i);

        if (!is_text(flat_string(entry, 0), "ARROW:extension:name"))
            continue;
        if (is_text(flat_string(entry, 1), "arrow.uuid") && field->layout == LAYOUT_FIXED_BYTES)
            field->new_type.id = TYPE_UUID;
        if (is_text(flat_string(entry, 1), "arrow.json") && field->type.id == TYPE_VARCHAR)
            field->new_type.id = TYPE_JSON;
    }
}

static bool has_right_children(const ArrowField *field)
{
    const ArrowField *entries = field->children;

    if (field->type.id == TYPE_MAP)
        return field->child_count == 1 && entries->layout == LAYOUT_STRUCT && entries->child_count == 2;
    return field->type.id == TYPE_STRUCT || field->child_count == (field->type.id == TYPE_LIST);
}

/* The field's type becomes that of the dictionary's values, and the field is left with their positions. */
static bool read_dictionary(SchemaReader *reader, FlatTable encoding, ArrowField *field)
{
    ArrowDictionary *dictionary = ARENA_NEW(reader->arena, ArrowDictionary);
    FlatTable index_type = flat_table(encoding, ENCODING_INDEX_TYPE);

    *dictionary = (ArrowDictionary){.id = flat_number(encoding, ENCODING_ID, 8, 0), .field = *field};
    *VECTOR_ADD(reader->arena, &reader->schema->dictionaries) = dictionary;
    *field = (ArrowField){.name = field->name, .dictionary = dictionary};
    if (index_type.at == 0)
        return set_type(field, LAYOUT_SIGNED, 4, TYPE_INT32);
    return (read_integer(index_type, field) && field->width <= sizeof(int64_t)) ||
           arrow_refuse("a dictionary's positions are not integers", reader->error);
}

static bool read_fields(SchemaReader *reader, FlatVector tables, int depth, ArrowField *parent);

static bool read_field(SchemaReader *reader, FlatTable table, int depth, ArrowField *field)
{
    FlatTable encoding = flat_table(table, FIELD_DICTIONARY);
    Bytes name = flat_string(table, FIELD_NAME);

    if (name.size > NAME_LENGTH_LIMIT || !text_is_utf8(name) || memchr(name.data, '\0', name.size) != NULL)
        return arrow_refuse("a field's name is too long, or is not text", reader->error);
    field->name = arena_copy_bytes(reader->arena, name);
    if (!read_type(flat_number(table, FIELD_KIND, 1, 0), flat_table(table, FIELD_TYPE), field)) {
        error_fill(reader->error, ERROR_UNSUPPORTED, "the Arrow field \"%s\" has a type that Tarn does not read",
                   field->name);
        return error_hint(reader->error, "cast unions, run-end encoded arrays and decimals of over 38 digits first");
    }
    read_extension(flat_tables(table, FIELD_METADATA), field);
    if (!read_fields(reader, flat_tables(table, FIELD_CHILDREN), depth + 1, field))
        return false;
    if (!has_right_children(field))
        return arrow_refuse("a field does not have the children of its type", reader->error);
    return encoding.at == 0 || read_dictionary(reader, encoding, field);
}

static bool read_fields(SchemaReader *reader, FlatVector tables, int depth, ArrowField *parent)
{
    reader->field_count += tables.count;
    if (reader->field_count > FIELD_LIMIT || (tables.count > 0 && depth >= COLUMN_DEPTH_LIMIT))
        return error_set(reader->error, ERROR_TOO_LARGE, "the Arrow schema is past the limit of %d fields or %d levels",
                         FIELD_LIMIT, COLUMN_DEPTH_LIMIT);
    parent->children = ARENA_ARRAY(reader->arena, ArrowField, tables.count);
    parent->child_count = tables.count;
    for (size_t i = 0; i < tables.count; i++) {
        if (!read_field(reader, flat_table_at(tables, i), depth, &parent->children[i]))
            return false;
    }
    return true;
}

bool arrow_read_schema(Arena *arena, FlatTable table, ArrowSchema *schema, Error *error)
{
    SchemaReader reader = {.arena = arena, .schema = schema, .error = error};

    *schema = (ArrowSchema){.root = {.name = "", .layout = LAYOUT_STRUCT, .type.id = TYPE_STRUCT}};
    if (flat_number(table, SCHEMA_ENDIANNESS, 2, 0) != 0)
        return error_set(error, ERROR_UNSUPPORTED, "Tarn does not read big-endian Arrow");
    bool read = read_fields(&reader, flat_tables(table, SCHEMA_FIELDS), 0, &schema->root);

    return table.at == 0 || table.buffer->is_damaged ? arrow_refuse("its schema is missing or damaged", error) : read;
}
