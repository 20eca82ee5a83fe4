/* Opening and closing the lakes that a server offers. */
#include <stdlib.h>

#include "call.h"

static bool open_lake(Api *api, Lake *lake, Error *error)
{
    const LakeOptions *options = lake->options;
    DatabaseOptions database = {options->database, options->metadata_schema, options->data_path,
                                options->format_version, options->read_only};

    if (!database_open(&database, &lake->database, error))
        return error_context(error, "lake %s", options->name);
    lake->storage =
        storage_new(database_data_path(lake->database), options->allowed_paths.items, options->allowed_paths.count);
    storage_use_s3(lake->storage, &options->s3);
    lake->planner = planner_start(api->cache, lake->database, api->pool);
    lake->watcher = watcher_start(lake->database, api->pool);
    if (!options->read_only)
        lake->committer = committer_start(lake->database, lake->planner, lake->storage);
    return true;
}

bool api_open(const ApiOptions *options, Api **api, Error *error)
{
    Api *opened = memory_alloc(sizeof(Api));

    opened->options = options;
    opened->pool = pool_start(options->worker_count);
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
    *api = opened;
    return true;
}

void api_stop_waiting(Api *api)
{
    for (size_t i = 0; i < api->lake_count; i++)
        watcher_dismiss(api->lakes[i].watcher);
}

void api_close(Api *api)
{
    for (size_t i = 0; i < api->lake_count; i++) {
        watcher_stop(api->lakes[i].watcher);
        if (api->lakes[i].committer != NULL)
            committer_stop(api->lakes[i].committer);
    }
    pool_stop(api->pool);
    for (size_t i = 0; i < api->lake_count; i++) {
        planner_stop(api->lakes[i].planner);
        storage_free(api->lakes[i].storage);
        database_close(api->lakes[i].database);
    }
    cache_free(api->cache);
    free(api->route_metrics);
    free(api->lakes);
    free(api);
}
