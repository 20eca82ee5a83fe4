/* What a commit records as its operations are applied, and the last steps that make it a snapshot. */
#include <ctype.h>
#include <limits.h>

#include "actions.h"
#include "group.h"
#include "tarn/base/text.h"
#include "tarn/db/actions.h"
#include "tarn/db/row_history.h"
#include "tarn/db/visibility.h"
#include "tarn/lake/commit/targets.h"

void context_begin(CommitContext *context, WriterCache *cache, Commit *commit, const Snapshot *head, int64_t visible)
{
    static const BoundOperations NO_OPERATIONS = {0};

    *context = (CommitContext){.cache = cache,
                               .db = cache->db,
                               .arena = cache->arena,
                               .commit = commit,
                               .head = *head,
                               .next = *head,
                               .visible = visible,
                               .first_file_id = head->next_file_id,
                               .earlier = &NO_OPERATIONS};
    context->next.id++;
}

void context_begin_operation(CommitContext *context, size_t position)
{
    Commit *commit = context->commit;

    if (commit->operation_results == NULL)
        commit->operation_results = ARENA_ARRAY(commit->arena, OperationResult, commit->request->operations.count);
    context->position = position;
    context->result = &commit->operation_results[position];
    *context->result = EMPTY_OPERATION_RESULT;
}

bool context_leave_group(CommitContext *context, Error *error)
{
    context->leaves_group = true;
    return error_set(error, ERROR_CONFLICT, "the commit needs a transaction of its own");
}

const void *context_prepared(const CommitContext *context)
{
    return context->commit->prepared[context->position];
}

void context_log(CommitContext *context, ChangeKind kind, int64_t id)
{
    *VECTOR_ADD(context->arena, &context->changes) = (Change){.kind = kind, .id = id};
}

