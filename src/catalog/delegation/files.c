/* Deciding which single files a caller may read or create, and signing them. */
#include <ctype.h>
#include <string.h>

#include "subject.h"
#include "tarn/base/text.h"
#include "tarn/db/folders.h"
#include "tarn/db/paths.h"
#include "tarn/db/row_history.h"
#include "tarn/lake/owner.h"

/* The catalog is searched for what follows each slash of each path. */
#define SOUGHT_BYTE_LIMIT (64 * MEBIBYTE)
#define RANDOM_DIGITS 32

/* What the catalog says of some paths. Each list is sorted. */
typedef struct {
    TextList own, foreign;
    TextList scheduled; /* for removal; the catalog no longer says whose they were */
} PathOwners;

static bool is_local(const char *path)
{
    return path[0] == '/';
}

static bool check_paths(const TextList *paths, Error *error)
{
    size_t sought = 0;

    for (size_t i = 0; i < paths->count; i++) {
        if (strlen(paths->items[i]) >= STORAGE_PATH_LIMIT || !storage_path_is_absolute(paths->items[i])) {
            error_fill(error, ERROR_INVALID_REQUEST, "\"%.200s\" is not a complete path of less than %d bytes",
                       paths->items[i], STORAGE_PATH_LIMIT);
            return error_hint(error, "give each path as a plan has it");
        }
        for (const char *slash = strchr(paths->items[i], '/'); slash != NULL; slash = strchr(slash + 1, '/'))
            sought += strlen(slash);
        if (sought > SOUGHT_BYTE_LIMIT)
            return error_set(error, ERROR_TOO_LARGE,
                             "these paths are too long and deep together; send fewer at a time");
    }
    return true;
}

static bool find_owners(Subject *subject, const TextList *paths, PathOwners *owners, Error *error)
{
    Arena *arena = subject->session->arena;
    PathUses uses = {0};

    *owners = (PathOwners){0};
    if (!check_paths(paths, error))
        return false;
    db_read_path_uses(subject->transaction.db, arena, paths, &uses);
    if (!db_flush(subject->transaction.db, error))
        return false;
    VECTOR_EACH (use, &uses) {
        TextList *list = use->table_id == NONE          ? &owners->scheduled
                         : use->table_id == subject->id ? &owners->own
                                                        : &owners->foreign;

        *VECTOR_ADD(arena, list) = use->path;
    }
    texts_sort(&owners->own);
    texts_sort(&owners->foreign);
    texts_sort(&owners->scheduled);
    return true;
}

static bool is_in_folder(const Subject *subject, const char *path)
{
    return path[strlen(path) - 1] != '/' &&
           storage_check_confined(subject->session->lake->storage, subject->session->arena, subject->folder, path,
                                  &(Error){0});
}

static bool is_generated(const Subject *subject, const char *path)
{
    return strstr(path + strlen(subject->folder) - 1, "/" GENERATED_FOLDER "/") != NULL;
}

/* A scan that began before a merge goes on reading its sources, which the catalog has forgotten. */
static bool find_merged(Subject *subject, const TextList *paths, TextList *merged, Error *error)
{
    DbConnection *db = subject->transaction.db;
    bool has_records = false;

    db_read_has_past_rewrites(db, &has_records);
    if (!db_flush(db, error))
        return false;
    if (has_records)
        db_read_merged_paths(db, subject->session->arena, subject->id, subject->folder, paths, merged);
    if (!db_flush(db, error))
        return false;
    texts_sort(merged);
    return true;
}

/* Whether it has a uuid or the like, which only someone who was told of the file can know. */
static bool has_random_name(const char *path)
{
    size_t run = 0;

    for (const char *at = strrchr(path, '/'); *at != '\0' && run < RANDOM_DIGITS; at++)
        run = isxdigit((unsigned char)*at) ? run + 1 : *at == '-' ? run : 0;
    return run == RANDOM_DIGITS;
}

static bool may_read_unlisted(const Subject *subject, const PathOwners *owners, bool is_shared, const char *path)
{
    if (!is_in_folder(subject, path))
        return false;
    if (is_generated(subject, path))
        return subject->generated != NULL && text_starts_with(path, subject->generated);
    /* It may be a delete file that was replaced during the scan, or a file of an expired table of the same name. */
    if (texts_contain(&owners->scheduled, path))
        return !is_shared && has_random_name(path);
    /* A writer reads back its own uploads. It could register any such file anyway. */
    return !is_shared || subject->level >= LEVEL_WRITE;
}

