/* A call reaches its driver only for a path in an allowed place. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "storage/s3/s3.h"
#include "tarn/base/text.h"

static void add_folder(Storage *storage, const char *folder)
{
    size_t size = strlen(folder);
    size_t shortest = storage_scheme_size(folder);

    while (size > shortest && folder[size - 1] == '/')
        size--;
    bool is_bare_scheme = shortest > 0 && size == shortest;

    *VECTOR_ADD(storage->arena, &storage->places) =
        arena_printf(storage->arena, "%.*s%s", (int)size, folder, is_bare_scheme ? "" : "/");
}

static void add_place(Storage *storage, const char *place)
{
    if (place == NULL || place[0] == '\0')
        return;
    char *here = storage_path_is_absolute(place) ? NULL : getcwd(NULL, 0);

    if (here != NULL)
        place = arena_printf(storage->arena, "%s/%s", here, place);
    free(here);
    add_folder(storage, storage_normalize_path(storage->arena, place));
    /* A local folder is also known by its real name. */
    char *real = storage_scheme_size(place) > 0 ? NULL : realpath(place, NULL);

    if (real != NULL)
        add_folder(storage, real);
    free(real);
}

Storage *storage_new(const char *data_path, const char *const *allowed_paths, size_t allowed_count)
{
    Arena *arena = arena_new();
    Storage *storage = ARENA_NEW(arena, Storage);

    storage->arena = arena;
    add_place(storage, data_path);
    for (size_t i = 0; i < allowed_count; i++)
        add_place(storage, allowed_paths[i]);
    return storage;
}

const Storage *storage_narrow(const Storage *storage, Arena *arena, const char *folder)
{
    Storage *narrowed = ARENA_NEW(arena, Storage);

    *narrowed = (Storage){.arena = arena, .s3 = storage->s3, .connections = storage->connections, .is_narrowed = true};
    add_folder(narrowed, storage_normalize_path(arena, folder));
    return narrowed;
}

void storage_free(Storage *storage)
{
    if (storage == NULL)
        return;
    if (storage->connections != NULL)
        s3_connections_free(storage->connections);
    arena_free(storage->arena);
}

void storage_use_s3(Storage *storage, const S3Options *options)
{
    if (options->key_id == NULL && options->region == NULL && options->endpoint == NULL)
        return;
    storage->s3 = options;
    storage->connections = s3_connections_new();
}

bool storage_forbid(const Storage *storage, const char *path, const char *how, Error *error)
{
    if (storage->is_narrowed) {
        error_fill(error, ERROR_FORBIDDEN, "%.900s %s outside the table's folder, %.900s", path, how,
                   storage->places.items[0]);
        return error_hint(error, "only an admin of the lake may register files from another place");
    }
    error_fill(error, ERROR_FORBIDDEN, "%.1500s %s outside the lake's data path and the allowed paths", path, how);
    return error_hint(error, "start Tarn with --allow-path FOLDER to register files from another place");
}

typedef struct {
    const char *path; /* normalised */
    size_t root_size; /* of the longest place that holds it */
} Location;

static bool locate(const Storage *storage, Arena *arena, const char *path, Location *location, Error *error)
{
    if (strlen(path) >= STORAGE_PATH_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "a path must be shorter than the limit of %d bytes",
                         STORAGE_PATH_LIMIT);
    if (!storage_path_is_absolute(path)) {
        error_fill(error, ERROR_INVALID_REQUEST, "the path \"%.1500s\" is not absolute", path);
        return error_hint(error, "give the whole path, as the server sees it");
    }
    if (storage_scheme_size(path) > 0 && storage_url_climbs(arena, path))
        return storage_forbid(storage, path, "has a .. segment, and so may lead", error);
    *location = (Location){.path = storage_normalize_path(arena, path)};
    for (size_t i = 0; i < storage->places.count; i++) {
        const char *place = storage->places.items[i];

        if (storage_folder_holds(place, location->path))
            location->root_size = MAX_OF(location->root_size, MIN_OF(strlen(place), strlen(location->path)));
    }
    return location->root_size > 0 || storage_forbid(storage, path, "lies", error);
}

bool storage_check_path(const Storage *storage, Arena *arena, const char *path, Error *error)
{
    Location location;

    return locate(storage, arena, path, &location, error);
}

static bool is_object(const char *path)
{
    static const char *const SCHEMES[] = {"s3://", "s3a://", "s3n://", "gs://", "gcs://", "r2://"};

    for (size_t i = 0; i < COUNT_OF(SCHEMES); i++) {
        if (text_starts_with(path, SCHEMES[i]))
            return true;
    }
    return false;
}

static bool find_driver(const Storage *storage, const char *path, const StorageDriver **driver, Error *error)
{
    *driver = storage_scheme_size(path) == 0 ? &STORAGE_LOCAL_DRIVER : &STORAGE_S3_DRIVER;
    if (storage_scheme_size(path) == 0 || (is_object(path) && storage->s3 != NULL))
        return true;
    if (is_object(path)) {
        storage_fill_error(error, STORAGE_FAULT_UNSUPPORTED, "cannot reach %.1500s: Tarn has no S3 settings", path);
        return error_hint(error, "give it keys; for a public bucket, --s3-region or --s3-endpoint is enough");
    }
    storage_fill_error(error, STORAGE_FAULT_UNSUPPORTED,
                       "cannot reach %.1500s: Tarn reads local files, s3://, gs:// and r2://", path);
    return error_hint(error, "append_files registers a file without reading it");
}

