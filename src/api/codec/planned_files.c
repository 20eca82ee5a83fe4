#include "planned_files.h"

#include "tarn/parquet.h"

#include "codec.h"
#include "tarn/base/text.h"
#include "tarn/value/json.h"

void file_encoder_begin(FileEncoder *encoder, Arena *arena, const ScanInfo *info, int64_t snapshot)
{
    *encoder = (FileEncoder){.info = info,
                             .snapshot = snapshot,
                             .since = snapshot,
                             .arena = arena,
                             .scratch = encoder->scratch,
                             .path = encoder->path,
                             .mappings = {0},
                             .has_more_delete_files = false,
                             .signer = NULL};
}

void file_encoder_free(FileEncoder *encoder)
{
    arena_free(encoder->scratch);
    buffer_free(&encoder->path);
}

static Arena *empty_scratch(FileEncoder *encoder)
{
    if (encoder->scratch == NULL)
        encoder->scratch = arena_new();
    arena_reset(encoder->scratch);
    return encoder->scratch;
}

/* Leaves the complete path in `encoder->path`. */
static bool write_path(FileEncoder *encoder, JsonWriter *json, const char *path, bool is_relative, Error *error)
{
    const char *url;

    encoder->path.size = 0;
    if (is_relative)
        buffer_add_text(&encoder->path, encoder->info->table.version->path);
    buffer_add_text(&encoder->path, path);
    json_write_key(json, "path");
    json_write_bytes(json, (Bytes){encoder->path.data, encoder->path.size});
    if (encoder->signer == NULL)
        return true;
    if (!storage_presign(encoder->signer, empty_scratch(encoder), buffer_text(&encoder->path), &url, error))
        return false;
    json_write_member_text(json, "url", url);
    return true;
}

/* The plan may move on from the index that holds the mapping, so it is copied. */
static void note_mapping(FileEncoder *encoder, const Mapping *mapping)
{
    if (mappings_find(&encoder->mappings, mapping->id) != NULL)
        return;
    Mapping *copy = VECTOR_ADD(encoder->arena, &encoder->mappings);

    copy->id = mapping->id;
    VECTOR_EACH (field, &mapping->fields) {
        MappingField *added = VECTOR_ADD(encoder->arena, &copy->fields);

        *added = *field;
        added->name = arena_copy_text(encoder->arena, field->name);
    }
}

static bool write_path_value(Arena *arena, JsonWriter *json, const PathValues *folders, const char *name,
                             const Column *column, Error *error)
{
    Value value = {.is_null = true};

    VECTOR_EACH (folder, folders) {
        if (!text_same_name(folder->name, name))
            continue;
        if (!parquet_read_path_value(arena, folder, column->type, &value, error))
            return false;
        json_begin_object(json);
        json_write_member_int(json, "column_id", column->id);
        json_write_key(json, "value");
        value_write_json(json, column, &value);
        json_end_object(json);
        return true;
    }
    return error_set(error, ERROR_INVALID_FILE, "its path has no folder %s=...", name);
}

static bool write_path_values(FileEncoder *encoder, JsonWriter *json, const Mapping *mapping, Error *error)
{
    const Table *table = &encoder->info->table;
    PathValues folders = {0};
    bool begun = false;

    VECTOR_EACH (field, &mapping->fields) {
        const Column *column =
            field->is_partition ? column_find_id(table->columns, table->column_count, field->column_id) : NULL;

        if (column == NULL)
            continue;
        if (!begun) {
            folders = parquet_path_values(empty_scratch(encoder), buffer_text(&encoder->path));
            json_begin_member_array(json, "path_values");
            begun = true;
        }
        if (!write_path_value(encoder->scratch, json, &folders, field->name, column, error))
            return error_set(error, ERROR_UNSUPPORTED, "cannot take column %s from %s: %s", column->name,
                             buffer_text(&encoder->path), error->message);
    }
    if (begun)
        json_end_array(json);
    return true;
}

static bool begin_delete_file(FileEncoder *encoder, JsonWriter *json, const DeleteFile *file, Error *error)
{
    json_begin_object(json);
    json_write_member_int(json, "id", file->id);
    if (!write_path(encoder, json, file->path, file->path_is_relative, error))
        return false;
    json_write_member_text(json, "format", file->format == NULL ? "parquet" : file->format);
    json_write_optional_int(json, "delete_count", file->delete_count);
    json_write_optional_int(json, "file_size_bytes", file->size_bytes);
    json_write_optional_int(json, "footer_size", file->footer_size);
    json_write_optional_text(json, "encryption_key", file->encryption_key);
    return true;
}

