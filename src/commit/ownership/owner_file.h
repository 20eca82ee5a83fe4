/* Reading and writing the owner file of a data path. tarn/lake/owner.h has its format. */
#ifndef TARN_COMMIT_OWNERSHIP_OWNER_FILE_H
#define TARN_COMMIT_OWNERSHIP_OWNER_FILE_H

#include "tarn/commit/ownership.h"
#include "tarn/db/identity.h"

FolderIdentity folder_identify(Arena *arena, const char *folder);

/* `folder` ends in a slash, and need not be an allowed place. */
bool owner_file_read(const Storage *storage, Arena *arena, const char *folder, OwnerFile *file, Error *error);
/* Unless it `replaces`, it leaves a file that is there already. */
bool owner_file_write(const Storage *storage, Arena *arena, const char *folder, const OwnerFile *file, bool replaces,
                      Error *error);

#endif
