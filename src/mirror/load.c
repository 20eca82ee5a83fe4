/* Loading a table: from memory if nothing has changed, and otherwise by refreshing its view. */
#include "mirror.h"
#include "tarn/plan/definitions.h"
#include "tarn/plan/inventory.h"

/* In a lake without tags, all callers share one view. */
static bool shows_tags(const TableLoad *load)
{
    return load->with_tags && load->head.stamp.tags_digest != NONE;
}

static bool is_current(const Mirror *mirror, const TableLoad *load, const View *view)
{
    const SnapshotRequest *head = &load->head;

    if (view == NULL || view->epoch != head->epoch || view->generation != head->stamp.generation ||
        (shows_tags(load) && view->tags_digest != head->stamp.tags_digest) || !lease_is_fresh(view->leased_at))
        return false;
    int64_t known = view->head;

    return known >= head->snapshot.id ||
           planner_knows_unchanged(mirror->planner, load->table.id, known, head->snapshot.id);
}

static const IcebergTable *give(const TableLoad *load, View *view)
{
    arena_on_free(load->arena, view_release, view_hold(view));
    return &view->table;
}

const IcebergTable *mirror_find_table(Mirror *mirror, const TableLoad *load)
{
    TableMemory memory = memories_read(mirror->memories, load->table.id);
    View *view = memory.views[shows_tags(load)];
    const IcebergTable *table = is_current(mirror, load, view) ? give(load, view) : NULL;

    table_memory_release(&memory);
    return table;
}

typedef struct {
    const TableLoad *load;
    TableMemory memory;
} Refresh;

static bool refresh(ListMaker *maker, void *context, Error *error)
{
    Refresh *work = context;
    const TableLoad *load = work->load;
    View **kept = &work->memory.views[shows_tags(load)];
    MirrorSnapshot *top;
    View *view;

    if (!view_refresh(&(ViewRecipe){maker, &load->head, shows_tags(load), *kept}, &view, &top, error)) {
        snapshot_release(top);
        return false;
    }
    view_release(*kept);
    *kept = view;
    if (top != NULL) {
        snapshot_note_lease(top, maker->store, &load->head);
        snapshot_release(work->memory.loaded);
        work->memory.loaded = top;
    }
    return true;
}

PlanState mirror_load_table(Mirror *mirror, const TableLoad *load, WorkItem *resume, const IcebergTable **table,
                            Error *error)
{
    Refresh work = {.load = load};

    *table = mirror_find_table(mirror, load);
    if (*table != NULL)
        return PLAN_READY;
    if (!memories_try_claim(mirror->memories, load->table.id, resume, &work.memory))
        return PLAN_PENDING;
    if (mirror_run(mirror, &load->table, &work.memory, refresh, &work, error))
        *table = give(load, work.memory.views[shows_tags(load)]);
    memories_return(mirror->memories, load->table.id, &work.memory);
    return *table != NULL ? PLAN_READY : PLAN_FAILED;
}
