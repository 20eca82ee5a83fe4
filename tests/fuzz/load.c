/* The input is a file of CSV or JSON, which a load cuts into rows. Its size chooses the options. */
#include <unistd.h>

#include "fuzz.h"
#include "load/input/csv_reader.h"
#include "load/sql/script.h"

/* The line, the fault and the text. */
#define LEADING_FIELDS 3

/* There is no job to report to. */
bool load_report(LoadRun *run, int64_t done, int64_t total, Error *error)
{
    (void)run;
    (void)done;
    (void)total;
    (void)error;
    return true;
}

/* The rewritten file has as many rows as were counted, and all have the same fields. */
static void check_rewritten(LoadRun *run, const LoadInput *input)
{
    CsvReader reader = {.arena = run->arena, .delimiter = ','};
    int64_t count = 0;

    REQUIRE(input_open(run, input, &reader.file, &(Error){0}), "no rewritten file");
    for (; csv_read_row(&reader) == CSV_ROW; count++)
        REQUIRE(reader.fields.count == LEADING_FIELDS + input->columns.children.count, "a row has other fields");
    REQUIRE(count == input->row_count, "another number of rows");
    (void)fclose(reader.file);
    csv_reader_free(&reader);
}

/* The quick scan and the reader agree on the rows, and on the numbers and dates in them. */
static void compare_with_reader(LoadRun *run, LoadInput *input)
{
    int64_t row_count = input->row_count;
    IdList classes = {0};
    Error error;

    VECTOR_EACH (column, &input->columns.children)
        *VECTOR_ADD(run->arena, &classes) = column->classes;
    if (!csv_rewrite(run, input, &error)) {
        REQUIRE(strstr(error.message, "not UTF-8") != NULL, "%s", error.message);
        return;
    }
    REQUIRE(input->row_count == row_count, "the scan has counted other rows");
    for (size_t i = 0; i < classes.count; i++)
        REQUIRE((classes.items[i] & (CLASS_UNKNOWN | CLASS_TEXT)) != 0 ||
                    classes.items[i] == input->columns.children.items[i].classes,
                "the scan has found other classes");
}

static void split(LoadRun *run, RowFormat format, size_t size)
{
    const char *name = "in";
    LoadInput *input = run->inputs.items;
    Error error;

    *input = (LoadInput){.staged = name, .name = name, .format = format, .size = (int64_t)size};
    bool is_split = (format == ROW_FORMAT_CSV ? csv_prepare : json_prepare)(run, input, &error);

    if (is_split && input->is_rewritten)
        check_rewritten(run, input);
    else if (is_split)
        compare_with_reader(run, input);
    (void)unlink(duckdb_file_path(&run->folder, "in+"));
}

static void fuzz(Arena *arena, Bytes input)
{
    static const Column COLUMNS[] = {{.name = "a"}, {.name = "b"}};
    char folder[] = "/tmp/tarn-fuzz-XXXXXX";
    LoadOptions options = {.header = input.size % 5 == 0 ? TRUTH_FALSE : TRUTH_UNKNOWN,
                           .skip_lines = input.size % 7 == 0 ? 1 : NONE,
                           .null_text = input.size % 3 == 0 ? "NA" : NULL};
    LoadRun run = {.options = &options,
                   .arena = arena,
                   .table = {.columns = COLUMNS, .column_count = input.size % 2 == 0 ? COUNT_OF(COLUMNS) : 0},
                   .folder = {.arena = arena, .path = mkdtemp(folder)}};

    REQUIRE(run.folder.path != NULL && duckdb_write_file(&run.folder, "in", input, &(Error){0}), "no work folder");
    (void)VECTOR_ADD(arena, &run.inputs);
    split(&run, ROW_FORMAT_CSV, input.size);
    split(&run, input.size % 2 == 0 ? ROW_FORMAT_JSON : ROW_FORMAT_NDJSON, input.size);
    (void)unlink(duckdb_file_path(&run.folder, "in"));
    (void)rmdir(folder);
}
