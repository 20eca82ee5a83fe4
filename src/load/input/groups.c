/* Sorting the inputs into groups that have the same columns. Those of JSON take a run of DuckDB to find. */
#include <string.h>

#include "formats.h"
#include "load/sql/script.h"
#include "tarn/base/text.h"

#define GROUP_LIMIT 500
#define KEY_LIMIT PARQUET_SCHEMA_LIMIT
#define PATH_SEPARATOR "\x1F"

static bool have_same_children(const SourceColumn *a, const SourceColumn *b)
{
    for (size_t i = 0; i < a->children.count && a->children.count == b->children.count; i++) {
        const SourceColumn *left = &a->children.items[i];
        const SourceColumn *right = &b->children.items[i];

        if (!text_equal(left->name, right->name) || !type_equal(left->type, right->type) ||
            left->is_utc != right->is_utc || !have_same_children(left, right))
            return false;
    }
    return a->children.count == b->children.count;
}

static bool are_alike(const LoadInput *a, const LoadInput *b)
{
    if (a->format != b->format || a->is_rewritten != b->is_rewritten || a->folders.count != b->folders.count)
        return false;
    if (!a->is_rewritten && (a->csv.delimiter != b->csv.delimiter || a->csv.has_crlf != b->csv.has_crlf ||
                             a->csv.quotes_all != b->csv.quotes_all))
        return false;
    for (size_t i = 0; i < a->folders.count; i++) {
        if (!text_equal(a->folders.items[i].name, b->folders.items[i].name) ||
            a->folders.items[i].is_binary != b->folders.items[i].is_binary)
            return false;
    }
    return have_same_children(&a->columns, &b->columns);
}

static SourceColumn copy_source(Arena *arena, const SourceColumn *source)
{
    SourceColumn copy = *source;

    memset(&copy.children, 0, sizeof copy.children);
    VECTOR_EACH (child, &source->children)
        *VECTOR_ADD(arena, &copy.children) = copy_source(arena, child);
    return copy;
}

static void note_values(SourceColumn *group, const SourceColumn *input)
{
    group->classes |= input->classes;
    group->is_all_null &= input->is_all_null;
    for (size_t i = 0; i < group->children.count; i++)
        note_values(&group->children.items[i], &input->children.items[i]);
}

static bool add_to_group(LoadRun *run, const LoadInput *input, Error *error)
{
    InputGroup *group = run->groups.items;

    while (group != run->groups.items + run->groups.count && !are_alike(group->inputs.items[0], input))
        group++;
    if (group == run->groups.items + run->groups.count) {
        if (run->groups.count == GROUP_LIMIT)
            return error_set(error, ERROR_TOO_LARGE, "the files of a load are past the limit of %d different layouts",
                             GROUP_LIMIT);
        group = VECTOR_ADD(run->arena, &run->groups);
        group->columns = copy_source(run->arena, &input->columns);
        group->columns.type.id = TYPE_STRUCT;
    }
    note_values(&group->columns, &input->columns);
    *VECTOR_ADD(run->arena, &group->inputs) = input;
    return true;
}

/* The answer has a row for each key, after that of its parent: its depth, its name, and its type. */
static size_t take_keys(Arena *arena, const DuckdbAnswer *keys, size_t row, int64_t depth, SourceColumn *parent)
{
    while (row < keys->row_count && answer_number(keys, row, 0) == depth) {
        const char *name = parent->type.id == TYPE_LIST ? "element" : answer_text(arena, keys, row, 1);
        const char *type = answer_text(arena, keys, row, 2);
        TypeId shape = text_equal(type, "OBJECT") ? TYPE_STRUCT : text_equal(type, "ARRAY") ? TYPE_LIST : TYPE_VARCHAR;
        SourceColumn *child = (SourceColumn *)source_find_child(parent, name, 0);

        if (child == NULL) {
            child = VECTOR_ADD(arena, &parent->children);
            *child = (SourceColumn){.name = name, .kind = SOURCE_JSON, .type.id = shape};
        }
        if (child->type.id == TYPE_VARCHAR)
            child->type.id = shape;
        bool is_known = false;

        VECTOR_EACH (spelling, &child->spellings)
            is_known |= text_equal(*spelling, name);
        if (!is_known)
            *VECTOR_ADD(arena, &child->spellings) = name;
        row = take_keys(arena, keys, row + 1, depth + 1, child->type.id == shape ? child : &(SourceColumn){0});
    }
    return row;
}

