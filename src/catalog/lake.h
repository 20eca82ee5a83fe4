/* The parts of the catalog and of an open lake. Only this module sees them. */
#ifndef TARN_CATALOG_LAKE_H
#define TARN_CATALOG_LAKE_H

#include <pthread.h>

#include "catalog/registry.h"
#include "tarn/catalog/metrics.h"
#include "tarn/catalog/options.h"
#include "tarn/maintain/jobs.h"
#include "tarn/mirror.h"
#include "tarn/plan/feed.h"

/* A lake's options, and a counted reference to the memory that they lie in. Each reload brings new memory. */
typedef struct {
    const LakeOptions *options;
    struct SettingsMemory *memory;
} LakeSettings;

/* The first reference to `arena`, which may be NULL. The caller fills in `options`. */
LakeSettings settings_new(Arena *arena);
LakeSettings settings_hold(LakeSettings settings);
void settings_release(LakeSettings settings);

typedef struct LakeSlot LakeSlot;

struct Catalog {
    const CatalogOptions *options; /* those of the start; the lakes in it may be out of date */
    Pool *workers;
    Pool *control_pool;
    Pool *row_readers;    /* for catalog_read_first_rows, so each may run a DuckDB */
    Pool *admission_pool; /* NULL without authentication */
    Issuer *issuer;       /* NULL without an OIDC provider */
    TableCache *cache;
    LakeRegistry *registry;
    Neighbours *neighbours;
    struct Uploads *uploads;
    atomic_size_t ready_lake; /* the position of the one whose database last answered for readiness */

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t attempt_ended;
    LakeSlot *slots;
    LakeHandle *unclosed; /* the lakes in the registry, and those that have left it and are still held */
    bool has_started;
};

/* One that is not open has no parts but `grant_cache`, and no session is admitted to it. */
struct LakeHandle {
    RegistryEntry entry;
    Catalog *catalog;
    LakeHandle *prev, *next;
    Arena *arena;
    const LakeOptions *options;
    struct SettingsMemory *options_memory;
    const Error *failure; /* why it is not open, or NULL */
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
bool lake_open(Catalog *catalog, LakeSettings settings, LakeHandle **lake, Error *error);
/* Starts its committer and its maintenance, unless it is read-only. Blocks. */
void lake_start_writing(LakeHandle *lake);
/* Stands in for a lake until it is open. `cause` is NULL before the first attempt has ended. */
LakeHandle *lake_new_unopened(Catalog *catalog, LakeSettings settings, const Error *cause);
/* Stops the work of a lake that nobody else can reach, and frees it. Blocks. */
void lake_free(LakeHandle *lake);
/* The same for one that was in the registry. Only the registry calls this, once the last handle is gone. */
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
