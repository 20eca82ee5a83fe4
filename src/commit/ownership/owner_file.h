/* The file in a data path that names the catalog that owns it. */
#ifndef TARN_COMMIT_OWNERSHIP_OWNER_FILE_H
#define TARN_COMMIT_OWNERSHIP_OWNER_FILE_H

#include "tarn/commit/ownership.h"
#include "tarn/db/identity.h"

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

FolderIdentity folder_identify(Arena *arena, const char *folder);
/* Whether the file came here with a copy of the folder that it was written for. */
bool owner_file_was_copied(const OwnerFile *file, const FolderIdentity *here);

/* `folder` ends in a slash, and need not be an allowed place. A file that cannot be parsed names no catalog. */
bool owner_file_read(const Storage *storage, Arena *arena, const char *folder, OwnerFile *file, Error *error);
/* Unless it `replaces`, it leaves a file that is there already. */
bool owner_file_write(const Storage *storage, Arena *arena, const char *folder, const OwnerFile *file, bool replaces,
                      Error *error);
/* For messages. */
const char *owner_file_describe(Arena *arena, const OwnerFile *file);

#endif