void context_log_created(CommitContext *context, ChangeKind kind, const TextList *schema, const char *name)
{
    Change *change = VECTOR_ADD(context->arena, &context->changes);

    *change = (Change){.kind = kind, .id = NONE};
    VECTOR_EACH (part, schema)
        *VECTOR_ADD(context->arena, &change->name) = *part;
    if (name != NULL)
        *VECTOR_ADD(context->arena, &change->name) = name;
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

void context_unlog_created(CommitContext *context, ChangeKind kind, const TextList *schema, const char *name)
{
    size_t kept = 0;

    VECTOR_EACH (change, &context->changes) {
        if (change->kind != kind || !creates(change, schema, name))
            context->changes.items[kept++] = *change;
    }
    context->changes.count = kept;
}

void context_log_dropped(CommitContext *context, ChangeKind kind, int64_t id)
{
    size_t kept = 0;

    context_raise_schema_version(context);
    if (!context_made(context, id)) {
        context_log(context, kind, id);
        return;
    }
    VECTOR_EACH (change, &context->changes) {
        if (change->id != id)
            context->changes.items[kept++] = *change;
    }
    context->changes.count = kept;
}

bool context_made(const CommitContext *context, int64_t id)
{
    return id >= context->head.next_catalog_id;
}

void context_raise_schema_version(CommitContext *context)
{
    context->next.schema_version = context->head.schema_version + 1;
}

ChangedTable *context_note_changed_table(CommitContext *context, const Table *table)
{
    VECTOR_EACH (changed, &context->changed) {
        if (changed->id == table->id)
            return changed;
    }
    ChangedTable *changed = VECTOR_ADD(context->arena, &context->changed);

    changed->id = table->id;
    changed->name = (ObjectName){table->version->schema.name, table->version->name, table->version->text};
    return changed;
}

NewObject context_new_object(CommitContext *context, const char *name, int64_t schema_id, const char *uuid)
{
    NewObject object = {.id = context->next.next_catalog_id++,
                        .snapshot = context->next.id,
                        .schema_id = schema_id,
                        .uuid = uuid,
                        .name = name,
                        .path = NULL};
    size_t plain = 0;

    if (uuid == NULL)
        object.uuid = uuid_random(context->arena);
    while (isalnum((unsigned char)name[plain]) || name[plain] == '_' || name[plain] == '-')
        plain++;
    object.path = arena_printf(context->arena, "%s/", name[plain] == '\0' && plain <= NAME_MAX ? name : object.uuid);
    context_raise_schema_version(context);
    return object;
}

/*
 * A new layout needs its inlined table at once. DuckDB inserts into the newest one whatever its layout, and one that it
 * makes on demand it later reads in the layout that the table was created with.
 */
static bool needs_inlined_table(const CommitContext *context, const ChangedTable *changed, const CachedTable *table)
{
    return changed->rows.count > 0 || table->has_inlined_tables || !context_made(context, changed->id);
}

static bool finish_table(CommitContext *context, ChangedTable *changed, Error *error)
{
    CachedTable *table;

    if (changed->dropped)
        return true;
    if (changed->rows.count > 0 || changed->new_layout) {
        if (!writer_cache_find_table(context->cache, &changed->name, context->visible, &table, error))
            return false;
        if (table->inlined_table == NULL && needs_inlined_table(context, changed, table)) {
            if (db_check_inlinable(context->db, context->arena, &table->table, error)) {
                context_raise_schema_version(context);
                changed->new_version = table->has_inlined_tables = true;
                table->inlined_table = db_create_inlined_table(context->db, table->definition->arena, &table->table,
                                                               context->next.schema_version);
            } else if (changed->rows.count > 0) {
                return false;
            }
        }
        VECTOR_EACH (rows, &changed->rows) {
            if (!rows_write(context, table, rows, error))
                return false;
        }
    }
    if (changed->new_version)
        db_add_schema_version(context->db, changed->id, &context->next);
    return true;
}

/* The unlogged changes serve only to hide the caller and the note from those who may not read these objects. */
static void record_caller(CommitContext *context, const CommitNote *note)
{
    const char *caller = context->commit->caller;
    bool has_caller = caller != NULL && caller[0] != '\0';
    bool has_note = note->author != NULL || note->message != NULL || note->extra_info != NULL;

    if (has_caller)
        db_add_caller(context->db, context->next.id, caller);
    if ((has_caller || has_note) && context->unlogged.count > 0)
        db_add_unlogged_changes(context->db, context->next.id, &context->unlogged);
}

/* Without this, the log could not tell an upsert that only inserts from a plain append, or Tarn's deletes from
 * DuckDB's. */
static void record_dependence(CommitContext *context)
{
    bool is_dependent = context->commit->is_dependent;

    VECTOR_EACH (change, &context->changes)
        is_dependent |= (change_kind_effects(change->kind) & EFFECT_DELETES_FROM_FILES) != 0;
    if (is_dependent || !context->commit->may_be_dependent)
        db_add_own_snapshot(context->db, context->next.id, is_dependent);
}

static void record_result(CommitContext *context)
{
    Commit *commit = context->commit;
    const IdempotencyKey *key = &commit->request->key;
    CommitResult *result = ARENA_NEW(commit->arena, CommitResult);

    *result = (CommitResult){
        .snapshot_id = context->next.id,
        .snapshot_time = context->next.time,
        .operations = {.items = commit->operation_results, .count = commit->request->operations.count},
        .receipt = key->receipt,
    };
    if (key->receipt != NULL)
        result->targets = commit_list_targets(commit->arena, commit->request, result);
    commit->result = result;
    if (key->text != NULL)
        db_add_commit_record(context->db, &(CommitRecord){.key = key->text,
                                                          .caller = commit->caller,
                                                          .request_hash = key->request_hash,
                                                          .result = *result,
                                                          .batch = key->batch});
}

/* The summary takes a place that the request has left empty. */
static CommitNote complete_note(const CommitContext *context)
{
    CommitNote note = context->commit->request->note;

    if (note.message == NULL)
        note.message = context->summary;
    else if (note.extra_info == NULL)
        note.extra_info = context->summary;
    return note;
}

bool context_finish(CommitContext *context, int64_t time, Error *error)
{
    CommitNote note = complete_note(context);

    VECTOR_EACH (changed, &context->changed) {
        if (!finish_table(context, changed, error))
            return false;
    }
    context->next.time = time;
    if (context->changes.count == 0 && context->tags_next)
        db_move_tags(context->db, context->next.id, context->head.id);
    if (context->changes.count == 0)
        context->next = context->head;
    else
        db_add_snapshot(context->db, &context->next, changes_format(context->arena, &context->changes), &note);
    if (context->changes.count > 0) {
        record_caller(context, &note);
        record_dependence(context);
        actions_record(context);
    }
    record_result(context);
    return true;
}
