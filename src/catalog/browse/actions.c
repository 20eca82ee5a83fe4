/*
 * The log says which objects a snapshot changed, except those that it created or renamed, which the catalog shows. What
 * Tarn has recorded of an object comes before what those two suggest.
 */
#include "actions.h"

#include <stdlib.h>

#include "tarn/base/text.h"
#include "tarn/db/actions.h"
#include "tarn/db/list.h"

#define BIT(kind) (1U << (kind))
#define ALTERS (BIT(CHANGE_ALTERED_TABLE) | BIT(CHANGE_ALTERED_VIEW))
#define DROPS                                                                                                          \
    (BIT(CHANGE_DROPPED_SCHEMA) | BIT(CHANGE_DROPPED_TABLE) | BIT(CHANGE_DROPPED_VIEW) |                               \
     BIT(CHANGE_DROPPED_SCALAR_MACRO) | BIT(CHANGE_DROPPED_TABLE_MACRO))

/* A snapshot and an object that it changed. Lists of these, as of actions, are by snapshot and then id. */
typedef struct {
    int64_t snapshot, id;
    ChangeKindSet logged;
} Touch;

typedef struct {
    Arena *arena;
    const ActionScope *scope;
    VECTOR(Touch) touches;
    ObjectVersions versions;
    Schemas schemas;
    Actions recorded, column_changes;
    WrittenFilesList written;
} Evidence;

/* Of the items of a list for one snapshot, which is as RUN_OF finds them, those for one object. */
#define FIND_TOUCHED(list, member, touch, found)                                                                       \
    do {                                                                                                               \
        (found)->items = (void *)RUN_OF(list, snapshot, (touch)->snapshot, &(found)->count);                           \
        (found)->items = (void *)RUN_OF(found, member, (touch)->id, &(found)->count);                                  \
    } while (0)

static bool is_in_scope(const ActionScope *scope, int64_t id)
{
    if (scope->table_id != NONE)
        return id == scope->table_id;
    return id != NONE && (scope->visible == NULL || ids_contain(&scope->visible->objects.ids, id));
}

static int compare_touches(const void *a, const void *b)
{
    const Touch *left = a;
    const Touch *right = b;

    if (left->snapshot != right->snapshot)
        return left->snapshot > right->snapshot ? 1 : -1;
    return (left->id > right->id) - (left->id < right->id);
}

/* Leaves one for each snapshot and object. */
static void merge_touches(Evidence *evidence)
{
    Touch *items = evidence->touches.items;
    size_t kept = 0;

    if (evidence->touches.count > 1)
        qsort(items, evidence->touches.count, sizeof(Touch), compare_touches);
    VECTOR_EACH (touch, &evidence->touches) {
        if (kept > 0 && compare_touches(&items[kept - 1], touch) == 0)
            items[kept - 1].logged |= touch->logged;
        else
            items[kept++] = *touch;
    }
    evidence->touches.count = kept;
}

static IdList ids_logged_as(const Evidence *evidence, ChangeKindSet kinds)
{
    IdList ids = {0};

    VECTOR_EACH (touch, &evidence->touches) {
        if ((touch->logged & kinds) != 0)
            *VECTOR_ADD(evidence->arena, &ids) = touch->id;
    }
    ids_sort(&ids);
    return ids;
}

static bool load_evidence(DbConnection *db, Evidence *evidence, const IdList *snapshots, Error *error)
{
    Arena *arena = evidence->arena;
    const ActionScope *scope = evidence->scope;
    IdList changed = ids_logged_as(evidence, ~0U);
    IdList altered = ids_logged_as(evidence, BIT(CHANGE_ALTERED_TABLE));
    IdList appended = ids_logged_as(evidence, BIT(CHANGE_INSERTED_INTO_TABLE));
    IdList schema_ids = {0};

    if (scope->table_id != NONE)
        *VECTOR_ADD(arena, &changed) = scope->table_id;
    db_read_object_versions(db, arena, &changed, scope->table_id == NONE ? snapshots : &(IdList){0},
                            &evidence->versions);
    db_read_column_changes(db, arena, &altered, snapshots, &evidence->column_changes);
    db_read_written_files(db, arena, &appended, snapshots, scope->has_records, &evidence->written);
    if (scope->has_records)
        db_read_actions(db, arena, snapshots, &evidence->recorded);
    if (!db_flush(db, error))
        return false;
    VECTOR_EACH (version, &evidence->versions) {
        *VECTOR_ADD(arena, &schema_ids) = version->schema_id;
        if (ids_contain(snapshots, version->life.begin) && is_in_scope(scope, version->id))
            *VECTOR_ADD(arena, &evidence->touches) = (Touch){version->life.begin, version->id, 0};
    }
    ids_sort(&schema_ids);
    if (scope->visible != NULL)
        evidence->schemas = scope->visible->schemas;
    else
        db_read_schemas(db, arena, &schema_ids, &evidence->schemas);
    return db_flush(db, error);
}

/* The object's version at the snapshot or, if it was dropped, before it. `previous` is the one before that. */
static const ObjectVersion *find_version(const Evidence *evidence, const Touch *touch, const ObjectVersion **previous)
{
    size_t count;
    const ObjectVersion *versions = RUN_OF(&evidence->versions, id, touch->id, &count);

    while (count > 0 && versions[count - 1].life.begin > touch->snapshot)
        count--;
    *previous = count > 1 ? &versions[count - 2] : NULL;
    return count > 0 ? &versions[count - 1] : NULL;
}

