/*
 * tarn backup and tarn restore. One pg_dump or pg_restore locks all its tables at once, and PostgreSQL has room for a
 * few thousand locks. So the inlined tables go in parts, which all see the state of one exported snapshot.
 */
#include "tarn/db/backup.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "client_program.h"
#include "command.h"
#include "tarn/base/json_writer.h"
#include "tarn/base/text.h"
#include "tarn/json.h"

#define PART_SIZE_LIMIT 500
/* Restoring a table takes about five, and other sessions need some too. */
#define LOCKS_PER_TABLE 12
#define MANIFEST "manifest.json"
#define MANIFEST_SIZE_LIMIT 4096

typedef struct {
    Arena *arena;
    const char *folder; /* absolute */
    const char *connection, *schema;
    int64_t part_count; /* of inlined tables. Part 0 has the others. */
    size_t part_size;   /* in tables */
} Backup;

static const char *part_path(const Backup *backup, int64_t part)
{
    return part == 0 ? arena_printf(backup->arena, "%s/catalog.dump", backup->folder)
                     : arena_printf(backup->arena, "%s/inlined-%" PRId64 ".dump", backup->folder, part);
}

static const char *table_option(const Backup *backup, const char *option, const char *pattern)
{
    Buffer text = {0};

    buffer_printf(&text, "--%s=", option);
    buffer_add_quoted(&text, backup->schema, '"');
    buffer_printf(&text, ".%s", pattern);
    return buffer_finish(&text, backup->arena);
}

static bool dump_part(const Backup *backup, const char *snapshot, int64_t part, const TextList *inlined, Error *error)
{
    Arena *arena = backup->arena;
    const char *common[] = {"pg_dump",
                            backup->connection,
                            "--format=custom",
                            "--strict-names",
                            arena_printf(arena, "--snapshot=%s", snapshot),
                            arena_printf(arena, "--file=%s", part_path(backup, part))};
    TextList arguments = {0};

    for (size_t i = 0; i < COUNT_OF(common); i++)
        *VECTOR_ADD(arena, &arguments) = common[i];
    if (part == 0) {
        *VECTOR_ADD(arena, &arguments) = table_option(backup, "table", CATALOG_TABLES_PATTERN);
        *VECTOR_ADD(arena, &arguments) = table_option(backup, "exclude-table", INLINED_TABLES_PATTERN);
    } else {
        size_t end = MIN_OF((size_t)part * backup->part_size, inlined->count);

        for (size_t i = (size_t)(part - 1) * backup->part_size; i < end; i++)
            *VECTOR_ADD(arena, &arguments) = table_option(backup, "table", inlined->items[i]);
    }
    *VECTOR_ADD(arena, &arguments) = NULL;
    return client_program_run(arguments.items, error);
}

/* It is written last, so a backup that has one is whole. */
static bool write_manifest(const Backup *backup, Error *error)
{
    Storage *storage = storage_new(&(LocationOptions){.path = backup->folder});
    Buffer text = {0};
    JsonWriter writer = {.out = &text};

    json_begin_object(&writer);
    json_write_member_text(&writer, "schema", backup->schema);
    json_write_member_int(&writer, "inlined_parts", backup->part_count);
    json_end_object(&writer);
    bool written = storage_put(storage, backup->arena, arena_printf(backup->arena, "%s/" MANIFEST, backup->folder),
                               bytes_of(buffer_finish(&text, backup->arena)), true, error);

    storage_free(storage);
    return written;
}

static bool read_manifest(Backup *backup, Error *error)
{
    const JsonMember members[] = {
        {.name = "schema", .kind = MEMBER_TEXT, .target = &backup->schema, .required = true},
        {.name = "inlined_parts", .kind = MEMBER_COUNT, .target = &backup->part_count, .required = true}};
    Storage *storage = storage_new(&(LocationOptions){.path = backup->folder});
    json_t *manifest;
    Bytes text;
    int64_t size;
    bool read = storage_read_tail(storage, backup->arena, arena_printf(backup->arena, "%s/" MANIFEST, backup->folder),
                                  MANIFEST_SIZE_LIMIT, &text, &size, error) &&
                json_parse(backup->arena, text, SIZE_MAX, &manifest, error) &&
                json_read_members(manifest, members, COUNT_OF(members), error);

    storage_free(storage);
    return read || error_context(error, "%s is not a finished backup", backup->folder);
}

static bool find_folder(const Command *command, Backup *backup, Error *error)
{
    char *real = realpath(command->words.items[0], NULL);

    if (real == NULL)
        return error_set(error, ERROR_INVALID_REQUEST, "cannot use %s: %s", command->words.items[0], strerror(errno));
    *backup = (Backup){.arena = command->arena, .folder = arena_copy_text(command->arena, real)};
    free(real);
    return true;
}