static bool check_reads(Subject *subject, const TextList *paths, Error *error)
{
    TextList unlisted = {0};
    TextList merged = {0};
    PathOwners owners;
    bool is_shared;

    if (!find_owners(subject, paths, &owners, error))
        return false;
    VECTOR_EACH (path, paths) {
        if (!is_local(*path) && !texts_contain(&owners.own, *path))
            *VECTOR_ADD(subject->session->arena, &unlisted) = *path;
    }
    if (unlisted.count == 0)
        return true;
    if (!subject_find_sharing(subject, LEVEL_READ, &is_shared, error) ||
        !find_merged(subject, &unlisted, &merged, error))
        return false;
    VECTOR_EACH (path, &unlisted) {
        if (texts_contain(&owners.foreign, *path) ||
            !(texts_contain(&merged, *path) || may_read_unlisted(subject, &owners, is_shared, *path)))
            return error_set(error, ERROR_FORBIDDEN, "%.1500s is not a file of table %s", *path, subject->name);
        *VECTOR_ADD(subject->session->arena, &subject->unlisted) = *path;
    }
    return true;
}

static bool check_writes(Subject *subject, const TextList *paths, Error *error)
{
    PathOwners owners;
    bool is_taken = false;

    if (!subject_check_writable(subject, error) || !find_owners(subject, paths, &owners, error) ||
        (subject->id == NONE && !subject_find_sharing(subject, LEVEL_WRITE, &is_taken, error)))
        return false;
    if (is_taken)
        return error_set(error, ERROR_FORBIDDEN, "%.1500s is another table's folder", subject->folder);
    VECTOR_EACH (path, paths) {
        if (is_local(*path))
            continue;
        if (!is_in_folder(subject, *path) || is_generated(subject, *path) ||
            text_equal(strrchr(*path, '/') + 1, OWNER_FILE_NAME))
            return error_set(error, ERROR_FORBIDDEN,
                             "%.900s is not a plain path in the table's folder, %.900s, outside " GENERATED_FOLDER,
                             *path, subject->folder);
        /* For a store that ignores the condition in the signature. */
        if (texts_contain(&owners.own, *path) || texts_contain(&owners.foreign, *path) ||
            texts_contain(&owners.scheduled, *path))
            return error_set(error, ERROR_FORBIDDEN, "%.1500s is in use, and cannot be written again", *path);
        *VECTOR_ADD(subject->session->arena, &subject->unlisted) = *path;
    }
    return true;
}

static bool sign_all(const CatalogSession *session, const TextList *paths, FileIntent intent, SignedRequests *requests,
                     Error *error)
{
    VECTOR_EACH (path, paths) {
        SignedRequest *request = VECTOR_ADD(session->arena, requests);

        if (!is_local(*path) && !storage_sign(session->lake->storage, session->arena,
                                              &(FileRequest){.path = *path, .intent = intent}, request, error))
            return false;
    }
    return true;
}

bool catalog_sign_files(const CatalogSession *session, DelegatedTable *table, SignedFiles *files, Error *error)
{
    Subject subject;

    if (files->read.count + files->write.count > SIGNED_FILE_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "there are more than the limit of %d paths to sign",
                         SIGNED_FILE_LIMIT);
    if (!subject_open(session, table, false, &subject, error))
        return false;
    bool is_allowed =
        (files->read.count == 0 || check_reads(&subject, &files->read, error) || error_under_key(error, "read")) &&
        (files->write.count == 0 || check_writes(&subject, &files->write, error) || error_under_key(error, "write"));

    subject_close(&subject);
    return is_allowed && subject_check_owner_files(&subject, error) &&
           sign_all(session, &files->read, INTENT_READ, &files->reads, error) &&
           sign_all(session, &files->write, INTENT_CREATE, &files->writes, error);
}

static bool check_request(Subject *subject, const UnsignedRequest *given, FileRequest *request, Error *error)
{
    const CatalogSession *session = subject->session;
    TextList paths = {&request->path, 1, 1};

    if (!storage_read_s3_request(session->lake->storage, session->arena, subject->folder, given, request, error) ||
        (subject->id == NONE && !subject_place_new_table(subject, request->path, error)))
        return false;
    return request->intent == INTENT_CREATE ? check_writes(subject, &paths, error)
                                            : check_reads(subject, &paths, error);
}

bool catalog_sign_request(const CatalogSession *session, DelegatedTable *table, const UnsignedRequest *request,
                          SignedRequest *signed_request, Error *error)
{
    FileRequest file;
    Subject subject;

    if (!subject_open(session, table, true, &subject, error))
        return false;
    bool is_allowed = check_request(&subject, request, &file, error);

    subject_close(&subject);
    return is_allowed && subject_check_owner_files(&subject, error) &&
           storage_sign(session->lake->storage, session->arena, &file, signed_request, error);
}
