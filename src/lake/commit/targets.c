/* The objects that a commit writes, as text. */
#include "tarn/lake/commit/targets.h"

#include "tarn/base/text.h"

static const char *describe_by_name(Arena *arena, const OperationTarget *target)
{
    static const char *const NOUNS[] = {
        [TARGET_SCHEMA] = "schema", [TARGET_TABLE] = "table", [TARGET_VIEW] = "view",
        [TARGET_MACRO] = "macro",   [TARGET_TAG] = "tag",     [TARGET_CONSUMER] = "consumer",
    };

    if (target->kind == TARGET_LAKE)
        return "lake";
    char *text = arena_printf(arena, "%s %s", NOUNS[target->kind], target->name.text);

    for (char *letter = text; *letter != '\0'; letter++) {
        if (*letter >= 'A' && *letter <= 'Z')
            *letter += 'a' - 'A';
    }
    return text;
}

static const char *describe_by_id(Arena *arena, int64_t table_id)
{
    return arena_printf(arena, "table_id %" PRId64, table_id);
}

TextList commit_list_targets(Arena *arena, const CommitRequest *request, const CommitResult *result)
{
    TextList targets = {0};
    size_t kept = 0;

    for (size_t i = 0; i < request->operations.count; i++) {
        const OperationTarget *target = &request->operations.items[i].target;
        int64_t table_id = result->operations.items[i].table_id;

        *VECTOR_ADD(arena, &targets) = describe_by_name(arena, target);
        if (target->kind == TARGET_TABLE && table_id != NONE)
            *VECTOR_ADD(arena, &targets) = describe_by_id(arena, table_id);
    }
    texts_sort(&targets);
    VECTOR_EACH (target, &targets) {
        if (kept == 0 || !text_equal(*target, targets.items[kept - 1]))
            targets.items[kept++] = *target;
    }
    targets.count = kept;
    return targets;
}

bool commit_shares_target(Arena *arena, const CommitRequest *request, const TextList *targets)
{
    VECTOR_EACH (operation, &request->operations) {
        const OperationTarget *target = &operation->target;

        if (texts_contain(targets,
                          target->id == NONE ? describe_by_name(arena, target) : describe_by_id(arena, target->id)))
            return true;
    }
    return false;
}
