/* Sharing name mappings, and deriving a file's partition from its statistics. */
#include "foreign_files.h"

#include "tarn/base/text.h"
#include "tarn/lake/iceberg/keys.h"

Mapping mapping_of_fit(Arena *arena, const ParquetFit *fit)
{
    Mapping mapping = {.id = NONE};

    VECTOR_EACH (field, &fit->fields)
        *VECTOR_ADD(arena, &mapping.fields) = (MappingField){.id = field - fit->fields.items,
                                                             .parent = field->parent,
                                                             .name = arena_copy_text(arena, field->source_name),
                                                             .column_id = field->target_field_id,
                                                             .is_partition = field->is_partition};
    return mapping;
}

bool mappings_load(CommitContext *context, int64_t table_id, Mappings *mappings, Error *error)
{
    IdList ids = {0};

    db_read_mapping_ids(context->db, context->arena, table_id, &ids);
    if (!db_flush(context->db, error))
        return false;
    db_read_mappings(context->db, context->arena, &ids, mappings);
    return db_flush(context->db, error);
}

static bool same_fields(const Mapping *first, const Mapping *second)
{
    for (size_t i = 0; i < first->fields.count && first->fields.count == second->fields.count; i++) {
        const MappingField *a = &first->fields.items[i];
        const MappingField *b = &second->fields.items[i];

        if (a->id != b->id || a->parent != b->parent || a->column_id != b->column_id ||
            a->is_partition != b->is_partition || !text_equal(a->name, b->name))
            return false;
    }
    return first->fields.count == second->fields.count;
}

size_t mappings_position(const Mappings *mappings, const Mapping *wanted)
{
    size_t position = 0;

    while (position < mappings->count && !same_fields(&mappings->items[position], wanted))
        position++;
    return position;
}

int64_t mappings_find_or_add(CommitContext *context, int64_t table_id, Mappings *mappings, Mapping wanted)
{
    size_t position = mappings_position(mappings, &wanted);

    if (position < mappings->count)
        return mappings->items[position].id;
    wanted.id = context->next.next_file_id++;
    *VECTOR_ADD(context->arena, mappings) = wanted;
    db_add_mapping(context->db, table_id, &wanted);
    return wanted.id;
}

/* The writer's word is taken, unless the file's own bounds contradict it. */
static bool take_bucket(Transform transform, const Column *column, const Bounds *bounds, const FileBuckets *buckets,
                        Value *value)
{
    VECTOR_EACH (said, buckets) {
        if (said->column_id != column->id || said->bucket_count != transform.bucket_count)
            continue;
        Value low = {.integer = said->bucket};
        Value high = low;

        /* The bounds of a text need not be among its values. */
        if (column->type.id != TYPE_VARCHAR && bounds->has_min && bounds->has_max) {
            (void)transform_apply(transform, column->type, &bounds->min, &low);
            (void)transform_apply(transform, column->type, &bounds->max, &high);
        }
        *value = low;
        return iceberg_hashes_alike(column->type) && said->bucket >= 0 && said->bucket < transform.bucket_count &&
               low.integer == said->bucket && high.integer == said->bucket;
    }
    return false;
}

/* A calendar part is the same throughout only if the same unit, counted from 1970, is. */
static bool is_constant(Transform transform, Type type, const Bounds *bounds)
{
    Value ignored;

    if (transform.kind < TRANSFORM_YEAR)
        return value_compare(type, &bounds->min, &bounds->max) == 0;
    if (transform.kind <= TRANSFORM_HOUR)
        transform.kind += TRANSFORM_EPOCH_YEAR - TRANSFORM_YEAR;
    return iceberg_transform_bounds((IcebergTransform){.base = transform}, type, bounds, &ignored);
}

/* False unless the statistics prove that every row has the same value for this key. */
static bool derive_value(Arena *arena, const Table *table, const PartitionKey *key, const FileBuckets *buckets,
                         const NewFile *file, const char **text)
{
    const Column *column = column_find_id(table->columns, table->column_count, key->column_id);
    Buffer out = {0};
    Value value;

    VECTOR_EACH (stats, &file->stats) {
        if (column == NULL || stats->column_id != column->id)
            continue;
        Bounds bounds = bounds_from_stats(arena, column->type, stats, file->file.record_count, false);

        if (bounds.may_have_nan || type_is_float(column->type) || !bounds.may_have_value)
            return !bounds.may_have_nan && !bounds.may_have_value;
        if (bounds.may_have_null)
            return false;
        bool is_proved = bounds.has_min && bounds.has_max && is_constant(key->transform, column->type, &bounds) &&
                         transform_apply(key->transform, column->type, &bounds.min, &value);

        if (!is_proved &&
            (key->transform.kind != TRANSFORM_BUCKET || !take_bucket(key->transform, column, &bounds, buckets, &value)))
            return false;
        value_format(&out, transform_result_type(key->transform, column->type), TEXT_DUCKDB, &value);
        *text = buffer_finish(&out, arena);
        return true;
    }
    return false;
}

void file_derive_partition(Arena *arena, const Table *table, const FileBuckets *buckets, NewFile *file)
{
    TextList values = {0};

    if (table->partitioning == NULL)
        return;
    VECTOR_EACH (key, &table->partitioning->keys) {
        if (!derive_value(arena, table, key, buckets, file, VECTOR_ADD(arena, &values)))
            return;
    }
    file->file.partition_id = table->partitioning->id;
    file->file.partition_values = values;
}
