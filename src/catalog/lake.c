/* One lake: starting and stopping its parts, its handles, and borrowing its connections. */
#include "lake.h"

#include <stdlib.h>
#include <utlist.h>

#include "catalog/load/job.h"
#include "tarn/base/memory.h"
#include "tarn/commit/ownership.h"

struct SettingsMemory {
    Arena *arena;
    atomic_size_t references;
};

LakeSettings settings_new(Arena *arena)
{
    struct SettingsMemory *memory = memory_alloc(sizeof(struct SettingsMemory));

    memory->arena = arena;
    memory->references = 1;
    return (LakeSettings){.memory = memory};
}

LakeSettings settings_hold(LakeSettings settings)
{
    settings.memory->references++;
    return settings;
}

void settings_release(LakeSettings settings)
{
    if (--settings.memory->references > 0)
        return;
    arena_free(settings.memory->arena);
    free(settings.memory);
}

static LakeHandle *new_lake(Catalog *catalog, LakeSettings settings, Database *database)
{
    Arena *arena = arena_new();
    LakeHandle *lake = ARENA_NEW(arena, LakeHandle);

    lake->catalog = catalog;
    lake->arena = arena;
    lake->options = settings.options;
    lake->options_memory = settings_hold(settings).memory;
    lake->database = database;
    if (catalog_authenticates(catalog))
        lake->grant_cache = grant_cache_start(database);
    return lake;
}

LakeHandle *lake_new_unopened(Catalog *catalog, LakeSettings settings, const Error *cause)
{
    LakeHandle *lake = new_lake(catalog, settings, NULL);
    Error *failure = ARENA_NEW(lake->arena, Error);

    if (cause == NULL) {
        error_fill(failure, ERROR_UNAVAILABLE, "lake %s is being opened", lake_name(lake));
    } else {
        error_fill(failure, ERROR_UNAVAILABLE, "lake %s cannot be opened: %s", lake_name(lake), cause->message);
        error_fill_hint(failure, "%s", cause->hint);
    }
    lake->failure = failure;
    return lake;
}

bool lake_open(Catalog *catalog, LakeSettings settings, LakeHandle **lake, Error *error)
{
    const LakeOptions *options = settings.options;
    DatabaseOptions database_options = {.url = options->database,
                                        .metadata_schema = options->metadata_schema,
                                        .data_path = options->data_path,
                                        .format_version = options->format_version,
                                        .read_only = options->read_only,
                                        .moves_data_path = options->data_dir != NULL,
                                        .connection_limit = catalog->options->connection_limit};
    Database *database;

    if (!database_open(&database_options, &database, error))
        return false;
    LakeHandle *opened = new_lake(catalog, settings, database);

    opened->storage = storage_open(database_data_path(database), &options->storage);
    opened->planner = planner_start(catalog->cache, database, catalog->workers);
    opened->watcher = watcher_start(database, catalog->workers);
    *lake = opened;
    return true;
}

void lake_start_writing(LakeHandle *lake)
{
    const Catalog *catalog = lake->catalog;
    const LakeOptions *options = lake->options;
    LakeContext *context = &lake->context;

    *context = (LakeContext){.name = options->name,
                             .options = &options->maintenance,
                             .iceberg = &options->iceberg,
                             .database = lake->database,
                             .storage = lake->storage,
                             .refuses_links = catalog->options->authenticates,
                             .neighbours = catalog->neighbours};
    if (options->read_only)
        return;
    context->ownership = ownership_start(&(OwnershipOptions){.name = options->name,
                                                             .database = lake->database,
                                                             .storage = lake->storage,
                                                             .data_dir = options->data_dir,
                                                             .neighbours = catalog->neighbours});
    lake->committer = committer_start(&(CommitterOptions){.database = lake->database,
                                                          .planner = lake->planner,
                                                          .storage = lake->storage,
                                                          .ownership = context->ownership,
                                                          .duckdb = &options->maintenance.duckdb,
                                                          .workers = catalog->workers,
                                                          .timeout_seconds = catalog->options->commit_timeout_seconds});
    context->committer = lake->committer;
    lake->maintainer = maintainer_start(context, (RightsSource){load_job_find_rights, lake});
    lake->mirror = mirror_new(context, lake->planner, catalog->workers);
}

/* Each part stops before those that it uses. */
static void stop_parts(LakeHandle *lake)
{
    if (lake->mirror != NULL)
        mirror_free(lake->mirror);
    if (lake->maintainer != NULL)
        maintainer_stop(lake->maintainer);
    watcher_stop(lake->watcher);
    if (lake->committer != NULL)
        committer_stop(lake->committer);
    if (lake->context.ownership != NULL)
        ownership_stop(lake->context.ownership);
    planner_stop(lake->planner);
    storage_free(lake->storage);
    database_close(lake->database);
}

void lake_free(LakeHandle *lake)
{
    if (lake->grant_cache != NULL)
        grant_cache_stop(lake->grant_cache);
    if (lake_is_open(lake))
        stop_parts(lake);
    settings_release((LakeSettings){lake->options, lake->options_memory});
    arena_free(lake->arena);
}

void lake_close(RegistryEntry *entry)
{
    LakeHandle *lake = CONTAINER_OF(entry, LakeHandle, entry);

    pthread_mutex_lock(&lake->catalog->mutex);
    DL_DELETE(lake->catalog->unclosed, lake); // NOLINT(clang-analyzer-core.NullDereference): it is in the list
    pthread_mutex_unlock(&lake->catalog->mutex);
    lake_free(lake);
}

LakeHandle *lake_hold(LakeHandle *lake)
{
    registry_hold(&lake->entry);
    return lake;
}

void lake_release(LakeHandle *lake)
{
    registry_release(&lake->entry);
}

void lakes_release(LakeHandles *lakes)
{
    VECTOR_EACH (lake, lakes)
        lake_release(*lake);
    lakes->count = 0;
}

const char *lake_name(const LakeHandle *lake)
{
    return lake->options->name;
}

const char *lake_data_path(const LakeHandle *lake)
{
    return database_data_path(lake->database);
}

bool lake_is_read_only(const LakeHandle *lake)
{
    return lake->options->read_only;
}

bool lake_check_open(const LakeHandle *lake, Error *error)
{
    if (!lake_is_open(lake))
        *error = *lake->failure;
    return lake_is_open(lake);
}

bool lake_is_open(const LakeHandle *lake)
{
    return lake->failure == NULL;
}

bool session_borrow_db(const CatalogSession *session, DbConnection **db, Error *error)
{
    return db_acquire(session->lake->database, db, error);
}
