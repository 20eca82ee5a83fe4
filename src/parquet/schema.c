/*
 * From the flat list of schema elements to a tree of fields.
 *
 * A layout is accepted only where the format's rules for older files and DuckDB's reader give the same type.
 */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "element.h"
#include "tarn/base/text.h"

#define NAME_LIMIT 1024

typedef struct {
    Arena *arena;
    Thrift *thrift;
    size_t unclaimed; /* elements that no group has counted among its children yet */
    ParquetFile *file;
    Error *error;
} SchemaReader;

/* What an element inherits. */
typedef struct {
    const SchemaElement *parent;
    int depth; /* of the field, from 1 */
    bool is_required, is_repeated;
} SchemaPosition;

static bool read_field(SchemaReader *reader, SchemaPosition position, FileField *field);

static int compare_names(const void *a, const void *b)
{
    return strcasecmp((*(const FileField *const *)a)->name, (*(const FileField *const *)b)->name);
}

const FileField *field_find_child(const FileField *parent, const char *name)
{
    const FileField *wanted = &(FileField){.name = name};
    const FileField *const *found =
        bsearch(&wanted, parent->by_name, parent->child_count, sizeof(FileField *), compare_names);

    return found == NULL ? NULL : *found;
}

static bool make_struct(SchemaReader *reader, FileField *field)
{
    field->type.id = TYPE_STRUCT;
    field->by_name = ARENA_ARRAY(reader->arena, const FileField *, field->child_count);
    for (size_t i = 0; i < field->child_count; i++) {
        field->by_name[i] = &field->children[i];
        if (field->children[i].name[0] == '\0')
            field->children[i].problem = "has an empty name";
    }
    qsort(field->by_name, field->child_count, sizeof(FileField *), compare_names);
    for (size_t i = 1; i < field->child_count; i++) {
        if (compare_names(&field->by_name[i - 1], &field->by_name[i]) == 0)
            return error_set(reader->error, ERROR_INVALID_FILE,
                             "columns \"%s\" and \"%s\" have the same name, as case does not count",
                             field->by_name[i - 1]->name, field->by_name[i]->name);
    }
    return true;
}

static bool read_children(SchemaReader *reader, SchemaPosition inside, FileField *field)
{
    int64_t count = inside.parent->child_count;

    if (count < 1 || (uint64_t)count > reader->unclaimed)
        return error_set(reader->error, ERROR_INVALID_FILE, "the schema has fewer columns than its groups count");
    reader->unclaimed -= (size_t)count;
    field->child_count = (size_t)count;
    field->children = ARENA_ARRAY(reader->arena, FileField, field->child_count);
    for (size_t i = 0; i < field->child_count; i++) {
        if (!read_field(reader, inside, &field->children[i]))
            return false;
    }
    return true;
}

static bool is_wrapper(const SchemaElement *element)
{
    return (element->converted == CONVERTED_LIST || element->converted == CONVERTED_MAP) && element->child_count == 1;
}

static bool is_map_entry(const SchemaElement *element, const SchemaElement *parent)
{
    return element->converted == CONVERTED_MAP_KEY_VALUE || (is_wrapper(parent) && parent->converted == CONVERTED_MAP);
}

/* Whether a repeated group of one field is the middle level of a list, and not itself a struct in the list. */
static bool is_list_middle(const SchemaElement *parent, const FileField *group)
{
    static const char TUPLE[] = "_tuple";
    size_t length = strlen(group->name);
    bool is_tuple = length == parent->name.size + strlen(TUPLE) && strcmp(group->name + parent->name.size, TUPLE) == 0;

    return is_wrapper(parent) && !is_tuple && strcmp(group->name, "array") != 0 && !group->children[0].repeats;
}

/* DuckDB puts the only child in a group's place, under the group's name. */
static void pull_up(FileField *field)
{
    const char *name = field->name;

    *field = field->children[0];
    field->name = name;
}

static bool shape_map(SchemaReader *reader, const SchemaElement *entry, FileField *field)
{
    if (entry->repetition != REPETITION_REPEATED || field->child_count != 2)
        return error_set(reader->error, ERROR_UNSUPPORTED,
                         "\"%s\" is not a repeated key and value, and DuckDB cannot open a file with such a map",
                         field->name);
    field->type.id = TYPE_MAP;
    if (!text_equal(field->children[0].name, "key") || !text_equal(field->children[1].name, "value"))
        field->problem = "is a map whose fields are not named key and value, which DuckDB cannot read in a lake";
    return true;
}

static bool shape_group(SchemaReader *reader, const SchemaElement *element, const SchemaElement *parent,
                        FileField *field)
{
    int logical = element->logical.kind;

    if (is_map_entry(element, parent))
        return shape_map(reader, element, field);
    bool is_annotated = element->converted != NONE || logical == LOGICAL_LIST || logical == LOGICAL_MAP;
    bool repeats_one = element->repetition == REPETITION_REPEATED && field->child_count == 1;

    if (is_annotated ? is_wrapper(element) && field->children[0].repeats
                     : repeats_one && is_list_middle(parent, field)) {
        pull_up(field);
        /* A wrapper has the list's id, and the middle level has none. */
        field->id = is_annotated ? element->field_id : field->id;
    } else if (is_annotated) {
        field->problem = "is a list or map in a layout that DuckDB would misread";
    } else if (repeats_one) {
        field->problem = "is a repeated group of one field, which engines read as different types";
    } else if (logical == LOGICAL_VARIANT) {
        field->type.id = TYPE_VARIANT;
    } else {
        return make_struct(reader, field);
    }
    return true;
}

