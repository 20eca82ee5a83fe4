/* `require`: proving from bounds and inlined rows that no row matches a filter. */
#include "prepare.h"

bool requirements_prepare(const Workspace *workspace, Commit *commit, Error *error)
{
    Planner *planner = workspace->planner;
    Error ignored; /* the committer meets the same failure, at the moment that counts */
    Moment moment = {.error = &ignored};

    for (size_t i = 0; i < commit->requirements.count + commit->reads.count; i++) {
        size_t count = commit->requirements.count;
        Plan *plan = plan_new(planner, commit->arena, &moment,
                              i < count ? &commit->requirements.items[i] : &commit->reads.items[i - count], 1);

        if (moment.found || planner_follow_now(planner, &moment))
            (void)plan_prepare(plan, NULL, &ignored);
        plan_close(plan);
    }
    (void)error;
    return true;
}

static bool creates_table(const Commit *commit, const ObjectName *name)
{
    VECTOR_EACH (operation, &commit->operations) {
        if ((operation->kind == OP_CREATE_TABLE || operation->create) &&
            text_same_name(operation->table.text, name->text))
            return true;
    }
    return false;
}

static bool check_empty(Arena *arena, Scan *scan, Error *error)
{
    const ScanInfo *info = scan_info(scan);
    const TableVersion *table = info->table.version;
    PlannedFile planned;
    InlinedRow row;
    ScanStep step;

    while ((step = scan_next_file(scan, &planned, error)) == STEP_PAUSE)
        continue;
    if (step == STEP_ITEM)
        error_fill(error, ERROR_REQUIREMENT_FAILED, "table %s may have matching rows in %s, added in snapshot %" PRId64,
                   table->text, path_resolve(arena, table->path, planned.file.path, planned.file.path_is_relative),
                   planned.file.life.begin);
    if (step == STEP_END) {
        while ((step = scan_next_row(scan, &row, error)) == STEP_PAUSE)
            continue;
        if (step == STEP_ITEM)
            error_fill(error, ERROR_REQUIREMENT_FAILED,
                       "row %" PRId64 " of table %s, added in snapshot %" PRId64 ", may match", row.row_id, table->text,
                       row.life.begin);
    }
    if (step == STEP_ITEM && info->warnings.count > 0)
        error_fill_hint(error, "%s", info->warnings.items[0]);
    return step == STEP_END;
}

static bool check_requirement(Draft *draft, Moment *moment, const ScanRequest *request, Error *error)
{
    Plan *plan = plan_new(draft->workspace->planner, draft->arena, moment, request, 1);
    bool holds;

    if (plan_prepare(plan, NULL, error) == PLAN_READY) {
        holds = check_empty(draft->arena, plan_scan(plan, 0), error);
    } else {
        holds = error_is_unknown_name(error) && creates_table(draft->commit, &request->table);
        error_rename_first_key(error, "filter", "no_rows_match");
    }
    plan_close(plan);
    return holds;
}

bool draft_check_requirements(Draft *draft, Error *error)
{
    /* The next id is claimed, so the head that this finds stays the head until the commit is decided. */
    Moment moment = {.error = error};

    for (size_t i = 0; i < draft->commit->requirements.count; i++) {
        if (!moment.found && !planner_follow_now(draft->workspace->planner, &moment))
            return false;
        if (!check_requirement(draft, &moment, &draft->commit->requirements.items[i], error))
            return error_under_item(error, "require", i);
    }
    return true;
}
