/* Deciding what a caller's keys for a table's folder may do, and whether it can have any. */
#include "subject.h"
#include "tarn/db/folders.h"

#define UPLOAD_NAME_BYTES 12

/* Where Iceberg's writers put files. DuckDB 1.5 puts its delete files beside the files that they are for. */
static const char *ICEBERG_FILES[] = {"data/*", "metadata/*", "*-deletes.p*"};
/* Without the right to list a file's name, S3 denies access to one that is missing. These show no other names. */
static const char *ICEBERG_PROBES[] = {"data/*.parquet*", "metadata/*.*"};
/* Trino checks that a new table's folder is empty. */
static const char *EVERYTHING[] = {"*"};

static bool refuse(const Subject *subject, const char *reason, Error *error)
{
    error_fill(error, ERROR_UNSUPPORTED, "there are no keys for table %s: %s", subject->name, reason);
    return error_hint(error, "have single files signed instead");
}

static bool check_folder(Subject *subject, Level level, Error *error)
{
    const LakeHandle *lake = subject->session->lake;
    bool has_files_elsewhere = false;
    bool is_shared;

    if (!storage_can_make_keys(lake->storage, subject->folder))
        return refuse(subject,
                      lake_makes_keys(lake) ? "its folder cannot be named in a policy"
                                            : "that needs an S3 bucket, and a server with --s3-client-role",
                      error);
    db_read_has_files_elsewhere(subject->transaction.db, subject->id, subject->folder, &has_files_elsewhere);
    if (!db_flush(subject->transaction.db, error) || !subject_find_sharing(subject, level, &is_shared, error))
        return false;
    if (is_shared)
        return refuse(subject, "its folder is also another table's", error);
    return !has_files_elsewhere || refuse(subject, "some of its files lie outside its folder", error);
}

static void allow_iceberg_writes(const Subject *subject, KeyScope *scope)
{
    scope->writable = (TextList){ICEBERG_FILES, COUNT_OF(ICEBERG_FILES), 0};
    scope->listable =
        subject->id == NONE ? (TextList){EVERYTHING, 1, 0} : (TextList){ICEBERG_PROBES, COUNT_OF(ICEBERG_PROBES), 0};
}

static bool choose_scope(Subject *subject, KeyUse use, KeyScope *scope, TableKeys *keys, Error *error)
{
    Arena *arena = subject->session->arena;

    *scope = (KeyScope){.folder = subject->folder, .holder = session_caller_name(subject->session)};
    if (use == KEYS_TO_UPLOAD) {
        const char *name = arena_printf(arena, "upload-%s/", text_random(arena, UPLOAD_NAME_BYTES));

        if (!subject_check_writable(subject, error))
            return false;
        keys->upload_folder = arena_printf(arena, "%s%s", subject->folder, name);
        *VECTOR_ADD(arena, &scope->writable) = arena_printf(arena, "%s*", name);
        scope->listable = scope->writable;
    } else if (use == KEYS_FOR_ICEBERG && subject_check_writable(subject, &(Error){0})) {
        allow_iceberg_writes(subject, scope);
        return check_folder(subject, LEVEL_WRITE, error);
    }
    return check_folder(subject, LEVEL_READ, error);
}

bool catalog_make_keys(const CatalogSession *session, DelegatedTable *table, KeyUse use, TableKeys *keys, Error *error)
{
    const Storage *storage = session->lake->storage;
    Subject subject;
    KeyScope scope;

    if (!subject_open(session, table, false, &subject, error))
        return false;
    *keys = (TableKeys){.folder = subject.folder};
    bool is_allowed = choose_scope(&subject, use, &scope, keys, error);

    subject_close(&subject);
    (void)storage_find_s3_address(storage, keys->folder, &keys->address);
    return is_allowed && subject_check_owner_files(&subject, error) &&
           storage_make_keys(storage, session->arena, &scope, &keys->keys, error);
}