bool storage_check_driver(const Storage *storage, const char *path, Error *error)
{
    const StorageDriver *driver;

    return find_driver(storage, path, &driver, error);
}

bool storage_check_can_presign(const Storage *storage, Error *error)
{
    return (storage->s3 != NULL && storage->s3->key_id != NULL) ||
           error_set(error, ERROR_UNSUPPORTED, "this server has no storage keys to sign URLs with");
}

bool storage_presign(const Storage *storage, Arena *arena, const char *path, const char **url, Error *error)
{
    if (!is_object(path))
        return error_set(error, ERROR_UNSUPPORTED, "%.1500s is not in a bucket, so it has no URL", path);
    if (!storage_check_can_presign(storage, error) || !storage_check_path(storage, arena, path, error))
        return false;
    /* The object that is named like an allowed folder is not in it. */
    VECTOR_EACH (place, &storage->places) {
        if (text_starts_with(path, *place))
            return s3_presign(storage->s3, arena, path, time(NULL), url, error);
    }
    return storage_forbid(storage, path, "lies", error);
}

bool storage_glob(const Storage *storage, Arena *arena, const char *pattern, TextList *paths, Error *error)
{
    const StorageDriver *driver;
    Location location;
    TextList matches = {0};

    if (!locate(storage, arena, pattern, &location, error) || !find_driver(storage, pattern, &driver, error) ||
        !driver->glob(storage, arena, location.path, location.root_size, &matches, error))
        return false;
    if (matches.count == 0)
        return error_set(error, ERROR_INVALID_FILE, "no file matches %s", pattern);
    texts_sort(&matches);
    VECTOR_EACH (match, &matches)
        *VECTOR_ADD(arena, paths) = *match;
    return true;
}

bool storage_read_tail(const Storage *storage, Arena *arena, const char *path, size_t size, Bytes *tail,
                       int64_t *file_size, Error *error)
{
    const StorageDriver *driver;
    Location location;

    return locate(storage, arena, path, &location, error) && find_driver(storage, path, &driver, error) &&
           driver->read_tail(storage, arena, location.path, size, tail, file_size, error);
}

bool storage_read_range(const Storage *storage, Arena *arena, const char *path, int64_t offset, size_t size,
                        Bytes *bytes, Error *error)
{
    const StorageDriver *driver;
    Location location;

    return locate(storage, arena, path, &location, error) && find_driver(storage, path, &driver, error) &&
           driver->read_range(storage, arena, location.path, offset, size, bytes, error);
}

static bool locate_with_driver(const Storage *storage, Arena *arena, const char **path, const StorageDriver **driver,
                               Error *error)
{
    Location location;

    if (!find_driver(storage, *path, driver, error) || !locate(storage, arena, *path, &location, error))
        return false;
    *path = location.path;
    return true;
}

bool storage_duplicate(const Storage *storage, Arena *arena, Duplicate *files, size_t count, Error *error)
{
    const StorageDriver *source;
    const StorageDriver *driver = NULL;

    for (size_t i = 0; i < count; i++) {
        if (!locate_with_driver(storage, arena, &files[i].from, &source, error) ||
            !locate_with_driver(storage, arena, &files[i].to, &driver, error))
            return false;
        if (driver == &STORAGE_LOCAL_DRIVER && source != driver)
            return error_set(error, ERROR_UNSUPPORTED, "cannot copy %.1500s to a local folder", files[i].from);
    }
    return count == 0 || driver->duplicate(storage, arena, files, count, error);
}

bool storage_copy(const Storage *source, const char *from, const Storage *target, const char *to, bool is_scratch,
                  Error *error)
{
    Arena *arena = arena_new();
    CopySource file = {source, from, 0};
    const StorageDriver *driver;
    Bytes last;
    bool copied = locate_with_driver(target, arena, &to, &driver, error) &&
                  storage_read_tail(source, arena, from, 1, &last, &file.size, error) &&
                  driver->create(target, arena, to, &file, is_scratch, error);

    arena_free(arena);
    return copied;
}

bool storage_put(const Storage *storage, Arena *arena, const char *path, Bytes content, bool replaces, Error *error)
{
    const StorageDriver *driver;

    return locate_with_driver(storage, arena, &path, &driver, error) &&
           driver->put(storage, arena, path, content, replaces, error);
}

bool storage_remove(const Storage *storage, Arena *arena, const char *path, Error *error)
{
    const StorageDriver *driver;

    return locate_with_driver(storage, arena, &path, &driver, error) && driver->remove(storage, arena, path, error);
}

bool storage_list(const Storage *storage, const char *folder, ListingSink *sink, void *context, Error *error)
{
    Arena *arena = arena_new();
    const StorageDriver *driver;
    bool listed = locate_with_driver(storage, arena, &folder, &driver, error) &&
                  driver->list(storage, folder[strlen(folder) - 1] == '/' ? folder : arena_printf(arena, "%s/", folder),
                               sink, context, error);

    arena_free(arena);
    return listed;
}
