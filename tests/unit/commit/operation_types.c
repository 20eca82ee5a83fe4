/* The table of operation types, held to what docs/operators/access.md and docs/api/writing.md say of each kind. */
#include "unit/unit.h"

#include "commit/operation.h"
#include "commit/transaction/batch.h"

static const OperationType *type_of(OperationKind kind)
{
    return operation_type(&(Operation){.kind = kind});
}

static Commit classify(Operation operation, Isolation isolation)
{
    Commit commit = {.request =
                         &(CommitRequest){.operations = {.items = &operation, .count = 1}, .isolation = isolation}};

    batch_classify(&commit);
    commit.request = NULL;
    return commit;
}

START_TEST(every_kind_can_be_applied_and_states_its_rights_in_one_way)
{
    for (OperationKind kind = 0; kind < OPERATION_KIND_COUNT; kind++) {
        const OperationType *type = type_of(kind);

        ck_assert_msg(type->apply != NULL, "%s", operation_name(kind));
        ck_assert_msg((type->level >= LEVEL_WRITE) != (type->authorize != NULL), "%s", operation_name(kind));
        ck_assert_msg(!type->deletes_rows || type->bind != NULL, "%s", operation_name(kind));
    }
}
END_TEST

START_TEST(only_appends_and_deletes_of_rows_share_a_transaction)
{
    for (OperationKind kind = 0; kind < OPERATION_KIND_COUNT; kind++) {
        Commit commit = classify((Operation){.kind = kind}, ISOLATION_SERIALIZABLE);
        bool appends = kind == OP_APPEND_FILES || kind == OP_INSERT_ROWS;

        ck_assert_msg(commit.can_share == (appends || kind == OP_DELETE_ROWS), "%s", operation_name(kind));
        ck_assert_msg(commit.only_appends == appends, "%s", operation_name(kind));
    }
}
END_TEST

START_TEST(a_commit_that_replaces_all_rows_never_precedes_an_append)
{
    for (OperationKind kind = 0; kind < OPERATION_KIND_COUNT; kind++) {
        bool replaces = kind == OP_TRUNCATE_TABLE || kind == OP_RESTORE_TABLE || kind == OP_PUBLISH_TABLE ||
                        kind == OP_REVERT_SNAPSHOT || kind == OP_DROP_TABLE;

        ck_assert_msg(classify((Operation){.kind = kind}, ISOLATION_WRITE_SERIALIZABLE).precedes_appends != replaces,
                      "%s", operation_name(kind));
        ck_assert(!classify((Operation){.kind = kind}, ISOLATION_SERIALIZABLE).precedes_appends);
    }
    Operation replacement = {.kind = OP_CREATE_TABLE, .create_table.replace = true};

    ck_assert(!classify(replacement, ISOLATION_WRITE_SERIALIZABLE).precedes_appends);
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
          only_appends_and_deletes_of_rows_share_a_transaction,
          a_commit_that_replaces_all_rows_never_precedes_an_append, an_import_creates_its_table_only_if_it_is_asked_to)
