/* A load's request and its bad rows, to and from JSON. */
#include "tarn/lake/load_json.h"

#include <string.h>

typedef VECTOR(JsonMember) JsonMembers;

/* Those that go straight into the request. */
static JsonMembers list_plain_members(Arena *arena, LoadRequest *request)
{
    LoadOptions *options = &request->options;
    const JsonMember members[] = {
        {"table", MEMBER_TEXT, &request->table, true},
        {"create", MEMBER_BOOL, &options->create, false},
        {"merge_schema", MEMBER_BOOL, &options->merge_schema, false},
        {"ignore_extra_columns", MEMBER_BOOL, &options->ignore_extra_columns, false},
        {"skip_bad_rows", MEMBER_BOOL, &options->skip_bad_rows, false},
        {"skip_loaded", MEMBER_BOOL, &options->skip_loaded, false},
        {"skip_lines", MEMBER_COUNT, &options->skip_lines, false},
        {"delimiter", MEMBER_TEXT, &options->delimiter, false},
        {"null_text", MEMBER_TEXT, &options->null_text, false},
        {"date_format", MEMBER_TEXT, &options->date_format, false},
        {"timestamp_format", MEMBER_TEXT, &options->timestamp_format, false},
        {"decimal_separator", MEMBER_TEXT, &options->decimal_separator, false},
        {"encoding", MEMBER_TEXT, &options->encoding, false},
        {"message", MEMBER_TEXT, &request->note.message, false},
        {"author", MEMBER_TEXT, &request->note.author, false},
    };

    return (JsonMembers){arena_copy(arena, members, sizeof members), COUNT_OF(members), COUNT_OF(members)};
}

static bool read_paths(Arena *arena, json_t *paths, TextList *list, Error *error)
{
    size_t index;
    json_t *path;

    json_array_foreach (paths, index, path) {
        if (!json_read_value(path, MEMBER_TEXT, (void *)VECTOR_ADD(arena, list), error))
            return error_under_index(error, index);
    }
    return list->count > 0 || error_set(error, ERROR_INVALID_REQUEST, "a load needs at least one path");
}

bool load_request_read_json(Arena *arena, json_t *object, const JsonMember *others, size_t other_count,
                            LoadRequest *request, Error *error)
{
    JsonMembers members = list_plain_members(arena, request);
    LoadOptions *options = &request->options;
    const char *format = NULL;
    json_t *paths = NULL;
    bool has_header = false;

    *options = (LoadOptions){.skip_loaded = true, .skip_lines = NONE};
    *VECTOR_ADD(arena, &members) = (JsonMember){"paths", MEMBER_ARRAY, (void *)&paths, true};
    *VECTOR_ADD(arena, &members) = (JsonMember){"format", MEMBER_TEXT, (void *)&format, false};
    *VECTOR_ADD(arena, &members) = (JsonMember){"header", MEMBER_BOOL, &has_header, false};
    for (size_t i = 0; i < other_count; i++)
        *VECTOR_ADD(arena, &members) = others[i];
    if (!json_read_members(object, members.items, members.count, error))
        return false;
    if (json_is_boolean(json_object_get(object, "header")))
        options->header = has_header ? TRUTH_TRUE : TRUTH_FALSE;
    if (!read_paths(arena, paths, &request->paths, error))
        return error_under_key(error, "paths");
    if (format != NULL && !row_format_parse(format, &options->format, error))
        return error_under_key(error, "format");
    if (options->format == ROW_FORMAT_ARROW) {
        error_fill(error, ERROR_UNSUPPORTED, "a load reads csv, ndjson, json or parquet");
        error_fill_hint(error, "send Arrow to POST tables/{name}/rows");
        return error_under_key(error, "format");
    }
    return text_check_length("message", request->note.message, error) &&
           text_check_length("author", request->note.author, error) && load_options_check(options, error);
}

void load_request_write_json(JsonWriter *out, const LoadRequest *request)
{
    Arena *arena = arena_new();
    JsonMembers members = list_plain_members(arena, arena_copy(arena, request, sizeof *request));

    VECTOR_EACH (member, &members) {
        if (member->kind == MEMBER_TEXT)
            json_write_optional_text(out, member->name, *(const char **)member->target);
        else if (member->kind == MEMBER_COUNT)
            json_write_optional_int(out, member->name, *(int64_t *)member->target);
        else
            json_write_member_bool(out, member->name, *(bool *)member->target);
    }
    arena_free(arena);
    json_write_optional_text(out, "format", row_format_name(request->options.format));
    if (request->options.header != TRUTH_UNKNOWN)
        json_write_member_bool(out, "header", request->options.header == TRUTH_TRUE);
    json_begin_member_array(out, "paths");
    VECTOR_EACH (path, &request->paths)
        json_write_text(out, *path);
    json_end_array(out);
}

void bad_rows_write_json(JsonWriter *out, const BadRows *rows)
{
    json_begin_member_array(out, "bad_rows");
    VECTOR_EACH (row, rows) {
        json_begin_object(out);
        json_write_optional_text(out, "path", row->path);
        json_write_member_int(out, "line", row->line);
        json_write_member_text(out, "column", row->column);
        json_write_member_text(out, "text", row->text);
        json_write_member_text(out, "message", row->message);
        json_write_member_text(out, "row", row->row);
        json_end_object(out);
    }
    json_end_array(out);
}
