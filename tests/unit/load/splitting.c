/* Finding the rows of CSV and JSON, on files that are damaged at random. */
#include <string.h>

#include "load/input/formats.h"
#include "unit/unit.h"

#define ROUNDS 3000

static uint64_t seed = 1;

static size_t choose(size_t count)
{
    seed = seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (size_t)(seed >> 33) % count;
}

/* Replaces, inserts or removes a few bytes. */
static Bytes damage(const char *sample)
{
    static const char BYTES[] = ",;\t\"\r\n -.:0123eTZ{}[]\\\xC2\xFF";
    size_t size = strlen(sample);
    size_t changes = 1 + choose(3);
    char *text = memcpy(arena_alloc(arena, size + changes), sample, size);

    while (changes-- > 0) {
        size_t at = choose(size);
        size_t removed = choose(2);
        size_t added = choose(2);

        memmove(text + at + added, text + at + removed, size - at - removed);
        size = size + added - removed;
        if (added > 0)
            text[at] = BYTES[choose(sizeof BYTES)];
    }
    return (Bytes){text, size};
}

typedef void InputCheck(LoadRun *run, LoadInput *input);

static void check_file(Bytes contents, InputCheck *check)
{
    DuckdbOptions duckdb = {.work_dir = P_tmpdir};
    Storage *storage = storage_new(&(LocationOptions){.path = P_tmpdir "/"});
    LoadTask task = {.options.skip_lines = NONE};
    LoadRun run = {.task = &task, .options = &task.options, .arena = arena};
    LoadInput *input = VECTOR_ADD(arena, &run.inputs);
    Error error;

    *input = (LoadInput){.staged = "in", .name = "in", .size = (int64_t)contents.size};
    ck_assert(duckdb_open_folder(&duckdb, storage, arena, &run.folder, &error));
    ck_assert(duckdb_write_file(&run.folder, "in", contents, &error));
    check(&run, input);
    duckdb_close_folder(&run.folder);
    storage_free(storage);
}

static size_t accepted;

static void check_csv(LoadRun *run, LoadInput *input)
{
    Error error;

    if (!csv_prepare(run, input, &error)) {
        ck_assert_int_eq(error.code, ERROR_INVALID_FILE);
        return;
    }
    int64_t scanned = input->row_count;

    if (input->is_rewritten)
        return;
    /* The scan leaves the encoding to DuckDB. */
    if (!csv_rewrite(run, input, &error)) {
        ck_assert_ptr_nonnull(strstr(error.message, "not UTF-8"));
        return;
    }
    ck_assert_int_eq(input->row_count, scanned);
    accepted++;
}

START_TEST(the_quick_scan_and_the_splitter_find_the_same_rows)
{
    static const char *const SAMPLES[] = {
        "id,name,at\n1,\"a,\"\"b\"\"\nc\",2024-01-31T10:00:00.5Z\n\n-0.5,true,\n12,x,2024-01-31",
        "id;name\r\n1;\"a\r\nb\"\r\n2;\r\n",
        "name\na\n\"b\"\n",
    };

    for (size_t round = 0; round < ROUNDS; round++)
        check_file(damage(SAMPLES[round % COUNT_OF(SAMPLES)]), check_csv);
    ck_assert_uint_gt(accepted, ROUNDS / 10);
}

static void check_json(LoadRun *run, LoadInput *input)
{
    Error error;

    if (json_prepare(run, input, &error))
        ck_assert_int_gt(input->row_count, 0);
    else
        ck_assert_int_eq(error.code, ERROR_INVALID_FILE);
}

START_TEST(damaged_json_gives_rows_or_a_refusal)
{
    static const char *const SAMPLES[] = {
        "[{\"a\": 1.50, \"b\": \"]\\\"\"},\n {\"a\": [-1e5, {}]}]",
        "{\"a\": 12345678901234567890}\r\n\n{\"a\": null}",
        "{\n  \"a\": 0.5\n}\n{\n  \"a\": 2\n}\n",
    };

    for (size_t round = 0; round < ROUNDS; round++)
        check_file(damage(SAMPLES[round % COUNT_OF(SAMPLES)]), check_json);
}

UNIT_MAIN("load_splitting", the_quick_scan_and_the_splitter_find_the_same_rows, damaged_json_gives_rows_or_a_refusal)
