/* A draft's bookkeeping, and the last steps that make it a snapshot. */
#include <ctype.h>
#include <limits.h>

#include "append.h"
#include "tarn/store/sight.h"

void draft_begin(Draft *draft, Workspace *workspace, Commit *commit, const Snapshot *head, int64_t visible)
{
    *draft = (Draft){workspace, workspace->store, workspace->arena, commit, *head, *head, .visible = visible};
    draft->next.id++;
    draft->result.out = &draft->results;
}

void draft_free(Draft *draft)
{
    buffer_free(&draft->results);
}

void draft_log(Draft *draft, ChangeKind kind, int64_t id)
{
    *VECTOR_ADD(draft->arena, &draft->changes) = (Change){.kind = kind, .id = id};
}

void draft_log_created(Draft *draft, ChangeKind kind, const TextList *schema, const char *name)
{
    Change *change = VECTOR_ADD(draft->arena, &draft->changes);

    *change = (Change){.kind = kind, .id = NONE};
    VECTOR_EACH (part, schema)
        *VECTOR_ADD(draft->arena, &change->name) = *part;
    if (name != NULL)
        *VECTOR_ADD(draft->arena, &change->name) = name;
}

static bool creates(const Change *change, const TextList *schema, const char *name)
{
    for (size_t i = 0; i < change->name.count; i++) {
        const char *part = i < schema->count ? schema->items[i] : name;

        if (part == NULL || !text_same_name(part, change->name.items[i]))
            return false;
    }
    return change->name.count == schema->count + (name != NULL);
}

void draft_unlog_created(Draft *draft, ChangeKind kind, const TextList *schema, const char *name)
{
    size_t kept = 0;

    VECTOR_EACH (change, &draft->changes) {
        if (change->kind != kind || !creates(change, schema, name))
            draft->changes.items[kept++] = *change;
    }
    draft->changes.count = kept;
}

void draft_log_dropped(Draft *draft, ChangeKind kind, int64_t id)
{
    size_t kept = 0;

    draft_raise_schema_version(draft);
    if (!draft_made(draft, id)) {
        draft_log(draft, kind, id);
        return;
    }
    VECTOR_EACH (change, &draft->changes) {
        if (change->id != id)
            draft->changes.items[kept++] = *change;
    }
    draft->changes.count = kept;
}

bool draft_made(const Draft *draft, int64_t id)
{
    return id >= draft->head.next_catalog_id;
}

void draft_raise_schema_version(Draft *draft)
{
    draft->next.schema_version = draft->head.schema_version + 1;
}

Touched *draft_touch(Draft *draft, const Table *table)
{
    VECTOR_EACH (touched, &draft->touched) {
        if (touched->id == table->id)
            return touched;
    }
    Touched *touched = VECTOR_ADD(draft->arena, &draft->touched);

    touched->id = table->id;
    touched->name = (ObjectName){table->version->schema.name, table->version->name, table->version->text};
    return touched;
}

static const char *new_uuid(Arena *arena)
{
    const UInt128 version_and_variant = (UInt128)0xF << 76 | (UInt128)0x3 << 62;
    Value uuid = {0};
    Buffer text = {0};

    random_fill(&uuid.natural, sizeof uuid.natural);
    uuid.natural = (uuid.natural & ~version_and_variant) | (UInt128)4 << 76 | (UInt128)2 << 62;
    value_format(&text, (Type){.id = TYPE_UUID}, TEXT_DUCKDB, &uuid);
    return buffer_finish(&text, arena);
}

NewObject draft_new_object(Draft *draft, const char *name, int64_t schema_id, const char *uuid)
{
    NewObject object = {draft->next.next_catalog_id++, draft->next.id, schema_id, uuid, name, NULL};
    size_t plain = 0;

    if (uuid == NULL)
        object.uuid = new_uuid(draft->arena);
    while (isalnum((unsigned char)name[plain]) || name[plain] == '_' || name[plain] == '-')
        plain++;
    object.path = arena_printf(draft->arena, "%s/", name[plain] == '\0' && plain <= NAME_MAX ? name : object.uuid);
    draft_raise_schema_version(draft);
    return object;
}

/*
 * A new layout needs its inlined table at once. DuckDB inserts into the newest one whatever its layout, and one that it
 * makes on demand it later reads in the layout that the table was created with.
 */
static bool needs_inlined_table(const Draft *draft, const Touched *touched, const WorkTable *table)
{
    return touched->rows.count > 0 || table->has_inlined_tables || !draft_made(draft, touched->id);
}

static bool finish_table(Draft *draft, Touched *touched, Error *error)
{
    WorkTable *table;

    if (touched->dropped)
        return true;
    if (touched->rows.count > 0 || touched->new_layout) {
        if (!workspace_find_table(draft->workspace, &touched->name, draft->visible, &table, error))
            return false;
        if (table->inlined_table == NULL && needs_inlined_table(draft, touched, table)) {
            if (store_check_inlinable(draft->store, draft->arena, &table->table, error)) {
                draft_raise_schema_version(draft);
                touched->new_version = table->has_inlined_tables = true;
                table->inlined_table =
                    store_create_inlined_table(draft->store, table->arena, &table->table, draft->next.schema_version);
            } else if (touched->rows.count > 0) {
                return false;
            }
        }
        VECTOR_EACH (rows, &touched->rows) {
            if (!rows_write(draft, table, rows, error))
                return false;
        }
    }
    if (touched->new_version)
        store_add_schema_version(draft->store, touched->id, &draft->next);
    return true;
}

/* The record serves only to hide the note. */
static void record_unlogged_changes(Draft *draft)
{
    const Commit *commit = draft->commit;

    if (commit->note.author == NULL && commit->note.message == NULL && commit->note.extra_info == NULL)
        return;
    VECTOR_EACH (operation, &commit->operations) {
        if (operation->kind == OP_CREATE_TAG || operation->kind == OP_DROP_TAG)
            *VECTOR_ADD(draft->arena, &draft->unlogged) = NONE;
    }
    if (draft->unlogged.count > 0)
        store_add_unlogged_changes(draft->store, draft->next.id, &draft->unlogged);
}

bool draft_finish(Draft *draft, int64_t time, Error *error)
{
    Commit *commit = draft->commit;
    Buffer reply = {0};
    JsonWriter writer = {.out = &reply};

    VECTOR_EACH (touched, &draft->touched) {
        if (!finish_table(draft, touched, error))
            return false;
    }
    draft->next.time = time;
    if (draft->changes.count == 0 && draft->tags_next)
        store_move_tags(draft->store, draft->next.id, draft->head.id);
    if (draft->changes.count == 0)
        draft->next = draft->head;
    else
        store_add_snapshot(draft->store, &draft->next, changes_format(draft->arena, &draft->changes), &commit->note);
    if (draft->changes.count > 0)
        record_unlogged_changes(draft);
    writer_begin_object(&writer);
    writer_key(&writer, "snapshot");
    snapshot_write_json(&writer, &draft->next);
    writer_member_array(&writer, "results");
    buffer_add(&reply, draft->results.data, draft->results.size);
    writer_end_array(&writer);
    writer_end_object(&writer);
    commit->reply = buffer_finish(&reply, commit->arena);
    commit->snapshot = draft->next.id;
    if (commit->key != NULL)
        store_add_commit_record(draft->store,
                                &(CommitRecord){.key = commit->key,
                                                .caller = commit->caller,
                                                .request_hash = commit->request_hash,
                                                .reply = commit->reply,
                                                .batch = commit->key_batch},
                                draft->next.id);
    return true;
}
