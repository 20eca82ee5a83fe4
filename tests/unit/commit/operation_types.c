/* The table of operation types, held to what docs/operators/access.md and docs/api/writing.md say of each kind. */
#include "unit/unit.h"

#include "commit/operation.h"
#include "commit/transaction/batch.h"

static const OperationType *type_of(OperationKind kind)
{
    return operation_type(&(Operation){.kind = kind});
}

static bool shares(Operation operation)
{
    return batch_only_appends(&(CommitRequest){.operations = {.items = &operation, .count = 1}});
}

START_TEST(every_kind_can_be_applied_and_states_its_rights_in_one_way)
{
    for (OperationKind kind = 0; kind < OPERATION_KIND_COUNT; kind++) {
        const OperationType *type = type_of(kind);

        ck_assert_msg(type->apply != NULL, "%s", operation_name(kind));
        ck_assert_msg((type->level >= LEVEL_WRITE) != (type->authorize != NULL), "%s", operation_name(kind));
        ck_assert_msg(type->needs_exclusive == NULL || type->bind != NULL, "%s", operation_name(kind));
    }
}
END_TEST

START_TEST(only_appends_and_plain_inserts_share_a_transaction)
{
    for (OperationKind kind = 0; kind < OPERATION_KIND_COUNT; kind++) {
        Operation *operation = ARENA_NEW(arena, Operation);

        operation->kind = kind;
        ck_assert_msg(shares(*operation) == (kind == OP_APPEND_FILES || kind == OP_INSERT_ROWS), "%s",
                      operation_name(kind));
    }
    ck_assert(
        !shares((Operation){.kind = OP_INSERT_ROWS, .insert_rows.row_ids = {.items = &(int64_t){0}, .count = 1}}));
}
END_TEST

START_TEST(an_import_creates_its_table_only_if_it_is_asked_to)
{
    const OperationType *type = type_of(OP_IMPORT_FILES);

    ck_assert(type->creates_table(&(Operation){.kind = OP_IMPORT_FILES, .import_files.create = true}));
    ck_assert(!type->creates_table(&(Operation){.kind = OP_IMPORT_FILES, .import_files.create = false}));
}
END_TEST

UNIT_MAIN("operation_types", every_kind_can_be_applied_and_states_its_rights_in_one_way,
          only_appends_and_plain_inserts_share_a_transaction, an_import_creates_its_table_only_if_it_is_asked_to)