static ActionKind action_on_name(const ObjectVersion *version, const ObjectVersion *previous, int64_t snapshot)
{
    if (version == NULL || version->life.begin != snapshot)
        return ACTION_NONE;
    /* Expiry may have removed the former name. */
    if (previous == NULL)
        return version->first_column != NONE && version->first_column < snapshot ? ACTION_RENAME : ACTION_CREATE;
    if (previous->life.end < snapshot)
        return ACTION_RESTORE;
    return previous->schema_id == version->schema_id && text_equal(previous->name, version->name) ? ACTION_NONE
                                                                                                  : ACTION_RENAME;
}

static Action begin_action(const Evidence *evidence, const Touch *touch, const ObjectVersion *version)
{
    Action action = {.snapshot = touch->snapshot, .object = OBJECT_TABLE, .id = touch->id, .target_snapshot = NONE};
    size_t count;

    if (version != NULL) {
        const Schema *schema = RUN_OF(&evidence->schemas, id, version->schema_id, &count);

        action.object = version->kind;
        action.name = schema == NULL ? NULL : name_join(evidence->arena, &schema->name, version->name);
    } else if ((touch->logged & BIT(CHANGE_DROPPED_SCHEMA)) != 0) {
        action.object = OBJECT_SCHEMA;
    } else if ((touch->logged & BIT(CHANGE_DROPPED_VIEW)) != 0) {
        action.object = OBJECT_VIEW;
    } else if ((touch->logged & (BIT(CHANGE_DROPPED_SCALAR_MACRO) | BIT(CHANGE_DROPPED_TABLE_MACRO))) != 0) {
        action.object = OBJECT_MACRO;
    }
    return action;
}

static const WrittenFiles *find_written(const Evidence *evidence, const Touch *touch, ActionKind kind)
{
    static const WrittenFiles FORGOTTEN = {0};
    WrittenFilesList found;

    if ((touch->logged & BIT(CHANGE_INSERTED_INTO_TABLE)) == 0 ||
        (kind != ACTION_INSERT && kind != ACTION_LOAD && kind != ACTION_OVERWRITE))
        return NULL;
    FIND_TOUCHED(&evidence->written, table_id, touch, &found);
    return found.count > 0 ? found.items : &FORGOTTEN;
}

static void add_action(const Evidence *evidence, Action action, ActionKind kind, Actions *actions)
{
    action.kind = kind;
    if (kind != ACTION_NONE)
        *VECTOR_ADD(evidence->arena, actions) = action;
}

static void describe_touch(const Evidence *evidence, const Touch *touch, Actions *actions)
{
    const ObjectVersion *previous;
    const ObjectVersion *version = find_version(evidence, touch, &previous);
    Action action = begin_action(evidence, touch, version);
    ActionKind on_name = action_on_name(version, previous, touch->snapshot);
    ActionKind on_rows = action_on_rows(touch->logged);
    bool alters = (touch->logged & ALTERS) != 0 && on_name != ACTION_CREATE;
    Actions found;

    FIND_TOUCHED(&evidence->recorded, id, touch, &found);
    /* A transfer accounts for all that is logged. */
    VECTOR_EACH (recorded, &found) {
        if (action_is_transfer(recorded->kind)) {
            Action transfer = action;

            transfer.target_snapshot = recorded->target_snapshot;
            add_action(evidence, transfer, recorded->kind, actions);
            on_name = on_rows = ACTION_NONE;
            alters = false;
        }
    }
    VECTOR_EACH (recorded, &found) {
        if (recorded->kind != ACTION_NONE && !action_is_transfer(recorded->kind))
            on_rows = recorded->kind;
    }
    add_action(evidence, action, on_name, actions);
    FIND_TOUCHED(&evidence->column_changes, id, touch, &found);
    if (alters)
        add_action(evidence, action, found.count > 0 ? ACTION_CHANGE_COLUMNS : ACTION_ALTER, actions);
    Action written = action;

    written.written = find_written(evidence, touch, on_rows);
    add_action(evidence, written, on_rows, actions);
    if ((touch->logged & DROPS) != 0)
        add_action(evidence, action, ACTION_DROP, actions);
}

static void describe_snapshot(const Evidence *evidence, SnapshotDescription *description)
{
    size_t count;
    const Touch *touches = RUN_OF(&evidence->touches, snapshot, description->snapshot.id, &count);

    for (size_t i = 0; i < count; i++)
        describe_touch(evidence, &touches[i], &description->actions);
    /* What came before a table is not part of its history. */
    if (evidence->scope->table_id != NONE && description->actions.count > 0) {
        ActionKind first = description->actions.items[0].kind;

        description->follows_gap &= first != ACTION_CREATE && first != ACTION_CLONE;
    }
}

bool actions_describe(DbConnection *db, Arena *arena, const ActionScope *scope, SnapshotList *page, Error *error)
{
    Evidence evidence = {.arena = arena, .scope = scope};
    IdList snapshots = {0};

    VECTOR_EACH (description, &page->snapshots) {
        int64_t snapshot = *VECTOR_ADD(arena, &snapshots) = description->snapshot.id;

        VECTOR_EACH (change, &description->changes) {
            if (is_in_scope(scope, change->id))
                *VECTOR_ADD(arena, &evidence.touches) = (Touch){snapshot, change->id, BIT(change->kind)};
        }
    }
    ids_sort(&snapshots);
    if (!load_evidence(db, &evidence, &snapshots, error))
        return false;
    merge_touches(&evidence);
    VECTOR_EACH (description, &page->snapshots)
        describe_snapshot(&evidence, description);
    return true;
}
