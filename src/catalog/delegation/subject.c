#include "subject.h"

#include <string.h>

#include "tarn/base/text.h"
#include "tarn/commit/inner_lakes.h"
#include "tarn/db/folders.h"
#include "tarn/maintain/iceberg.h"

#define UUID_SIZE 36

bool lake_signs_urls(const LakeHandle *lake)
{
    return storage_can_sign(lake->storage, lake_data_path(lake));
}

bool lake_makes_keys(const LakeHandle *lake)
{
    return storage_can_make_keys(lake->storage, lake_data_path(lake));
}

bool lake_find_bucket_address(const LakeHandle *lake, BucketAddress *address)
{
    return storage_find_s3_address(lake->storage, lake_data_path(lake), address);
}

static void take_table(Subject *subject, const TableHistory *history)
{
    const TableVersion *version = history_newest_version(history);

    subject->id = history->id;
    subject->name = version->text;
    subject->folder = version->path;
    subject->generated = generated_folder_of(subject->session->arena, &(Table){.history = history, .version = version});
    subject->level = history_level(history, subject->session->rights);
    subject->is_dropped = version->life.end != FOREVER;
}

/* The commit that creates a table may create its schema too. Only a plain name says where that will lie. */
static bool may_create_schema(const CatalogSession *session, const TextList *name)
{
    return rights_cover_lake(session->rights, LEVEL_WRITE) && name->count == 1 && name_is_plain(name->items[0]);
}

static bool find_schema(Subject *subject, const ObjectName *name, Error *error)
{
    const CatalogSession *session = subject->session;
    const char *text = name_join(session->arena, &name->schema, NULL);
    Schema schema;
    bool is_found = db_find_schema(subject->transaction.db, session->arena, &name->schema, subject->transaction.head.id,
                                   &schema, error);

    if (!is_found && error_is_unknown_name(error) && may_create_schema(session, &name->schema)) {
        schema = (Schema){
            .path = arena_printf(session->arena, "%s%s/", lake_data_path(session->lake), name->schema.items[0])};
        is_found = true;
    }
    if (!rights_check_found_schema(session->rights, is_found ? &schema.lineage : NULL, text, error))
        return false;
    subject->name = name->name != NULL ? name->text : arena_printf(session->arena, "%s.(new)", text);
    subject->folder = schema.path;
    subject->level = LEVEL_WRITE;
    return true;
}

static bool find(Subject *subject, const DelegatedTable *wanted, bool may_be_new, Error *error)
{
    ReadTransaction *transaction = &subject->transaction;
    const Rights *rights = subject->session->rights;
    Table table;

    if (!read_transaction_begin(transaction, NULL, error))
        return false;
    if (wanted->id == NONE && wanted->name.name == NULL)
        return find_schema(subject, &wanted->name, error);
    if (wanted->id != NONE ? definition_find_by_id(transaction, rights, wanted->id, &table.history, error)
                           : definition_find(transaction, rights, &wanted->name, transaction->head.id, &table, error)) {
        take_table(subject, table.history);
        return true;
    }
    /* A caller who may not create it is told only that there is no such table. */
    return may_be_new && wanted->id == NONE && error->code == ERROR_TABLE_NOT_FOUND &&
           find_schema(subject, &wanted->name, &(Error){0});
}

/* A lake may lie in another's data path, whose writers could give a table that very folder. */
static bool check_not_in_other_lake(const Subject *subject, Error *error)
{
    const LakeHandle *lake = subject->session->lake;
    Arena *arena = subject->session->arena;
    NeighbourPaths neighbours = neighbours_read(subject->session->catalog->neighbours, arena, lake_name(lake));
    const char *root = storage_identify_folder(arena, lake_data_path(lake));
    const char *folder = storage_identify_folder(arena, subject->folder);

    VECTOR_EACH (path, &neighbours.other_lakes) {
        const char *other = storage_identify_folder(arena, *path);

        if (!text_starts_with(root, other) && (text_starts_with(folder, other) || text_starts_with(other, folder)))
            return error_set(error, ERROR_FORBIDDEN, "the folder of table %s reaches into another lake", subject->name);
    }
    return true;
}

bool subject_open(const CatalogSession *session, DelegatedTable *table, bool may_be_new, Subject *subject, Error *error)
{
    *subject = (Subject){.session = session, .id = NONE};
    if (!browse_connect(session, &subject->transaction, error))
        return false;
    bool is_found = find(subject, table, may_be_new || table->new_folder != NULL, error);

    if (is_found && subject->id == NONE && table->new_folder != NULL)
        is_found = subject_place_new_table(
            subject, arena_printf(session->arena, "%s%s/", subject->folder, table->new_folder), error);
    else if (is_found && subject->id != NONE)
        is_found = check_not_in_other_lake(subject, error);
    if (!is_found)
        subject_close(subject);
    table->found_name = subject->name;
    table->id = subject->id;
    return is_found;
}

void subject_close(Subject *subject)
{
    db_release(subject->transaction.db);
}

bool subject_check_owner_files(const Subject *subject, Error *error)
{
    const LakeHandle *lake = subject->session->lake;
    Arena *arena = subject->session->arena;
    TextList paths = subject->unlisted;

    *VECTOR_ADD(arena, &paths) = subject->folder;
    return inner_lakes_refuse(lake->storage, arena, lake_data_path(lake), &paths, error);
}

/* No folder that somebody has put files into by hand has such a name. */
static bool ends_in_uuid(const char *name, size_t size)
{
    for (size_t i = 0; size >= UUID_SIZE && i < UUID_SIZE; i++) {
        char character = name[size - UUID_SIZE + i];

        if (i == 8 || i == 13 || i == 18 || i == 23 ? character != '-' : strchr("0123456789abcdef", character) == NULL)
            return false;
    }
    return size >= UUID_SIZE;
}

bool subject_place_new_table(Subject *subject, const char *path, Error *error)
{
    const char *name = text_starts_with(path, subject->folder) ? path + strlen(subject->folder) : "";
    size_t size = name_plain_size(name);

    if (name[size] != '/' || !ends_in_uuid(name, size)) {
        error_fill(error, ERROR_FORBIDDEN,
                   "there is no table %.200s, and %.1200s is not in a folder of its schema that is named after a uuid",
                   subject->name, path);
        return error_hint(error, "create the table first, or leave its location to Tarn");
    }
    subject->folder = arena_copy_bytes(subject->session->arena, (Bytes){path, (size_t)(name - path) + size + 1});
    return check_not_in_other_lake(subject, error);
}

bool subject_check_writable(const Subject *subject, Error *error)
{
    return catalog_check_writable(subject->session, error) &&
           level_check_table(subject->level, LEVEL_WRITE, subject->name, error) &&
           (!subject->is_dropped ||
            error_set(error, ERROR_TABLE_NOT_FOUND, "table %s has been dropped", subject->name));
}

bool subject_find_sharing(Subject *subject, Level level, bool *is_shared, Error *error)
{
    const CatalogSession *session = subject->session;
    DbConnection *db = subject->transaction.db;
    IdList others = {0};

    *is_shared = false;
    if (rights_cover_lake(session->rights, level))
        return true;
    db_read_folder_sharers(db, session->arena, subject->id, subject->folder, &others);
    if (!db_flush(db, error))
        return false;
    for (size_t i = 0; i < others.count && !*is_shared; i++) {
        TableHistory history = {0};

        if (others.items[i] != NONE && !db_load_table(db, session->arena, others.items[i], &history, error))
            return false;
        *is_shared = history.versions.count == 0 || history_level(&history, session->rights) < level;
    }
    return true;
}
