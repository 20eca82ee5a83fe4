/* Schema elements, and the DuckLake type that each leaf is read as. */
#include "element.h"

#define DECIMAL_DIGIT_LIMIT 38

static void read_logical_detail(Thrift *thrift, ThriftField field, LogicalType *logical)
{
    bool is_temporal = logical->kind == LOGICAL_TIME || logical->kind == LOGICAL_TIMESTAMP;

    if (logical->kind == LOGICAL_DECIMAL && field.id == 1) {
        logical->scale = thrift_read_int(thrift, field);
    } else if (logical->kind == LOGICAL_DECIMAL && field.id == 2) {
        logical->precision = thrift_read_int(thrift, field);
    } else if (logical->kind == LOGICAL_INTEGER && field.id == 1) {
        logical->bit_width = thrift_read_int(thrift, field);
    } else if (logical->kind == LOGICAL_INTEGER && field.id == 2) {
        logical->is_signed = thrift_read_bool(thrift, field);
    } else if (is_temporal && field.id == 1) {
        logical->is_utc = thrift_read_bool(thrift, field);
    } else if (is_temporal && field.id == 2) {
        thrift_enter_struct(thrift, field);
        logical->unit = thrift_read_union_tag(thrift);
    } else {
        thrift_skip(thrift, field);
    }
}

static LogicalType read_logical_type(Thrift *thrift)
{
    LogicalType logical = {0};

    for (ThriftField member = {0}; thrift_next_field(thrift, &member);) {
        logical = (LogicalType){.kind = member.id};
        thrift_enter_struct(thrift, member);
        for (ThriftField field = {0}; thrift_next_field(thrift, &field);)
            read_logical_detail(thrift, field, &logical);
    }
    return logical;
}

SchemaElement element_read(Thrift *thrift)
{
    enum {
        NAME = 4,
        LOGICAL_TYPE = 10
    };
    SchemaElement element = {.physical = NONE, .converted = NONE, .repetition = NONE, .field_id = NONE};
    int64_t *const numbers[] = {
        [1] = &element.physical,  [2] = &element.type_length, [3] = &element.repetition, [5] = &element.child_count,
        [6] = &element.converted, [7] = &element.scale,       [8] = &element.precision,  [9] = &element.field_id,
    };

    for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
        if (field.id == NAME) {
            element.name = thrift_read_bytes(thrift, field);
        } else if (field.id == LOGICAL_TYPE) {
            thrift_enter_struct(thrift, field);
            element.logical = read_logical_type(thrift);
        } else if (field.id > 0 && field.id < LOGICAL_TYPE) {
            *numbers[field.id] = thrift_read_int(thrift, field);
        } else {
            thrift_skip(thrift, field);
        }
    }
    return element;
}

#define ON(physical) (1U << PHYSICAL_##physical)
#define ON_ANY_BYTES (ON(BYTES) | ON(FIXED_BYTES))

/* One way to read a leaf. */
typedef struct {
    TypeId type;
    BoundForm form;
    unsigned physicals; /* those that can hold it */
    int logical;        /* the logical type that says the same */
    int fixed_length;   /* zero for any */
    bool is_millis;
    const char *problem;
} LeafReading;

static const LeafReading PLAIN_READINGS[] = {
    [PHYSICAL_BOOLEAN] = {.type = TYPE_BOOLEAN, .form = BOUND_BOOLEAN, .physicals = ON(BOOLEAN)},
    [PHYSICAL_INT32] = {.type = TYPE_INT32, .form = BOUND_SIGNED, .physicals = ON(INT32)},
    [PHYSICAL_INT64] = {.type = TYPE_INT64, .form = BOUND_SIGNED, .physicals = ON(INT64)},
    [PHYSICAL_INT96] = {.type = TYPE_TIMESTAMP, .form = BOUND_UNUSABLE, .physicals = ON(INT96)},
    [PHYSICAL_FLOAT] = {.type = TYPE_FLOAT32, .form = BOUND_FLOAT, .physicals = ON(FLOAT)},
    [PHYSICAL_DOUBLE] = {.type = TYPE_FLOAT64, .form = BOUND_FLOAT, .physicals = ON(DOUBLE)},
    [PHYSICAL_BYTES] = {.type = TYPE_BLOB, .form = BOUND_BYTES, .physicals = ON(BYTES)},
    [PHYSICAL_FIXED_BYTES] = {.type = TYPE_BLOB, .form = BOUND_BYTES, .physicals = ON(FIXED_BYTES)},
};

