/* Opening and closing the catalog, and its thread pools. */
#include <stdlib.h>

#include "catalog/rows/uploads.h"
#include "slots.h"
#include "tarn/base/memory.h"
#include "tarn/base/thread.h"

#define ADMISSION_THREADS 4
#define CONTROL_THREADS 2
#define ROW_READER_THREADS 4

LakeHandles catalog_acquire_lakes(const Catalog *catalog, Arena *arena)
{
    RegistryEntries entries = registry_acquire_all(catalog->registry, arena);
    LakeHandles lakes = {0};

    VECTOR_EACH (entry, &entries)
        *VECTOR_ADD(arena, &lakes) = CONTAINER_OF(*entry, LakeHandle, entry);
    return lakes;
}

bool catalog_open(const CatalogOptions *options, Catalog **catalog, Error *error)
{
    if (options->connection_limit < CONNECTION_LIMIT_FLOOR)
        return error_set(error, ERROR_INVALID_REQUEST, "--max-connections must be at least %d", CONNECTION_LIMIT_FLOOR);
    Catalog *opened = memory_alloc(sizeof(Catalog));

    *opened = (Catalog){.options = options,
                        .workers = pool_start(options->worker_count),
                        .control_pool = pool_start(CONTROL_THREADS),
                        .row_readers = pool_start(ROW_READER_THREADS),
                        .admission_pool = options->authenticates ? pool_start(ADMISSION_THREADS) : NULL,
                        .issuer = options->oidc.issuer != NULL ? issuer_new(&options->oidc) : NULL,
                        .cache = cache_new(options->cache_bytes),
                        .registry = registry_new(lake_close),
                        .neighbours = neighbours_new(),
                        .uploads = uploads_new(options->upload_limit),
                        .mutex = PTHREAD_MUTEX_INITIALIZER,
                        .attempt_ended = PTHREAD_COND_INITIALIZER};
    slots_configure(opened, options, NULL);
    if (!slots_await_start(opened, error)) {
        catalog_close(opened);
        return false;
    }
    *catalog = opened;
    return true;
}

void catalog_reload(Catalog *catalog, const CatalogOptions *options, Arena *arena)
{
    if (catalog->issuer != NULL)
        issuer_invalidate_keys(catalog->issuer);
    slots_configure(catalog, options, arena);
}

void catalog_stop_waiting(Catalog *catalog)
{
    pthread_mutex_lock(&catalog->mutex);
    for (LakeHandle *lake = catalog->unclosed; lake != NULL; lake = lake->next) {
        if (lake_is_open(lake))
            watcher_dismiss(lake->watcher);
        if (lake->mirror != NULL)
            mirror_stop(lake->mirror);
    }
    pthread_mutex_unlock(&catalog->mutex);
}

void catalog_close(Catalog *catalog)
{
    /* The lakes go first: a request that still holds one may need the pools to finish. */
    slots_free(catalog);
    registry_free(catalog->registry);
    if (catalog->admission_pool != NULL)
        pool_stop(catalog->admission_pool);
    pool_stop(catalog->control_pool);
    pool_stop(catalog->row_readers);
    pool_stop(catalog->workers);
    uploads_free(catalog->uploads);
    if (catalog->issuer != NULL)
        issuer_free(catalog->issuer);
    cache_free(catalog->cache);
    neighbours_free(catalog->neighbours);
    thread_join_borrowed();
    pthread_cond_destroy(&catalog->attempt_ended);
    pthread_mutex_destroy(&catalog->mutex);
    free(catalog);
}

bool catalog_authenticates(const Catalog *catalog)
{
    return catalog->options->authenticates;
}

void catalog_submit(const CatalogSession *session, WorkItem *item)
{
    item->owner = session->caller.name;
    pool_submit(session->catalog->workers, item);
}

void catalog_submit_control(const CatalogSession *session, WorkItem *item)
{
    pool_submit(session->catalog->control_pool, item);
}

void catalog_submit_admission(const CatalogSession *session, WorkItem *item)
{
    pool_submit(session->catalog->admission_pool, item);
}
