#include "keys.h"

#include <string.h>

#include "tarn/store/sight.h"

/* What a commit wrote, from its reply. Each list ascends. */
typedef struct {
    IdList objects; /* tables, views and macros */
    IdList schemas; /* those that an operation was on */
} Written;

static bool read_written(Arena *arena, const char *reply, Written *written, Error *error)
{
    static const char *const KEYS[] = {"table_id", "view_id", "macro_id", "schema_id"};
    json_t *document;

    *written = (Written){0};
    if (!reader_parse(arena, bytes_of(reply), SIZE_MAX, &document, error))
        return false;
    json_t *results = json_object_get(document, "results");

    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *id = NULL;
        size_t tried = 0;

        while (id == NULL && tried < COUNT_OF(KEYS))
            id = json_object_get(json_array_get(results, i), KEYS[tried++]);
        if (json_is_integer(id))
            *VECTOR_ADD(arena, tried == COUNT_OF(KEYS) ? &written->schemas : &written->objects) =
                json_integer_value(id);
    }
    ids_sort(&written->objects);
    ids_sort(&written->schemas);
    return true;
}

static bool share_any(const IdList *some, const IdList *sorted)
{
    VECTOR_EACH (id, some) {
        if (ids_contain(sorted, *id))
            return true;
    }
    return false;
}

static bool overlap(const Written *a, const Written *b)
{
    return share_any(&a->objects, &b->objects) || share_any(&a->schemas, &b->schemas);
}

/* For rights that do not cover the lake. */
static bool load_writable(Store *store, Arena *arena, const Rights *rights, Written *writable, Error *error)
{
    Rights to_write = {0};
    const Sight *sight;
    SeenObjects seen;

    VECTOR_EACH (object, &rights->objects) {
        if (object->level >= LEVEL_WRITE)
            *VECTOR_ADD(arena, &to_write.objects) = *object;
    }
    if (!store_load_sight(store, arena, &to_write, &sight, error) ||
        !store_load_seen_objects(store, arena, sight, &seen, error))
        return false;
    *writable = (Written){.objects = seen.ids, .schemas = sight->readable_schemas};
    return true;
}

bool key_find_reply(Store *store, const KeyLookup *lookup, const char **reply)
{
    const KeyMiss *asked = &lookup->asked;
    const char *key = asked->key;
    CommitRecords records = {0};
    Written writable;
    Written written;

    *reply = NULL;
    store_read_commit_records(store, lookup->arena, &(TextList){.items = &key, .count = 1}, &records);
    if (!store_flush(store, lookup->error))
        return false;
    VECTOR_EACH (record, &records)
        *reply = text_equal(record->caller, asked->caller) ? record->reply : *reply;
    if (*reply != NULL || records.count == 0)
        return true;
    if (rights_cover_lake(asked->rights, LEVEL_WRITE) || rights_highest(asked->rights) < LEVEL_WRITE) {
        *reply = records.items[0].reply;
        return true;
    }
    if (!load_writable(store, lookup->arena, asked->rights, &writable, lookup->error))
        return false;
    for (size_t i = 0; i < records.count && *reply == NULL; i++) {
        if (!read_written(lookup->arena, records.items[i].reply, &written, lookup->error))
            return false;
        *reply = overlap(&written, &writable) ? records.items[i].reply : NULL;
    }
    return true;
}

void keys_read(Workspace *workspace, Batch *batch)
{
    TextList keys = {0};
    int64_t first_arrival = FOREVER;

    batch->records = (CommitRecords){0};
    batch->misses = (KeyMisses){0};
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->commits[i]->key == NULL)
            continue;
        *VECTOR_ADD(workspace->arena, &keys) = batch->commits[i]->key;
        first_arrival = MIN_OF(first_arrival, batch->commits[i]->arrived_at);
    }
    if (keys.count == 0)
        return;
    if (batch->presumed) {
        store_insist_on_new_keys(workspace->store, &keys, first_arrival + workspace->clock_offset);
    } else {
        store_read_commit_records(workspace->store, workspace->arena, &keys, &batch->records);
        store_read_key_misses(workspace->store, workspace->arena, &keys, NONE, &batch->misses);
    }
}

