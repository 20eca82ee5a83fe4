/*
 * The owner file: a small JSON document in the data path, which names the one catalog that may add and remove files
 * there. This is its format; tarn/commit/ownership.h has the rules.
 */
#ifndef TARN_LAKE_OWNER_H
#define TARN_LAKE_OWNER_H

#include "tarn/base/arena.h"

#define OWNER_FILE_NAME ".tarn-owner"

/* A dump carries none of this, and a physical standby all but `server_start`. */
typedef struct {
    const char *cluster; /* PostgreSQL's system identifier */
    const char *database, *schema;
    int64_t database_oid, schema_oid;
    int64_t server_start; /* tells a cluster from its standbys and clones, and changes at each restart */
} CatalogIdentity;

/* Where a folder is, and for a local one what a copy of it does not keep. Zero stands for unknown. */
typedef struct {
    const char *path; /* as storage_identify spells it, with a final slash */
    int64_t inode, birth;
} FolderIdentity;

typedef struct {
    const char *text; /* as it was read; NULL if there is no file */
    CatalogIdentity catalog;
    const char *data_dir; /* of an embedded PostgreSQL, or NULL */
    FolderIdentity folder;
    int64_t server_since;     /* when `catalog.server_start` replaced another; zero if it did not */
    int64_t other_server;     /* a physical copy that has run beside it, or zero */
    int64_t displaced_server; /* a physical copy from which the operator has taken the path, or zero */
} OwnerFile;

/* Never fails: a text that cannot be parsed gives a file that names no catalog. */
OwnerFile owner_file_parse(Arena *arena, Bytes text);
Bytes owner_file_format(Arena *arena, const OwnerFile *file);
/* Whether the file came here with a copy of the folder that it was written for. */
bool owner_file_was_copied(const OwnerFile *file, const FolderIdentity *here);
/* The owner, in words for a message. */
const char *owner_file_describe(Arena *arena, const OwnerFile *file);

#endif
