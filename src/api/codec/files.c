/* The members of a data file, of its deletes and of name mappings. A large plan spends most of its time here. */
#include "files.h"

#include "codec.h"
#include "tarn/value/json.h"

static void write_location(JsonWriter *json, const FileLocation *location)
{
    json_write_key(json, "path");
    json_write_bytes(json, location->path);
    json_write_optional_text(json, "url", location->url);
}

static void write_path_columns(JsonWriter *json, const ResolvedFile *resolved)
{
    json_begin_member_array(json, "path_values");
    VECTOR_EACH (item, &resolved->path_columns) {
        json_begin_object(json);
        json_write_member_int(json, "column_id", item->column->id);
        json_write_key(json, "value");
        value_write_json(json, item->column, &item->value);
        json_end_object(json);
    }
    json_end_array(json);
}

static void begin_file(JsonWriter *json, const ResolvedFile *resolved)
{
    const DataFile *file = resolved->file;

    json_begin_object(json);
    json_write_optional_int(json, "id", file->id);
    write_location(json, &resolved->location);
    json_write_optional_int(json, "record_count", file->record_count);
    json_write_optional_int(json, "file_size_bytes", file->size_bytes);
    json_write_optional_int(json, "footer_size", file->footer_size);
    json_write_optional_int(json, "row_id_start", file->row_id_start);
    json_write_optional_int(json, "partition_id", file->partition_id);
    if (file->partition_values.count > 0) {
        json_begin_member_array(json, "partition_values");
        VECTOR_EACH (value, &file->partition_values)
            json_write_text(json, *value);
        json_end_array(json);
    }
    json_write_optional_int(json, "mapping_id", file->mapping_id);
    if (resolved->path_columns.count > 0)
        write_path_columns(json, resolved);
    json_write_optional_text(json, "encryption_key", file->encryption_key);
}

static void begin_delete_file(JsonWriter *json, const ResolvedDeleteFile *resolved)
{
    const DeleteFile *file = resolved->file;

    json_begin_object(json);
    json_write_member_int(json, "id", file->id);
    write_location(json, &resolved->location);
    json_write_member_text(json, "format", file->format == NULL ? "parquet" : file->format);
    json_write_optional_int(json, "delete_count", file->delete_count);
    json_write_optional_int(json, "file_size_bytes", file->size_bytes);
    json_write_optional_int(json, "footer_size", file->footer_size);
    json_write_optional_text(json, "encryption_key", file->encryption_key);
}

static void write_deletes(JsonWriter *json, const ResolvedFile *resolved)
{
    for (size_t i = 0; i < resolved->delete_files.count; i++) {
        if (i == 0)
            json_write_key(json, "delete_file");
        if (i == 1)
            json_begin_member_array(json, "more_delete_files");
        begin_delete_file(json, &resolved->delete_files.items[i]);
        json_end_object(json);
    }
    if (resolved->delete_files.count > 1)
        json_end_array(json);
    if (resolved->delete_count == 0)
        return;
    json_begin_member_array(json, "deleted_positions");
    for (size_t i = 0; i < resolved->delete_count; i++)
        json_write_int(json, resolved->deletes[i].position);
    json_end_array(json);
}

static void write_stats(JsonWriter *json, const ResolvedFile *resolved, const ScanInfo *info)
{
    json_begin_member_object(json, "stats");
    for (size_t i = 0; i < info->stats.count; i++) {
        const Column *column = info->stats.items[i];
        const Bounds *bounds = &resolved->stats[i].bounds;
        int64_t null_count = resolved->stats[i].null_count;

        json_begin_member_object(json, info->stats_names.items[i]);
        if (bounds->has_min) {
            json_write_key(json, "min");
            value_write_json(json, column, &bounds->min);
        }
        if (bounds->has_max) {
            json_write_key(json, "max");
            value_write_json(json, column, &bounds->max);
        }
        if (null_count != NONE) {
            json_write_member_int(json, "null_count", null_count);
            json_write_member_int(json, "value_count", resolved->file->record_count - null_count);
        }
        if (type_is_float(column->type) && !bounds->may_have_nan)
            json_write_member_bool(json, "contains_nan", false);
        json_end_object(json);
    }
    json_end_object(json);
}

void encode_file(JsonWriter *json, const ResolvedFile *resolved, const ScanInfo *info)
{
    begin_file(json, resolved);
    if (resolved->is_partial)
        json_write_member_bool(json, "partial", true);
    write_deletes(json, resolved);
    if (info != NULL && info->stats.count > 0)
        write_stats(json, resolved, info);
    json_end_object(json);
}

static void write_delete_history(JsonWriter *json, const ResolvedFile *resolved, int64_t snapshot)
{
    if (resolved->delete_files.count > 0) {
        json_begin_member_array(json, "delete_files");
        VECTOR_EACH (delete_file, &resolved->delete_files) {
            begin_delete_file(json, delete_file);
            encode_lifetime(json, delete_file->file->life, snapshot);
            json_end_object(json);
        }
        json_end_array(json);
    }
    if (resolved->delete_count == 0)
        return;
    json_begin_member_array(json, "deletes");
    for (size_t i = 0; i < resolved->delete_count; i++) {
        json_begin_array(json);
        json_write_int(json, resolved->deletes[i].position);
        json_write_int(json, resolved->deletes[i].snapshot);
        json_end_array(json);
    }
    json_end_array(json);
}

void encode_file_history(JsonWriter *json, const ResolvedFile *resolved, int64_t snapshot)
{
    const DataFile *file = resolved->file;

    begin_file(json, resolved);
    encode_lifetime(json, file->life, snapshot);
    if (file->partial_max > file->life.begin)
        json_write_member_int(json, "partial_max", file->partial_max);
    write_delete_history(json, resolved, snapshot);
    json_end_object(json);
}

static void write_fields(JsonWriter *json, const Mapping *mapping, int64_t parent, int depth)
{
    bool begun = false;

    VECTOR_EACH (field, &mapping->fields) {
        if (field->parent != parent || depth > COLUMN_DEPTH_LIMIT)
            continue;
        if (!begun)
            json_begin_member_array(json, depth == 0 ? "fields" : "children");
        begun = true;
        json_begin_object(json);
        json_write_member_text(json, "name", field->name);
        json_write_member_int(json, "column_id", field->column_id);
        if (field->is_partition)
            json_write_member_bool(json, "is_partition", true);
        write_fields(json, mapping, field->id, depth + 1);
        json_end_object(json);
    }
    if (begun)
        json_end_array(json);
}

void encode_mappings(JsonWriter *json, const Mappings *mappings)
{
    if (mappings->count == 0)
        return;
    json_begin_member_array(json, "mappings");
    VECTOR_EACH (mapping, mappings) {
        json_begin_object(json);
        json_write_member_int(json, "id", mapping->id);
        write_fields(json, mapping, NONE, 0);
        json_end_object(json);
    }
    json_end_array(json);
}
