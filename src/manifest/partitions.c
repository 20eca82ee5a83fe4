/* DuckLake's partitionings as Iceberg's partition specs. */
#include "tarn/manifest/partitions.h"

#include "tarn/base/text.h"
#include "types.h"

#define FIRST_FIELD_ID 1000

typedef struct {
    Arena *arena;
    const Table *table;
    IcebergSpecs *result;
    VECTOR(IcebergPartitionField) fields; /* of all specs */
} SpecBuilder;

static const char *unit_name(TransformKind kind)
{
    static const char *const NAMES[] = {
        [TRANSFORM_IDENTITY] = "identity", [TRANSFORM_BUCKET] = "bucket", [TRANSFORM_EPOCH_YEAR] = "year",
        [TRANSFORM_EPOCH_MONTH] = "month", [TRANSFORM_EPOCH_DAY] = "day", [TRANSFORM_EPOCH_HOUR] = "hour",
    };

    return NAMES[kind];
}

/*
 * DuckLake's calendar parts do not count from 1970, those of a timestamptz follow the writer's time zone, and it hashes
 * decimals and UUIDs in its own way.
 */
static bool can_express(Transform transform, TypeId type)
{
    bool hashes_alike = (type >= TYPE_INT8 && type <= TYPE_INT64) || type == TYPE_VARCHAR || type == TYPE_DATE ||
                        type == TYPE_TIMESTAMP;

    switch (transform.kind) {
    case TRANSFORM_IDENTITY:
        return hashes_alike || type == TYPE_BOOLEAN;
    case TRANSFORM_BUCKET:
        return hashes_alike;
    case TRANSFORM_EPOCH_YEAR:
    case TRANSFORM_EPOCH_MONTH:
    case TRANSFORM_EPOCH_DAY:
        return type == TYPE_TIMESTAMP || type == TYPE_DATE;
    case TRANSFORM_EPOCH_HOUR:
        return type == TYPE_TIMESTAMP;
    default:
        return false;
    }
}

static bool is_key_of(const IcebergPartitionField *field, const PartitionKey *key)
{
    return field->source_id == key->column_id && field->transform.kind == key->transform.kind &&
           field->transform.bucket_count == key->transform.bucket_count;
}

/* Only an identity field may have a column's name. */
static const char *name_field(const SpecBuilder *builder, const Column *source, Transform transform)
{
    const char *name = source->name;

    if (transform.kind == TRANSFORM_IDENTITY)
        return name;
    name = arena_printf(builder->arena, "%s_%s", name, unit_name(transform.kind));
    if (transform.kind == TRANSFORM_BUCKET)
        name = arena_printf(builder->arena, "%s_%d", name, transform.bucket_count);
    while (!iceberg_name_is_unique(builder->table->history, NONE, name, NONE))
        name = arena_printf(builder->arena, "%s_", name);
    return name;
}

/* NULL if the key is hidden. */
static const IcebergPartitionField *find_or_add_field(SpecBuilder *builder, const PartitionKey *key)
{
    const Table *table = builder->table;
    const Column *source = NULL;

    VECTOR_EACH (field, &builder->fields) {
        if (is_key_of(field, key))
            return field;
    }
    for (size_t i = 0; i < table->column_count; i++)
        source = table->columns[i].id == key->column_id ? &table->columns[i] : source;
    if (source == NULL || !can_express(key->transform, source->type.id) ||
        !history_can_prune_partitions(table->history, source->id))
        return NULL;
    TransformKind kind = key->transform.kind;
    IcebergPartitionField *field = VECTOR_ADD(builder->arena, &builder->fields);

    *field = (IcebergPartitionField){
        .id = ++builder->result->last_field_id,
        .name = name_field(builder, source, key->transform),
        .source_id = source->id,
        .transform = key->transform,
        .type = kind == TRANSFORM_IDENTITY ? iceberg_served_type(source->type)
                                           : (Type){.id = kind == TRANSFORM_EPOCH_DAY ? TYPE_DATE : TYPE_INT32},
    };
    return field;
}

