/* The order of a translation's steps. */
#include <string.h>

#include "tarn/base/text.h"
#include "translation.h"

Operation *translation_add(Translation *translation, OperationKind kind)
{
    Operation *operation = VECTOR_ADD(translation->arena, &translation->operations);

    operation->kind = kind;
    operation->target = translation->target;
    return operation;
}

static Translation begin(const IntakeRequest *request, TextList *written)
{
    const Table *base = request->base == NULL ? NULL : &request->base->table;

    return (Translation){.request = request,
                         .arena = request->arena,
                         .lake = request->lake,
                         .base = base,
                         .specs = base == NULL ? (IcebergSpecs){0} : iceberg_specs(request->arena, base),
                         .target = {TARGET_TABLE, request->commit->name, base == NULL ? NONE : base->id},
                         .written = written};
}

static bool only_alters(const IcebergTableCommit *commit)
{
    bool alters = false;

    VECTOR_EACH (update, &commit->updates) {
        if (update->kind == UPDATE_ADD_SNAPSHOT)
            return false;
        alters |= update->kind == UPDATE_CURRENT_SCHEMA || update->kind == UPDATE_DEFAULT_SPEC ||
                  update->kind == UPDATE_DEFAULT_ORDER || update->kind == UPDATE_PROPERTY;
    }
    return alters;
}

/* A writer goes on to the checks of the operations. Anyone else is told of the level that those will ask for. */
static bool check_writer(const Translation *translation, Error *error)
{
    const IntakeRequest *request = translation->request;
    Level level = history_level(translation->base->history, request->rights);

    return level >= LEVEL_WRITE || level_check_table(level, only_alters(request->commit) ? LEVEL_ADMIN : LEVEL_WRITE,
                                                     translation->target.name.text, error);
}

static bool change_table(Translation *translation, Error *error)
{
    if (translation->base == NULL)
        return updates_fold(translation, error) && definition_create(translation, error);
    return check_writer(translation, error) && requirements_check(translation, error) &&
           updates_fold(translation, error) && references_roll_back(translation, error) &&
           definition_alter(translation, error);
}

static bool asserts_reference(const IcebergTableCommit *commit, bool of_main)
{
    VECTOR_EACH (requirement, &commit->requirements) {
        if (requirement->kind == ASSERT_REFERENCE && text_equal(requirement->text, MAIN_BRANCH) == of_main)
            return true;
    }
    return false;
}

/* All that was checked against the base is still true under the writers' lock if this holds there. */
static Operation require_unchanged(const Translation *translation)
{
    const IntakeRequest *request = translation->request;
    const Wanted *wanted = &translation->wanted;
    bool has_read_rows = wanted->snapshots.count > 0 || wanted->starts_anew || wanted->earlier != NULL ||
                         asserts_reference(request->commit, true);

    return (Operation){
        .kind = OP_REQUIRE_UNCHANGED,
        .require_unchanged = {.table = {TARGET_TABLE, request->commit->name, translation->base->id},
                              .since = request->base->head.snapshot.id,
                              .with_rows = has_read_rows && !translation->is_rebased,
                              .with_tags = wanted->tags.count > 0 || asserts_reference(request->commit, false),
                              .tags_digest = request->base->head.stamp.tags_digest}};
}

bool intake_translate(const IntakeRequest *request, CommitRequest *operations, TextList *written, Error *error)
{
    Translation translation = begin(request, written);

    if (!change_table(&translation, error) || !rows_translate(&translation, error) ||
        !references_change_tags(&translation, error))
        return false;
    if (translation.base != NULL)
        *VECTOR_ADD(request->arena, &operations->operations) = require_unchanged(&translation);
    VECTOR_EACH (operation, &translation.operations)
        *VECTOR_ADD(request->arena, &operations->operations) = *operation;
    return true;
}

bool intake_stage(const IntakeRequest *request, StagedTable *staged, Error *error)
{
    Translation translation = begin(request, NULL);

    if (!change_table(&translation, error))
        return false;
    mirror_prepare_for_writers(request->lake, request->arena, translation.folder);
    const char *folder = arena_copy_bytes(request->arena, (Bytes){translation.folder, strlen(translation.folder) - 1});

    *staged = (StagedTable){definition_stage(&translation), strrchr(folder, '/') + 1};
    return true;
}
