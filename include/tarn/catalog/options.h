/*
 * Opening, reconfiguring and closing the catalog. This is for the program's main function. A front end is given an open
 * catalog, and includes tarn/catalog.h instead.
 */
#ifndef TARN_CATALOG_OPTIONS_H
#define TARN_CATALOG_OPTIONS_H

#include "tarn/auth.h"
#include "tarn/catalog.h"
#include "tarn/maintain.h"

typedef struct {
    const char *name;
    const char *database;        /* a libpq URL or keyword string */
    const char *metadata_schema; /* NULL: the one schema that holds a lake, or else `public` */
    const char *data_path;       /* absolute; needed to create a lake; otherwise NULL or the lake's own */
    const char *format_version;  /* of a lake that Tarn creates; NULL is 1.0 */
    const char *data_dir;        /* the real name of the folder that holds both database and files, or NULL */
    StorageOptions storage;
    bool read_only;
    MaintenanceOptions maintenance;
    IcebergOptions iceberg;
    Grants claim_grants;     /* on the whole lake */
    const char *admin_token; /* a secret of the operator's choice that is an admin of the lake; may be NULL */
    const char *fingerprint; /* differs whenever a setting of the lake does, apart from the two above */
} LakeOptions;

typedef struct {
    VECTOR(LakeOptions) lakes;
    size_t cache_bytes; /* the budget of all table indexes together */
    size_t worker_count;
    size_t upload_limit;     /* the size of one body of rows */
    size_t connection_limit; /* to one database, for all its lakes together */
    int64_t commit_timeout_seconds;
    bool authenticates;
    OidcOptions oidc;
} CatalogOptions;

/*
 * Opens the lakes, creating those whose database is empty. One that cannot be opened is tried again in the background,
 * and this fails only if none can. Blocks. `options` must outlive the result.
 */
bool catalog_open(const CatalogOptions *options, Catalog **catalog, Error *error);
/*
 * Serves the lakes of `options` from now on, reopening those whose fingerprint has changed, and has tokens, grants and
 * keys read again. It takes over `arena`, which holds what the lakes' options point to. Does not block.
 */
void catalog_reload(Catalog *catalog, const CatalogOptions *options, Arena *arena);
/* From now on long polls are answered at once, so that the HTTP server can stop. Does not block. */
void catalog_stop_waiting(Catalog *catalog);
/* Removes every lake from the registry, waits until each has lost its last handle and closed, and frees the rest. */
void catalog_close(Catalog *catalog);

#endif
