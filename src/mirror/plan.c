/* Planning: getting the generated files of a scan's snapshot, and pairing them with the files and rows that it yields.
 */
#include "mirror.h"
#include "tarn/base/text.h"
#include "tarn/plan/inventory.h"

/* Whether it has exactly the scan's files. A table has not changed since its index was read. */
static bool has_same_files(const MirrorSnapshot *snapshot, const PlanPreparation *plan)
{
    int64_t id = plan->snapshot->snapshot.id;

    return snapshot != NULL && snapshot->epoch == plan->snapshot->epoch &&
           snapshot->generation == plan->snapshot->stamp.generation &&
           snapshot->index_id == scan_index_snapshot(plan->scan)->id &&
           (snapshot->source_id == id || MIN_OF(snapshot->source_id, id) >= snapshot->index_id);
}

static MirrorSnapshot *find_leased(const TableMemory *memory, const PlanPreparation *plan)
{
    MirrorSnapshot *candidates[] = {memory->loaded, memory->planned};

    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (has_same_files(candidates[i], plan) && lease_is_fresh(candidates[i]->leased_at))
            return candidates[i];
    }
    return NULL;
}

typedef struct {
    const PlanPreparation *plan;
    TableMemory memory;
} Preparation;

/* A plan needs no manifest list, only a part that keeps the others for as long as its files may be read. */
static bool lease(Store *store, const MirrorSnapshot *snapshot, Error *error)
{
    PartLinks links = {0};

    snapshot_link(snapshot, &links);
    Part root = {.key = store_key(store, store->arena, "plan %s",
                                  store_digest(store->arena, bytes_of(buffer_text(&links.needs))))};

    store_add_part(store, store->arena, PART_PIECE, NONE, &links, &root);
    if (!store_save(store, error))
        return false;
    db_lease_part(store->db, store->table.table_id, root.key);
    return db_end(store->db, error);
}

static bool prepare(ListMaker *maker, void *context, Error *error)
{
    Preparation *work = context;
    const PlanPreparation *plan = work->plan;
    const MirrorSnapshot *loaded = work->memory.loaded;
    bool is_loaded = has_same_files(loaded, plan);
    /* With the same division into ranges, it finds the parts that a load has made. */
    MirrorSnapshot *snapshot = snapshot_build(
        &(SnapshotRecipe){.store = maker->store,
                          .scan = plan->scan,
                          .source = plan->snapshot,
                          .specs = &maker->specs,
                          .appended_at =
                              is_loaded && loaded->appended_at <= loaded->source_id ? loaded->appended_at : NONE,
                          .previous = is_loaded || work->memory.planned == NULL ? loaded : work->memory.planned},
        error);

    if (snapshot == NULL || !lease(maker->store, snapshot, error)) {
        snapshot_release(snapshot);
        return false;
    }
    snapshot_note_lease(snapshot, maker->store, plan->snapshot);
    snapshot_release(work->memory.planned);
    work->memory.planned = snapshot;
    return true;
}

static void give(const PlanPreparation *plan, MirrorSnapshot *found, const MirrorSnapshot **snapshot)
{
    *snapshot = found;
    if (found != NULL)
        arena_on_free(plan->arena, snapshot_release, snapshot_hold(found));
}

PlanState mirror_prepare_plan(Mirror *mirror, const PlanPreparation *plan, WorkItem *resume,
                              const MirrorSnapshot **snapshot, Error *error)
{
    int64_t table_id = plan->table->id;
    Preparation work = {plan, memories_read(mirror->memories, table_id)};

    give(plan, find_leased(&work.memory, plan), snapshot);
    table_memory_release(&work.memory);
    if (*snapshot != NULL)
        return PLAN_READY;
    if (!memories_try_claim(mirror->memories, table_id, resume, &work.memory))
        return PLAN_PENDING;
    if (mirror_run(mirror, plan->table, &work.memory, prepare, &work, error))
        give(plan, work.memory.planned, snapshot);
    memories_return(mirror->memories, table_id, &work.memory);
    return *snapshot != NULL ? PLAN_READY : PLAN_FAILED;
}

static IcebergFile locate(const MirrorSnapshot *snapshot, Arena *arena, const GeneratedFile *file)
{
    return (IcebergFile){arena_printf(arena, "%s%s", snapshot->folder_uri, file->name), file->size_bytes,
                         file->record_count};
}

IcebergTask mirror_file_task(const MirrorSnapshot *snapshot, Arena *arena, const ResolvedFile *file)
{
    const GeneratedFile *copy = generated_files_find(&snapshot->copies, file->file->id);
    const GeneratedFile *deletes = generated_files_find(&snapshot->deletes, file->file->id);

    return (IcebergTask){.data = copy != NULL ? locate(snapshot, arena, copy)
                                              : (IcebergFile){iceberg_uri(arena, file->location.path.data),
                                                              file->file->size_bytes, file->file->record_count},
                         .deletes = deletes != NULL ? locate(snapshot, arena, deletes) : (IcebergFile){0}};
}

size_t mirror_row_file_count(const MirrorSnapshot *snapshot)
{
    return snapshot->older_rows.count + snapshot->appended_rows.count;
}

size_t mirror_row_file_of(const MirrorSnapshot *snapshot, const InlinedRow *row)
{
    bool is_appended = row->life.begin == snapshot->appended_at;
    const GeneratedFiles *files = is_appended ? &snapshot->appended_rows : &snapshot->older_rows;
    size_t low = 0;

    for (size_t high = files->count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;

        *(files->items[middle].id <= row->row_id ? &low : &high) = middle;
    }
    return low + (is_appended ? snapshot->older_rows.count : 0);
}

IcebergTask mirror_row_task(const MirrorSnapshot *snapshot, Arena *arena, size_t number)
{
    size_t older_count = snapshot->older_rows.count;

    return (IcebergTask){.data = locate(snapshot, arena,
                                        number < older_count ? &snapshot->older_rows.items[number]
                                                             : &snapshot->appended_rows.items[number - older_count])};
}