static void wrap_in_list(Arena *arena, FileField *field)
{
    FileField *item = arena_copy(arena, field, sizeof(*field));

    *field = (FileField){.name = item->name, .id = item->id, .type.id = TYPE_LIST, .children = item, .child_count = 1};
}

static bool read_leaf(SchemaReader *reader, const SchemaElement *element, SchemaPosition inside, FileField *field)
{
    LeafColumn *leaf = &reader->file->leaves[reader->file->leaf_count++];

    *leaf = (LeafColumn){.name = field->name, .is_required = inside.is_required, .is_repeated = inside.is_repeated};
    leaf->is_nested = inside.depth > 2;
    field->leaf = leaf;
    return element_resolve_type(element, field, leaf, reader->error);
}

static bool read_name(SchemaReader *reader, const SchemaElement *element, FileField *field)
{
    if (element->name.size > NAME_LIMIT)
        return error_set(reader->error, ERROR_TOO_LARGE, "a column's name is longer than the limit of %d bytes",
                         NAME_LIMIT);
    field->name = arena_copy_bytes(reader->arena, element->name);
    field->id = element->field_id;
    if (strlen(field->name) != element->name.size || !text_is_utf8(element->name))
        return error_set(reader->error, ERROR_INVALID_FILE, "a column's name is not UTF-8 text");
    /* Readers would take another lake's row and snapshot ids for this one's, and hide rows. */
    if (!reader->file->is_of_lake &&
        (element->field_id == ROW_ID_FIELD || element->field_id == SNAPSHOT_FIELD ||
         text_same_name(field->name, SNAPSHOT_COLUMN) || text_same_name(field->name, ROW_ID_COLUMN)))
        return error_set(reader->error, ERROR_UNSUPPORTED,
                         "column \"%s\" is a DuckLake's own bookkeeping; copy the rows to a file without it",
                         field->name);
    return true;
}

static bool read_field(SchemaReader *reader, SchemaPosition position, FileField *field)
{
    SchemaElement element = element_read(reader->thrift);
    bool repeats = element.repetition == REPETITION_REPEATED;
    bool is_required = element.repetition == REPETITION_REQUIRED;
    SchemaPosition inside = {.parent = &element,
                             .depth = position.depth + 1,
                             .is_required = position.is_required && is_required,
                             .is_repeated = position.is_repeated || repeats};

    if (!read_name(reader, &element, field))
        return false;
    if (element.repetition < REPETITION_REQUIRED || element.repetition > REPETITION_REPEATED)
        return error_set(reader->error, ERROR_INVALID_FILE, "column \"%s\" is not required, optional or repeated",
                         field->name);
    /* A repeated element is a level more than it looks, unless a wrapper already stands for that level. */
    if (repeats && !is_wrapper(position.parent))
        inside.depth++;
    if (inside.depth > COLUMN_DEPTH_LIMIT)
        return error_set(reader->error, ERROR_TOO_LARGE, "the schema nests deeper than the limit of %d levels",
                         COLUMN_DEPTH_LIMIT);
    if (element.child_count == 0) {
        if (!read_leaf(reader, &element, inside, field))
            return false;
    } else if (!read_children(reader, inside, field) || !shape_group(reader, &element, position.parent, field)) {
        return false;
    }
    if (repeats && (element.child_count == 0 || !is_map_entry(&element, position.parent)))
        wrap_in_list(reader->arena, field);
    if (element.converted == CONVERTED_MAP && field->type.id != TYPE_MAP && field->problem == NULL)
        field->problem = "is a map without a key and a value";
    field->repeats = repeats;
    field->is_required = is_required || repeats;
    return true;
}

bool schema_read(Arena *arena, Thrift *thrift, size_t element_count, ParquetFile *file, Error *error)
{
    if (element_count < 2)
        return error_set(error, ERROR_INVALID_FILE, "the file has no columns");
    if (element_count > PARQUET_SCHEMA_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "the schema has %zu elements, and the limit is %d", element_count,
                         PARQUET_SCHEMA_LIMIT);
    SchemaReader reader = {
        .arena = arena, .thrift = thrift, .unclaimed = element_count - 1, .file = file, .error = error};
    /* Only the number of its children matters of the root, whatever else a writer put there. */
    SchemaElement root = {.child_count = element_read(thrift).child_count, .converted = NONE};

    file->leaves = ARENA_ARRAY(arena, LeafColumn, element_count - 1);
    if (!read_children(&reader, (SchemaPosition){.parent = &root, .depth = 1, .is_required = true}, &file->root))
        return false;
    if (reader.unclaimed != 0)
        return error_set(error, ERROR_INVALID_FILE, "the schema has more columns than its groups count");
    return make_struct(&reader, &file->root);
}