static bool write_deletes(FileEncoder *encoder, JsonWriter *json, const PlannedFile *planned, Error *error)
{
    size_t written = 0;
    int64_t last = NONE;

    /* DuckDB leaves two live delete files when it flushes inlined deletes of a file that it has rewritten since. */
    for (size_t i = 0; i < planned->delete_file_count; i++) {
        if (!lifetime_holds(planned->delete_files[i].life, encoder->snapshot))
            continue;
        if (written == 0)
            json_write_key(json, "delete_file");
        if (written++ == 1)
            json_begin_member_array(json, "more_delete_files");
        if (!begin_delete_file(encoder, json, &planned->delete_files[i], error))
            return false;
        json_end_object(json);
    }
    if (written > 1) {
        json_end_array(json);
        encoder->has_more_delete_files = true;
    }
    for (size_t i = 0; i < planned->delete_count; i++) {
        const InlinedDelete *delete = &planned->deletes[i];

        if (delete->snapshot > encoder->snapshot || delete->position == last)
            continue;
        if (last == NONE)
            json_begin_member_array(json, "deleted_positions");
        last = delete->position;
        json_write_int(json, last);
    }
    if (last != NONE)
        json_end_array(json);
    return true;
}

static void write_stats(const FileEncoder *encoder, JsonWriter *json, const PlannedFile *planned)
{
    const ScanInfo *info = encoder->info;

    json_begin_member_object(json, "stats");
    for (size_t i = 0; i < info->stats.count; i++) {
        const Column *column = info->stats.items[i];
        const Bounds *bounds = &planned->stats[i].bounds;
        int64_t null_count = planned->stats[i].null_count;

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
            json_write_member_int(json, "value_count", planned->file.record_count - null_count);
        }
        if (type_is_float(column->type) && !bounds->may_have_nan)
            json_write_member_bool(json, "contains_nan", false);
        json_end_object(json);
    }
    json_end_object(json);
}

static bool begin_file(FileEncoder *encoder, JsonWriter *json, const PlannedFile *planned, Error *error)
{
    const DataFile *file = &planned->file;

    json_begin_object(json);
    json_write_optional_int(json, "id", file->id);
    if (!write_path(encoder, json, file->path, file->path_is_relative, error))
        return false;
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
    if (planned->mapping != NULL) {
        note_mapping(encoder, planned->mapping);
        if (!write_path_values(encoder, json, planned->mapping, error))
            return false;
    }
    json_write_optional_text(json, "encryption_key", file->encryption_key);
    return true;
}

bool file_encoder_write(FileEncoder *encoder, JsonWriter *json, const PlannedFile *planned, Error *error)
{
    if (!begin_file(encoder, json, planned, error))
        return false;
    if (planned->file.partial_max > encoder->snapshot)
        json_write_member_bool(json, "partial", true);
    if (!write_deletes(encoder, json, planned, error))
        return false;
    if (encoder->info->stats.count > 0)
        write_stats(encoder, json, planned);
    json_end_object(json);
    return true;
}

static bool write_delete_history(FileEncoder *encoder, JsonWriter *json, const PlannedFile *planned, Error *error)
{
    bool begun = false;

    for (size_t i = 0; i < planned->delete_file_count; i++) {
        const DeleteFile *file = &planned->delete_files[i];

        /* Expiry may remove one that ended before the page, whose successor holds all that it did. */
        if (file->life.begin > encoder->snapshot || file->life.end <= MAX_OF(encoder->since, file->life.begin))
            continue;
        if (!begun)
            json_begin_member_array(json, "delete_files");
        begun = true;
        if (!begin_delete_file(encoder, json, file, error))
            return false;
        encode_lifetime(json, file->life, encoder->snapshot);
        json_end_object(json);
    }
    if (begun)
        json_end_array(json);
    begun = false;
    for (size_t i = 0; i < planned->delete_count; i++) {
        if (planned->deletes[i].snapshot > encoder->snapshot)
            continue;
        if (!begun)
            json_begin_member_array(json, "deletes");
        begun = true;
        json_begin_array(json);
        json_write_int(json, planned->deletes[i].position);
        json_write_int(json, planned->deletes[i].snapshot);
        json_end_array(json);
    }
    if (begun)
        json_end_array(json);
    return true;
}

bool file_encoder_write_history(FileEncoder *encoder, JsonWriter *json, const PlannedFile *planned, Error *error)
{
    if (!begin_file(encoder, json, planned, error))
        return false;
    encode_lifetime(json, planned->file.life, encoder->snapshot);
    if (planned->file.partial_max > planned->file.life.begin)
        json_write_member_int(json, "partial_max", planned->file.partial_max);
    if (!write_delete_history(encoder, json, planned, error))
        return false;
    json_end_object(json);
    return true;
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

void file_encoder_write_mappings(const FileEncoder *encoder, JsonWriter *json)
{
    if (encoder->mappings.count == 0)
        return;
    json_begin_member_array(json, "mappings");
    VECTOR_EACH (mapping, &encoder->mappings) {
        json_begin_object(json);
        json_write_member_int(json, "id", mapping->id);
        write_fields(json, mapping, NONE, 0);
        json_end_object(json);
    }
    json_end_array(json);
}
