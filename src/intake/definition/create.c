/* Creating a table: its place, and the operations that give it its definition. */
#include <string.h>

#include "definition.h"
#include "tarn/base/text.h"

/* Leaves room for a uuid in a folder's name. */
#define FOLDER_NAME_LIMIT 200

static bool look_up_name(const Translation *translation, DbConnection *db, Schema *schema, NamedObject *holder,
                         Error *error)
{
    const ObjectName *name = &translation->target.name;
    const Rights *rights = translation->request->rights;
    bool is_found = db_find_schema(db, translation->arena, &name->schema, FOREVER - 1, schema, error);

    if (!rights_check_found_schema(rights, is_found ? &schema->lineage : NULL,
                                   name_join(translation->arena, &name->schema, NULL), error))
        return false;
    db_read_named_object(db, schema->id, name->name, FOREVER - 1, holder);
    return db_flush(db, error);
}

/* The committer checks this again. Here it keeps the caller from having files read, or writing any in vain. */
static bool find_schema(const Translation *translation, bool replaces, Schema *schema, Error *error)
{
    const IcebergTableCommit *commit = translation->request->commit;
    const char *table = commit->has_own_ids && commit->source == NULL ? "Requirement failed: table" : "Table";
    NamedObject holder = {.id = NONE};
    DbConnection *db;

    if (!db_acquire(translation->lake->database, &db, error))
        return false;
    bool is_found = look_up_name(translation, db, schema, &holder, error);

    db_release(db);
    return is_found && (holder.id == NONE || (replaces && !holder.is_view) ||
                        error_set(error, ERROR_ALREADY_EXISTS, "%s already exists: %s",
                                  holder.is_view ? "View with same name" : table, translation->target.name.text));
}

/* Writers put files there before the table exists, and Trino wants it empty, so a chosen folder has a new name. */
static bool choose_folder(Translation *translation, const Schema *schema, const char *uuid, Error *error)
{
    Arena *arena = translation->arena;
    const char *name = translation->target.name.name;
    const char *parent = folder_of_uri(arena, schema->path);
    bool is_plain = name_is_plain(name) && strlen(name) <= FOLDER_NAME_LIMIT;

    if (translation->wanted.location == NULL) {
        translation->folder =
            arena_printf(arena, "%s%s%s%s/", schema->path, is_plain ? name : "", is_plain ? "-" : "", uuid);
        return true;
    }
    const char *folder = folder_of_uri(arena, translation->wanted.location);
    const char *last = folder + (text_starts_with(folder, parent) ? strlen(parent) : strlen(folder));

    translation->folder = arena_printf(arena, "%s%s", schema->path, last);
    if (last[0] != '/' && text_equal(last + name_plain_size(last), "/") && !text_equal(last, GENERATED_FOLDER "/"))
        return true;
    error_fill(error, ERROR_UNSUPPORTED,
               "the location %.800s is not a folder directly in %.800s, with a name of letters, digits, _ and -",
               translation->wanted.location, parent);
    return error_hint(error, "leave the location out, and Tarn chooses one");
}

static bool add_operations(Translation *translation, CreateTable create, Declared *declared, Properties properties,
                           Error *error)
{
    static const IcebergKeyList NO_KEYS = {0};
    const Wanted *wanted = &translation->wanted;

    translation->target.id = NONE;
    translation->columns = create.columns.items = wanted->schema->columns;
    translation->column_count = create.columns.count = wanted->schema->column_count;
    create.table = translation->target;
    create.folder = translation->folder;
    declared->format_version = MAX_OF(declared->format_version, wanted->format_version);
    schema_declare(translation->arena, wanted->schema, declared);
    if (!spec_declare(translation, wanted->spec == NULL ? &NO_KEYS : wanted->spec, declared, &create.partition_by,
                      error) ||
        !order_declare(translation, wanted->order == NULL ? &NO_KEYS : wanted->order, declared, &create.sort_by,
                       error) ||
        !properties_sort_out(translation, &properties, &create.comment, error))
        return false;
    declared_write(translation->arena, declared, &properties);
    translation_add(translation, OP_CREATE_TABLE)->create_table = create;
    translation_add(translation, OP_SET_PROPERTIES)->set_properties.changes = properties;
    translation_add(translation, OP_RESERVE_COLUMN_IDS)->reserve_column_ids.last_id = wanted->last_column_id;
    return true;
}

static bool read_uuid(Arena *arena, const char *given, const char **uuid, Error *error)
{
    const Type type = {.id = TYPE_UUID};
    Buffer text = {0};
    Value value;

    if (given == NULL) {
        *uuid = uuid_random(arena);
        return true;
    }
    if (!value_parse(arena, type, TEXT_API, bytes_of(given), &value, error))
        return false;
    value_format(&text, type, TEXT_DUCKDB, &value);
    *uuid = buffer_finish(&text, arena);
    return true;
}

bool definition_create(Translation *translation, Error *error)
{
    const IcebergTableCommit *commit = translation->request->commit;
    Wanted *wanted = &translation->wanted;
    Declared declared = declared_read(translation->arena, &(Table){0});
    CreateTable create = {.replace = commit->source != NULL && commit->source->overwrites};
    Schema schema;

    if (!name_check(translation->target.name.name, error) || !find_schema(translation, create.replace, &schema, error))
        return false;
    if (wanted->schema == NULL)
        return error_set(error, ERROR_INVALID_REQUEST, "a new table needs a current schema");
    if (commit->requirements.count > 1)
        return error_set(error, ERROR_INVALID_REQUEST, "assert-create must be a commit's only requirement");
    return (commit->has_own_ids || schema_renumber(translation, error)) &&
           schema_check_ids(translation->arena, wanted->schema, error) &&
           read_uuid(translation->arena, wanted->uuid, &create.uuid, error) &&
           choose_folder(translation, &schema, create.uuid, error) &&
           add_operations(translation, create, &declared, (Properties){0}, error);
}

static bool is_wanted(const Translation *translation, const char *key)
{
    VECTOR_EACH (property, &translation->wanted.properties) {
        if (text_equal(property->key, key))
            return true;
    }
    return false;
}

bool definition_replace(Translation *translation, Error *error)
{
    const Table *base = translation->base;
    Declared declared = declared_read(translation->arena, base);
    int64_t last_column_id = history_last_column_id(base->history);
    Properties kept = {0};

    declared.uuid = iceberg_table_uuid(base);
    translation->wanted.last_column_id = MAX_OF(translation->wanted.last_column_id, last_column_id);
    VECTOR_EACH (property, &base->properties) {
        if (!text_starts_with(property->key, OWN_PROPERTY_PREFIX) && !is_wanted(translation, property->key))
            *VECTOR_ADD(translation->arena, &kept) = *property;
    }
    return add_operations(translation, (CreateTable){.comment = base->comment, .replace = true, .keeps_grants = true},
                          &declared, kept, error);
}