static bool back_up(Command *command, Error *error)
{
    TextList inlined = {0};
    const char *snapshot;
    int64_t locks = 0;
    Backup backup;

    command->lake->read_only = true;
    if (!command_open(command, error))
        return false;
    if (mkdir(command->words.items[0], 0700) != 0)
        return error_set(error, ERROR_INVALID_REQUEST, "cannot create %s: %s", command->words.items[0],
                         strerror(errno));
    if (!find_folder(command, &backup, error) ||
        !client_program_connection(command->arena, command->lake->database,
                                   db_server_address(command->db, command->arena), &backup.connection, error))
        return false;
    db_begin_read(command->db);
    db_read_lock_capacity(command->db, &locks);
    db_read_inlined_table_names(command->db, command->arena, &inlined);
    if (!db_export_snapshot(command->db, command->arena, &snapshot, error))
        return false;
    backup.schema = database_schema(command->database);
    backup.part_size = (size_t)MAX_OF(1, MIN_OF(locks / LOCKS_PER_TABLE, PART_SIZE_LIMIT));
    backup.part_count = (int64_t)((inlined.count + backup.part_size - 1) / backup.part_size);
    for (int64_t part = 0; part <= backup.part_count; part++) {
        if (!dump_part(&backup, snapshot, part, &inlined, error)) {
            if (error->hint[0] == '\0')
                error_fill_hint(error, "if expiry has dropped a table meanwhile, try again");
            return false;
        }
    }
    return write_manifest(&backup, error);
}

#define PG_RESTORE(backup, part, error, ...)                                                                           \
    client_program_run((const char *const[]){"pg_restore", __VA_ARGS__, part_path(backup, part), NULL}, error)
#define RESTORE_PART(backup, part, error, ...)                                                                         \
    PG_RESTORE(backup, part, error, (backup)->connection, "--no-owner", "--single-transaction", __VA_ARGS__)

/* A part can name roles and tablespaces that another cluster lacks. `omits_privileges` is set once they have been left
 * out. */
static bool create_tables(const Backup *backup, int64_t part, bool *omits_privileges, Error *error)
{
    const char *sections = part == 0 ? "--section=pre-data" : "--exit-on-error";

    if (!*omits_privileges && RESTORE_PART(backup, part, error, sections))
        return true;
    if (!RESTORE_PART(backup, part, error, sections, "--no-privileges", "--no-tablespaces"))
        return false;
    if (!*omits_privileges)
        log_write(LOG_WARNING, "going on without the backup's PostgreSQL privileges and tablespaces; "
                               "grant other roles their rights on the lake's tables again");
    *omits_privileges = true;
    return true;
}

/* The catalog's tables are made first, as in any lake, and filled last: until then the lake does not open. */
static bool restore_parts(const Backup *backup, Error *error)
{
    bool omits_privileges = false;

    for (int64_t part = 0; part <= backup->part_count; part++) {
        if (!create_tables(backup, part, &omits_privileges, error))
            return false;
    }
    return RESTORE_PART(backup, 0, error, "--section=data", "--section=post-data",
                        omits_privileges ? "--no-tablespaces" : "--exit-on-error");
}

/* A pg_restore that is newer than the server can send settings that it refuses. An empty list tries only those. */
static bool connect_to_primary(Backup *backup, const char *url, Error *error)
{
    ServerAddress primary;

    return database_find_primary(url, backup->arena, &primary, error) &&
           client_program_connection(backup->arena, url, primary, &backup->connection, error) &&
           (RESTORE_PART(backup, 0, error, "--use-list=/dev/null") ||
            error_hint(error, "nothing was changed; use a pg_restore of the server's major version"));
}

static bool restore(Command *command, bool replaces, Error *error)
{
    const LakeOptions *lake = command->lake;
    Backup backup;

    if (!find_folder(command, &backup, error) || !read_manifest(&backup, error))
        return false;
    if (lake->metadata_schema != NULL && !text_equal(lake->metadata_schema, backup.schema))
        return error_set(error, ERROR_INVALID_REQUEST, "the backup is of schema %s, and cannot go into schema %s",
                         backup.schema, lake->metadata_schema);
    /* Nothing is dropped for a backup that cannot be read to its end. */
    for (int64_t part = 0; part <= backup.part_count; part++) {
        if (!PG_RESTORE(&backup, part, error, "--file=/dev/null"))
            return false;
    }
    if (!command_find_database(command, error) || !connect_to_primary(&backup, lake->database, error) ||
        !database_prepare_restore(lake->database, backup.schema, replaces, error))
        return false;
    return restore_parts(&backup, error) ||
           error_hint(error, "the lake does not open until tarn restore has succeeded");
}

static bool parse(Arena *arena, int count, char **arguments, Command *command, Error *error)
{
    return command_parse(arena, count, arguments, NULL, 0, command, error) &&
           (command->words.count == 1 || error_set(error, ERROR_INVALID_REQUEST, "give the backup's folder first"));
}

int command_backup(Arena *arena, int count, char **arguments)
{
    Command command;
    Error error;

    if (!parse(arena, count, arguments, &command, &error))
        return command_report(&error, EXIT_USAGE);
    bool succeeded = back_up(&command, &error);

    command_close(&command);
    return succeeded ? EXIT_SUCCESS : command_report(&error, EXIT_FAILURE);
}

int command_restore(Arena *arena, int count, char **arguments)
{
    VECTOR(char *) others = {0};
    Command command;
    Error error;

    for (int i = 0; i < count; i++) {
        if (!text_equal(arguments[i], "--replace"))
            *VECTOR_ADD(arena, &others) = arguments[i];
    }
    if (!parse(arena, (int)others.count, others.items, &command, &error))
        return command_report(&error, EXIT_USAGE);
    if (command.lake->read_only) {
        error_fill(&error, ERROR_INVALID_REQUEST, "a read-only lake is not restored");
        return command_report(&error, EXIT_USAGE);
    }
    bool succeeded = restore(&command, others.count < (size_t)count, &error);

    command_close(&command);
    return succeeded ? EXIT_SUCCESS : command_report(&error, EXIT_FAILURE);
}
