/* Gathering the metrics of a lake's parts, and probing its database. */
#include "tarn/catalog/metrics.h"

#include "lake.h"

CatalogMetrics catalog_read_metrics(const Catalog *catalog)
{
    return (CatalogMetrics){.cache_bytes = cache_bytes_used(catalog->cache),
                            .cache_limit_bytes = catalog->options->cache_bytes,
                            .worker_count = catalog->options->worker_count,
                            .workers = pool_use(catalog->workers)};
}

LakeMetrics lake_read_metrics(const LakeHandle *lake)
{
    PlannerStatus status = planner_status(lake->planner);
    LakeMetrics metrics = {.counters = &lake->counters, .head = status.head, .is_reachable = status.reachable};

    if (lake_is_read_only(lake))
        return metrics;
    const CommitterMetrics *committer = committer_metrics(lake->committer);

    metrics.commit_retries = committer->retries;
    metrics.commit_group_size = &committer->group_size;
    metrics.commit_queue_wait = &committer->queue_wait;
    metrics.maintenance = maintainer_metrics(lake->maintainer);
    metrics.owns_data_path = ownership_is_owner(lake->context.ownership) == TRUTH_TRUE;
    return metrics;
}

static bool probe_database(const LakeHandle *lake, Error *error)
{
    DbConnection *db;
    Snapshot head;

    if (!db_acquire(lake->database, &db, error))
        return false;
    bool answered = db_find_snapshot(db, &(SnapshotChoice){.kind = AT_HEAD}, &head, error);

    db_release(db);
    return answered;
}

bool catalog_check_ready(const CatalogSession *session, Error *error)
{
    VECTOR_EACH (lake, &session->visible_lakes) {
        if (!probe_database(*lake, error)) {
            error->code = ERROR_UNAVAILABLE;
            return error_context(error, "lake %s", lake_name(*lake));
        }
    }
    return true;
}
