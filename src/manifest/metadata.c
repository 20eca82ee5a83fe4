/* Writing a table's metadata as JSON. */
#include "tarn/manifest/metadata.h"

#include <string.h>

#include "tarn/base/json_writer.h"

void iceberg_totals_add(IcebergTotals *totals, const ManifestFile *manifest)
{
    *(manifest->has_deletes ? &totals->delete_files : &totals->data_files) += manifest->file_count;
    *(manifest->has_deletes ? &totals->position_deletes : &totals->records) += manifest->record_count;
    totals->size_bytes += manifest->size_bytes;
}

typedef struct {
    Arena *arena;
    JsonWriter json;
    const IcebergMetadata *metadata;
    const Table *table;  /* the current one */
    int32_t *schema_ids; /* for each snapshot */
    int64_t *millis;     /* likewise */
} MetadataWriter;

static int format_version(const IcebergMetadata *metadata)
{
    bool needs_v3 = metadata->needs_defaults;

    VECTOR_EACH (snapshot, &metadata->snapshots)
        needs_v3 |= iceberg_columns_need_v3(snapshot->table->columns, snapshot->table->column_count);
    return needs_v3 ? 3 : 2;
}

/* Readers that travel to a time need the times to rise. Only older ones are moved, so that none hides a commit. */
static void choose_times(MetadataWriter *writer)
{
    for (size_t i = 0; i < writer->metadata->snapshots.count; i++) {
        int64_t millis = writer->metadata->snapshots.items[i].time / 1000;

        writer->millis[i] = i == 0 ? millis : MIN_OF(millis, writer->millis[i - 1] - 1);
    }
}

static void write_schemas(MetadataWriter *writer)
{
    const IcebergMetadata *metadata = writer->metadata;
    IcebergSchemaOptions options = {.with_comments = true, .with_defaults = metadata->needs_defaults};
    int64_t last_column_id = 0;

    json_begin_member_array(&writer->json, "schemas");
    for (size_t i = metadata->snapshots.count; i-- > 0;) {
        IcebergSchema schema = iceberg_schema(writer->arena, metadata->snapshots.items[i].table, options);
        bool is_new = true;

        writer->schema_ids[i] = schema.id;
        for (size_t older = i + 1; older < metadata->snapshots.count; older++)
            is_new &= writer->schema_ids[older] != schema.id;
        if (is_new)
            json_write_raw(&writer->json, schema.json);
    }
    json_end_array(&writer->json);
    json_write_member_int(&writer->json, "current-schema-id", writer->schema_ids[0]);
    VECTOR_EACH (version, &writer->table->history->columns)
        last_column_id = MAX_OF(last_column_id, version->column.id);
    json_write_member_int(&writer->json, "last-column-id", last_column_id);
}

static void write_specs(JsonWriter *json, const IcebergSpecs *specs)
{
    static const char UNSORTED[] = "[{\"order-id\":0,\"fields\":[]}]";

    json_begin_member_array(json, "partition-specs");
    VECTOR_EACH (spec, &specs->specs) {
        json_begin_object(json);
        json_write_member_int(json, "spec-id", spec->id);
        json_write_key(json, "fields");
        json_write_raw(json, spec->fields_json);
        json_end_object(json);
    }
    json_end_array(json);
    json_write_member_int(json, "default-spec-id", specs->default_id);
    json_write_member_int(json, "last-partition-id", specs->last_field_id);
    json_write_key(json, "sort-orders");
    json_write_raw(json, (Bytes){UNSORTED, strlen(UNSORTED)});
    json_write_member_int(json, "default-sort-order-id", 0);
}

static void write_properties(MetadataWriter *writer)
{
    JsonWriter *json = &writer->json;

    json_begin_member_object(json, "properties");
    /* A client's own expiry, purge or search for orphans would remove the lake's files. */
    json_write_member_text(json, "gc.enabled", "false");
    json_write_optional_text(json, "comment", writer->table->comment);
    if (writer->metadata->needs_name_mapping)
        json_write_member_text(json, "schema.name-mapping.default",
                               iceberg_name_mapping(writer->arena, writer->table->history));
    json_end_object(json);
}

static void write_count(MetadataWriter *writer, const char *key, int64_t count)
{
    json_write_member_text(&writer->json, key, arena_printf(writer->arena, "%" PRId64, count));
}

