/* The members of the owner file. Released versions read it too, so their names are fixed. */
#include "tarn/lake/owner.h"

#include "tarn/base/json_writer.h"
#include "tarn/base/text.h"
#include "tarn/json.h"

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static int64_t number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

OwnerFile owner_file_parse(Arena *arena, Bytes text)
{
    json_t *json;

    if (!json_parse(arena, text, SIZE_MAX, &json, &(Error){0}))
        json = NULL;
    return (OwnerFile){
        .text = arena_copy_bytes(arena, text),
        .catalog = {.cluster = text_at(json, "cluster"),
                    .database = text_at(json, "database"),
                    .database_oid = number_at(json, "database_oid"),
                    .schema = text_at(json, "schema"),
                    .schema_oid = number_at(json, "schema_oid"),
                    .server_start = number_at(json, "server_start")},
        .data_dir = text_at(json, "data_dir"),
        .folder = {text_at(json, "path"), number_at(json, "inode"), number_at(json, "birth")},
        .server_since = number_at(json, "server_since"),
        .other_server = number_at(json, "other_server"),
        .displaced_server = number_at(json, "displaced_server"),
    };
}

Bytes owner_file_format(Arena *arena, const OwnerFile *file)
{
    Buffer text = {0};
    JsonWriter writer = {.out = &text};

    json_begin_object(&writer);
    json_write_member_text(&writer, "cluster", file->catalog.cluster);
    json_write_member_text(&writer, "database", file->catalog.database);
    json_write_member_int(&writer, "database_oid", file->catalog.database_oid);
    json_write_member_text(&writer, "schema", file->catalog.schema);
    json_write_member_int(&writer, "schema_oid", file->catalog.schema_oid);
    json_write_member_int(&writer, "server_start", file->catalog.server_start);
    json_write_optional_text(&writer, "data_dir", file->data_dir);
    json_write_member_text(&writer, "path", file->folder.path);
    json_write_member_int(&writer, "inode", file->folder.inode);
    json_write_member_int(&writer, "birth", file->folder.birth);
    json_write_member_int(&writer, "server_since", file->server_since);
    json_write_member_int(&writer, "other_server", file->other_server);
    json_write_member_int(&writer, "displaced_server", file->displaced_server);
    json_end_object(&writer);
    buffer_add_char(&text, '\n');
    return bytes_of(buffer_finish(&text, arena));
}

bool owner_file_was_copied(const OwnerFile *file, const FolderIdentity *here)
{
    const FolderIdentity *there = &file->folder;

    if (there->path == NULL || text_equal(there->path, here->path))
        return false;
    /* Another mount shows the same folder under another path. */
    return there->inode == 0 || there->inode != here->inode ||
           (there->birth != 0 && here->birth != 0 && there->birth != here->birth);
}

const char *owner_file_describe(Arena *arena, const OwnerFile *file)
{
    const CatalogIdentity *catalog = &file->catalog;

    if (file->data_dir != NULL)
        return arena_printf(arena, "the lake of the data folder %.500s", file->data_dir);
    if (catalog->cluster == NULL || catalog->database == NULL || catalog->schema == NULL)
        return "a lake that its damaged " OWNER_FILE_NAME " does not name";
    return arena_printf(arena, "the lake in schema %.80s of database %.80s in PostgreSQL cluster %.30s",
                        catalog->schema, catalog->database, catalog->cluster);
}
