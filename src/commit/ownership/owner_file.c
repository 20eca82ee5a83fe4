#include "owner_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "tarn/base/json_writer.h"
#include "tarn/base/text.h"
#include "tarn/json.h"

#define SIZE_LIMIT 65536

FolderIdentity folder_identify(Arena *arena, const char *folder)
{
    FolderIdentity identity = {.path = storage_identify_folder(arena, folder)};
    struct statx status;

    if (folder[0] == '/' && statx(AT_FDCWD, folder, 0, STATX_INO | STATX_BTIME, &status) == 0) {
        identity.inode = (int64_t)(status.stx_ino & INT64_MAX);
        if ((status.stx_mask & STATX_BTIME) != 0)
            identity.birth = status.stx_btime.tv_sec * 1000000 + status.stx_btime.tv_nsec / 1000;
    }
    return identity;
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

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static int64_t number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

bool owner_file_read(const Storage *storage, Arena *arena, const char *folder, OwnerFile *file, Error *error)
{
    json_t *json = NULL;
    Bytes text;
    int64_t size;

    *file = (OwnerFile){0};
    if (!storage_read_tail(storage_narrow(storage, arena, folder), arena,
                           arena_printf(arena, "%s" OWNER_FILE_NAME, folder), SIZE_LIMIT, &text, &size, error))
        return error->storage_fault == STORAGE_FAULT_MISSING;
    if (!json_parse(arena, text, SIZE_MAX, &json, &(Error){0}))
        json = NULL;
    *file = (OwnerFile){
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
        .other_server = number_at(json, "rival_server"),
        .displaced_server = number_at(json, "displaced_server"),
    };
    return true;
}

bool owner_file_write(const Storage *storage, Arena *arena, const char *folder, const OwnerFile *file, bool replaces,
                      Error *error)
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
    json_write_member_int(&writer, "rival_server", file->other_server);
    json_write_member_int(&writer, "displaced_server", file->displaced_server);
    json_end_object(&writer);
    buffer_add_char(&text, '\n');
    return storage_put(storage, arena, arena_printf(arena, "%s" OWNER_FILE_NAME, folder),
                       bytes_of(buffer_finish(&text, arena)), replaces, error);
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