/* Lists the places where the table takes an object whole, so that its keys are data, and may be as many as the rows. */
static void add_whole_paths(Buffer *sql, Arena *arena, const Column *parent, const char *prefix)
{
    for (size_t i = 0; i < parent->child_count; i++) {
        const Column *column = &parent->children[i];
        TypeId type = column->type.id;
        const char *path = arena_printf(arena, "%s" PATH_SEPARATOR "%s", prefix,
                                        parent->type.id == TYPE_LIST ? "0" : text_lower(arena, column->name));

        if (type == TYPE_MAP || type == TYPE_JSON || type == TYPE_VARCHAR)
            buffer_printf(sql, "%s, ", script_text(arena, path));
        else
            add_whole_paths(sql, arena, column, path);
    }
}

static bool find_json_keys(LoadRun *run, InputGroup *group, Error *error)
{
    Buffer sql = {0};
    DuckdbAnswer keys;

    buffer_add_text(&sql, "WITH RECURSIVE tree AS (FROM json_tree((SELECT json_group_structure(object::JSON) FROM ");
    script_add_json_rows(&sql, run, group);
    buffer_add_text(&sql, "))), nested AS (SELECT id, 0 AS depth, '' AS place FROM tree WHERE parent IS NULL UNION ALL"
                          " SELECT tree.id, depth + 1, place || '" PATH_SEPARATOR "' || tarn_lower(key)"
                          " FROM tree JOIN nested ON tree.parent = nested.id WHERE NOT list_contains([");
    add_whole_paths(&sql, run->arena,
                    &(Column){.children = (Column *)run->table.columns, .child_count = run->table.column_count}, "");
    buffer_printf(&sql,
                  "]::VARCHAR[], place) AND depth <= %d)"
                  " SELECT depth, key, type FROM tree JOIN nested USING (id) WHERE depth > 0 ORDER BY id LIMIT %d",
                  COLUMN_DEPTH_LIMIT, KEY_LIMIT + 1);
    if (!script_ask(run, &sql, "ntt", &keys, error))
        return false;
    if (keys.row_count > KEY_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "the rows are past the limit of %d different keys", KEY_LIMIT);
    for (size_t row = 0; row < keys.row_count; row++) {
        Bytes name = keys.values[row * keys.width + 1].bytes;

        if (answer_number(&keys, row, 0) > COLUMN_DEPTH_LIMIT)
            return error_set(error, ERROR_TOO_LARGE, "a row is nested deeper than the limit of %d", COLUMN_DEPTH_LIMIT);
        if (name.size > 0 && memchr(name.data, '\0', name.size) != NULL)
            return error_set(error, ERROR_INVALID_FILE, "a key has a NUL character");
    }
    (void)take_keys(run->arena, &keys, 0, 1, &group->columns);
    return true;
}

static void add_folders(LoadRun *run, InputGroup *group)
{
    VECTOR_EACH (folder, &group->inputs.items[0]->folders) {
        if (source_find_child(&group->columns, folder->name, 0) == NULL)
            *VECTOR_ADD(run->arena, &group->columns.children) =
                (SourceColumn){.name = folder->name,
                               .kind = SOURCE_FOLDER,
                               .type.id = folder->is_binary ? TYPE_UNKNOWN : TYPE_VARCHAR};
    }
}

bool inputs_group(LoadRun *run, Error *error)
{
    memset(&run->groups, 0, sizeof run->groups);
    VECTOR_EACH (input, &run->inputs) {
        if ((input->row_count > 0 || input->columns.children.count > 0) && !add_to_group(run, input, error))
            return false;
    }
    VECTOR_EACH (group, &run->groups) {
        if (group->inputs.items[0]->format == ROW_FORMAT_JSON && !find_json_keys(run, group, error))
            return false;
        add_folders(run, group);
    }
    return true;
}
