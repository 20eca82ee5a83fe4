/* A load's one commit: the changes of the table, the rows, and the note of the files that they came from. */
#include <string.h>

#include "run.h"
#include "tarn/commit/await.h"
#include "tarn/db/paths.h"

/* ---- Rows to inline ---- */

typedef struct {
    const Column *column;
    const Value *value;
} ConvertedValue;

typedef struct {
    const ConvertedValue *values;
    size_t width;
} ConvertedRows;

static bool take_value(Arena *arena, const Column *column, void *input, Value *value, Error *error)
{
    const ConvertedValue *converted = input;

    (void)arena;
    *value = *converted->value;
    return columns_same_layout(column, 1, converted->column, 1) ||
           error_set(error, ERROR_CONFLICT, "it has been changed meanwhile");
}

static size_t estimate_value(const Column *column, void *input, size_t limit)
{
    const Value *value = ((const ConvertedValue *)input)->value;

    (void)limit;
    return sizeof(Value) +
           (!value->is_null && type_holds_bytes(((const ConvertedValue *)input)->column->type) ? value->bytes.size
                                                                                               : 0) +
           column->child_count * sizeof(Value);
}

static bool read_row(Arena *arena, void *input, size_t row, InputRecord *record, Error *error)
{
    static const InputFormat CONVERTED = {.parse = take_value, .estimate_size = estimate_value};
    const ConvertedRows *rows = input;

    (void)error;
    record->has_names = true;
    record->fields.count = 0;
    for (size_t i = 0; i < rows->width; i++) {
        const ConvertedValue *value = &rows->values[row * rows->width + i];

        *VECTOR_ADD(arena, &record->fields) = (InputField){value->column->name, {&CONVERTED, (void *)value}};
    }
    return true;
}

static InputRows list_inlined_rows(const LoadRun *run)
{
    const DuckdbAnswer *answer = &run->inlined_rows;
    size_t count = answer->row_count * answer->width;
    ConvertedValue *values = ARENA_ARRAY(run->arena, ConvertedValue, count);
    ConvertedRows rows = {values, answer->width};

    for (size_t i = 0; i < count; i++)
        values[i] = (ConvertedValue){&run->columns[i % answer->width], &answer->values[i]};
    return (InputRows){
        .count = answer->row_count, .read = read_row, .input = arena_copy(run->arena, &rows, sizeof rows)};
}

/* ---- The request ---- */

static Operation *add_operation(const LoadRun *run, CommitRequest *request, OperationKind kind)
{
    const TableVersion *version = run->table.version;
    Operation *operation = VECTOR_ADD(run->arena, &request->operations);

    operation->kind = kind;
    operation->target =
        (OperationTarget){TARGET_TABLE, {version->schema.name, version->name, version->text}, run->table.id};
    return operation;
}

static void add_note(const LoadRun *run, CommitRequest *request)
{
    LoadedFiles files = {0};

    VECTOR_EACH (input, &run->inputs) {
        if (input->loaded.name != NULL && input->row_count > 0)
            *VECTOR_ADD(run->arena, &files) = input->loaded;
    }
    if (files.count == 0)
        return;
    NoteLoadedFiles *note = &add_operation(run, request, OP_NOTE_LOADED_FILES)->note_loaded_files;

    note->files = files;
    note->new_at = run->options->skip_loaded ? run->task->head.id : NONE;
}

/* Files have the ids and types of the columns that were planned. Inlined rows are checked as they are parsed. */
static CommitRequest make_request(const LoadRun *run)
{
    CommitRequest request = {.base_snapshot = NONE, .note = run->task->note};

    if (run->table.history != NULL && (run->outputs.count > 0 || run->changes.count > 0))
        add_operation(run, &request, OP_REQUIRE_UNCHANGED)->require_unchanged.since = run->task->head.id;
    VECTOR_EACH (change, &run->changes)
        *VECTOR_ADD(run->arena, &request.operations) = *change;
    if (run->inlined_rows.row_count > 0)
        add_operation(run, &request, OP_INSERT_ROWS)->insert_rows.rows = list_inlined_rows(run);
    if (run->outputs.count > 0) {
        AppendFiles *append = &add_operation(run, &request, OP_APPEND_FILES)->append_files;

        VECTOR_EACH (output, &run->outputs)
            *VECTOR_ADD(run->arena, &append->files) = output->spec;
    }
    add_note(run, &request);
    return request;
}

/* A replayed result may be that of this very request, if the committer lost its connection and tried again. */
static bool is_known_unused(const LoadRun *run)
{
    TextList paths = {0};
    PathUses uses = {0};
    DbConnection *db;
    Error error;

    VECTOR_EACH (output, &run->outputs)
        *VECTOR_ADD(run->arena, &paths) = storage_normalize_path(run->arena, output->spec.path);
    if (paths.count == 0 || !db_acquire(run->lake->database, &db, &error))
        return false;
    db_read_path_uses(db, run->arena, &paths, &uses);
    bool is_read = db_flush(db, &error);

    db_release(db);
    return is_read && uses.count == 0;
}

bool load_commit(LoadRun *run, Arena *result_arena, Error *error)
{
    LoadTask *task = run->task;
    CommitRequest request = make_request(run);

    if (request.operations.count == 0)
        return true;
    if (task->before_commit != NULL && !task->before_commit(task, &run->outcome, error)) {
        outputs_remove(run);
        return false;
    }
    CommitSubmission submission = {.arena = run->arena,
                                   .request = &request,
                                   .rights = task->rights,
                                   .caller = task->caller,
                                   .may_block = true,
                                   .error = error};

    request.key = task->key;
    committer_await_commit(run->lake->committer, &submission);
    if (submission.result == NULL ? error->code != ERROR_COMMIT_UNKNOWN
                                  : submission.result->is_replay && is_known_unused(run))
        outputs_remove(run);
    if (submission.result == NULL) {
        error->pointer[0] = '\0';
        return false;
    }
    run->outcome.commit = commit_result_copy(result_arena, submission.result);
    return true;
}
