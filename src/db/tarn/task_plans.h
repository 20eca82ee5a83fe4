/*
 * The column `expectation` of tarn_task: a task's plan as JSON, with all that is needed to verify and commit its
 * outputs on any replica. A lease can outlive an upgrade, so the members' names and the order of the numbers must not
 * change.
 */
#ifndef TARN_DB_TARN_TASK_PLANS_H
#define TARN_DB_TARN_TASK_PLANS_H

#include "tarn/db/tasks.h"

const char *stored_plan_write(Arena *arena, const TaskRecord *task);
/*
 * Fills `layout_snapshot`, `leaves`, and all of `rewrite` but its two ids. What is not understood gets the kind
 * REWRITE_KIND_COUNT.
 */
void stored_plan_read(Arena *arena, const char *text, TaskRecord *task);

#endif