static const LeafReading CONVERTED_READINGS[] = {
    [CONVERTED_UTF8] = {.type = TYPE_VARCHAR,
                        .form = BOUND_BYTES,
                        .physicals = ON_ANY_BYTES,
                        .logical = LOGICAL_STRING},
    [CONVERTED_ENUM] = {.type = TYPE_VARCHAR, .form = BOUND_BYTES, .physicals = ON_ANY_BYTES, .logical = LOGICAL_ENUM},
    [CONVERTED_JSON] = {.type = TYPE_JSON, .form = BOUND_BYTES, .physicals = ON(BYTES), .logical = LOGICAL_JSON},
    [CONVERTED_DECIMAL] = {.type = TYPE_DECIMAL,
                           .form = BOUND_SIGNED,
                           .physicals = ON(INT32) | ON(INT64) | ON_ANY_BYTES,
                           .logical = LOGICAL_DECIMAL},
    [CONVERTED_DATE] = {.type = TYPE_DATE, .form = BOUND_SIGNED, .physicals = ON(INT32), .logical = LOGICAL_DATE},
    [CONVERTED_TIME_MILLIS] = {.type = TYPE_TIME, .form = BOUND_SIGNED, .physicals = ON(INT32), .is_millis = true},
    [CONVERTED_TIME_MICROS] = {.type = TYPE_TIME, .form = BOUND_SIGNED, .physicals = ON(INT64)},
    [CONVERTED_TIMESTAMP_MILLIS] = {.type = TYPE_TIMESTAMP,
                                    .form = BOUND_SIGNED,
                                    .physicals = ON(INT64),
                                    .is_millis = true},
    [CONVERTED_TIMESTAMP_MICROS] = {.type = TYPE_TIMESTAMP, .form = BOUND_SIGNED, .physicals = ON(INT64)},
    [CONVERTED_UINT_8] = {.type = TYPE_UINT8,
                          .form = BOUND_UNSIGNED,
                          .physicals = ON(INT32),
                          .logical = LOGICAL_INTEGER},
    [CONVERTED_UINT_16] = {.type = TYPE_UINT16,
                           .form = BOUND_UNSIGNED,
                           .physicals = ON(INT32),
                           .logical = LOGICAL_INTEGER},
    [CONVERTED_UINT_32] = {.type = TYPE_UINT32,
                           .form = BOUND_UNSIGNED,
                           .physicals = ON(INT32),
                           .logical = LOGICAL_INTEGER},
    [CONVERTED_UINT_64] = {.type = TYPE_UINT64,
                           .form = BOUND_UNSIGNED,
                           .physicals = ON(INT64),
                           .logical = LOGICAL_INTEGER},
    [CONVERTED_INT_8] = {.type = TYPE_INT8, .form = BOUND_SIGNED, .physicals = ON(INT32), .logical = LOGICAL_INTEGER},
    [CONVERTED_INT_16] = {.type = TYPE_INT16, .form = BOUND_SIGNED, .physicals = ON(INT32), .logical = LOGICAL_INTEGER},
    [CONVERTED_INT_32] = {.type = TYPE_INT32, .form = BOUND_SIGNED, .physicals = ON(INT32), .logical = LOGICAL_INTEGER},
    [CONVERTED_INT_64] = {.type = TYPE_INT64, .form = BOUND_SIGNED, .physicals = ON(INT64), .logical = LOGICAL_INTEGER},
    [CONVERTED_INTERVAL] = {.type = TYPE_INTERVAL,
                            .form = BOUND_UNUSABLE,
                            .physicals = ON(FIXED_BYTES),
                            .fixed_length = 12},
};

static LeafReading temporal_reading(const LogicalType *logical)
{
    LeafReading reading = {.form = BOUND_SIGNED, .physicals = ON(INT64), .is_millis = logical->unit == UNIT_MILLIS};

    if (logical->unit < UNIT_MILLIS || logical->unit > UNIT_NANOS)
        return (LeafReading){0};
    if (logical->kind == LOGICAL_TIME) {
        reading.type = logical->is_utc ? TYPE_TIMETZ : TYPE_TIME;
        reading.form = logical->is_utc ? BOUND_UNUSABLE : BOUND_SIGNED;
        reading.physicals = reading.is_millis ? ON(INT32) : ON(INT64);
    } else if (logical->is_utc) {
        reading.type = TYPE_TIMESTAMPTZ;
    } else {
        reading.type = logical->unit == UNIT_NANOS ? TYPE_TIMESTAMP_NS : TYPE_TIMESTAMP;
    }
    if (logical->unit == UNIT_NANOS && reading.type != TYPE_TIMESTAMP_NS)
        reading.problem = "holds nanoseconds that DuckDB would cut off; write it in microseconds";
    return reading;
}

