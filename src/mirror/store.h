/*
 * One table's generated files and their parts, for a request that may add some. An open store is a transaction that
 * shares the table's lock, so nothing that it has found is removed. All of this blocks.
 */
#ifndef TARN_MIRROR_STORE_H
#define TARN_MIRROR_STORE_H

#include <stdatomic.h>

#include "part.h"
#include "tarn/maintain/iceberg.h"

typedef struct {
    const char *name;
    Buffer contents;
} UnwrittenFile;

typedef struct {
    /* Set by the caller. */
    const LakeContext *lake;
    const atomic_bool *is_stopping;
    Arena *arena;
    /* Set by store_open. */
    DbConnection *db;
    MirroredTable table;
    const char *folder_uri;
    int64_t saved_at; /* when its transaction began, on the monotonic clock */
    /* What has been added since it was last saved. */
    Arena *unsaved_arena;
    VECTOR(UnwrittenFile) files;
    size_t unwritten_bytes;
    StoredParts parts;
} Store;

/* Close it even if this fails. */
bool store_open(Store *store, const Table *table, Error *error);
/* Writes the files, and then queues their parts. Ending the transaction is up to the caller. */
bool store_save(Store *store, Error *error);
/*
 * Call it between parts. In long work it commits now and then, so that a failure loses little, and a clean-up gets its
 * turn. If one has removed anything, it fails with `conflict`, and the work must start again.
 */
bool store_checkpoint(Store *store, Error *error);
/* Drops whatever has not been committed. */
void store_close(Store *store);

/* The key of the part that is made from what the text describes. */
const char *store_key(const Store *store, Arena *arena, const char *format, ...) PRINTF_LIKE(3);
/* PART_KEY_LENGTH digits that stand for some bytes. */
const char *store_digest(Arena *arena, Bytes bytes);
/* Sets each of `parts`, which has one for each key. One that does not exist gets a NULL key. */
bool store_find(Store *store, Arena *arena, const TextList *keys, Part *parts, Error *error);

/* The words of a part that is being made: its own files, and the parts that it needs. */
typedef struct {
    Buffer files, needs;
} PartLinks;

void part_links_need(PartLinks *links, const char *key);
void part_links_free(PartLinks *links);
/* Takes the contents, and returns their name: the prefix, their digest and the suffix. */
const char *store_add_file(Store *store, Arena *arena, PartLinks *links, const char *prefix, Buffer *contents,
                           const char *suffix);
const char *store_uri(const Store *store, Arena *arena, const char *name);
/* Adds the manifest's file, and describes it in the part. */
void store_add_manifest(Store *store, Arena *arena, PartLinks *links, const Manifest *manifest, Part *part);
/* Gives the part its record, and frees the links. Only a list has a `snapshot_id`. */
void store_add_part(Store *store, Arena *arena, PartKind kind, int64_t snapshot_id, PartLinks *links, Part *part);

#endif