static void write_snapshot(MetadataWriter *writer, size_t index)
{
    const IcebergSnapshot *snapshot = &writer->metadata->snapshots.items[index];
    JsonWriter *json = &writer->json;

    json_begin_object(json);
    json_write_member_int(json, "snapshot-id", snapshot->id);
    json_write_optional_int(json, "parent-snapshot-id", snapshot->parent_id);
    json_write_member_int(json, "sequence-number", snapshot->id);
    json_write_member_int(json, "timestamp-ms", writer->millis[index]);
    json_write_member_text(json, "manifest-list", snapshot->list_uri);
    json_write_member_int(json, "schema-id", writer->schema_ids[index]);
    json_begin_member_object(json, "summary");
    json_write_member_text(json, "operation", snapshot->operation);
    write_count(writer, "added-data-files", snapshot->added.data_files);
    write_count(writer, "added-records", snapshot->added.records);
    write_count(writer, "total-data-files", snapshot->total.data_files);
    write_count(writer, "total-records", snapshot->total.records);
    write_count(writer, "total-files-size", snapshot->total.size_bytes);
    write_count(writer, "total-delete-files", snapshot->total.delete_files);
    write_count(writer, "total-position-deletes", snapshot->total.position_deletes);
    write_count(writer, "total-equality-deletes", 0);
    json_end_object(json);
    json_end_object(json);
}

static bool is_referenced(const IcebergMetadata *metadata, size_t index)
{
    VECTOR_EACH (tag, &metadata->tags) {
        if (tag->snapshot == metadata->snapshots.items[index].id)
            return true;
    }
    return index == 0;
}

static void write_snapshots(MetadataWriter *writer, bool only_referenced)
{
    const IcebergMetadata *metadata = writer->metadata;
    JsonWriter *json = &writer->json;

    json_begin_member_array(json, "snapshots");
    for (size_t i = metadata->snapshots.count; i-- > 0;) {
        if (!only_referenced || is_referenced(metadata, i))
            write_snapshot(writer, i);
    }
    json_end_array(json);
    json_begin_member_array(json, "snapshot-log");
    for (size_t i = metadata->snapshots.count; i-- > 0;) {
        if (!metadata->snapshots.items[i].is_logged)
            continue;
        json_begin_object(json);
        json_write_member_int(json, "snapshot-id", metadata->snapshots.items[i].id);
        json_write_member_int(json, "timestamp-ms", writer->millis[i]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_reference(JsonWriter *json, const char *name, const char *type, int64_t snapshot_id)
{
    json_begin_member_object(json, name);
    json_write_member_text(json, "type", type);
    json_write_member_int(json, "snapshot-id", snapshot_id);
    json_end_object(json);
}

static const char *location_of(Arena *arena, const Table *table)
{
    const char *uri = iceberg_uri(arena, table->version->path);
    size_t size = strlen(uri);

    return arena_copy_bytes(arena, (Bytes){uri, size - (uri[size - 1] == '/')});
}

Bytes iceberg_metadata_write(Arena *arena, const IcebergMetadata *metadata, bool only_referenced)
{
    const IcebergSnapshot *current = &metadata->snapshots.items[0];
    int version = format_version(metadata);
    Buffer text = {0};
    MetadataWriter writer = {.arena = arena,
                             .json.out = &text,
                             .metadata = metadata,
                             .table = current->table,
                             .schema_ids = ARENA_ARRAY(arena, int32_t, metadata->snapshots.count),
                             .millis = ARENA_ARRAY(arena, int64_t, metadata->snapshots.count)};
    JsonWriter *json = &writer.json;

    choose_times(&writer);
    json_begin_object(json);
    json_write_member_int(json, "format-version", version);
    json_write_member_text(json, "table-uuid", current->table->history->uuid);
    json_write_member_text(json, "location", location_of(arena, current->table));
    json_write_member_int(json, "last-sequence-number", current->id);
    json_write_member_int(json, "last-updated-ms", writer.millis[0]);
    /* Its snapshots are like those of a table that has just been upgraded, whose rows have no ids yet. */
    json_write_optional_int(json, "next-row-id", version == 3 ? 0 : NONE);
    write_schemas(&writer);
    write_specs(json, metadata->specs);
    write_properties(&writer);
    json_write_member_int(json, "current-snapshot-id", current->id);
    write_snapshots(&writer, only_referenced);
    json_begin_member_object(json, "refs");
    write_reference(json, "main", "branch", current->id);
    VECTOR_EACH (tag, &metadata->tags)
        write_reference(json, tag->name, "tag", tag->snapshot);
    json_end_object(json);
    json_end_object(json);
    size_t size = text.size;

    return (Bytes){buffer_finish(&text, arena), size};
}