/* Whether a logical type says what DuckDB takes from the older annotation, or from the lack of one. */
static bool annotations_agree(const SchemaElement *element, const LeafReading *reading)
{
    const LogicalType *logical = &element->logical;

    if (logical->kind == LOGICAL_INTEGER && element->converted == NONE)
        return reading->form == BOUND_SIGNED && (logical->is_signed || logical->bit_width < 32);
    if (logical->kind != reading->logical)
        return false;
    if (logical->kind == LOGICAL_INTEGER)
        return logical->is_signed == (reading->form == BOUND_SIGNED);
    return logical->kind != LOGICAL_DECIMAL ||
           (logical->scale == element->scale && logical->precision == element->precision);
}

/* DuckDB takes strings, numbers and dates from the converted type alone. */
static LeafReading converted_reading(const SchemaElement *element)
{
    int kind = element->logical.kind;
    LeafReading reading = {0};

    if (element->converted == NONE)
        reading = PLAIN_READINGS[element->physical];
    else if (element->converted >= 0 && element->converted < (int64_t)COUNT_OF(CONVERTED_READINGS))
        reading = CONVERTED_READINGS[element->converted];
    if (kind < LOGICAL_ABSENT || kind > LOGICAL_GEOGRAPHY)
        reading.form = BOUND_UNUSABLE;
    else if (kind != LOGICAL_ABSENT && !annotations_agree(element, &reading))
        reading.problem = "has a logical type without the matching converted type, so DuckDB would misread it";
    return reading;
}

static LeafReading choose_reading(const SchemaElement *element)
{
    switch (element->logical.kind) {
    case LOGICAL_NULL:
        return (LeafReading){.type = TYPE_NULL, .form = BOUND_UNUSABLE, .physicals = ~0U};
    case LOGICAL_TIME:
    case LOGICAL_TIMESTAMP:
        return temporal_reading(&element->logical);
    case LOGICAL_UUID:
        return (LeafReading){.type = TYPE_UUID, .form = BOUND_UUID, .physicals = ON(FIXED_BYTES), .fixed_length = 16};
    case LOGICAL_FLOAT16:
        return (LeafReading){
            .type = TYPE_FLOAT32, .form = BOUND_HALF_FLOAT, .physicals = ON(FIXED_BYTES), .fixed_length = 2};
    case LOGICAL_GEOMETRY:
        return (LeafReading){.type = TYPE_GEOMETRY, .form = BOUND_UNUSABLE, .physicals = ON(BYTES)};
    case LOGICAL_GEOGRAPHY:
        return (LeafReading){.physicals = ON(BYTES), .problem = "is a geography, for which DuckLake has no type"};
    default:
        return converted_reading(element);
    }
}

static bool resolve_decimal(const SchemaElement *element, FileField *field, LeafColumn *leaf, Error *error)
{
    if (element->precision < 1 || element->scale < 0 || element->scale > element->precision)
        return error_set(error, ERROR_INVALID_FILE,
                         "column \"%s\" is a decimal of precision %" PRId64 " and scale %" PRId64, field->name,
                         element->precision, element->scale);
    if (element->precision > DECIMAL_DIGIT_LIMIT) {
        field->problem = "is a decimal of more than 38 digits, for which DuckLake has no type";
        return true;
    }
    field->type.precision = (uint8_t)element->precision;
    field->type.scale = (uint8_t)element->scale;
    if (leaf->form != BOUND_UNUSABLE && leaf->physical >= PHYSICAL_BYTES)
        leaf->form = BOUND_BIG_ENDIAN;
    return true;
}

bool element_resolve_type(const SchemaElement *element, FileField *field, LeafColumn *leaf, Error *error)
{
    if (element->physical < 0 || element->physical > PHYSICAL_FIXED_BYTES)
        return error_set(error, ERROR_INVALID_FILE, "column \"%s\" has neither fields nor a known type", field->name);
    if (element->converted == CONVERTED_BSON)
        return error_set(error, ERROR_UNSUPPORTED, "column \"%s\" is BSON, and DuckDB cannot open such a file",
                         field->name);
    LeafReading reading = choose_reading(element);
    bool has_wrong_length =
        element->physical == PHYSICAL_FIXED_BYTES && element->logical.kind != LOGICAL_NULL &&
        (element->type_length < 1 || (reading.fixed_length != 0 && reading.fixed_length != element->type_length));

    if ((reading.physicals & (1U << element->physical)) == 0 || has_wrong_length)
        return error_set(error, ERROR_INVALID_FILE, "the annotation of column \"%s\" does not suit its physical type",
                         field->name);
    field->type.id = reading.type;
    field->problem = reading.problem;
    leaf->physical = (PhysicalType)element->physical;
    leaf->form = reading.form;
    leaf->multiplier = reading.is_millis ? 1000 : 1;
    if (reading.type == TYPE_DECIMAL && !resolve_decimal(element, field, leaf, error))
        return false;
    if (field->problem != NULL)
        leaf->form = BOUND_UNUSABLE;
    leaf->type = field->type;
    return true;
}
