/* The parts of the catalog and of an open lake. Only this module sees them. */
#ifndef TARN_CATALOG_LAKE_H
#define TARN_CATALOG_LAKE_H

#include "catalog/registry.h"
#include "tarn/catalog/metrics.h"
#include "tarn/catalog/options.h"
#include "tarn/maintain/jobs.h"
#include "tarn/mirror.h"
#include "tarn/plan/feed.h"

struct Catalog {
    const CatalogOptions *options;
    Pool *workers;
    Pool *control_pool;
    Pool *admission_pool; /* NULL without authentication */
    Issuer *issuer;       /* NULL without an OIDC provider */
    TableCache *cache;
    LakeRegistry *registry;
};

struct LakeHandle {
    RegistryEntry entry;
    Arena *arena;
    const LakeOptions *options;
    Database *database;
    Storage *storage;
    Planner *planner;
    Watcher *watcher;
    GrantCache *grant_cache; /* NULL without authentication */
    LakeContext context;
    Committer *committer;   /* NULL if the lake is read-only */
    Maintainer *maintainer; /* NULL if the lake is read-only */
    Mirror *mirror;         /* NULL if the lake is read-only */
    LakeCounters counters;
};

/* Opens a lake for reading. Blocks. */
bool lake_open(const Catalog *catalog, const LakeOptions *options, LakeHandle **lake, Error *error);
/* Starts its committer and its maintenance, unless it is read-only. `all` has every lake of the server. */
void lake_start_writing(const Catalog *catalog, LakeHandle *lake, const LakeHandles *all);
/* Stops its threads and frees it. Only the registry calls this, once the last handle is gone. */
void lake_close(RegistryEntry *entry);

/* A handle on each lake in the registry, in the order in which they were added. */
LakeHandles catalog_acquire_lakes(const Catalog *catalog, Arena *arena);
/*
 * Takes a further handle. Hold one while handing a request to one of the lake's threads: that thread may finish the
 * request, and release the session's handle, before the function that handed it over has returned.
 */
LakeHandle *lake_hold(LakeHandle *lake);
void lake_release(LakeHandle *lake);
void lakes_release(LakeHandles *lakes);

/* Borrows a connection to the session's lake, outside any transaction. Give it back with db_release. Blocks. */
bool session_borrow_db(const CatalogSession *session, DbConnection **db, Error *error);

#endif
