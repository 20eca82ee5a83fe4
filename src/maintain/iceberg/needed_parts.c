/* Marking the parts that can be reached from a lease, an export or the newest metadata. */
#include "needed_parts.h"

#include <stdlib.h>
#include <string.h>

#include "tarn/maintain/iceberg.h"

#define KEYS_PER_QUERY 256

typedef struct {
    DbConnection *db;
    Arena *arena, *scratch;
    int64_t table_id;
    PartUses uses;
    bool *is_marked; /* for each of them */
    TextList unread; /* marked, but what they need is not yet */
    NeededParts *needed;
} PartMarker;

void part_words_split(Arena *arena, const char *words, TextList *list)
{
    for (const char *end; (end = strchr(words, ' ')) != NULL; words = end + 1)
        *VECTOR_ADD(arena, list) = arena_copy_bytes(arena, (Bytes){words, (size_t)(end - words)});
}

static int compare_key_with_use(const void *key, const void *use)
{
    return strcmp(key, ((const PartUse *)use)->key);
}

static const PartUse *find_use(const PartMarker *marker, const char *key)
{
    return bsearch(key, marker->uses.items, marker->uses.count, sizeof(PartUse), compare_key_with_use);
}

static void mark(PartMarker *marker, const PartUse *use)
{
    if (use == NULL || marker->is_marked[use - marker->uses.items])
        return;
    marker->is_marked[use - marker->uses.items] = true;
    *VECTOR_ADD(marker->arena, &marker->unread) = use->key;
}

static void note_lease(NeededParts *needed, const PartUse *use)
{
    needed->cleanup_from = needed->cleanup_from == NONE ? use->leased_at : MIN_OF(needed->cleanup_from, use->leased_at);
}

/* An expired snapshot's rows may have been erased, so only a lease or an export keeps its list. */
static bool mark_needs(PartMarker *marker, bool keeps_expired, Error *error)
{
    while (marker->unread.count > 0) {
        size_t count = MIN_OF(marker->unread.count, KEYS_PER_QUERY);
        StoredParts parts = {0};

        arena_reset(marker->scratch);
        marker->unread.count -= count;
        db_read_part_links(marker->db, marker->scratch, marker->table_id,
                           &(TextList){marker->unread.items + marker->unread.count, count, count}, &parts);
        if (!db_flush(marker->db, error))
            return false;
        VECTOR_EACH (part, &parts) {
            TextList keys = {0};

            part_words_split(marker->arena, part->files, &marker->needed->files);
            part_words_split(marker->scratch, part->needs, &keys);
            VECTOR_EACH (key, &keys) {
                const PartUse *use = find_use(marker, *key);

                if (use != NULL && (keeps_expired || !use->is_expired))
                    mark(marker, use);
            }
        }
    }
    return true;
}

static const PartUse *find_newest(const PartUses *uses, PartKind kind)
{
    const PartUse *newest = NULL;

    VECTOR_EACH (use, uses) {
        if (use->kind == kind && (newest == NULL || use->leased_at > newest->leased_at))
            newest = use;
    }
    return newest;
}

static bool is_leased(const PartUse *use, PartRetention retention)
{
    return use->leased_at + (retention.ends_leases ? 0 : LEASE_MICROS) > retention.cutoff;
}

static bool mark_all(PartMarker *marker, PartRetention retention, Error *error)
{
    const PartUse *newest[] = {find_newest(&marker->uses, PART_METADATA),
                               find_newest(&marker->uses, PART_METADATA_WITH_TAGS)};
    bool *is_current = ARENA_ARRAY(marker->arena, bool, marker->uses.count);

    for (size_t i = 0; retention.is_live && i < COUNT_OF(newest); i++)
        mark(marker, newest[i]);
    if (!mark_needs(marker, false, error))
        return false;
    memcpy(is_current, marker->is_marked, marker->uses.count);
    VECTOR_EACH (use, &marker->uses) {
        if (!use->is_exported && !is_leased(use, retention))
            continue;
        /* Its needs are read again, since this time they include the expired lists. */
        if (use == newest[0] || use == newest[1])
            marker->is_marked[use - marker->uses.items] = false;
        mark(marker, use);
        if (!use->is_exported && !is_current[use - marker->uses.items])
            note_lease(marker->needed, use);
    }
    if (!mark_needs(marker, true, error))
        return false;
    VECTOR_EACH (use, &marker->uses) {
        if (!marker->is_marked[use - marker->uses.items])
            *VECTOR_ADD(marker->arena, &marker->needed->unneeded_keys) = use->key;
        else if (use->is_expired)
            note_lease(marker->needed, use);
    }
    return true;
}

bool needed_parts_find(DbConnection *db, Arena *arena, int64_t table_id, PartRetention retention, NeededParts *needed,
                       Error *error)
{
    PartMarker marker = {.db = db, .arena = arena, .table_id = table_id, .needed = needed};

    *needed = (NeededParts){.cleanup_from = NONE};
    db_read_part_uses(db, arena, table_id, &marker.uses);
    if (!db_flush(db, error))
        return false;
    marker.is_marked = ARENA_ARRAY(arena, bool, marker.uses.count);
    marker.scratch = arena_new();
    bool marked = mark_all(&marker, retention, error);

    arena_free(marker.scratch);
    texts_sort(&needed->files);
    needed->count = marker.uses.count - needed->unneeded_keys.count;
    return marked;
}