static bool refuse_reuse(const Commit *commit, Error *error)
{
    return error_set(error, ERROR_IDEMPOTENCY_KEY_REUSED, "the key \"%s\" was used for a commit with another body",
                     commit->key);
}

static Verdict judge(const Workspace *workspace, const Batch *batch, Commit *commit)
{
    bool is_shared = false;
    bool is_own = false;

    VECTOR_EACH (record, &batch->records) {
        if (strcmp(record->key, commit->key) != 0)
            continue;
        if (text_equal(record->request_hash, commit->request_hash)) {
            commit->replayed = true;
            commit->reply = arena_copy_text(commit->arena, record->reply);
            return VERDICT_ANSWERED;
        }
        is_shared = true;
        is_own |= !commit->key_is_per_table && text_equal(record->caller, commit->caller);
    }
    if (is_own) {
        (void)refuse_reuse(commit, commit->error);
        return VERDICT_ANSWERED;
    }
    VECTOR_EACH (miss, &batch->misses)
        is_shared |= miss->time > commit->arrived_at + workspace->clock_offset && strcmp(miss->key, commit->key) == 0;
    return is_shared && !batch->alone ? VERDICT_ALONE : VERDICT_OPEN;
}

void keys_judge(const Workspace *workspace, Batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->commits[i]->key != NULL)
            batch->verdicts[i] = judge(workspace, batch, batch->commits[i]);
    }
}

/* The clock's offset errs towards the past. An age, sent on an idle connection, cannot blame a later request. */
static bool check_not_missed(Workspace *workspace, const Commit *commit, const Written *written, Error *error)
{
    const char *key = commit->key;
    KeyMisses misses = {0};
    Written writable;

    if (!store_flush(workspace->store, error))
        return false;
    store_read_key_misses(workspace->store, workspace->arena, &(TextList){.items = &key, .count = 1},
                          clock_monotonic_micros() - commit->arrived_at, &misses);
    if (!store_flush(workspace->store, error))
        return false;
    VECTOR_EACH (miss, &misses) {
        bool is_own = miss->rights == NULL || text_equal(miss->caller, commit->caller);

        if (!is_own && !load_writable(workspace->store, workspace->arena, miss->rights, &writable, error))
            return false;
        if (is_own || overlap(written, &writable)) {
            error_fill(error, ERROR_CONFLICT,
                       "while the commit waited, a look-up of the key \"%s\" was told that it has not landed", key);
            return error_hint(error, "nothing was written; the key can be used again");
        }
    }
    return true;
}

bool keys_check_alone(Workspace *workspace, const Batch *batch, Error *error)
{
    const Commit *commit = batch->commits[0];
    Written written;
    Written earlier;

    if (batch->records.count + batch->misses.count == 0)
        return true;
    if (!read_written(workspace->arena, commit->reply, &written, error))
        return false;
    VECTOR_EACH (record, &batch->records) {
        if (!read_written(workspace->arena, record->reply, &earlier, error))
            return false;
        if (overlap(&written, &earlier))
            return refuse_reuse(commit, error);
    }
    return batch->misses.count == 0 || check_not_missed(workspace, commit, &written, error);
}

void keys_settle(Workspace *workspace, KeyLookup *first)
{
    Store *store = workspace->store;
    Error error;
    bool is_settled = store_ready(store, &error);

    if (is_settled) {
        store_begin_write(store);
        for (const KeyLookup *lookup = first; lookup != NULL; lookup = lookup->next)
            store_add_key_miss(store, &lookup->asked);
        is_settled = store_end(store, &error);
        store_rollback(store);
    }
    if (!is_settled && error.code == ERROR_COMMIT_UNKNOWN)
        error.code = ERROR_UNAVAILABLE;
    for (KeyLookup *next; first != NULL; first = next) {
        next = first->next;
        first->is_settled = is_settled;
        if (!is_settled)
            *first->error = error;
        first->done.run(&first->done);
    }
}
