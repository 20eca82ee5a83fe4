/* What all operations that register files share: their paths, digests and encryption. */
#include <string.h>

#include "append.h"
#include "commit/transaction/authorize.h"
#include "tarn/lake/iceberg.h"

bool files_locate(CommitContext *context, const Table *table, const char *path, NewFile *file, Error *error)
{
    Arena *arena = context->arena;
    const Storage *storage = context->cache->storage;
    const char *folder = table->version->path;

    if (path[0] == '\0' || path[strlen(path) - 1] == '/')
        return error_set(error, ERROR_INVALID_REQUEST, "\"%s\" is not the path of a file", path);
    file->location = storage_normalize_path(arena, path_resolve(arena, folder, path, !storage_path_is_absolute(path)));
    if ((commit_is_confined(context->commit) &&
         !storage_check_path(storage_narrow(storage, arena, folder), arena, file->location, error)) ||
        !storage_check_path(storage, arena, file->location, error))
        return false;
    /* Normalising a name inside the folder keeps the folder's last slash. */
    const char *inside = storage_normalize_path(arena, path_resolve(arena, folder, "x", true));
    size_t prefix_size = strlen(inside) - 1;

    if (strstr(file->location, "/" GENERATED_FOLDER "/") != NULL && strstr(inside, "/" GENERATED_FOLDER "/") == NULL) {
        error_fill(error, ERROR_INVALID_REQUEST, "%.1500s is among the files that Tarn generates and removes by itself",
                   file->location);
        return error_hint(error, "register a copy of it outside the folder " GENERATED_FOLDER);
    }
    file->file.path_is_relative = strncmp(file->location, inside, prefix_size) == 0;
    file->file.path = file->location + (file->file.path_is_relative ? prefix_size : 0);
    return true;
}

uint64_t digest_bytes(uint64_t digest, Bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        digest = rewrite_digest((int64_t)digest, (unsigned char)bytes.data[i]);
    return digest;
}

bool files_check_encryption(const CommitContext *context, const char *key, Error *error)
{
    return database_is_encrypted(context->cache->database) == (key != NULL) ||
           error_set(error, ERROR_INVALID_REQUEST,
                     key == NULL ? "the lake is encrypted, so a file needs an encryption_key"
                                 : "the lake is not encrypted, so a file takes no encryption_key");
}