/* Java refuses a spec with a field twice, or with two units of time of one column. */
static bool is_redundant(const IcebergSpec *spec, const PartitionKey *key)
{
    VECTOR_EACH (field, &spec->fields) {
        bool are_times = field->transform.kind >= TRANSFORM_EPOCH_YEAR && key->transform.kind >= TRANSFORM_EPOCH_YEAR;

        if (is_key_of(field, key) || (are_times && field->source_id == key->column_id))
            return true;
    }
    return false;
}

static Bytes write_fields(Arena *arena, const IcebergSpec *spec)
{
    Buffer text = {0};
    JsonWriter json = {.out = &text};

    json_begin_array(&json);
    VECTOR_EACH (field, &spec->fields) {
        json_begin_object(&json);
        json_write_member_text(&json, "name", field->name);
        json_write_member_text(&json, "transform",
                               field->transform.kind == TRANSFORM_BUCKET
                                   ? arena_printf(arena, "bucket[%d]", field->transform.bucket_count)
                                   : unit_name(field->transform.kind));
        json_write_member_int(&json, "source-id", field->source_id);
        json_write_member_int(&json, "field-id", field->id);
        json_end_object(&json);
    }
    json_end_array(&json);
    return bytes_of(buffer_finish(&text, arena));
}

static int32_t find_or_add_spec(SpecBuilder *builder, const PartitionSpec *partitioning)
{
    IcebergSpec spec = {.id = (int32_t)builder->result->specs.count};

    VECTOR_EACH (key, &partitioning->keys) {
        const IcebergPartitionField *field = is_redundant(&spec, key) ? NULL : find_or_add_field(builder, key);

        if (field != NULL)
            *VECTOR_ADD(builder->arena, &spec.fields) = *field;
    }
    spec.fields_json = write_fields(builder->arena, &spec);
    VECTOR_EACH (other, &builder->result->specs) {
        if (bytes_compare(other->fields_json, spec.fields_json) == 0)
            return other->id;
    }
    *VECTOR_ADD(builder->arena, &builder->result->specs) = spec;
    return spec.id;
}

IcebergSpecs iceberg_specs(Arena *arena, const Table *table)
{
    IcebergSpecs result = {.history = table->history, .last_field_id = FIRST_FIELD_ID - 1};
    SpecBuilder builder = {.arena = arena, .table = table, .result = &result};

    (void)find_or_add_spec(&builder, &(PartitionSpec){0});
    VECTOR_EACH (partitioning, &table->history->partitionings) {
        int32_t id = find_or_add_spec(&builder, partitioning);

        *VECTOR_ADD(arena, &result.spec_ids) = id;
        if (partitioning == table->partitioning)
            result.default_id = id;
    }
    return result;
}

static bool read_value(Arena *arena, const IcebergPartitionField *field, const PartitionSpec *partitioning,
                       const DataFile *file, Value *value)
{
    size_t key = 0;

    while (!is_key_of(field, &partitioning->keys.items[key]))
        key++;
    if (key >= file->partition_values.count)
        return false;
    const char *text = file->partition_values.items[key];

    /* An infinite date has no year, so NULL does not prove that the column is. */
    *value = (Value){.is_null = true};
    if (text == NULL)
        return field->transform.kind < TRANSFORM_EPOCH_YEAR;
    Type type = field->transform.kind == TRANSFORM_IDENTITY ? field->type : (Type){.id = TYPE_INT32};

    return value_parse(arena, type, TEXT_DUCKDB, bytes_of(text), value, &(Error){0}) &&
           iceberg_json_can_say(field->type, value);
}

const IcebergSpec *iceberg_partition_of(Arena *arena, const IcebergSpecs *specs, const DataFile *file,
                                        const Value **values)
{
    const PartitionSpec *partitioning = history_partitioning(specs->history, file->partition_id);

    *values = NULL;
    if (partitioning == NULL)
        return &specs->specs.items[0];
    const IcebergSpec *spec =
        &specs->specs.items[specs->spec_ids.items[partitioning - specs->history->partitionings.items]];
    Value *read = ARENA_ARRAY(arena, Value, spec->fields.count);

    for (size_t i = 0; i < spec->fields.count; i++) {
        if (!read_value(arena, &spec->fields.items[i], partitioning, file, &read[i]))
            return &specs->specs.items[0];
    }
    *values = read;
    return spec;
}
