/* Opening and closing the lakes that a server offers. */
#include <stdlib.h>

#include "api/call/call.h"
#include "tarn/base/text.h"

#define ADMISSION_THREADS 4
#define CONTROL_THREADS 2

static bool open_lake(Api *api, Lake *lake, Error *error)
{
    const LakeOptions *options = lake->options;
    DatabaseOptions database = {.url = options->database,
                                .metadata_schema = options->metadata_schema,
                                .data_path = options->data_path,
                                .format_version = options->format_version,
                                .read_only = options->read_only,
                                .moves_data_path = options->data_dir != NULL};

    if (!database_open(&database, &lake->database, error))
        return error_context(error, "lake %s", options->name);
    lake->storage =
        storage_new(database_data_path(lake->database), options->allowed_paths.items, options->allowed_paths.count);
    storage_use_s3(lake->storage, &options->s3);
    lake->planner = planner_start(api->cache, lake->database, api->pool);
    lake->watcher = watcher_start(lake->database, api->pool);
    if (api->options->authenticates) {
        lake->grant_cache = grant_cache_start(lake->database);
        grant_cache_set_fixed_grants(lake->grant_cache, &options->claim_grants);
    }
    return true;
}

/* It comes after every lake has been opened, since none may take another's files for its own orphans. */
static void start_writing(Api *api, Lake *lake)
{
    const LakeOptions *options = lake->options;
    LakeContext *context = &lake->context;

    *context = (LakeContext){.name = options->name,
                             .options = &options->maintenance,
                             .database = lake->database,
                             .storage = lake->storage,
                             .distrusts_writers = api->options->authenticates};
    for (const Lake *other = api->lakes; other < api->lakes + api->lake_count; other++) {
        if (other != lake)
            *VECTOR_ADD(api->arena, &context->other_lakes) = database_data_path(other->database);
        VECTOR_EACH (place, &other->options->allowed_paths)
            *VECTOR_ADD(api->arena, &context->landing_places) = *place;
    }
    if (options->read_only)
        return;
    context->ownership = ownership_start(&(OwnershipOptions){.name = options->name,
                                                             .database = lake->database,
                                                             .storage = lake->storage,
                                                             .data_dir = options->data_dir,
                                                             .other_lakes = context->other_lakes});
    context->committer = lake->committer =
        committer_start(lake->database, lake->planner, lake->storage, context->ownership, &options->maintenance.duckdb,
                        api->options->commit_timeout_seconds);
    lake->maintainer = maintainer_start(context);
}

bool api_open(const ApiOptions *options, Api **api, Error *error)
{
    Api *opened = memory_alloc(sizeof(Api));

    opened->options = options;
    opened->arena = arena_new();
    opened->pool = pool_start(options->worker_count);
    opened->control_pool = pool_start(CONTROL_THREADS);
    if (options->authenticates)
        opened->admission_pool = pool_start(ADMISSION_THREADS);
    if (options->oidc.issuer != NULL)
        opened->issuer = issuer_new(&options->oidc);
    opened->cache = cache_new(options->cache_bytes);
    opened->parser_memory.limit = 2 * options->parser_memory_limit;
    opened->route_metrics = memory_alloc((ROUTE_COUNT + 1) * sizeof(RouteMetrics));
    opened->lakes = memory_alloc(options->lakes.count * sizeof(Lake));
    VECTOR_EACH (lake, &options->lakes) {
        opened->lakes[opened->lake_count].options = lake;
        if (!open_lake(opened, &opened->lakes[opened->lake_count], error)) {
            api_close(opened);
            return false;
        }
        opened->lake_count++;
    }
    for (size_t i = 0; i < opened->lake_count; i++)
        start_writing(opened, &opened->lakes[i]);
    *api = opened;
    return true;
}

void api_reload(Api *api, const ApiOptions *options)
{
    if (api->issuer != NULL)
        issuer_distrust_cache(api->issuer);
    for (Lake *lake = api->lakes; api->options->authenticates && lake < api->lakes + api->lake_count; lake++) {
        const Grants *grants = &(Grants){0};

        VECTOR_EACH (reloaded, &options->lakes)
            grants = text_same_name(reloaded->name, lake->options->name) ? &reloaded->claim_grants : grants;
        grant_cache_set_fixed_grants(lake->grant_cache, grants);
        grant_cache_distrust_cache(lake->grant_cache);
    }
}

void api_stop_waiting(Api *api)
{
    for (size_t i = 0; i < api->lake_count; i++)
        watcher_dismiss(api->lakes[i].watcher);
}

void api_close(Api *api)
{
    if (api->admission_pool != NULL)
        pool_stop(api->admission_pool);
    for (size_t i = 0; i < api->lake_count; i++) {
        if (api->lakes[i].maintainer != NULL)
            maintainer_stop(api->lakes[i].maintainer);
        watcher_stop(api->lakes[i].watcher);
        if (api->lakes[i].committer != NULL)
            committer_stop(api->lakes[i].committer);
    }
    pool_stop(api->control_pool);
    pool_stop(api->pool);
    for (size_t i = 0; i < api->lake_count; i++) {
        if (api->lakes[i].context.ownership != NULL)
            ownership_stop(api->lakes[i].context.ownership);
        if (api->lakes[i].grant_cache != NULL)
            grant_cache_stop(api->lakes[i].grant_cache);
        planner_stop(api->lakes[i].planner);
        storage_free(api->lakes[i].storage);
        database_close(api->lakes[i].database);
    }
    if (api->issuer != NULL)
        issuer_free(api->issuer);
    cache_free(api->cache);
    arena_free(api->arena);
    free(api->route_metrics);
    free(api->lakes);
    free(api);
}
