/* A commit's result. */
#include "tarn/lake/commit/result.h"

const OperationResult EMPTY_OPERATION_RESULT = {
    .schema_id = NONE,
    .table_id = NONE,
    .view_id = NONE,
    .macro_id = NONE,
    .column_id = NONE,
    .partition_id = NONE,
    .files = NONE,
    .rows = NONE,
    .inlined_rows = NONE,
    .first_file_id = NONE,
    .first_row_id = NONE,
    .restore = {.to_snapshot = NONE,
                .files_added = NONE,
                .files_removed = NONE,
                .files_not_found = NONE,
                .inlined_rows_added = NONE,
                .inlined_rows_removed = NONE},
};

CommitResult *commit_result_copy(Arena *arena, const CommitResult *result)
{
    CommitResult *copy = arena_copy(arena, result, sizeof *result);
    size_t count = result->operations.count;

    copy->operations.items = arena_copy(arena, result->operations.items, count * sizeof(OperationResult));
    copy->operations.capacity = count;
    VECTOR_EACH (operation, &copy->operations)
        operation->option.value = arena_copy_text(arena, operation->option.value);
    copy->receipt = arena_copy_text(arena, result->receipt);
    copy->targets = (TextList){0};
    VECTOR_EACH (target, &result->targets)
        *VECTOR_ADD(arena, &copy->targets) = arena_copy_text(arena, *target);
    return copy;
}
